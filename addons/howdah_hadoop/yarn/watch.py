"""Follows a stage's application to its end, and reports its progress and its failures."""

from __future__ import annotations

import logging
import pickle
import time

from howdah.errors import HowdahError
from howdah_hadoop.hdfs import Hdfs
from howdah_hadoop.yarn.application import Application, Standing
from howdah_hadoop.yarn.containers import Containers
from howdah_hadoop.yarn.diagnosis import explain_failure, failed_task, is_attempt_at, task_of
from howdah_hadoop.yarn.node import messages
from howdah_hadoop.yarn.node.messages import Failure
from howdah_hadoop.yarn.store import name_of
from howdah_mapreduce.engines.attempts import attempt_name
from howdah_mapreduce.engines.engine import Assignment, Context, Killed, Progress
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.work import Stage

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0
# A master's first answer costs it much work, which a short job is better off without.
_SECONDS_BEFORE_COUNTERS = 7
_SECONDS_BETWEEN_COUNTERS = 3
_SECONDS_BETWEEN_LISTINGS = 0.5
_SECONDS_BEFORE_WAIT_IS_EXPLAINED = 20

_log = logging.getLogger("howdah")


class UnfitNode(Exception):
    """A node can't run the archives. The argument is what it said of its Python."""


class Watch:
    """Tasks tell of their progress in Hadoop's counters, and of their failures in files."""

    def __init__(self, assignment: Assignment, application: Application) -> None:
        self._context, self._stage, splits, self._report = assignment
        self._application = application
        self._work = {
            "map": sum(split.size + 1 for split in splits),
            "reduce": self._stage.reducers * self._stage.buckets,
        }
        self._failures: dict[str, Failure] = {}
        self._started = time.monotonic()
        self._next_counters: float | None = None
        self._wait_is_explained = False

    def wait(self, hdfs: Hdfs, failures: str, containers: Containers) -> None:
        """Return if the job succeeds, and otherwise raise as soon as that is certain."""
        next_listing = 0.0
        while True:
            standing = self._application.standing()
            if standing.verdict or time.monotonic() > next_listing:
                self._read_failures(hdfs, failures)
                next_listing = time.monotonic() + _SECONDS_BETWEEN_LISTINGS
            if standing.verdict == "SUCCEEDED":
                return
            if standing.verdict:
                raise self._failure(standing, containers)
            if standing.state == "RUNNING":
                self._show_progress()
            else:
                self._show_waiting(standing)
            pause = (time.monotonic() - self._started) / 100
            if self._context.stop.wait(min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)):
                raise Killed

    def _read_failures(self, hdfs: Hdfs, folder: str) -> None:
        for file in hdfs.statuses(folder):
            if (attempt := name_of(file)).startswith("attempt_") and attempt not in self._failures:
                with hdfs.open(file.path) as content:
                    failure: Failure = pickle.load(content)
                self._failures[attempt] = failure._replace(log=b"")
                self._note_failure(attempt, failure.log + failure.report.encode(errors="replace"))
                if failure.cause != "transient":
                    raise (JobFailed if failure.cause == "job" else HowdahError)(failure.report)
                _log.warning(
                    "Attempt %d at %s %d failed.", task_of(attempt)[2], *task_of(attempt)[:2]
                )

    def _failure(self, standing: Standing, containers: Containers) -> Exception:
        if standing.verdict == "KILLED":
            _log.warning(
                "%s was killed on the cluster. %s", self._application.id, standing.diagnostics
            )
            return Killed()
        diagnosis = explain_failure(self._application, standing, containers)
        known = (it for it in self._failures if is_attempt_at(it, failed_task(standing)))
        if own := self._failures.get(diagnosis.attempt or max(known, key=task_of, default="")):
            return JobFailed(own.report)
        if diagnosis.attempt:
            self._note_failure(diagnosis.attempt, diagnosis.log)
        return JobFailed(diagnosis.report)

    def _show_waiting(self, standing: Standing) -> None:
        self._report(Progress("waiting", 0))
        is_long = time.monotonic() - self._started > _SECONDS_BEFORE_WAIT_IS_EXPLAINED
        if is_long and not self._wait_is_explained:
            self._wait_is_explained = True
            _log.info("Waiting for YARN to start the job. %s", standing.diagnostics)

    def _show_progress(self) -> None:
        if self._next_counters is None:
            self._next_counters = time.monotonic() + _SECONDS_BEFORE_COUNTERS
            self._report(Progress("map", 0))
        if time.monotonic() < self._next_counters:
            return
        groups = self._application.counters()
        self._next_counters = time.monotonic() + _SECONDS_BETWEEN_COUNTERS
        if groups is None:
            return
        if unfit := groups.get(messages.UNFIT_NODES):
            raise UnfitNode(min(unfit))
        done = groups.get(messages.WORK_DONE, {})
        is_reducing = self._work["reduce"] and done.get("map", 0) >= self._work["map"]
        phase = "reduce" if is_reducing else "map"
        fraction = min(1, done.get(phase, 0) / max(1, self._work[phase]))
        self._report(Progress(phase, fraction, groups.get(messages.JOB_COUNTERS, {})))

    def _note_failure(self, attempt: str, content: bytes) -> None:
        save_log(self._context, self._stage, attempt, content)
        self._context.journal.failed(attempt_name(self._stage, *task_of(attempt)))


def save_log(context: Context, stage: Stage, attempt: str, content: bytes) -> None:
    """Keep an attempt's log with the run, unless it is empty."""
    if content:
        (context.logs / f"{attempt_name(stage, *task_of(attempt))}.log").write_bytes(content)
