"""HTTP and ssh: credentials, prompts and stalls."""

import os
import random
import socket
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import HowdahError
from howdah_repos.remote import Remote
from tests.repos.modules import locked, module, value
from tests.repos.servers import TOKEN
from tests.support import write


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("login", [f"ada:{TOKEN}", TOKEN])
def test_a_token_works_and_is_kept_nowhere(repo, http, howdah, login):
    repo.commit(module())
    http.login = login if ":" in login else f"{login}:"
    url = http.url_with(login)
    assert locked(url).repository == http.url
    said = [
        howdah("list", "--repo", url, "--ref", "mian", status=2),
        howdah("show", "jobs/b", "--repo", url, status=2),
        howdah("list", "--repo", f"{url}-gone", status=2, env={"GIT_TRACE": 1}),
    ]
    assert all(http.url in done.stderr and TOKEN not in done.stderr for done in said)
    files = [path for path in Path(os.environ["HOWDAH_CACHE"]).rglob("*") if path.is_file()]
    assert files
    assert not [path for path in files if TOKEN.encode() in bytes(path) + path.read_bytes()]


def test_a_password_with_odd_characters(repo, http):
    repo.commit(module())
    password = "p@ss/w:rd $(x) \\n%"
    http.login = f"ada:{password}"
    assert value(http.url_with(f"ada:{quote(password, safe='')}")) == "1"


@given(st.text("abc@/:#?%-_ ", max_size=12), st.sampled_from(["https", "http", "ssh", "git+https"]))
def test_no_password_survives_in_a_location(password, scheme):
    url = f"{scheme}://ada:Z{password}Z@example.com/jobs.git"
    if "/" in password:
        with pytest.raises(HowdahError, match=r"^[^Z]*%2F[^Z]*$"):
            Remote(url)
    else:
        user = "ada@" if scheme == "ssh" else ""
        assert Remote(url).location == f"{scheme}://{user}example.com/jobs.git"


@pytest.mark.parametrize(
    "url",
    ["git@host:a/b.git", "ssh://git@host:22/a", "https://host/a@b", "/a/b@c", "file:///a@b#c"],
)
def test_a_url_without_credentials_stays_as_it_is(url):
    assert Remote(url).location == url


def test_the_users_credential_helper_is_asked_but_not_given_a_urls_token(repo, http, tmp_path):
    repo.commit(module())
    store = tmp_path / "credentials"
    repo.git("config", "--global", "credential.helper", f"store --file {store}")
    assert value(http.url_with(http.login)) == "1"
    assert not store.exists()
    store.write_text(f"http://{http.login}@127.0.0.1:{http.server_port}\n")
    assert value(http.url) == value(http.url_with("ada")) == "1"


def test_a_missing_or_wrong_password_fails_without_a_prompt(repo, http, tmp_path, monkeypatch):
    repo.commit(module())
    dialog = script(tmp_path / "dialog", f"touch {tmp_path}/asked")
    repo.git("config", "--global", "core.askPass", dialog)
    monkeypatch.setenv("GIT_ASKPASS", dialog)
    monkeypatch.setenv("SSH_ASKPASS", dialog)
    for url in (http.url, http.url_with("ada:wrong")):
        with pytest.raises(HowdahError, match="without asking for a password"):
            value(url)
    assert not (tmp_path / "asked").exists()


def test_a_cached_commit_needs_no_request(repo, http):
    commit = repo.commit(module())
    url = http.url_with(http.login)
    value(url)
    before = http.requests
    assert value(url, commit) == value(url, offline=True) == "1"
    assert http.requests == before


def test_an_old_server_that_gives_only_whole_branches(repo, http):
    commits = [repo.commit(module(str(n))) for n in range(3)]
    http.protocol = "version=0"
    url = http.url_with(http.login)
    assert [value(url, commits[1]), value(url), value(url, commits[0])] == ["1", "2", "0"]


def test_neither_history_nor_cached_files_are_downloaded(repo, http):
    noise = random.Random(0).randbytes
    url = http.url_with(http.login)
    for _ in range(3):
        repo.commit({**module("1"), "jobs/data": noise(100_000)})
    value(url)
    repo.commit(module("2"))
    assert value(url) == "2"
    first, second = http.packs
    assert 100_000 < first < 110_000
    assert second < 5_000


@pytest.mark.parametrize("protocol", ["version=0", "version=2"])
def test_a_short_id_is_searched_for_in_a_servers_history(repo, http, protocol):
    first = repo.commit(module("1"))
    repo.commit(module("2"))
    http.protocol = protocol
    assert value(http.url_with(http.login), first[:8]) == "1"


def test_ssh_goes_through_the_users_command_with_no_way_to_prompt(repo, tmp_path, monkeypatch):
    repo.commit(module())
    ssh = script(
        tmp_path / "ssh",
        f'echo "$SSH_ASKPASS_REQUIRE" > {tmp_path}/askpass\n'
        f"{sys.executable} -c 'import os; print(os.getsid(0))' > {tmp_path}/session\n"
        'for command; do :; done; exec sh -c "$command"',
    )
    monkeypatch.setenv("GIT_SSH_COMMAND", ssh)
    assert value(f"git@localhost:{repo}") == value(f"ssh://git@localhost:2222{repo}") == "1"
    assert (tmp_path / "askpass").read_text() == "never\n"
    assert int((tmp_path / "session").read_text()) != os.getsid(0)  # So it has no terminal.


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["http", "git", "ssh"])
def test_a_silent_server_is_given_up_and_hung_up_on(scheme, monkeypatch):
    monkeypatch.setenv("HOWDAH_GIT_TIMEOUT", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -F /dev/null")
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(HowdahError, match=r"(?s)No answer for 1 s.*--offline"):
            value(f"{scheme}://127.0.0.1:{server.getsockname()[1]}/jobs")
        with server.accept()[0] as connection:
            connection.settimeout(10)
            while connection.recv(4096):
                pass


@pytest.mark.slow
def test_a_download_that_stalls_is_given_up(repo, http, monkeypatch):
    write(repo, {"jobs/data": random.Random(0).randbytes(300_000)})
    repo.commit(module())
    monkeypatch.setenv("HOWDAH_GIT_TIMEOUT", "1")
    http.stall = True
    with pytest.raises(HowdahError, match="No answer"):
        value(http.url_with(http.login))
    assert len(http.packs) == 1
