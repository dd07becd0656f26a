"""One Spark job, in a job group of its own, so that ending it ends nothing of the caller's."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from typing import Any
from uuid import uuid4

from py4j.protocol import Py4JError
from pyspark import RDD

from howdah_mapreduce.engines.engine import Context, Killed
from howdah_spark.calls import in_background

_POLL_SECONDS = 0.05
_SECONDS_TO_END = 15


class Job:
    """Collects an RDD of pickles. Creating it starts it."""

    def __init__(self, context: Context, title: str, records: RDD[bytes]) -> None:
        self._stop = context.stop
        self._spark = records.context
        self._group = f"howdah-{context.run}-{uuid4().hex[:8]}"

        def collect() -> list[bytes]:
            self._spark.setJobGroup(self._group, f"{context.lock.component}: {title}")
            return records.collect()

        self._future = in_background(collect)

    def wait(self, meanwhile: Callable[[], None]) -> list[Any]:
        """Return the records. `meanwhile` is called often, and once more at the end."""
        while True:
            is_done = wait([self._future], _POLL_SECONDS).done
            if self._stop.is_set():
                raise Killed
            meanwhile()
            if is_done:
                return [pickle.loads(record) for record in self._future.result()]

    def end(self) -> None:
        """Cancel the job if it is running, and wait until no task of it can write any more."""
        deadline = time.monotonic() + _SECONDS_TO_END
        with suppress(Py4JError, OSError, AttributeError):  # The JVM is gone, or was stopped.
            # Cancelling is repeated, since the job may not have reached Spark yet.
            while not self._future.done() and time.monotonic() < deadline:
                self._spark.cancelJobGroup(self._group)
                wait([self._future], _POLL_SECONDS)
            while self._has_tasks() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS / 5)

    def _has_tasks(self) -> bool:
        tracker = self._spark.statusTracker()
        jobs = [*filter(None, map(tracker.getJobInfo, tracker.getJobIdsForGroup(self._group)))]
        stages = filter(None, (tracker.getStageInfo(id) for job in jobs for id in job.stageIds))
        return any(it.status == "RUNNING" for it in jobs) or any(it.numActiveTasks for it in stages)
