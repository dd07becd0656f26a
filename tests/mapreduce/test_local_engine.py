"""The local engine and `submit`, on real processes."""

import os
import random
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from howdah import HowdahError, Runtime
from howdah_mapreduce import JobFailed, submit
from tests.support import HOWDAH, write

STUCK = """
import subprocess

class Job(MapReduceJob):
    flag: str

    def map(self, line):
        child = subprocess.Popen(["sleep", "600"])
        with open(self.flag + ".new", "w") as file:
            print(os.getpid(), child.pid, file=file)
        os.rename(self.flag + ".new", self.flag)
        time.sleep(600)
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_nothing(job, tmp_path, stop):
    job(STUCK)
    write(".", {"in": "a\n"})
    (temporary := tmp_path / "tmp").mkdir()
    command = [*HOWDAH, "run", "m/job", "-i", "in", "-o", "out", f"-pflag={tmp_path}/pids"]
    process = subprocess.Popen(command, env={**os.environ, "TMPDIR": str(temporary)})
    eventually(Path("pids").exists)

    process.send_signal(stop)

    assert process.wait() == (-stop if stop == signal.SIGKILL else 130)
    eventually(lambda: all(has_ended(int(pid)) for pid in Path("pids").read_text().split()))
    if stop != signal.SIGKILL:
        assert sorted(os.listdir()) == ["in", "m", "pids", "tmp"]
        assert os.listdir(temporary) == []


def test_a_run_can_be_polled_and_killed(job, tmp_path):
    job(STUCK)
    write(".", {"in": "a\n"})

    run = submit("m/job", "in", output="out", params={"flag": f"{tmp_path}/pids"})

    assert run.poll() is None
    with pytest.raises(TimeoutError):
        run.wait(0.01)
    assert run.kill().status == "killed"
    with pytest.raises(JobFailed, match="killed"):
        run.wait()
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("os.kill(os.getpid(), 9)", r"(?s)signal 9.*last words.*last of 4 attempts"),
        ("raise TransientError('Busy.')", r"(?s)Busy.*last of 4 attempts"),
        ("sys.exit(0)", "must not call sys.exit"),
        ("next(iter(()))", "Give it a default"),
        ("raise BadRecord('Odd.')", "--skip-bad"),
        ("import yaml", r'dependencies = \["yaml"\]'),
    ],
)
def test_faults_are_reported_by_cause(job, run, fault, report):
    job(f"""
        class Job(MapReduceJob):
            def map(self, line):
                print("last words", flush=True)
                {fault}
    """)

    with pytest.raises(JobFailed, match=report):
        run()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Job(MapReduceJob:", r'(?s)File "m/job.py", line 3.*SyntaxError'),
        ("class Jobs(MapReduceJob): pass", "Did you mean 'Jobs'"),
        ("class Job: pass", "subclass of MapReduceJob"),
        ("os._exit(1)", "exited with status 1"),
        ("class Job(MapReduceJob): input_format = 'json'", "Did you mean 'jsonl'"),
        ("class Job(MapReduceJob): compression = 'gz'", "Did you mean 'gzip'"),
        ("class Job(MapReduceJob): steps = ['m/job']", "among its own steps"),
        ("class Job(MapReduceJob): steps = ['other/job']", "add 'other' to `requires`"),
        (
            "class Job(MapReduceJob): input_format, input_options = 'csv', {'delimeter': ';'}",
            "Did you mean 'delimiter'",
        ),
    ],
)
def test_a_job_that_cannot_start_is_refused_and_leaves_no_trace(job, run, source, message):
    job(source)

    with pytest.raises(HowdahError, match=message) as caught:
        run()

    assert caught.value.exit_status == 2
    assert sorted(os.listdir()) == ["in", "m"]
    assert os.listdir(f"{os.environ['HOWDAH_STATE']}/runs") == []


def test_one_program_runs_two_revisions_at_once(repo):
    manifest = '[components.job]\ntype = "mapreduce.job"\nclass = "job:Job"\n'
    source = "from howdah_mapreduce import *\nclass Job(MapReduceJob):\n map = lambda s, r: ['%s']"
    for tag in ("v1", "v2"):
        repo.commit({"m/module.toml": manifest, "m/job.py": source % tag}, tag=tag)
    write(".", {"in": "a\n"})

    runs = [submit("m/job", "in", output=t, runtime=Runtime(repo, t)) for t in ("v1", "v2")]

    assert [Path(r.wait().output, "part-00000").read_text() for r in runs] == ["v1\n", "v2\n"]


def test_each_submission_sees_the_latest_push_and_lookup_the_latest_sync(repo):
    manifest = '[components.job]\ntype = "mapreduce.job"\nclass = "job:Job"\n'
    source = "from howdah_mapreduce import *\nclass Job(MapReduceJob):\n    n: int = %d"
    repo.commit({"m/module.toml": manifest, "m/job.py": source % 1})
    runtime = Runtime(repo)
    assert runtime.lookup("m/job").n == 1
    pushed = repo.commit({"m/job.py": source % 2})
    write(".", {"in": "a\n"})

    result = submit("m/job", "in", output="out", runtime=runtime).wait()

    assert result.lock.modules["m"].commit == pushed
    assert runtime.lookup("m/job").n == 1
    assert runtime.sync().reloaded == ["m"]
    assert runtime.lookup("m/job").n == 2


def test_the_manifest_gives_defaults_and_flags_win(job):
    source = """
        from pathlib import Path

        class Job(MapReduceJob):
            tag: str
            file: Path
            fold = max

            def map(self, line):
                yield line, self.tag + self.file.read_text()
    """
    job(source, 'inputs = ["a"]\nreducers = 3\nparams = { tag = "t", file = "side" }')
    write(".", {"a": "a\n", "b": "b\n", "m/side": "1", "side": "2"})

    def lines(result):
        return [Path(result.output, name).read_text() for name in result.files]

    assert sorted(lines(submit("m/job", output="x").wait())) == ["", "", "a\tt1\n"]
    flags = {"reducers": 1, "params": {"tag": "u", "file": "side"}}
    assert lines(submit("m/job", "b", output="y", **flags).wait()) == ["b\tu2\n"]


def test_a_broadcast_is_loaded_once_a_process(job, run):
    job("""
        class Job(MapReduceJob):
            @broadcast
            def token(self):
                return os.urandom(8).hex()

            def map(self, line):
                yield self.token, self.task.number
    """)

    lines = [line.split() for line in run("a\n" * 4, workers=1, split_size=2)]

    assert len({token for token, _ in lines}) == 1
    assert len({task for _, task in lines}) > 1


def test_the_limit_on_skipping_is_for_the_whole_run(job, run):
    job("class Job(MapReduceJob): input_format = output_format = 'jsonl'")

    assert run("1\nx\n2\ny\n", skip_bad=2, split_size=2) == ["1", "2"]
    with pytest.raises(JobFailed, match=r"(?s)2 records were bad.*line 2"):
        run("1\nx\n2\ny\n", skip_bad=1, split_size=2)


def test_a_trial_reads_only_the_first_records(job, run):
    job("class Job(CountJob): keys = lambda self, line: ['n']")

    assert run("a\n" * 100_000, limit=40_000, split_size=1000) == ["n\t40000"]


@pytest.mark.parametrize("reduces", [False, True])
def test_a_total_order_is_balanced_on_skewed_keys(job, reduces):
    reduce = "reduce = lambda self, key, values: (key for _ in values)" if reduces else ""
    job(f"""
        class Job(MapReduceJob):
            ordered = True
            map = lambda self, line: [(int(line), None)]
            {reduce}
    """)
    rng = random.Random(1)
    numbers = [50 if rng.random() < 0.4 else int(rng.expovariate(0.001)) for _ in range(40_000)]
    write(".", {"in": "".join(f"{number}\n" for number in numbers)})

    result = submit("m/job", "in", output="out", reducers=5).wait()

    parts = [list(map(int, Path("out", name).read_text().split())) for name in result.files]
    assert [number for part in parts for number in part] == sorted(numbers)
    shares = sorted(len(part) / len(numbers) for part in parts)
    assert shares[-2] < 0.25
    assert shares[-1] < (0.5 if reduces else 0.25)


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    [
        "reduce = lambda self, key, values: [len(values)]",
        "sort_values = True; reduce = lambda self, key, values: [len(values)]",
        "ordered = True",
        "fold = max",
    ],
)
def test_memory_stays_within_the_limit(job, shape):
    job(f"""
        class Job(MapReduceJob):
            peak = Maximum()
            {shape}

            def map(self, line):
                for n in range(600_000):
                    yield "hot" if n % 2 else str(n), f"{{n * 7919 % 600_000:0200}}"

            def finish_reduce(self):
                status = open("/proc/self/status").read().split()
                self.peak.add(int(status[status.index("VmHWM:") + 1]) / 1024)
    """)
    write(".", {"in": "a\n"})

    result = submit("m/job", "in", output="out", memory="64M", workers=1).wait()

    assert 10 < result.counters["peak"] < 64


def test_no_task_sees_the_state_of_another(job, run):
    job("""
        from typing import NamedTuple

        IN_MODULE = []

        class Row(NamedTuple):
            name: str

        class Job(MapReduceJob):
            in_class = []
            ordered = True
            fold = sum

            @broadcast
            def rows(self):
                return {"a": [Row("own class")]}

            def map(self, line):
                IN_MODULE.append(line)
                self.in_class.append(line)

            def finish_map(self):
                yield "module", len(IN_MODULE)
                yield "class", len(self.in_class)
                yield "stale", int(type(self.rows["a"][0]) is not Row)
    """)

    lines = run("a\n" * 6, workers=1, split_size=4, reducers=2)

    assert lines == ["class\t6", "module\t6", "stale\t0"]


def test_a_relative_default_path_starts_at_the_module(job, run):
    job("""
        from pathlib import Path

        class Job(MapReduceJob):
            file: Path = Path("side")
            map = lambda self, line: [self.file.read_text()]
    """)
    write(".", {"m/side": "in the module", "side": "outside"})

    assert run() == ["in the module"]


@pytest.mark.slow
@pytest.mark.parametrize("light", [1, 2, 3])
def test_memory_holds_when_light_and_heavy_values_take_turns(job, light):
    job(f"""
        from dataclasses import dataclass

        @dataclass(slots=True)
        class Page:
            text: str

        class Job(MapReduceJob):
            peak = Maximum()
            reduce = lambda self, key, values: None

            def map(self, line):
                for n in range(3000):
                    yield from [("count", 1)] * {light}
                    yield n, Page(f"{{n:020000}}")

            def finish_reduce(self):
                status = open("/proc/self/status").read().split()
                self.peak.add(int(status[status.index("VmHWM:") + 1]) / 1024)
    """)
    write(".", {"in": "a\n"})

    result = submit("m/job", "in", output="out", memory="40M", workers=1).wait()

    assert 10 < result.counters["peak"] < 40


def test_sampling_stays_out_of_the_users_folder(job, run):
    job("""
        class Job(MapReduceJob):
            ordered = True
            setup_map = lambda self: open("notes", "w").close()
            map = lambda self, line: [(line, 1)]
    """)
    write(".", {"notes": "mine"})

    assert run(reducers=2) == ["a\t1"]
    assert Path("notes").read_text() == "mine"
