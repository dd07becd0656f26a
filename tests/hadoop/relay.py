"""A relay in front of a real NameNode and its DataNodes, to see traffic and to break it."""

import http.client
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

_DATANODE = "/datanode/"


class Relay(ThreadingHTTPServer):
    """`requests` lists (step, parameters). A step is an operation, or `OPEN data` and so on.

    `faults[step]` lists what happens to the next such requests: "lose" the answer, "drop" the
    request, cut the body after so many bytes, answer (status, body), or call a function first.
    """

    def __init__(self, namenode):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.namenode = urlsplit(namenode).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.faults = {}

    def seen(self, step):
        return [params for name, params in self.requests if name == step]


@contextmanager
def relay_to(namenode):
    with Relay(namenode) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield relay
        finally:
            relay.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        host, target = self.server.namenode, self.path
        params = dict(parse_qsl(urlsplit(target).query))
        step = params["op"]
        if target.startswith(_DATANODE):
            host, _, rest = target.removeprefix(_DATANODE).partition("/")
            target, step = f"/{rest}", f"{step} data"
        self.server.requests.append((step, params))
        fault = (self.server.faults.get(step) or [None]).pop(0)
        body = self.body()
        if fault == "drop":
            return
        if isinstance(fault, tuple):
            self.answer(fault[0], {}, fault[1])
            return
        if callable(fault):
            fault()
        with closing(http.client.HTTPConnection(host, timeout=60)) as upstream:
            upstream.request(self.command, target, body)
            response = upstream.getresponse()
            content = response.read()
        headers = {"Content-Type": response.getheader("Content-Type", "")}
        if location := response.getheader("Location"):
            headers["Location"] = self.server.url + _DATANODE + location.partition("://")[2]
        if fault != "lose":
            self.answer(response.status, headers, content, fault if type(fault) is int else None)

    do_GET = do_PUT = do_DELETE = relay

    def body(self):
        chunks = []
        while self.headers["Transfer-Encoding"] and (not chunks or chunks[-1]):
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def answer(self, status, headers, content, cut=None):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(content[:cut])

    def log_message(self, *args):
        pass
