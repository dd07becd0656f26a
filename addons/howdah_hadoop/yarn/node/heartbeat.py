"""Tells Hadoop of a task's progress, and says nothing while there is none."""

from __future__ import annotations

import _thread
import faulthandler
import time
from contextlib import suppress
from typing import BinaryIO

from howdah_hadoop.yarn.node.messages import JOB_COUNTERS, WORK_DONE
from howdah_mapreduce.jobs.accumulators import Counter
from howdah_mapreduce.jobs.declarations import declared
from howdah_mapreduce.task.base import Task

_SECONDS = 0.5
# A job fails if its tasks use more than about 110 names between them. So only declared counters
# go to Hadoop, which are the same in every task, and none with a label that is made at run time.
_MOST_COUNTERS = 50


class Heartbeat:
    """Reports on a task from a thread. `work` is the number of units that make up the task."""

    def __init__(self, reporter: BinaryIO, task: Task, work: int, timeout: float) -> None:
        self._reporter = reporter
        self._task = task
        self._work = work
        self._timeout = timeout
        self._pulse: object = None
        self._sent: dict[str, int] = {}
        self._lock = _thread.allocate_lock()
        self._is_finished = False
        _thread.start_new_thread(self._beat, ())

    def alive(self) -> None:
        """Report progress that the task's pulse does not show."""
        self._reporter.write(b"reporter:status:running\n")
        if self._timeout:
            # The log of a task that Hadoop ends as hung then shows where it hung.
            faulthandler.dump_traceback_later(self._timeout * 0.9, file=2)

    def finish(self) -> None:
        """Send the last counts."""
        self._is_finished = True
        self._report()

    def _beat(self) -> None:
        while not self._is_finished:
            # Job code may change its counters while they are read, and the JVM may be gone.
            with suppress(Exception):
                self._report()
            time.sleep(_SECONDS)

    def _report(self) -> None:
        with self._lock:
            done, pulse, counters = self._task.status()
            if pulse == self._pulse and not self._is_finished:
                return
            self._pulse = pulse
            self.alive()
            done = self._work if self._is_finished else min(done, self._work - 1)
            self._count(WORK_DONE, self._task.phase, done)
            if counters:
                for name in list(declared(type(self._task.job), Counter))[:_MOST_COUNTERS]:
                    if name.isidentifier() and abs(value := counters.get(name, 0)) < 2**62:
                        self._count(JOB_COUNTERS, name, int(value))

    def _count(self, group: str, name: str, total: int) -> None:
        counter = f"{group},{name}"
        if increase := total - self._sent.get(counter, 0):
            self._reporter.write(f"reporter:counter:{counter},{increase}\n".encode())
            self._sent[counter] = total
