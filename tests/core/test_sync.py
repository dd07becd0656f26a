"""A long-lived program that follows its repositories."""

import pytest

from howdah import Changes, HowdahError, Runtime
from tests.core.modules import module
from tests.support import write


@pytest.fixture
def runtime(repo):
    jobs = module("jobs", "from util.job import x", requires=["util"])
    repo.commit({**jobs, **module("util", "x = 1"), **module("still"), **module("old")}, tag="v1")
    return Runtime(repo)


def test_sync_reloads_changed_modules_and_their_dependants_only(repo, runtime):
    before, still = runtime.lookup("jobs/main"), runtime.lookup("still/main")
    repo.commit({**module("util", "x = 2"), **module("new"), "old/module.toml": None})
    assert runtime.lookup("jobs/main") is before
    assert runtime.sync() == Changes(["new"], ["old"], ["util"], ["jobs", "util"])
    assert (before.x, runtime.lookup("jobs/main").x) == (1, 2)
    assert runtime.lookup("still/main") is still
    with pytest.raises(HowdahError, match="Unknown component"):
        runtime.lookup("old/main")


def test_a_commit_that_changes_no_module_is_no_change(repo, runtime):
    job = runtime.lookup("jobs/main")
    commit = repo.commit({"README.md": "Hello."})
    assert not runtime.sync()
    assert runtime.lookup("jobs/main") is job
    assert runtime.resolve("jobs/main").modules["jobs"].commit == commit


def test_a_failed_sync_leaves_the_runtime_as_it_was(repo, runtime):
    job = runtime.lookup("jobs/main")
    repo.path.rename("away")
    with pytest.raises(HowdahError, match="Can't read"):
        runtime.sync()
    assert runtime.lookup("jobs/main") is job


def test_a_broken_push_can_be_mended(repo, runtime):
    runtime.lookup("jobs/main")
    repo.commit({"util/module.toml": "["})
    assert runtime.sync().changed == ["util"]
    with pytest.raises(HowdahError, match="not valid TOML"):
        runtime.lookup("jobs/main")
    repo.commit(module("util", "x = 3"))
    runtime.sync()
    assert runtime.lookup("jobs/main").x == 3


def test_sync_picks_up_edits_in_a_workspace(repo, runtime):
    runtime = Runtime(workspace=repo)
    assert runtime.lookup("jobs/main").x == 1
    write(repo, module("util", "x = 2"))
    assert runtime.sync().changed == ["util"]
    assert runtime.lookup("jobs/main").x == 2
    assert not runtime.sync()


def test_two_revisions_in_one_program(repo, runtime):
    repo.commit(module("util", "x = 2"))
    pinned = Runtime(repo, "v1")
    assert [each.lookup("jobs/main").x for each in (pinned, runtime, pinned)] == [1, 2, 1]
