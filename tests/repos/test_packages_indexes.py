"""The user's index settings, and their credentials."""

import os
import shutil
import subprocess

import pytest

from howdah.errors import HowdahError
from howdah_repos.packages.indexes import uv_settings
from howdah_repos.packages.locking import write_locks
from tests.repos.package_index import Index, files_holding, index, provide
from tests.support import write

pytestmark = pytest.mark.slow

__all__ = ["index"]


@pytest.fixture
def served(index, monkeypatch):
    """The URL of an index that wants a password, and the paths that it was asked for."""
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.delenv("PIP_FIND_LINKS")
    index.wheel("apple", "1")
    with index.serve("me:s3cret") as (host, asked):
        yield f"http://me:s3cret@{host}/simple", asked


@pytest.mark.parametrize("variable", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"])
def test_a_password_is_used_and_goes_nowhere_else(served, monkeypatch, caplog, variable):
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda c, **o: commands.append(c) or run(c, **o))
    monkeypatch.setenv(variable, served[0])
    caplog.set_level("INFO", "howdah")
    assert provide(job=["apple"]).pins == ["apple==1"]
    assert commands and "s3cret" not in f"{commands}{caplog.text}"
    ours = os.environ["HOWDAH_CACHE"], os.environ["HOWDAH_STATE"]
    assert not files_holding("s3cret", *ours, os.environ["UV_CACHE_DIR"])
    assert not files_holding("127.0.0.1", *ours)


@pytest.mark.parametrize("login", ["me:wr0ng", "wr0ng", "me:wr0ng/wr0ng"])
def test_a_wrong_password_is_not_shown(served, monkeypatch, login):
    monkeypatch.setenv("PIP_INDEX_URL", served[0].replace("me:s3cret", login))
    with pytest.raises(HowdahError, match=r"127\.0\.0\.1") as caught:
        provide(job=["apple"])
    assert "wr0ng" not in str(caught.value)


def test_an_extra_index(served, tmp_path, monkeypatch):
    main = Index(tmp_path / "main")
    main.wheel("pear", "1")
    with main.serve() as (host, _):
        monkeypatch.setenv("PIP_INDEX_URL", f"http://{host}/simple")
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", served[0])
        assert provide(job=["apple", "pear"]).pins == ["apple==1", "pear==1"]


def test_pip_conf_as_an_editor_saves_it(served, monkeypatch):
    monkeypatch.delenv("PIP_CONFIG_FILE")
    text = f"\ufeff[global]\r\nindex_url = {served[0]}\r\nfind-links =\r\n  /missing\r\n"
    write(os.environ["XDG_CONFIG_HOME"], {"pip/pip.conf": text.encode()})
    assert uv_settings()[0]["UV_INDEX_URL"] == served[0]
    assert provide(job=["apple"]).pins == ["apple==1"]


def test_a_broken_pip_conf_is_named_and_not_quoted(index, tmp_path, monkeypatch):
    write(tmp_path, {"pip.conf": "index-url = http://me:s3cret@127.0.0.1:1/"})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    with pytest.raises(HowdahError, match=r"pip\.conf") as caught:
        provide(job=["apple"])
    assert "s3cret" not in str(caught.value)


def test_uvs_index_outranks_pips_and_its_output_settings_do_no_harm(served, monkeypatch):
    config = f"""
        [[index]]
        url = "{served[0]}"
        default = true
        [pip]
        emit-index-url = true
        universal = true
        generate-hashes = true
        require-hashes = true
        compile-bytecode = true
        output-file = "mine.txt"
    """
    write(os.environ["XDG_CONFIG_HOME"], {"uv/uv.toml": config})
    monkeypatch.setenv("PIP_INDEX_URL", "http://127.0.0.1:1/simple")
    assert provide(job=["apple"]).pins == ["apple==1"]
    module = write("job", {"module.toml": 'dependencies = ["apple"]'}).absolute()
    write_locks([module], offline=False, upgrade=False)
    assert not files_holding("127.0.0.1", module) and not os.path.exists("mine.txt")
    assert provide(job=["apple"]).pins == ["apple==1"]


def test_pips_certificates_reach_uv(index, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("PIP_CERT", "/ca.pem")
    monkeypatch.setenv("PIP_CLIENT_CERT", "/me.pem")
    env, _ = uv_settings()
    assert (env["SSL_CERT_FILE"], env["SSL_CLIENT_CERT"]) == ("/ca.pem", "/me.pem")


def test_offline_uses_only_what_was_downloaded(served, monkeypatch):
    url, asked = served
    monkeypatch.setenv("PIP_INDEX_URL", url)
    with pytest.raises(HowdahError, match="--offline"):
        provide(job=["apple"], offline=True)
    assert not asked
    provide(job=["apple"])
    asked.clear()
    shutil.rmtree(os.environ["HOWDAH_CACHE"])
    assert provide(job=["apple"], offline=True, upgrade=True).pins == ["apple==1"]
    assert not asked


def test_an_upgrade_sees_past_a_cached_index_page(served, index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", served[0])
    provide(job=["apple"])
    index.wheel("apple", "2")
    assert provide(job=["apple"], upgrade=True).pins == ["apple==2"]
