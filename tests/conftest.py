"""Fixtures for every test."""

import os
import sys

import pytest
from hypothesis import settings

from howdah.importer import IMPORTER
from tests.support import GitRepository, run_howdah

settings.register_profile("howdah", derandomize=True, database=None, deadline=None)
settings.load_profile("howdah")


@pytest.fixture(autouse=True)
def isolation(tmp_path, tmp_path_factory, monkeypatch):
    """Work in `tmp_path`, with no home, an empty cache and state, and no Git settings.

    Tests that share a cluster define their own fixture of this name, or set the variables again.
    """
    private = tmp_path_factory.mktemp("private")
    for name in [name for name in os.environ if name.startswith(("GIT_", "HADOOP_", "HOWDAH_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOWDAH_CACHE", str(private / "cache"))
    monkeypatch.setenv("HOWDAH_STATE", str(private / "state"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(private / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(private / "config"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _forget_modules(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    IMPORTER.evict(list(IMPORTER.modules))


@pytest.fixture
def howdah():
    """Run the real command line: `howdah("list", status=0)` returns the finished process."""
    return run_howdah


@pytest.fixture
def repo(tmp_path):
    """An empty Git repository on the branch main."""
    return GitRepository(tmp_path / "repo")
