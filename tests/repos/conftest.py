import pytest

from tests.repos.servers import HttpRemote


@pytest.fixture
def http(repo, monkeypatch):
    """Serve `repo` over HTTP."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HttpRemote(repo)
    yield server
    server.stop()
