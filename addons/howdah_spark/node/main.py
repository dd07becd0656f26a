"""The process that the launcher starts for a task. It takes a request, and replies with news."""

import _thread
import os
import pickle
import sys
from collections.abc import Mapping
from typing import NamedTuple

from howdah_mapreduce.engines.workers import Workers


class Request(NamedTuple):
    """What the launcher knows of a task."""

    orders: bytes  # Empty to ask only what platform this is.
    folders: Mapping[str, str]  # The unpacked archives, by link.
    scratch: str  # It holds the records that came, as `in`, and takes those that go, as `out`.
    number: int
    earlier_attempts: int
    id: int  # Spark gives each attempt its own.


def main() -> None:
    workers = Workers()  # First, so that it starts while the rest is imported.
    request = Request(*pickle.load(sys.stdin.buffer))
    _thread.start_new_thread(_stop_with_launcher, (workers,))
    from howdah_spark.node.supervisor import Supervisor, describe_platform

    try:
        if request.orders:
            pickle.dump(Supervisor(request, workers).run(), sys.stdout.buffer, 5)
        else:
            describe_platform(request)
    finally:
        workers.close()
        if workers.stop.is_set():
            import shutil

            shutil.rmtree(request.scratch, ignore_errors=True)


def _stop_with_launcher(workers: Workers) -> None:
    os.read(0, 1)
    workers.stop.set()
