"""Runs that start and stop a Spark of their own."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pyspark
import pytest

from tests.spark.conftest import LOOPBACK, QUICK_JVM
from tests.spark.support import lines, marks, until, write_job
from tests.support import HOWDAH, write

pytestmark = pytest.mark.cluster

RUN = ["run", "demo/job", "--workspace", "jobs", "--on", "own/spark", "-i", "in", "-o", "out"]
HELD = """
    class Job(MapReduceJob):
        def map(self, line):
            if self.task.attempt == 1:
                raise TransientError("A local master would not retry this.")
            hold("held")
            yield line
"""


@pytest.fixture(autouse=True)
def _job(isolation, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    write(".", {"in": "a\n"})
    write_job(HELD)
    declare("local[2]")


def declare(master):
    manifest = f"""
        [components.spark]
        type = "spark.configuration"
        master = "{master}"
        conf."spark.driver.extraJavaOptions" = "{QUICK_JVM}"
        conf."spark.hadoop.fs.s3a.secret.key" = "hunter2"
    """
    write("jobs", {"own/module.toml": manifest})


def properties(conf):
    return [f"-D{key}={value}" for key, value in conf.items()]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("event", "status"), [("go", 0), ("ctrl-c", 130), ("crash", 1)])
def test_spark_ends_with_the_run(event, status):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*HOWDAH, *RUN, "--json"], **pipes) as howdah:
        try:
            until(lambda: marks("held") or howdah.poll() is not None)
            started = psutil.Process(howdah.pid).children(recursive=True)
            (jvm,) = (process for process in started if process.name() == "java")
            assert "hunter2" not in str(jvm.cmdline())
            listening = {it.laddr.ip for it in jvm.net_connections() if it.status == "LISTEN"}
            assert listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
            if event == "go":
                Path("go").touch()
            elif event == "ctrl-c":
                howdah.send_signal(signal.SIGINT)
            else:
                jvm.kill()
            stdout, stderr = howdah.communicate()
        finally:
            howdah.kill()

    assert howdah.returncode == status, stderr
    assert json.loads(stdout)["status"] == {0: "succeeded", 1: "failed", 130: "killed"}[status]
    assert lines("out") == ([] if status else ["a"])
    assert ("Its JVM has ended" in stderr) == (event == "crash")
    assert not any(word in stderr.lower() for word in ("py4j", "traceback", "warn")), stderr
    assert not is_alive(jvm)
    until(lambda: not any(map(is_alive, started)))
    assert not [name for name in os.listdir() if ".howdah-" in name]
    (record,) = Path(os.environ["HOWDAH_STATE"]).rglob("run.json")
    assert "hunter2" not in record.read_text() + stdout + stderr


def test_a_spark_that_does_not_start_says_why(howdah):
    declare("nowhere")

    stderr = howdah(*RUN, status=2).stderr

    assert "Spark did not start for own/spark" in stderr
    assert "Master must" in stderr
    assert "\tat " not in stderr
    assert "py4j" not in stderr.lower()


def test_ctrl_c_ends_the_wait_for_a_master():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(120)
        declare(f"spark://127.0.0.1:{silent.getsockname()[1]}")
        command = [*HOWDAH, *RUN, *properties(LOOPBACK)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as howdah:
            try:
                with silent.accept()[0]:
                    started = psutil.Process(howdah.pid).children(recursive=True)
                    howdah.send_signal(signal.SIGINT)
                    stderr = howdah.communicate()[1]
            finally:
                howdah.kill()

    assert howdah.returncode == 130, stderr
    assert "Traceback" not in stderr
    assert not any(map(is_alive, started))


def test_overlapping_runs_share_a_context_and_leave_the_program_none():
    write_job("class Job(MapReduceJob):\n    map = lambda self, line: [line]")
    script = """if True:
        import howdah, howdah_mapreduce, pyspark
        options = dict(runtime=howdah.Runtime(workspace="jobs"), on="own/spark")
        for outputs in ["ab", "c"]:
            runs = [howdah_mapreduce.submit("demo/job", "in", output=o, **options) for o in outputs]
            print(*(run.wait().details["application"] for run in runs))
            assert not pyspark.SparkContext._active_spark_context
    """

    a, b, c = subprocess.check_output([sys.executable, "-c", script]).split()

    assert a == b != c
    assert [lines(output) for output in "abc"] == [["a"]] * 3


@contextmanager
def standalone_cluster(folder):
    """Yield a master's URL. Its workers have two names, since Spark speculates on another host."""
    home = pyspark.__path__[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"spark://127.0.0.1:{port}"
    options = f"{QUICK_JVM} -Dspark.master.rest.enabled=false"
    env = {**os.environ, "SPARK_HOME": home, "SPARK_DAEMON_JAVA_OPTS": options}
    with ExitStack() as stack:

        def start(name, *arguments, ready):
            command = [f"{home}/bin/spark-class", f"org.apache.spark.deploy.{name}"]
            command += ["--webui-port", "0", *map(str, arguments)]
            log = folder / f"{arguments[1]}-{name}.log"
            output = stack.enter_context(log.open("wb"))
            server = subprocess.Popen(command, env=env, stdout=output, stderr=output)
            stack.enter_context(server)
            stack.callback(server.terminate)
            until(lambda: ready in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()

        start("master.Master", "--host", "127.0.0.1", "--port", port, ready="New state: ALIVE")
        for host in ("127.0.0.1", "localhost"):
            arguments = ["--host", host, "--cores", 1, "--work-dir", folder / host, url]
            start("worker.Worker", *arguments, ready="Successfully registered")
        yield url


def test_a_speculated_task_counts_once_on_a_standalone_cluster(howdah, tmp_path_factory):
    write(".", {"in": "a\nb\n"})
    write_job("""
        class Job(MapReduceJob):
            seen = Counter()

            def map(self, line):
                self.seen.add()
                yield line

            def finish_map(self):
                if self.task.number == 1 and self.task.attempt == 1:
                    hold("held")
                yield f"attempt {self.task.attempt}"
    """)
    conf = LOOPBACK | {
        "spark.pyspark.python": sys.executable,
        "spark.executor.extraJavaOptions": QUICK_JVM,
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.speculation.multiplier": "5",
        "spark.speculation.efficiency.enabled": "false",
    }
    with standalone_cluster(tmp_path_factory.mktemp("standalone")) as master:
        declare(master)
        summary = json.loads(howdah(*RUN, "--split-size", 2, "--json", *properties(conf)).stdout)

        # A first attempt that starts slowly is overtaken before it gets to leave its mark.
        assert not any(map(psutil.pid_exists, marks("held")))
    assert summary["counters"] == {"seen": 2}
    assert lines("out")[2:] == ["b", "attempt 2"]
    assert set(os.listdir()) - {"held"} == {"in", "jobs", "out"}
