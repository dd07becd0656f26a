"""Jobs that a test can hold up and watch, through files in its own folder."""

import os
import textwrap
import time
from pathlib import Path

from tests.support import write

PRELUDE = """
import os, random, time
from pathlib import Path
from howdah_mapreduce import Counter, MapReduceJob, TransientError

def mark(name):
    with open(f"{HERE}/{name}", "a") as file:
        print(os.getpid(), file=file)

def hold(name):
    mark(name)
    while not os.path.exists(f"{HERE}/go"):
        time.sleep(0.02)
"""


def write_job(code, manifest="", **files):
    """Write `demo/job`, whose class is `Job`, in the workspace `jobs`."""
    module = {
        "module.toml": f'{manifest}\n[components.job]\ntype = "mapreduce.job"\nclass = "job:Job"',
        "job.py": f"HERE = {os.getcwd()!r}\n{PRELUDE}\n{textwrap.dedent(code)}",
    }
    write("jobs/demo", module | files)


def marks(name):
    """Return the ids of the processes that have called `mark(name)` or `hold(name)`."""
    return list(map(int, Path(name).read_text().split())) if os.path.exists(name) else []


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def lines(folder):
    parts = sorted(Path(folder).glob("part-*"))
    return [line for part in parts for line in part.read_text().splitlines()]
