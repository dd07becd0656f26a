"""The cache under other processes: crowds, kills, force-pushes and pruning."""

import random
import signal
import subprocess
import sys

import pytest

from howdah import Runtime, cache
from tests.repos.modules import module, value
from tests.support import HOWDAH

pytestmark = pytest.mark.slow

READ = "import howdah, sys; print((howdah.Runtime(sys.argv[1]).folder('jobs')/'value').read_text())"


def test_16_processes_on_a_cold_cache_download_once(repo, http):
    repo.commit(module())
    command = [sys.executable, "-c", READ, http.url_with(http.login)]
    crowd = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(16)]
    assert [process.communicate()[0] for process in crowd] == ["1\n"] * 16
    assert len(http.packs) == 1


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 130)])
def test_a_fetch_killed_midway_spoils_nothing(repo, http, howdah, stop, status):
    repo.commit({**module(), "jobs/data": random.Random(0).randbytes(300_000)})
    url = http.url_with(http.login)
    http.stall = True
    with subprocess.Popen([*HOWDAH, "list", "--repo", url]) as victim:
        assert http.stalled.wait(60)
        victim.send_signal(stop)
    assert victim.returncode == status
    http.stall = False
    assert "jobs/a" in howdah("list", "--repo", url).stdout
    howdah("cache", "prune")
    assert not [entry for entry in cache.entries() if entry.name.startswith(".")]


def test_a_snapshot_outlasts_a_force_push_and_pruning(repo, howdah):
    repo.commit({**module("old"), **module("other", "other")})
    howdah("list", "--repo", repo)
    runtime = Runtime(repo)
    in_use = runtime.folder("other")
    repo.git("switch", "--orphan", "rewritten")
    repo.commit(module("new"))
    repo.git("branch", "-M", "main")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert "other/a" not in howdah("list", "--repo", repo).stdout
    assert "Removed 0" not in howdah("cache", "prune", "--days", 0).stdout
    assert (in_use / "value").read_text() == "other"
    assert (runtime.folder("jobs") / "value").read_text() == "old"


def test_a_commit_outlasts_the_one_it_borrowed_from(repo, howdah):
    repo.commit({**module("kept"), **module("1", "other")})
    howdah("list", "--repo", repo)
    repo.commit(module("2", "other"))
    howdah("list", "--repo", repo)
    runtime = Runtime(repo)
    runtime.components()
    howdah("cache", "prune", "--days", 0)
    assert len([entry for entry in cache.entries() if entry.parent.name == "git"]) == 1
    assert (runtime.folder("jobs") / "value").read_text() == "kept"


def test_runs_while_another_process_prunes_without_pause(repo):
    prune = "from howdah import cache\nwhile True: cache.prune(0)"
    with subprocess.Popen([sys.executable, "-c", prune]) as pruner:
        try:
            for n in range(5):
                repo.commit(module(str(n)))
                assert subprocess.check_output([sys.executable, "-c", READ, repo]) == b"%d\n" % n
            assert pruner.poll() is None
        finally:
            pruner.kill()


def test_packs_do_not_pile_up_over_many_pushes(repo):
    for n in range(20):
        repo.commit(module(str(n)))
        assert value(repo) == str(n)
    assert max(len(list(entry.glob("objects/pack/*.pack"))) for entry in cache.entries()) == 16
