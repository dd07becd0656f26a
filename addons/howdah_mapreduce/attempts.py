"""Attempts at tasks in `Workers`: how far they are, which are retried, and whose files count."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

from howdah_mapreduce.engine import MAX_ATTEMPTS, Progress
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.work import Stage, Status, TaskFailure, TaskResult
from howdah_mapreduce.workers import WorkerDied

_LOG_TAIL_BYTES = 2000


class Tally:
    """The progress of one phase. `sizes` are its tasks' work, in the unit of `Status.done`."""

    def __init__(self, phase: str, sizes: Sequence[int], earlier: Mapping[str, int | float]):
        self.running: dict[Hashable, Status] = {}
        self.finished: set[int] = set()
        self._phase = phase
        self._sizes = sizes
        self._total = sum(sizes) or 1
        self._done = 0
        self._counters = Counter(earlier)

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
        return Progress(self._phase, min(1, done / self._total), counters)


def attempts_folder(stage: Stage) -> str:
    """Return the folder that holds each attempt's own."""
    return f"{stage.output}/_attempts"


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


def keep_files(stage: Stage, attempts: Iterable[tuple[TaskResult, str]]) -> None:
    """Move the files of the attempts that count from their folders, and remove all the rest."""
    system = stage.files[stage.output]
    for result, folder in attempts:
        for name in result.files:
            if "/" in name:
                system.make_folder(f"{stage.output}/{name.rpartition('/')[0]}")
            system.rename(f"{folder}/{name}", f"{stage.output}/{name}")
    system.remove(attempts_folder(stage))


def log_tail(log: str) -> str:
    """Return the end of a log, to follow a sentence."""
    if not os.path.exists(log) or not (size := os.path.getsize(log)):
        return ""
    with open(log, "rb") as file:
        file.seek(max(0, size - _LOG_TAIL_BYTES))
        return f"\nIts log ends:\n{file.read().decode(errors='replace').rstrip()}"
