"""A container's working folder, laid out by hand, in which the real launcher runs without YARN.

`python -m tests.hadoop.yarn_container` measures how long a task takes to boot.
"""

import base64
import os
import pickle
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from howdah import Runtime
from howdah.packages import Platform
from howdah_hadoop.hdfs import Hdfs
from howdah_hadoop.yarn.node import messages
from howdah_hadoop.yarn.stage import LAUNCHER
from howdah_mapreduce.engines import nodes
from howdah_mapreduce.engines.archives import runtime_archive
from howdah_mapreduce.storage.files import Files
from howdah_mapreduce.work import Split, Stage
from tests.support import write

# Its task ends as soon as the launcher delegates to it, before it needs a cluster.
JOB = {
    "job/module.toml": '[components.run]\ntype = "mapreduce.job"\nclass = "job:Job"',
    "job/job.py": """
        import os, sys
        print(*sys.modules, flush=True)
        os._exit(0)
    """,
}
SPLIT = base64.b64encode(pickle.dumps(Split([])))


def lay_out(folder, python=sys.executable, platform=None):
    """Fill a folder, and return the arguments for `subprocess` that start a map task in it."""
    platform = platform or Platform.current()
    with tempfile.TemporaryDirectory() as scratch:
        file = runtime_archive(Platform.current()).build(Path(scratch))
        with tarfile.open(file) as tar:
            tar.extractall(folder / nodes.RUNTIME, filter="data")
    runtime = Runtime(workspace=write(folder / "workspace", JOB))
    lock = runtime.resolve("job/run")
    (folder / nodes.MODULE.format("job")).symlink_to(runtime.folder("job"))
    files = Files(lambda path: Hdfs("nowhere", [], "nobody"))
    stage = Stage("run", 0, {}, files, "hdfs://nowhere/out", 64 << 20)
    hdfs = files[stage.output]
    orders = messages.Orders(lock, platform, False, {}, {}, hdfs, "", 600, pickle.dumps(stage))
    (folder / messages.ORDERS).write_bytes(pickle.dumps(orders))
    variables = {
        "howdah_python": str(python),
        "howdah_python_version": platform.python,
        "mapreduce_task_attempt_id": "attempt_1_0001_m_000000_0",
        "LOG_DIRS": str(folder),
        "NM_HOST": "localhost",
        "PATH": os.environ["PATH"],
    }
    return {"args": ["/bin/sh", LAUNCHER], "cwd": folder, "env": variables}


def _measure(rounds=60):
    python = os.path.realpath(sys.executable)
    with tempfile.TemporaryDirectory() as name:
        commands = {
            "boot": lay_out(Path(name), python),
            "python -c pass": {"args": [sys.executable, "-c", "pass"]},
            "python -I -S -c pass": {"args": [python, "-I", "-S", "-c", "pass"]},
        }
        times = {what: [] for what in commands}
        for _ in range(rounds):
            for what, command in commands.items():
                started = time.perf_counter()
                subprocess.run(**command, input=SPLIT, check=True)
                times[what].append(time.perf_counter() - started)
            os.rmdir(f"{name}/{messages.SCRATCH}")
    for what, seconds in times.items():
        print(f"{what}: {statistics.median(seconds) * 1000:.1f} ms")


if __name__ == "__main__":
    _measure()
