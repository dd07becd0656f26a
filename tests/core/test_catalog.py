"""Homes, priorities and requirements."""

import json
import os

import pytest

from howdah import HowdahError, Runtime
from tests.core.modules import home, module
from tests.support import GitRepository, write


@pytest.fixture
def rivals():
    """Three repositories, each with its own module `jobs`."""
    repositories = {name: GitRepository(name) for name in ("low", "high", "other")}
    for name, repository in repositories.items():
        repository.commit(module("jobs", f"source = {name!r}"), tag="v1")
    return repositories


def source(*where, **options):
    return Runtime(*where, **options).lookup("jobs/main").source


def test_the_higher_priority_supplies_the_whole_module(rivals):
    rivals["low"].commit({"jobs/extra.py": ""})
    write(".", home(low=1, high=2))
    assert source() == "high"
    assert not (Runtime().folder("jobs") / "extra.py").exists()


def test_repo_outranks_the_home_and_a_workspace_outranks_both(rivals):
    write(".", home(high=2**63 - 1))
    write("work", module("jobs", "source = 'work'"))
    assert (source("other"), source("other", workspace="work")) == ("other", "work")


def test_a_tie_is_an_error_for_that_module_alone_and_only_at_the_top(rivals):
    rivals["low"].commit(module("single", "x = 1"))
    write(".", home(low=1, other=1))
    with pytest.raises(HowdahError, match=r"low and other both hold.*`priority`"):
        source()
    assert Runtime().lookup("single/main").x == 1
    write(".", home(low=1, other=1, high=2))
    assert source() == "high"


def test_a_repository_is_opened_only_if_it_could_matter(rivals):
    write(".", home(high=2, missing=1))
    assert source() == "high"
    write(".", home(high=2, missing=3))
    with pytest.raises(HowdahError, match="Can't read the Git repository"):
        source()


def test_a_ref_moves_one_repository(rivals):
    rivals["high"].commit(module("jobs", "source = 'newer'"))
    write(".", home(low=1, high=2))
    assert (source(ref={"high": "v1"}), source(ref={"low": "v1"})) == ("high", "newer")
    with pytest.raises(HowdahError, match="--ref low=v1 or --ref high=v1"):
        source(ref="v1")
    with pytest.raises(HowdahError, match="Did you mean 'high'"):
        source(ref={"hihg": "v1"})


def test_requires_reach_across_repositories_into_the_lock(rivals):
    base = rivals["low"].commit(module("base", "x = 7"))
    rivals["other"].commit(module("util", "from base.job import x", requires=["base"]))
    rivals["high"].commit(module("jobs", "from util.job import x", requires=["util", "base"]))
    write(".", home(low=1, other=2, high=3))
    assert Runtime().lookup("jobs/main").x == 7
    modules = json.loads(json.dumps(Runtime().resolve("jobs/main").record()))["modules"]
    assert list(modules) == ["base", "util", "jobs"]
    assert (modules["base"]["commit"], modules["base"]["repository"]) == (base, str(rivals["low"]))


@pytest.mark.parametrize(
    ("requires", "message"),
    [
        ("jobs", "jobs -> util -> jobs"),
        ("util", "cycle: util -> util"),
        ("jbos", r"`requires` of util/module\.toml. Did you mean 'jobs'"),
    ],
)
def test_cycles_and_unknown_requirements(requires, message):
    write(".", {**module("jobs", requires=["util"]), **module("util", requires=[requires])})
    with pytest.raises(HowdahError, match=message):
        Runtime().resolve("jobs/main")


def test_the_nearest_home_counts_and_its_paths_start_at_the_file(rivals, monkeypatch):
    write(".", home(low=1))
    write("team", {"howdah.toml": '[repositories.a]\nurl = "../high"', "deep/er/file": ""})
    top = os.getcwd()
    monkeypatch.chdir("team/deep/er")
    assert source() == "high"
    monkeypatch.setenv("HOWDAH_HOME", top)
    assert source() == "low"


def test_a_tilde_is_the_users_folder(rivals, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("team", {"howdah.toml": '[repositories.a]\nurl = "~/high"'})
    assert source(home="team") == "high"


def test_another_users_home_is_passed_over(rivals, monkeypatch):
    write(".", home(low=1))
    assert Runtime().home is not None
    if os.geteuid() == 0:
        os.chown("howdah.toml", 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert Runtime().home is None


def test_a_path_is_anchored_when_the_runtime_is_made(rivals, monkeypatch):
    runtime = Runtime("high")
    monkeypatch.chdir("low")
    assert runtime.lookup("jobs/main").source == "high"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('worksapce = "a"', "Did you mean 'workspace'"),
        ("[repositories.a]", "missing key `url`"),
        ('[repositories.a]\nurl = "a"\npriority = "1"', "for `priority`"),
        ('[repositories.a]\nurl = "a"\nkind = "gti"', "Did you mean 'git'"),
        ('[repositories.a]\nurl = "a\\u0000"', "no Git URL"),
        ("[repositories", "not valid TOML"),
        ('addons = []\r\nworkspace =\xa0"a"', "Replace the NO-BREAK SPACE"),
        ("workspace = “a”", "Replace the LEFT DOUBLE QUOTATION MARK"),
        ('addons = []\rworkspace = "a"', "LF or CRLF"),
    ],
)
def test_a_bad_home(text, message):
    write(".", {"howdah.toml": text})
    with pytest.raises(HowdahError, match=message):
        Runtime().components()


def test_a_named_home_must_exist():
    with pytest.raises(HowdahError, match="howdah init"):
        Runtime(home="nowhere")
