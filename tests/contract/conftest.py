"""The contract suite: every test here runs on every engine, and expects the same answer.

A run on a cluster takes seconds, so cases share runs wherever they can.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.hadoop.conftest import sandbox, shared_sandbox, user_jars  # noqa: F401
from tests.spark.conftest import run_here, shared_spark, spark  # noqa: F401
from tests.support import run_howdah

JOBS = Path(__file__).parent / "jobs"


def local_arguments(request):
    return ["--workers", 2]


def yarn_arguments(request):
    request.getfixturevalue("sandbox")
    return ["--on", "sandbox/hadoop"]


def spark_arguments(request):
    request.getfixturevalue("spark")
    return ["--on", "clusters/spark"]


def spark_hdfs_arguments(request):
    """Input is staged in HDFS, so that tasks read and write nothing but `hdfs://` paths."""
    request.getfixturevalue("sandbox")
    request.getfixturevalue("spark")
    return ["--on", "clusters/spark-hdfs"]


ENGINES = [
    pytest.param(local_arguments, id="local"),
    pytest.param(yarn_arguments, id="yarn", marks=pytest.mark.cluster),
    pytest.param(spark_arguments, id="spark", marks=pytest.mark.cluster),
    pytest.param(spark_hdfs_arguments, id="spark-hdfs", marks=pytest.mark.cluster),
]


@dataclass
class Outcome:
    """A finished run."""

    folder: Path
    summary: dict
    stderr: str

    @property
    def counters(self):
        return self.summary["counters"]

    @property
    def logs(self):
        return "".join(log.read_text() for log in Path(self.summary["logs"]).iterdir())

    def parts(self, subfolder=""):
        """The lines of each part file, in name order."""
        files = sorted((self.folder / subfolder).glob("part-*"))
        return [file.read_bytes().decode().split("\n")[:-1] for file in files]

    def lines(self, subfolder=""):
        return [line for part in self.parts(subfolder) for line in part]

    def json(self, subfolder=""):
        return [json.loads(line) for line in self.lines(subfolder)]


@pytest.fixture(params=ENGINES)
def run(request, tmp_path):
    """`run(id, *arguments)` runs a job on the engine, by default one of those in `jobs/`."""
    engine = request.param(request)
    # A process of its own would spend most of its time starting Spark.
    start = run_here if "spark" in request.fixturenames else run_howdah

    def run(id, *arguments, status=0, output="out", source=("--workspace", JOBS)):
        command = ["run", id, *source, *engine, *arguments, "-o", output, "--json"]
        done = start(*command, status=status)
        summary = json.loads(done.stdout or "{}")
        assert summary.get("status") == {0: "succeeded", 1: "failed"}.get(status)
        assert not [name for name in os.listdir(tmp_path) if ".howdah-" in name]
        return Outcome(tmp_path / output, summary, done.stderr)

    return run
