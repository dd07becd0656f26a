"""Faults on a sandbox of two nodes. The last tests break it, so their order matters."""

import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from howdah import HowdahError
from howdah_hadoop.sandbox.processes import processes
from howdah_mapreduce import submit
from tests.hadoop.conftest import running_sandbox
from tests.hadoop.yarn_support import ON, application, eventually, hdfs_of, job_module, surroundings
from tests.support import write

pytestmark = [pytest.mark.cluster, pytest.mark.faults]

SETTINGS = {
    "dfs.replication": "2",
    "mapreduce.client.submit.file.replication": "2",
    "yarn.nm.liveness-monitor.expiry-interval-ms": "6000",
    "yarn.client.nodemanager-connect.max-wait-ms": "3000",
    "yarn.client.nodemanager-connect.retry-interval-ms": "500",
    "mapreduce.reduce.shuffle.fetch.retry.enabled": "false",
}

# Map 0 counts its records, says where it runs, and waits at the gate. Its later attempts don't.
GATED = """
    class Job(CountJob):
        gate: str
        lines = Counter()

        def keys(self, line):
            self.lines.add()
            return line.split()

        def finish_map(self):
            if self.task.number == 0 and not os.path.exists(f"{self.gate}/reached"):
                Path(self.gate, "where").write_text(os.environ["LOCAL_DIRS"])
                Path(self.gate, "reached").touch()
                while not os.path.exists(f"{self.gate}/open"):
                    time.sleep(0.1)
"""


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with running_sandbox(tmp_path_factory.mktemp("state"), nodes=2, settings=SETTINGS) as running:
        hdfs_of(running).write("/faults/in", b"a b\nb c\n" * 100)
        yield running


@pytest.fixture(autouse=True)
def isolation(box, tmp_path):
    with surroundings(box, tmp_path):
        write(".", job_module(GATED))
        os.mkdir("gate")
        yield


def start(**options):
    params = {"gate": os.path.abspath("gate")}
    options = {"output": "out", "split_size": 400, "reducers": 2, "memory": "128M", **options}
    return submit("job/run", "hdfs:///faults/in", on=ON, params=params, **options)


@contextmanager
def at_the_gate(**options):
    run = start(**options)
    try:
        eventually(lambda: run.poll() or os.path.exists("gate/reached"))
        assert run.poll() is None, run.poll().failure
        yield run
    finally:
        run.kill()


def check_exact(box, run):
    result = run.wait(400)
    parts = [Path("out", name).read_text().splitlines() for name in result.files]
    assert sorted(line for part in parts for line in part) == ["a\t100", "b\t200", "c\t100"]
    assert result.counters == {"lines": 200}
    assert sorted(os.listdir("out")) == ["_SUCCESS", "_howdah.json", "part-00000", "part-00001"]
    hdfs = hdfs_of(box)
    assert not [path for path in folders_below(hdfs, hdfs.home()) if run.id in path]
    return application(box, *result.details["applications"])


def folders_below(hdfs, folder):
    for entry in hdfs.children(folder):
        if entry.is_folder:
            yield from [entry.path, *folders_below(hdfs, entry.path)]


def safe_mode(box, switch):
    command = box.java("org.apache.hadoop.hdfs.tools.DFSAdmin", "-safemode", switch)
    assert psutil.Popen(command).wait() == 0


def test_speculation_counts_each_task_once(box):
    properties = {
        "mapreduce.map.speculative": "true",
        "mapreduce.job.speculative.retry-after-no-speculate": "500",
        "mapreduce.job.speculative.slowtaskthreshold": "0",
    }
    with at_the_gate(properties=properties) as run:  # The gate stays shut: only a twin can finish.
        check_exact(box, run)


def test_a_killed_application_master_is_replaced(box):
    with at_the_gate() as run:
        for process in processes(box.control.folder):
            with suppress(psutil.Error):
                if "".join(process.cmdline()).endswith("MRAppMaster"):
                    process.kill()

        assert "_02_" in check_exact(box, run)["amContainerLogs"]


def test_a_namenode_in_safe_mode_is_named(box):
    safe_mode(box, "enter")
    try:
        with pytest.raises((HowdahError, OSError), match=r"(?i)safe mode"):
            start().wait(120)
    finally:
        safe_mode(box, "leave")

    assert sorted(os.listdir()) == ["gate", "job"]


def test_a_node_dies_with_its_datanode(box):
    with at_the_gate() as run:
        number = Path("gate/where").read_text().partition("nodemanager")[2][0]
        servers = box.control.status().servers
        for name in (f"nodemanager{number}", f"datanode{number}"):
            os.kill(servers[name], signal.SIGKILL)

        check_exact(box, run)


def test_a_dead_resourcemanager_is_reported_in_seconds(box):
    os.kill(box.control.status().servers["resourcemanager"], signal.SIGKILL)
    began = time.monotonic()

    with pytest.raises((HowdahError, OSError), match="ResourceManager"):
        start().wait(120)

    assert time.monotonic() - began < 60  # Hadoop's own client would wait for 15 minutes.
    assert sorted(os.listdir()) == ["gate", "job"]
