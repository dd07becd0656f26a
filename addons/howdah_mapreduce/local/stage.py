"""Runs one stage in the workers: first its maps, and then its reducers."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from howdah_mapreduce.engines.attempts import Tally, attempt_name, retry_warning
from howdah_mapreduce.engines.engine import Assignment
from howdah_mapreduce.engines.workers import Worker, WorkerDied
from howdah_mapreduce.local.blocks import Shuffle
from howdah_mapreduce.work import Finished, Site, TaskFailure

_log = logging.getLogger("howdah")


class _Attempt(NamedTuple):
    number: int
    log: str
    site: Site
    started: float


class StageRun:
    """Starts a task whenever a worker is free, and tries it again if that may help."""

    def __init__(self, assignment: Assignment, slots: int) -> None:
        self._context, self._stage, self._splits, self._report = assignment
        self._slots = slots
        self._scratch = str(self._context.scratch / "tasks")
        self._shuffle = Shuffle(self._scratch)
        self._tally = Tally.of_maps(self._splits)
        self._running: dict[Worker, _Attempt] = {}

    def run(self) -> list[Finished]:
        """Return the attempt that counts for each task, maps first."""
        self._shuffle.create(self._stage.reducers)
        done = self._run_phase(len(self._splits))
        if self._stage.reducers:
            self._tally = self._tally.of_reducers(self._stage)
            done += self._run_phase(self._stage.reducers)
        self._context.files[self._scratch].remove(self._scratch)
        return done

    def _run_phase(self, tasks: int) -> list[Finished]:
        workers, journal, tally = self._context.workers, self._context.journal, self._tally
        pending = deque((number, 1) for number in range(tasks))
        done: dict[int, Finished] = {}
        while pending or self._running:
            while pending and len(self._running) < self._slots:
                self._start(*pending.popleft())
            self._report(tally.progress())
            for worker in workers.ready(self._running):
                number, log, site, started = self._running[worker]
                try:
                    kind, value = worker.receive()
                except (TaskFailure, WorkerDied) as error:
                    self._end(worker, workers.discard)
                    journal.failed(log, started, os.uname().nodename)
                    _log.warning(retry_warning(f"{tally.phase} {number}", site.attempt, error, log))
                    pending.appendleft((number, site.attempt + 1))
                    continue
                if kind == "status":
                    tally.running[worker] = value
                    continue
                self._end(worker, workers.release)
                result, places = value
                self._shuffle.add(places)
                done[number] = Finished(result, site.output)
                journal.succeeded(self._stage, tally.phase, number, result)
                tally.finish(number, result.counters)
        return [done[number] for number in range(tasks)]

    def _start(self, number: int, attempt: int) -> None:
        stage, context, phase = self._stage, self._context, self._tally.phase
        name = attempt_name(stage, phase, number, attempt)
        site = Site(
            f"{stage.attempts}/{name}", f"{self._scratch}/{name}", stage.side_files, attempt
        )
        split = [self._splits[number]] if phase == "map" else []
        arguments = stage, number, site, context.options.debug, self._shuffle, *split
        worker, log = context.workers.take(), f"{context.logs}/{name}.log"
        worker.start(f"{__package__}.tasks:run_{phase}", *arguments, log=log)
        self._running[worker] = _Attempt(number, log, site, time.time())

    def _end(self, worker: Worker, dispose: Callable[[Worker], None]) -> None:
        dispose(worker)
        self._tally.running.pop(worker, None)
        del self._running[worker]
