"""Git's own servers on loopback."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "s3cr3t-t0ken"


class HttpRemote(ThreadingHTTPServer):
    """`git http-backend` behind a login. It can be told to go silent in the middle of a pack."""

    def __init__(self, repo):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repo = repo
        self.login = f"ada:{TOKEN}"
        self.protocol = "version=2"
        self.requests = 0
        self.packs = []
        self.stall = False
        self.stalled = threading.Event()
        self.released = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/{repo.path.name}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def url_with(self, login):
        return self.url.replace("://", f"://{login}@")

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        expected = f"Basic {base64.b64encode(server.login.encode()).decode()}"
        if self.headers.get("Authorization") != expected:
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            return
        answer = b"HTTP/1.0 200 OK\r\n" + self._backend(request)
        if b"PACK" in answer:
            server.packs.append(len(answer))
            if server.stall:
                self.wfile.write(answer[: len(answer) // 2])
                server.stalled.set()
                server.released.wait()
                return
        self.wfile.write(answer)

    do_POST = do_GET

    def _backend(self, request):
        path, _, query = self.path.partition("?")
        cgi = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.repo.path.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.server.protocol,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        backend = ["git", "http-backend"]
        return subprocess.run(backend, input=request, env=cgi, capture_output=True).stdout

    def log_message(self, *message):
        pass
