"""The core's commands."""

import json
import os
from pathlib import Path

import pytest

from howdah import __version__, cache
from tests.core.modules import home, links, module
from tests.support import write


def test_version(howdah):
    assert howdah("--version").stdout == f"howdah {__version__}\n"


def test_list_runs_no_code_and_a_bad_module_hides_no_other(howdah):
    write(".", {**module("jobs", "1 / 0"), **links("to", a="jobs/main"), "bad/module.toml": "["})
    done = howdah("list")
    assert done.stdout == "jobs/main  addon  About jobs.\nto/a       link\n"
    assert "bad/module.toml" in done.stderr
    listed = json.loads(howdah("list", "--type", "link", "--json").stdout)
    assert listed == [{"id": "to/a", "type": "link", "description": ""}]


def test_an_empty_list_says_how_to_start(howdah):
    done = howdah("list")
    assert (done.stdout, "howdah new" in done.stderr) == ("", True)


def test_show_gives_the_source_and_what_it_shadows(repo, howdah):
    commit = repo.commit(module("jobs"))
    write(".", home(repo=1))
    assert f"source: {repo} at {commit[:10]}" in howdah("show", "jobs/main").stdout
    write("work", module("jobs"))
    shown = json.loads(howdah("show", "jobs/main", "--workspace", "work", "--json").stdout)
    assert shown["shadows"] == [str(repo)]
    assert "uncommitted" in shown["source"]


def test_check_reports_every_fault_at_once(howdah):
    write(".", module("good"))
    assert "All is sound: 1 module, 1 component." in howdah("check").stdout
    write(".", {**module("crash", "1 / 0"), **module("loop", requires=["loop"])})
    write(".", {**module("exits", "raise SystemExit"), **module("sly", "import good")})
    write(".", {**links("to", a="good/mian"), "bad/module.toml": "["})
    said = howdah("check", status=2).stderr
    for fault in ("crash/main", "loop -> loop", "exits/main", '["good"]', "good/mian", "bad/"):
        assert fault in said


def test_check_does_not_pass_on_nothing(howdah):
    assert "no module" in howdah("check", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        ("lsit", "list"),
        ("show jobs/mian", "jobs/main"),
        ("show jbos/main", "jobs/main"),
        ("show jobs", "jobs/main"),
        ("list --type adon", "addon"),
        ("show odd/type", "link"),
        ("show odd/key", "plugin"),
        ("show odd/file", "job"),
    ],
)
def test_did_you_mean(howdah, arguments, suggestion):
    odd = """
        components.type = {type = "lnik"}
    """
    addon = 'components.{} = {{type = "addon", howdah = ">0", {}}}'
    manifest = {
        "odd/key": addon.format("key", 'plugni = "job"'),
        "odd/file": addon.format("file", 'plugin = "jbo"'),
    }.get(arguments.split()[-1], odd)
    write(".", {**module("jobs"), **module("odd"), "odd/module.toml": manifest})
    assert f"Did you mean {suggestion!r}?" in howdah(*arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ch", "check"), ("show jo", "jobs/main"), ("show --repo repo pu", "pushed/main")],
)
def test_completion(repo, howdah, typed, offered):
    write(".", module("jobs"))
    repo.commit(module("pushed"))
    howdah("list", "--repo", repo)
    line = {"COMP_WORDS": f"howdah {typed}", "COMP_CWORD": len(typed.split())}
    done = howdah(env={"_HOWDAH_COMPLETE": "bash_complete", **line})
    assert done.stdout == f"plain,{offered}\n"


def test_the_cache_is_private_and_can_be_measured_and_pruned(repo, howdah):
    repo.commit({**module("jobs"), "jobs/data": bytes(2_000_000)})
    howdah("check", "--repo", repo)
    assert Path(os.environ["HOWDAH_CACHE"]).stat().st_mode & 0o777 == 0o700
    assert "2.0 MB  modules" in howdah("cache").stdout
    assert "Removed 0 entries" in howdah("cache", "prune").stdout
    (old,) = [entry for entry in cache.entries() if entry.parent.name == "modules"]
    os.utime(old, (0, 0))
    assert "Removed 1 entry, 2.0 MB" in howdah("cache", "prune").stdout
    howdah("check", "--repo", repo, "--offline")


def test_hard_links_are_counted_once():
    first = cache.entry("area", "a", lambda draft: (draft / "file").write_bytes(bytes(10**6)))
    cache.entry("area", "b", lambda draft: os.link(first / "file", draft / "file"))
    assert sum(map(cache.size, cache.entries())) == pytest.approx(10**6, rel=0.05)


def test_an_unusable_cache_names_the_variable(howdah):
    write(".", {"file": ""})
    assert "Set HOWDAH_CACHE" in howdah("list", env={"HOWDAH_CACHE": "file"}, status=2).stderr
