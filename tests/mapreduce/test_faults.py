"""Faults on real processes: the exact output, or a clear error with the old output intact."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.mapreduce.runs_support import lines
from tests.mapreduce.test_local_engine import eventually
from tests.support import HOWDAH, write

pytestmark = pytest.mark.slow

# `at` names the phase in which the job calls `fault`, once.
FAULTY = """
from pathlib import Path

def reach(phase):
    mark = Path(os.environ["MARK"])
    if os.environ["AT"] == phase and not mark.exists():
        mark.touch()
        exec(os.environ["FAULT"])

def merge(a, b):
    if a and b:
        reach("total")
    return a + b

reach("plan")

class Job(MapReduceJob):
    ordered = True
    seen = Counter()
    keys_seen = Accumulator(0, merge)

    def map(self, line):
        self.seen.add()
        yield line, 1

    def finish_map(self):
        reach("map" if self.task.attempt else "sample")

    def reduce(self, key, values):
        yield key, sum(values)

    def finish_reduce(self):
        self.keys_seen.add(1)
        reach("reduce")
"""
RUN = ["run", "m/job", "-i", "in", "-o", "out", "--overwrite", "--reducers", "2", "--json"]
OLD, NEW = ["old\t1"], ["a\t2", "b\t1"]


@pytest.fixture
def replacing(job, howdah, monkeypatch, tmp_path, tmp_path_factory):
    """An output of `OLD`, and an input that gives `NEW`. It returns the folder of `TMPDIR`."""
    temporary = tmp_path_factory.mktemp("temporary")
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("MARK", str(tmp_path_factory.mktemp("mark") / "reached"))
    monkeypatch.setenv("AT", "")
    job(FAULTY)
    write(".", {"in": "old\n"})
    howdah(*RUN)
    write(".", {"in": "a\nb\na\n"})
    return temporary


def check_nothing_is_left(temporary):
    assert sorted(os.listdir()) == ["in", "m", "out"]
    assert os.listdir(temporary) == []


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_killed_worker_changes_no_answer(replacing, howdah, phase):
    done = howdah(*RUN, env={"AT": phase, "FAULT": "os.kill(os.getpid(), 9)"})

    assert "is tried again" in done.stderr
    assert lines() == NEW
    assert json.loads(done.stdout)["counters"] == {"seen": 3, "keys_seen": 2}
    check_nothing_is_left(replacing)


@pytest.mark.parametrize("phase", ["plan", "sample", "map", "reduce", "total"])
def test_a_killed_submitter_leaves_the_old_output(replacing, howdah, phase):
    fault = "os.kill(os.getppid(), 9); time.sleep(600)"

    howdah(*RUN, env={"AT": phase, "FAULT": fault}, status=-9)

    assert lines() == OLD
    assert json.loads(howdah(*RUN).stdout)["counters"] == {"seen": 3, "keys_seen": 2}
    assert lines() == NEW
    check_nothing_is_left(replacing)


def test_of_two_runs_for_one_output_one_wins_whole(replacing, howdah):
    arguments = ["run", "m/job", "-o", "raced", "-i"]
    wait = "while not os.path.exists(os.environ['MARK'] + '.go'): time.sleep(0.01)"
    env = {**os.environ, "AT": "reduce", "FAULT": wait}
    slow = subprocess.Popen([*HOWDAH, *arguments, "in"], env=env, stderr=subprocess.PIPE, text=True)
    eventually(Path(os.environ["MARK"]).exists)

    howdah(*arguments, write(replacing, {"other": "first\n"}) / "other")
    Path(os.environ["MARK"] + ".go").touch()

    assert "The output raced exists" in slow.communicate()[1]
    assert slow.returncode == 2
    assert lines("raced") == ["first\t1"]
    assert sorted(os.listdir()) == ["in", "m", "out", "raced"]


@pytest.mark.parametrize("full", ["disk", "$TMPDIR", "$HOWDAH_CACHE", "$HOWDAH_STATE"])
def test_a_full_disk_is_named(replacing, full):
    """The disk is a small tmpfs in a namespace of the test's own."""
    write(".", {"big": "".join(f"{number:0200}\n" for number in range(5000))})
    write("m", {"data": "x" * 500_000})
    command = shlex.join([*HOWDAH, "run", "m/job", "-o", "disk/out", "--overwrite", "-i"])
    script = f"""
        mkdir disk && mount -t tmpfs -o size=200k tmpfs "{full}" && cp -r out disk || exit 99
        {command} big
        echo "status $?"; cat disk/out/part-*; ls -A disk; ls -A "$TMPDIR"
    """

    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)

    status, *left = done.stdout.splitlines()
    assert status in ("status 1", "status 2"), done.stderr
    assert "No space left on device" in done.stderr
    assert "Free some space" in done.stderr
    assert "Traceback" not in done.stderr
    assert left == [*OLD, "out"]


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old.swapcase()], ids=["cut", "same"]
)
def test_a_damaged_cache_changes_no_answer(repo, howdah, job, damage):
    job("class Job(MapReduceJob):\n    map = lambda self, line: ['right']")
    repo.commit({f"m/{file.name}": file.read_text() for file in Path("m").iterdir()})
    write(".", {"in": "a\n"})
    run = ["run", "m/job", "--repo", repo.url, "-i", "in"]
    howdah(*run)
    cache = Path(os.environ["HOWDAH_CACHE"])

    for areas in (["modules"], ["indexes", "refs", "plugins"], ["git", "modules"], [".seals"]):
        files = [file for area in areas for file in (cache / area).rglob("*") if file.is_file()]
        assert files
        for file in files:
            file.chmod(0o600)
            file.write_bytes(damage(file.read_bytes()))

        assert howdah(*run).stdout == "right\n", areas
