"""A package index that tests fill with tiny wheels and source distributions."""

import base64
import hashlib
import io
import os
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from howdah.packages import Need, Platform
from howdah_repos.packages.installer import UvInstaller

HERE = Platform.current()
NODE = Platform("3.12" if HERE.python == "3.13" else "3.13", "linux", "aarch64", "glibc 2.31")
NODE_TAG = "cp{0}-cp{0}-manylinux_2_28_aarch64".format(NODE.python.replace(".", ""))

_BACKEND = """
import glob, os, shutil
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    return os.path.basename(shutil.copy(glob.glob("*.whl")[0], wheel_directory))
"""


class Index:
    """A folder of distributions, to use as find-links or to serve."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir()

    def wheel(self, name, version, *requires, tag="py3-none-any", files=None, python=">=3"):
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
        metadata += [f"Requires-Python: {python}", "Provides-Extra: more"]
        metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
        content = {
            f"{name.replace('-', '_')}/__init__.py": f"VERSION = {version!r}\nTAG = {tag!r}\n",
            f"{stem}.dist-info/METADATA": "\n".join(metadata) + "\n",
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            f"{stem}.dist-info/entry_points.txt": f"[console_scripts]\n{name} = os:getcwd\n",
            **(files or {}),
        }
        record = f"{stem}.dist-info/RECORD"
        content[record] = "".join(f"{file},,\n" for file in [*content, record])
        path = self.folder / f"{stem}-{tag}.whl"
        with zipfile.ZipFile(path, "w") as archive:
            for file, text in content.items():
                archive.writestr(file, text)
        return path

    def project(self, name, version, **options):
        """Return the files of a project, whose build gives the wheel that the options describe."""
        wheel = self.wheel(name, version, **options)
        content = {
            wheel.name: wheel.read_bytes(),
            "backend.py": _BACKEND.encode(),
            "pyproject.toml": b'[build-system]\nrequires = []\nbuild-backend = "backend"\n'
            b'backend-path = ["."]\n',
            "PKG-INFO": f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n".encode(),
        }
        wheel.unlink()
        return content

    def sdist(self, name, version, **options):
        content = self.project(name, version, **options)
        with tarfile.open(self.folder / f"{name}-{version}.tar.gz", "w:gz") as archive:
            for file, data in content.items():
                member = tarfile.TarInfo(f"{name}-{version}/{file}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))

    @contextmanager
    def serve(self, login=None):
        """Be a simple index on loopback. Yield its host, and the list of paths asked for."""
        folder, asked = self.folder, []
        expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"

        class Handler(SimpleHTTPRequestHandler):
            def __init__(self, *args):
                super().__init__(*args, directory=folder)

            def log_message(self, *args):
                pass

            def send_head(self):
                asked.append(self.path)
                if login and self.headers["Authorization"] != expected:
                    return self.send_error(401)
                if not self.path.startswith("/simple/"):
                    return super().send_head()
                page = "".join(
                    f'<a href="/{file.name}#sha256={sha256(file)}">{file.name}</a>'
                    for file in folder.glob(f"{self.path.split('/')[2]}-*")
                )
                if not page:
                    return self.send_error(404)
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Cache-Control", "max-age=600")
                self.end_headers()
                return io.BytesIO(page.encode())

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                yield f"127.0.0.1:{server.server_port}", asked
            finally:
                server.shutdown()


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An empty index, which is the only place where packages are looked for."""
    index = Index(tmp_path / "index")
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv-cache"))
    monkeypatch.setenv("UV_NO_SYSTEM_CONFIG", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index.folder))
    return index


def provide(platform=HERE, *, tree="one", offline=False, upgrade=False, **modules):
    """Install for modules in the working folder, given as `name=[requirement, ...]`."""
    needs = {name: Need(lines, Path(name), tree) for name, lines in modules.items()}
    return UvInstaller(offline=offline, upgrade=upgrade).for_modules(needs, platform)


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def files_holding(text, *folders):
    files = (file for folder in folders for file in Path(folder).rglob("*") if file.is_file())
    return [file for file in files if str(text).encode() in file.read_bytes()]
