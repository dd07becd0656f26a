"""Jobs that fail on the sandbox, and runs that are refused."""

import os
from pathlib import Path

import pytest

from tests.hadoop.yarn_support import (
    ONE_ATTEMPT,
    application,
    cluster_module,
    hdfs_of,
    job_module,
    run_job,
)
from tests.support import write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]


def failing(statement):
    code = f"""
        class Job(MapReduceJob):
            def map(self, line):
                print("Last words.")
                {statement}
    """
    write(".", job_module(code))


def logs_of(done):
    return "".join(path.read_text() for path in Path(done.summary["logs"]).iterdir())


def check_a_fault_is_reported_as_locally(sandbox, on):
    attempts = Path("attempts").absolute()
    failing(f"open({str(attempts)!r}, 'a', 1).write('one\\n'); yield 1 / 0")
    there = run_job(on=on, output="failed", status=1)
    assert attempts.read_text() == "one\n"
    here = run_job(on=None, output="failed", status=1)
    assert there.summary["failure"] == here.summary["failure"]
    assert "ZeroDivisionError" in there.stderr and "'line'" in there.stderr
    assert "Last words." in logs_of(there)
    assert application(sandbox, *there.summary["details"]["applications"])["state"] == "KILLED"
    assert not os.path.exists("failed")


def test_a_fault_in_job_code_is_reported_as_locally_after_one_attempt(sandbox):
    check_a_fault_is_reported_as_locally(sandbox, "sandbox/hadoop")


def test_a_transient_fault_that_lasts_is_reported_by_its_traceback(sandbox):
    failing("raise TransientError('The service is down.')")
    report = run_job(*ONE_ATTEMPT, status=1).summary["failure"]
    assert "TransientError: The service is down." in report and 'File "job/job.py"' in report


def test_a_map_that_exits_as_if_it_were_done_fails_the_run(sandbox):
    code = """
        class Job(CountJob):
            def keys(self, line):
                return os._exit(0) if line == "b" else [line]
    """
    write(".", {**job_module(code), "in.txt": "a\nb\n"})
    assert "Task map 1 ended without a result" in run_job("--split-size", 2, status=1).stderr


def test_a_hung_task_ends_however_much_it_prints(sandbox):
    failing("while True: print('Still here.'); time.sleep(1)")
    timeout = ["-Dmapreduce.task.timeout=6000", "-Dmapreduce.task.timeout.check-interval-ms=200"]
    done = run_job(*ONE_ATTEMPT, *timeout, status=1)
    assert "Task map 0 failed. It hung" in done.stderr
    assert 'File "job/job.py", line 8 in map' in done.stderr and "Last words." in logs_of(done)


def test_a_container_over_its_memory_is_reported_by_cause(sandbox):
    failing("hoard = b'x' * (700 << 20); time.sleep(30)")
    done = run_job(*ONE_ATTEMPT, "--memory", "64M", status=1)
    assert "more memory than its container's 576 MB, of which 64 MB are for Python" in done.stderr
    assert "Raise --memory" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--memory", "8G"], "8704 MB, of which 8192 MB are for Python, but the cluster's largest"),
        (["--queue", "nowhere"], "unknown queue: nowhere"),
        (["-D", "mapreduce.job.reduces=3"], "Use --reducers"),
    ],
)
def test_what_cannot_run_is_refused(sandbox, options, message):
    failing("yield line")
    assert message in run_job(*options, status=2).stderr


def test_another_version_is_refused_before_anything_is_uploaded(sandbox):
    failing("yield line")
    write(".", cluster_module(sandbox, {"howdah.folder": "/tmp/never-made"}, version="3.3"))
    error = run_job(on="clusters/own", status=2).stderr
    assert f"runs Hadoop {sandbox.cluster.version}, but its configuration pins 3.3" in error
    assert not hdfs_of(sandbox).stat("/tmp/never-made")
