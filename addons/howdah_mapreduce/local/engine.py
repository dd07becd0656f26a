"""Runs tasks in worker processes on this machine."""

import logging
import os
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from howdah.errors import HowdahError
from howdah_mapreduce.engine import MAX_ATTEMPTS, Context, Engine, Progress
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.work import Site, Split, Stage, Status, TaskFailure, TaskResult
from howdah_mapreduce.workers import Worker, WorkerDied

_ATTEMPTS_FOLDER = "_attempts"
_LOG_TAIL_BYTES = 2000

_log = logging.getLogger("howdah")


class _Attempt(NamedTuple):
    number: int
    name: str
    site: Site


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
        files, scratch = self.context.files, str(self.context.scratch / "tasks")
        maps = _Phase(self, stage, "map", scratch, report)
        done = maps.run(splits, [split.size for split in splits])
        if stage.reducers:
            reducers = _Phase(self, stage, "reduce", scratch, report, maps.counters())
            sources = [site.scratch for _, site in done]
            done += reducers.run([sources] * stage.reducers, [stage.buckets] * stage.reducers)
        output = files[stage.output]
        for result, site in done:
            for name in result.files:
                if "/" in name:
                    output.make_folder(f"{stage.output}/{name.rpartition('/')[0]}")
                output.rename(f"{site.output}/{name}", f"{stage.output}/{name}")
        output.remove(f"{stage.output}/{_ATTEMPTS_FOLDER}")
        files[scratch].remove(scratch)
        return [result for result, _ in done]


class _Phase:
    """The map tasks, or the reduce tasks, of one stage."""

    def __init__(
        self,
        engine: Engine,
        stage: Stage,
        name: str,
        scratch: str,
        report: Callable[[Progress], None],
        counters: Counter[str] | None = None,
    ) -> None:
        self._context = engine.context
        self._slots = engine.slots
        self._stage = stage
        self._name = name
        self._scratch = scratch
        self._report = report
        self._finished_counters = counters or Counter()
        self._running: dict[Worker, _Attempt] = {}
        self._statuses: dict[Worker, Status] = {}

    def run(self, inputs: Sequence[Any], sizes: Sequence[int]) -> list[tuple[TaskResult, Site]]:
        workers = self._context.workers
        pending = deque((number, 1) for number in range(len(inputs)))
        results: dict[int, tuple[TaskResult, Site]] = {}
        finished, total = 0, sum(sizes) or 1
        while pending or self._running:
            while pending and len(self._running) < self._slots:
                number, attempt = pending.popleft()
                self._start(number, attempt, inputs[number])
            done = finished + sum(status.done for status in self._statuses.values())
            self._report(Progress(self._name, min(1, done / total), self.counters()))
            for worker in workers.ready(self._running):
                number, _, site = self._running[worker]
                try:
                    kind, value = worker.receive()
                except (TaskFailure, WorkerDied) as error:
                    self._give_up_or_warn(self._end(worker, workers.discard), error)
                    pending.appendleft((number, site.attempt + 1))
                    continue
                if kind == "status":
                    self._statuses[worker] = value
                else:
                    self._end(worker, workers.release)
                    results[number] = value, site
                    finished += sizes[number]
                    self._finished_counters.update(value.counters)
        return [results[number] for number in range(len(inputs))]

    def counters(self) -> Counter[str]:
        counters = self._finished_counters.copy()
        for status in self._statuses.values():
            counters.update(status.counters)
        return counters

    def _start(self, number: int, attempt: int, input: Any) -> None:
        stage, context = self._stage, self._context
        name = f"step{stage.step + 1}-{self._name}{number}-attempt{attempt}"
        output = f"{stage.output}/{_ATTEMPTS_FOLDER}/{name}"
        site = Site(output, f"{self._scratch}/{name}", stage.side_files, attempt)
        worker = context.workers.take()
        target, log = f"{__package__}.tasks:run_{self._name}", f"{context.logs}/{name}.log"
        worker.start(target, stage, number, site, context.options.debug, input, log=log)
        self._running[worker] = _Attempt(number, name, site)

    def _end(self, worker: Worker, dispose: Callable[[Worker], None]) -> _Attempt:
        dispose(worker)
        self._statuses.pop(worker, None)
        return self._running.pop(worker)

    def _give_up_or_warn(self, attempt: _Attempt, error: TaskFailure | WorkerDied) -> None:
        task = f"Task {self._name} {attempt.number}"
        if isinstance(error, TaskFailure):
            report, retry, cause = error.report, error.transient, "a passing fault"
        else:
            report, retry, cause = (
                f"{task} failed: {error}.{self._log_tail(attempt)}",
                True,
                str(error),
            )
        if not retry:
            raise JobFailed(report)
        if attempt.site.attempt == MAX_ATTEMPTS:
            raise JobFailed(f"{report}\nThat was the last of {MAX_ATTEMPTS} attempts.")
        _log.warning("%s is tried again: %s.", task, cause)

    def _log_tail(self, attempt: _Attempt) -> str:
        log = self._context.logs / f"{attempt.name}.log"
        if not log.exists() or not (size := log.stat().st_size):
            return ""
        with log.open("rb") as file:
            file.seek(max(0, size - _LOG_TAIL_BYTES))
            return f"\nIts log ends:\n{file.read().decode(errors='replace').rstrip()}"
