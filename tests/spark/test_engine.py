"""Runs in the caller's context, whose executors are processes of their own."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from howdah import HowdahError, Runtime
from howdah_mapreduce import JobFailed, submit
from howdah_mapreduce.engines import archives
from howdah_mapreduce.work import Stage
from howdah_spark import stage
from tests.repos.package_index import index  # noqa: F401
from tests.spark.support import lines, marks, until, write_job
from tests.support import write

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("spark")]


@pytest.fixture(autouse=True)
def _release_tasks(isolation, tmp_path):
    write(".", {"in": "".join(f"{number}\n" for number in range(10, 50))})
    yield
    (tmp_path / "go").touch()


def start(output="out", input="in", on="clusters/spark", **options):
    runtime = Runtime(workspace="jobs")
    return submit("demo/job", input, output=output, runtime=runtime, on=on, **options)


def test_each_run_has_its_own_module_dependency_and_howdah(spark, index, monkeypatch):  # noqa: F811
    code = """
        import apple, howdah.version
        class Job(MapReduceJob):
            def map(self, line):
                yield {}, apple.VERSION, getattr(howdah.version, "EDIT", 0)
    """
    sources = archives._sources
    for edit in (1, 2):
        index.wheel("apple", str(edit))
        write_job(code.format(edit), f'dependencies = ["apple=={edit}"]')

        def edited(packages, edit=edit):
            for name, source in sources(packages):
                yield name, source + b"EDIT = %d" % edit if name == "howdah/version.py" else source

        monkeypatch.setattr(archives, "_sources", edited)
        result = start(overwrite=True, split_size=30).wait()

        assert lines("out") == [f"{edit}\t{edit}\t{edit}"] * 40
        assert result.details["application"] == spark.applicationId
    bare = subprocess.run([spark.pythonExec, "-I", "-c", "import howdah"], capture_output=True)
    assert b"No module named 'howdah'" in bare.stderr
    assert spark.parallelize([1, 2]).sum() == 3


def test_counts_match_the_data_when_lost_maps_give_other_records(spark, caplog):
    write_job("""
        class Job(MapReduceJob):
            total = Counter()
            reduced = Counter()

            def setup_map(self):
                mark("maps")

            def map(self, line):
                self.total.add(value := random.randrange(10**9))
                yield line, value

            def setup_reduce(self):
                if self.task.number:
                    hold("reducer")

            def reduce(self, key, values):
                self.reduced.add()
                yield str(sum(values))
    """)
    run = start(split_size=60, reducers=2)
    until(lambda: marks("reducer") and run.progress.counters.get("reduced"))
    until(lambda: run.progress.fraction >= 0.5)
    maps = len(marks("maps"))

    for process in psutil.Process(spark._gateway.proc.pid).children():
        with suppress(psutil.NoSuchProcess):  # Spark also starts short commands.
            if "org.apache.spark.executor.CoarseGrainedExecutorBackend" in process.cmdline():
                os.kill(process.pid, signal.SIGKILL)
    until(lambda: not psutil.pid_exists(marks("reducer")[0]) or len(marks("maps")) > maps)
    Path("go").touch()
    result = run.wait()

    assert len(marks("maps")) > maps
    assert "All reducers run again" in caplog.text
    assert result.counters == {"total": sum(map(int, lines("out"))), "reduced": 40}
    assert result.records_read == 40


def test_progress_is_live_and_a_kill_spares_the_callers_jobs(spark):
    write_job("""
        class Job(MapReduceJob):
            seen = Counter()

            def map(self, line):
                self.seen.add()
                yield line

            def finish_map(self):
                hold("held")
                yield "end"
    """)
    go, started = os.path.abspath("go"), os.path.abspath("started")
    script = f"touch {started}; until [ -e {go} ]; do sleep 0.1; done; cat"
    with ThreadPoolExecutor() as pool:
        theirs = pool.submit(spark.parallelize(["kept"], 1).pipe(f"sh -c '{script}'").collect)
        try:
            until(lambda: os.path.exists(started))
            run = start()
            until(lambda: run.progress == ("map", 1, {"seen": 40}) and marks("held"))

            assert run.kill().status == "killed"

            assert not psutil.pid_exists(*marks("held"))
            assert sorted(os.listdir()) == ["held", "in", "jobs", "started"]
        finally:
            Path(go).touch()
        assert theirs.result() == ["kept"]


def test_a_failure_ends_the_run_at_once_with_the_local_report():
    write_job("""
        class Job(MapReduceJob):
            def map(self, line):
                if self.task.number:
                    hold("held")
                mark("tried")
                print("about to fail")
                yield line, 1 / 0

            def reduce(self, key, values):
                mark("reduced")
                yield key
    """)

    failed = start(split_size=60).poll(None)

    assert len(marks("tried")) == 1
    assert not marks("reduced")
    assert [log.read_text() for log in Path(failed.logs).iterdir()] == ["about to fail\n"]
    assert failed.failure == start(on=None, split_size=60).poll(None).failure


def test_a_crash_is_tried_four_times_and_shows_its_log():
    write_job("""
        class Job(MapReduceJob):
            def map(self, line):
                mark("tried")
                print("last words", flush=True)
                yield os._exit(3)
    """)
    with pytest.raises(JobFailed, match=r"(?s)status 3.*last words.*last of 4 attempts"):
        start().wait()
    assert len(marks("tried")) == 4


def test_another_python_is_refused_by_name(spark, monkeypatch):
    write_job("class Job(MapReduceJob):\n    map = lambda self, line: [line]")
    theirs = spark.pythonVer
    monkeypatch.setattr(spark, "pythonVer", "3.99")

    result = start().poll(None)

    assert result.failure.startswith(f"The executors' {spark.pythonExec} is Python {theirs}, and")
    assert result.details["exit_status"] == 2
    with pytest.raises(HowdahError, match="can't be changed"):
        start(properties={"spark.executor.cores": "2"})


def test_a_stage_that_must_not_be_speculated_is_refused(spark, monkeypatch):
    write_job("class Job(MapReduceJob):\n    map = lambda self, line: [line]")
    monkeypatch.setattr(Stage, "may_speculate", False)
    assert start("allowed").wait().records_written == 40

    conf = {"spark.speculation": "true"}
    monkeypatch.setattr(spark, "getConf", lambda: conf)
    with pytest.raises(JobFailed, match=r"Set spark\.speculation to false"):
        start().wait()


def test_paths_that_executors_do_not_share_fail_the_run(monkeypatch):
    write_job("class Job(MapReduceJob):\n    map = lambda self, line: [line]")
    with monkeypatch.context() as patch:
        patch.setattr(stage.messages, "permit", lambda it: f"{it.output}/elsewhere")
        with pytest.raises(JobFailed, match=r"does not see the folder.*staging = "):
            start().wait()

    ours = stage.StageRun._local_times

    def of_another_copy(self):
        return {path: time - 1 for path, time in ours(self).items()}

    monkeypatch.setattr(stage, "is_local", lambda master: False)
    assert start("shared").wait().records_written == 40
    monkeypatch.setattr(stage.StageRun, "_local_times", of_another_copy)
    with pytest.raises(JobFailed, match="does not see the input in,"):
        start().wait()
    assert sorted(os.listdir()) == ["in", "jobs", "shared"]


def test_hdfs_in_and_out_with_live_counters(sandbox, tmp_path):
    write_job("""
        class Job(MapReduceJob):
            seen = Counter()

            def map(self, line):
                self.seen.add()
                yield line[0], 1

            def reduce(self, key, values):
                self.seen.add()
                hold("held")
                yield key, sum(values)
    """)
    hdfs, folder = Runtime().lookup("sandbox/hadoop").file_system(), f"hdfs:///tmp/{tmp_path.name}"
    hdfs.write(f"{folder}/in", Path("in").read_bytes())

    run = start(f"{folder}/out", f"{folder}/in", split_size=60)
    until(lambda: run.progress.counters == {"seen": 41})
    Path("go").touch()

    assert run.wait().counters == {"seen": 44}
    with hdfs.open(f"{folder}/out/part-00000") as part:
        assert sorted(part.read().split(b"\n")) == [b"", b"1\t10", b"2\t10", b"3\t10", b"4\t10"]
    names = [entry.path.rpartition("/")[2] for entry in hdfs.children(folder)]
    assert names == ["in", "out"]
