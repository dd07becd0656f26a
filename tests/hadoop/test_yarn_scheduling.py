"""Priorities, limits and kills on the sandbox."""

from pathlib import Path

import pytest

from howdah import Runtime
from howdah.packages import Platform
from howdah_hadoop.yarn.connection import Connection
from howdah_mapreduce import submit
from tests.hadoop.yarn_support import ON, applications_of, eventually, hdfs_of, job_module, lines_of
from tests.support import run_howdah, write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

JOB = """
    class Job(MapReduceJob):
        notes: str
        name: str

        def map(self, line):
            with open(self.notes, "a", 1) as notes:
                print("start", self.name, file=notes)
                time.sleep(600 if self.name == "blocker" else 1)
                print("end", self.name, file=notes)
            yield line
"""
# So large that the queue has room for one.
LARGE_MASTER = {"yarn.app.mapreduce.am.resource.mb": "2048"}


def test_a_high_priority_overtakes_and_kills_and_pruning_spare_other_runs(sandbox):
    write(".", {**job_module(JOB), "in.txt": "a\nb\n"})
    notes, runs = Path("notes").absolute(), []

    def start(name, **options):
        params = {"notes": str(notes), "name": name}
        options |= {"params": params, "output": name, "properties": LARGE_MASTER}
        runs.append(run := submit("job/run", "in.txt", on=ON, **options))
        eventually(lambda: run.poll() or applications_of(sandbox, run.id))
        return run

    try:
        blocker = start("blocker")
        eventually(lambda: blocker.poll() or notes.exists())
        low = start("low", priority="LOW")
        high = start("high", priority="HIGH", workers=1, split_size=2)
        _prune_while_they_wait(sandbox, blocker)
        assert blocker.kill().status == "killed"
        high.wait()
        assert low.kill().status == "killed"
    finally:
        for run in runs:
            run.kill()
    assert notes.read_text().splitlines()[:5] == ["start blocker", *["start high", "end high"] * 2]
    assert lines_of("high") == ["a", "b"]
    for run in (blocker, low):
        assert [app["state"] for app in applications_of(sandbox, run.id)] == ["KILLED"]
    assert not Path("blocker").exists()


def _prune_while_they_wait(sandbox, run):
    runtime, hdfs = Runtime(), hdfs_of(sandbox)
    connection = Connection(runtime.lookup(ON), runtime)
    connection.remember(connection.known_platform or Platform.current())  # No room for a probe.
    assert run.id in connection.running()
    hdfs.publish(unused := f"{connection.store.root}/archives/module-unused-0.tar.gz", b"")
    run_howdah("cluster", "deploy", ON, "--prune")
    assert not hdfs.stat(unused)
    listing = run_howdah("cluster", "deploy", ON, "--list").stdout
    assert f"module-job-{run.lock.modules['job'].tree}.tar.gz  (in use)" in listing
