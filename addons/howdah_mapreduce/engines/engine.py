"""What an engine is: it places tasks and moves opaque blocks between them, and nothing more.

For each task it boots `howdah.embedded.EmbeddedRuntime` from the lock, sends whatever job code
prints to a log, and runs `howdah_mapreduce.task.mapper.MapTask` or `.reducer.ReduceTask`.

The built-in engines are laid out alike. `engine.py` has the methods below, in this order.
`stage.py` has a `StageRun`, which sees one stage's tasks through and returns the attempts that
count. On a cluster, `cargo.py` ships what tasks need, `watch.py` follows them, and `node/` is what
they run.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import threading
    from pathlib import Path

    from howdah.lock import Lock
    from howdah.runtime import Runtime
    from howdah_mapreduce.engines.attempts import Journal
    from howdah_mapreduce.engines.workers import Workers
    from howdah_mapreduce.options import Options
    from howdah_mapreduce.storage.files import Files
    from howdah_mapreduce.work import Split, Stage, TaskResult

MAX_ATTEMPTS = 4
PARALLEL_CALLS = 8  # To a remote file system.


class Killed(Exception):
    """The run was asked to stop."""


class Progress(NamedTuple):
    """How far a run is."""

    phase: str  # Such as "map" or "reduce".
    fraction: float
    counters: Mapping[str, Any] = {}


Report = Callable[[Progress], None]


class Context(NamedTuple):
    """One run, as its engine sees it. Messages for the user go to the logger "howdah"."""

    run: str
    runtime: Runtime
    cluster: Any  # What the configuration component of `--on` built; its `engine` names ours.
    lock: Lock  # With packages pinned for the submitter; `runtime.provide` does other platforms.
    libraries: Sequence[str]  # Import names that tasks need from Howdah's own environment.
    options: Options
    files: Files
    scratch: Path  # Local, private, and removed after the run.
    logs: Path  # For tasks' logs, each as `NAME.log`.
    workers: Workers  # Local processes, booted from the lock.
    stop: threading.Event  # Once it is set, end all tasks and raise `Killed`.
    details: dict[str, Any]  # Facts for the run's record and `--json`, such as a tracking URL.
    journal: Journal  # Tell it of attempts that fail. Those that `Engine.run` returns are noted.

    def check_stop(self) -> None:
        """Raise `Killed` if the run has been asked to stop."""
        if self.stop.is_set():
            raise Killed


class Assignment(NamedTuple):
    """One call of `Engine.run`, for the parts that an engine hands it on to."""

    context: Context
    stage: Stage
    splits: Sequence[Split]
    report: Report


class Engine:
    """Runs the stages of one run. Creating it checks the options, and has no side effect."""

    split_bytes: tuple[int, int]
    """The least input that is worth a task of its own, and the most that one should get."""

    outlives_submitter = False
    """Whether a stage goes on when its submitter dies, so that another process can `rejoin` it."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @property
    def slots(self) -> int:
        """The number of tasks that can run at once."""
        raise NotImplementedError

    def reaches(self, path: str) -> bool:
        """Tell whether tasks can use a path. Other inputs are staged, and outputs fetched."""
        raise NotImplementedError

    def staging(self) -> str:
        """Return a private folder that tasks reach, which `close` removes."""
        raise NotImplementedError

    def shelf(self) -> str:
        """Name a folder beside `staging` that `close` leaves alone, for a failed run's steps."""
        return f"{self.staging()}-kept"

    def run(self, stage: Stage, splits: Sequence[Split], report: Report) -> list[TaskResult]:
        """Run a map task for each split, and then the stage's reducers, which may be none.

        Return one result for each task, in task order, maps first. The files of exactly those
        attempts are then in `stage.output`, beside those of earlier stages. Raise `JobFailed`
        with the report of a `TaskFailure` that is not transient, or that used up its attempts.
        """
        raise NotImplementedError

    def rejoin(
        self, stage: Stage, splits: Sequence[Split], report: Report
    ) -> list[TaskResult] | None:
        """Finish a `run` that a dead process began. If it can't be, end it and return None."""
        return None

    @classmethod
    def abandon(cls, run: str, cluster: Any, runtime: Runtime, files: Files) -> None:
        """Do what `close` would have done for a run whose submitter died."""

    def close(self) -> None:
        """Leave nothing running, and nothing of this run behind."""
