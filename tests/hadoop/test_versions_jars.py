"""The jar fetcher, against a Maven mirror on loopback."""

import base64
import hashlib
import os
import pty
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from howdah import cache
from howdah.errors import HowdahError
from howdah_hadoop.versions import maven
from howdah_hadoop.versions.jars import fetch_jars
from howdah_hadoop.versions.maven import CENTRAL, artifact_path, user_remote
from tests.support import write

PASSWORD = "s3crët"


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/m2"
        self.files, self.requests, self.cut = {}, [], False

    def publish(self, coordinates, content):
        self.files[f"/m2/{artifact_path(coordinates)}"] = content
        return {coordinates: hashlib.sha256(content).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        login = base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            self.send_error(401)
        elif (content := self.server.files.get(self.path)) is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) + self.server.cut))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *args):
        pass


def write_settings(mirrors, password="${env.MIRROR_PASSWORD}"):
    """Write Maven's settings, with a mirror for each (mirrorOf, URL)."""
    entries = "".join(
        f"<mirror><id>m{n}</id><mirrorOf>{of}</mirrorOf><url>{url}</url></mirror>"
        for n, (of, url) in enumerate(mirrors)
    )
    server = f"<server><id>m0</id><username>me</username><password>{password}</password></server>"
    text = (
        '\ufeff<settings xmlns="http://maven.apache.org/SETTINGS/1.2.0">\r\n'
        f"<mirrors>{entries}</mirrors><servers>{server if password else ''}</servers></settings>"
    )
    write(os.environ["HOME"], {".m2/settings.xml": text.encode()})


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.fixture
def mirror(home, monkeypatch):
    monkeypatch.setenv("MIRROR_PASSWORD", PASSWORD)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        write_settings([("*", f"{server.url}/")])
        yield server
        server.shutdown()


@pytest.mark.slow
def test_jars_are_fetched_once_and_then_work_offline(mirror, capsys):
    contents = {f"org.x:a{n}:1.0": b"jar %d" % n for n in range(60)}
    jars = {}
    for name, content in contents.items():
        jars |= mirror.publish(name, content)
    with pytest.raises(HowdahError, match="59 more jars are not in the cache"):
        fetch_jars(jars, offline=True)
    assert not mirror.requests

    paths = fetch_jars(jars)
    assert [path.read_bytes() for path in paths] == list(contents.values())
    assert paths[0].name == "a0-1.0.jar"
    assert fetch_jars(jars) == fetch_jars(jars, offline=True) == paths
    assert len(mirror.requests) == 60
    assert capsys.readouterr().err == f"Fetching 60 jars from {mirror.url}\n  50 of 60\n"


@pytest.mark.slow
def test_a_terminal_gets_a_bar(mirror):
    code = "from howdah_hadoop.versions.jars import *; fetch_jars({})"
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", code.format(mirror.publish("org.x:a:1", b"jar"))]
    env = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    with subprocess.Popen(command, stderr=theirs, env=env), suppress(OSError):
        os.close(theirs)
        shown = b""
        while block := os.read(ours, 4096):
            shown += block
    os.close(ours)
    assert "━━━" in shown.decode()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("altered", "is pinned. It was discarded"),
        ("missing", "answered 404 for org.x:a:1"),
        ("cut", "Can't download"),
        ("huge", "over the limit"),
        ("password", "answered 401.*<server>"),
    ],
)
def test_a_failed_download_says_why_and_caches_nothing(mirror, monkeypatch, fault, message):
    jars = mirror.publish("org.x:a:1", b"jar")
    match fault:
        case "altered":
            mirror.publish("org.x:a:1", b"other")
        case "missing":
            mirror.files.clear()
        case "cut":
            mirror.cut = True
        case "huge":
            monkeypatch.setattr(maven, "_MAX_JAR_BYTES", 2)
        case "password":
            monkeypatch.setenv("MIRROR_PASSWORD", f"{PASSWORD}!")
    with pytest.raises(HowdahError, match=message) as caught:
        fetch_jars(jars)
    assert PASSWORD not in str(caught.value)
    assert not list(cache.cache_dir("jars").iterdir())


def test_credentials_in_the_url_are_used_and_never_shown(mirror, capsys):
    write_settings([("central", mirror.url.replace("//", "//me:s3cr%C3%ABt@"))], password=None)
    assert fetch_jars(mirror.publish("org.x:a:1", b"jar"))[0].read_bytes() == b"jar"
    assert "s3cr" not in capsys.readouterr().err + repr(user_remote())


@pytest.mark.parametrize(
    ("patterns", "chosen"),
    [
        ([], None),
        (["*", "central"], 1),
        (["snapshots", "a, central", "*"], 1),
        (["*,!central"], None),
        (["external:http:*", "external:*"], 1),
    ],
)
def test_the_mirror_is_the_one_that_maven_would_choose(patterns, chosen):
    write_settings([(of, f"https://mirror.invalid/{n}") for n, of in enumerate(patterns)])
    assert user_remote().url == (CENTRAL if chosen is None else f"https://mirror.invalid/{chosen}")


@pytest.mark.parametrize("url", ["file:///m2", "", "<broken", "https://[oops/m2"])
def test_unusable_settings_are_named(url):
    write_settings([("*", url)])
    with pytest.raises(HowdahError, match=r"settings\.xml"):
        user_remote()


def test_coordinates_name_one_place_in_the_repository():
    assert artifact_path("io.netty:epoll:4.1:linux") == "io/netty/epoll/4.1/epoll-4.1-linux.jar"
    for bad in ("a:b", "a:..:1", "a:b/c:1", "a:b:1?x", "a:b:1\n"):
        with pytest.raises(HowdahError, match="group:artifact:version"):
            artifact_path(bad)


@pytest.mark.slow
def test_cluster_support_declares_a_line(mirror, howdah, tmp_path):
    pinned = mirror.publish("org.apache.hadoop:hadoop-streaming:3.2.4", b"streaming")
    write(tmp_path, {"clusters/module.toml": b"# Ours.\r\nrequires = []"})
    refused = howdah("cluster", "support", "3.2.9", "clusters", status=2)
    assert "404" in refused.stderr and "--streaming" in refused.stderr

    howdah("cluster", "support", "3.2.4.7.1.9.0-387", "clusters")
    howdah("cluster", "support", "3.6.0", "new/more", "--streaming", "3.2.4")
    manifest = (tmp_path / "clusters/module.toml").read_bytes()
    assert manifest.startswith(b"# Ours.\r\nrequires = []\n")
    assert next(iter(pinned.values())).encode() in manifest
    assert "Java 8 to 21, from clusters/hadoop-3-2" in howdah("addons").stdout
    assert "from more/hadoop-3-6" in howdah("addons", "--workspace", "new").stdout
    assert "no sandbox" in howdah("sandbox", "up", "--hadoop", "3.2", status=2).stderr

    assert "already has" in howdah("cluster", "support", "3.2.4", "clusters", status=2).stderr
    assert (tmp_path / "clusters/module.toml").read_bytes() == manifest
