"""Attempts at tasks: their progress, their retries, their files and their record."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

from howdah_mapreduce.engines.engine import MAX_ATTEMPTS, PARALLEL_CALLS, Progress
from howdah_mapreduce.engines.workers import WorkerDied
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.storage.files import root_of
from howdah_mapreduce.work import Finished, Split, Stage, Status, TaskFailure, TaskResult

_LOG_TAIL_BYTES = 2000


class Tally:
    """The progress of one phase. `sizes` are its tasks' work, in the unit of `Status.done`."""

    def __init__(self, phase: str, sizes: Sequence[int], earlier: Mapping[str, int | float]):
        self.running: dict[Hashable, Status] = {}
        self.finished: set[int] = set()
        self.phase = phase
        self._sizes = sizes
        self._total = sum(sizes) or 1
        self._done = 0
        self._counters = Counter(earlier)

    @classmethod
    def of_maps(cls, splits: Sequence[Split]) -> "Tally":
        return cls("map", [split.size for split in splits], {})

    def of_reducers(self, stage: Stage) -> "Tally":
        """Return the tally that follows this one of the maps."""
        return Tally("reduce", [stage.buckets] * stage.reducers, self.progress().counters)

    def finish(self, number: int, counters: Mapping[str, int | float]) -> None:
        """Count a task, once however often it ran."""
        if number not in self.finished:
            self.finished.add(number)
            self._done += self._sizes[number]
            self._counters.update(counters)

    def progress(self) -> Progress:
        done, counters = self._done, self._counters.copy()
        for status in self.running.values():
            done += status.done
            counters.update(status.counters)
        return Progress(self.phase, min(1, done / self._total), counters)


class Journal:
    """The attempts that have ended, for the run's record: one line of JSON for each."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._rows: dict[object, dict[str, Any]] = {}

    def succeeded(
        self, stage: Stage, phase: str, number: int, result: TaskResult, hosts: Sequence[str] = ()
    ) -> None:
        """Note an attempt that counts. `hosts` store its input."""
        self._note(
            (stage.step + 1, phase, number, result.attempt),
            status="succeeded",
            started=round(result.started, 3),
            ended=round(result.ended, 3),
            host=result.host,
            records_read=result.records_read,
            records_written=result.records_written,
            bytes=result.bytes_read,
            local=result.host in hosts if hosts else None,
        )

    def failed(self, log: str, started: float | None = None, host: str = "") -> None:
        """Note an attempt that has just failed, by the name of its log."""
        if attempt := attempt_of(os.path.basename(log)):
            now = time.time()
            self._note(attempt, status="failed", started=started or now, ended=now, host=host)

    def save(self) -> None:
        """Add the notes to the file."""
        if self._rows:
            with self._file.open("a") as file:
                file.writelines(f"{json.dumps(row)}\n" for row in self._rows.values())
            self._rows.clear()

    def _note(self, attempt: tuple[int, str, int, int], **facts: Any) -> None:
        names = ("step", "phase", "number", "attempt")
        self._rows[attempt] = dict(zip(names, attempt, strict=True), **facts)


def attempt_of(log: str) -> tuple[int, str, int, int] | None:
    """Read the step, phase, task and attempt from a log's name."""
    match = re.match(r"step(\d+)-(map|reduce)(\d+)-attempt(\d+)", log)
    return (int(match[1]), match[2], int(match[3]), int(match[4])) if match else None


def attempt_name(stage: Stage, phase: str, number: int, attempt: int) -> str:
    """Name an attempt's folders and its log."""
    return f"step{stage.step + 1}-{phase}{number}-attempt{attempt}"


def retry_warning(task: str, attempt: int, error: TaskFailure | WorkerDied, log: str) -> str:
    """Say why a task such as "map 3" is tried again, or raise `JobFailed` if it is not."""
    if isinstance(error, WorkerDied):
        report, cause = f"Task {task} failed: {error}.{log_tail(log)}", str(error)
    elif error.transient:
        report, cause = error.report, _exception_line(error.report)
    else:
        raise JobFailed(error.report)
    if attempt >= MAX_ATTEMPTS:
        raise JobFailed(f"{report}\nThat was the last of {MAX_ATTEMPTS} attempts.")
    return f"Task {task} is tried again: {cause}."


def _exception_line(report: str) -> str:
    return [line for line in report.splitlines() if not line.startswith(" ")][-1].rstrip(".")


def keep_files(stage: Stage, attempts: Sequence[Finished]) -> list[TaskResult]:
    """Move the files of the attempts that count to the output, and return their results."""
    system = stage.files[stage.output]
    sources = [f"{folder}/{name}" for result, folder in attempts for name in result.files]
    targets = [f"{stage.output}/{name}" for result, _ in attempts for name in result.files]
    for folder in {target.rpartition("/")[0] for target in targets} - {stage.output}:
        system.make_folder(folder)
    if root_of(stage.output):
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            list(pool.map(system.rename, sources, targets))
    else:
        list(map(system.rename, sources, targets))
    system.remove(stage.attempts)
    return [result for result, _ in attempts]


def log_tail(log: str) -> str:
    """Return the end of a log, to follow a sentence."""
    if not os.path.exists(log) or not (size := os.path.getsize(log)):
        return ""
    with open(log, "rb") as file:
        file.seek(max(0, size - _LOG_TAIL_BYTES))
        return f"\nIts log ends:\n{file.read().decode(errors='replace').rstrip()}"
