"""Runs tasks in worker processes on this machine."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from howdah.errors import HowdahError
from howdah_mapreduce.engines.attempts import (
    Tally,
    attempt_name,
    attempts_folder,
    keep_files,
    retry_warning,
)
from howdah_mapreduce.engines.engine import Context, Engine, Progress
from howdah_mapreduce.engines.workers import Worker, WorkerDied
from howdah_mapreduce.work import Site, Split, Stage, TaskFailure, TaskResult

_log = logging.getLogger("howdah")


class _Attempt(NamedTuple):
    number: int
    log: str
    site: Site
    started: float


class LocalEngine(Engine):
    """One worker for each core."""

    split_bytes = (1 << 20, 256 << 20)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        options = context.options
        if options.queue or options.priority or options.properties:
            raise HowdahError("--queue, --priority and -D are for a cluster. Name one with --on.")

    @property
    def slots(self) -> int:
        if self.context.options.debug:
            return 1
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.context.options.workers or cores or 1

    def reaches(self, path: str) -> bool:
        return True

    def run(
        self, stage: Stage, splits: Sequence[Split], report: Callable[[Progress], None]
    ) -> list[TaskResult]:
        scratch = str(self.context.scratch / "tasks")
        tally = Tally("map", [split.size for split in splits], {})
        done = _Phase(self, stage, "map", scratch, tally).run(splits, report)
        if stage.reducers:
            tally = Tally("reduce", [stage.buckets] * stage.reducers, tally.progress().counters)
            sources = [[site.scratch for _, site in done]] * stage.reducers
            done += _Phase(self, stage, "reduce", scratch, tally).run(sources, report)
        keep_files(stage, [(result, site.output) for result, site in done])
        self.context.files[scratch].remove(scratch)
        return [result for result, _ in done]


class _Phase:
    """The map tasks, or the reduce tasks, of one stage."""

    def __init__(self, engine: Engine, stage: Stage, name: str, scratch: str, tally: Tally) -> None:
        self._context = engine.context
        self._slots = engine.slots
        self._stage = stage
        self._name = name
        self._scratch = scratch
        self._tally = tally
        self._running: dict[Worker, _Attempt] = {}

    def run(
        self, inputs: Sequence[Any], report: Callable[[Progress], None]
    ) -> list[tuple[TaskResult, Site]]:
        workers, journal = self._context.workers, self._context.journal
        pending = deque((number, 1) for number in range(len(inputs)))
        results: dict[int, tuple[TaskResult, Site]] = {}
        while pending or self._running:
            while pending and len(self._running) < self._slots:
                number, attempt = pending.popleft()
                self._start(number, attempt, inputs[number])
            report(self._tally.progress())
            for worker in workers.ready(self._running):
                number, log, site, started = self._running[worker]
                try:
                    kind, value = worker.receive()
                except (TaskFailure, WorkerDied) as error:
                    self._end(worker, workers.discard)
                    journal.failed(log, started, os.uname().nodename)
                    _log.warning(retry_warning(f"{self._name} {number}", site.attempt, error, log))
                    pending.appendleft((number, site.attempt + 1))
                    continue
                if kind == "status":
                    self._tally.running[worker] = value
                else:
                    self._end(worker, workers.release)
                    results[number] = value, site
                    journal.succeeded(self._stage, self._name, number, value)
                    self._tally.finish(number, value.counters)
        return [results[number] for number in range(len(inputs))]

    def _start(self, number: int, attempt: int, input: Any) -> None:
        stage, context = self._stage, self._context
        name = attempt_name(stage, self._name, number, attempt)
        output = f"{attempts_folder(stage)}/{name}"
        site = Site(output, f"{self._scratch}/{name}", stage.side_files, attempt)
        worker = context.workers.take()
        target, log = f"{__package__}.tasks:run_{self._name}", f"{context.logs}/{name}.log"
        worker.start(target, stage, number, site, context.options.debug, input, log=log)
        self._running[worker] = _Attempt(number, log, site, time.time())

    def _end(self, worker: Worker, dispose: Callable[[Worker], None]) -> None:
        dispose(worker)
        self._tally.running.pop(worker, None)
        del self._running[worker]
