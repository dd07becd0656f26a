"""A run that has been submitted, and its result."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from howdah.lock import Lock
from howdah_mapreduce.engine import Progress
from howdah_mapreduce.errors import JobFailed


class Result(NamedTuple):
    """How a run ended."""

    id: str
    status: Literal["succeeded", "failed", "killed"]
    lock: Lock
    output: str
    seconds: float
    counters: Mapping[str, Any] = {}
    files: Sequence[str] = ()
    records_read: int = 0
    records_written: int = 0
    skipped: int = 0
    failure: str | None = None
    logs: str | None = None  # The folder of tasks' logs, if any printed something.
    details: Mapping[str, Any] = {}
    tables: Mapping[str, str] = {}  # Those written, by named output. The main output is "".

    def summary(self) -> dict[str, Any]:
        """Return the result as plain data, as `--json` prints it."""
        lock = self.lock.record()
        shown = ("repository", "commit", "tree", "dirty")
        modules = {name: {key: m[key] for key in shown} for name, m in lock["modules"].items()}
        facts = {key: value for key, value in self._asdict().items() if key != "lock"}
        return {**facts, "component": lock["component"], "modules": modules}


class Run:
    """A job that is running in the background of this program."""

    def __init__(
        self,
        id: str,
        lock: Lock,
        execute: Callable[[Callable[[Progress], None]], Result],
        stop: threading.Event,
    ) -> None:
        self.id = id
        self.lock = lock
        self.progress = Progress("starting", 0)
        self._stop = stop
        self._ended = threading.Event()
        self._outcome: Result | BaseException | None = None
        threading.Thread(target=self._execute, args=(execute,), name=f"howdah {id}").start()

    def poll(self, timeout: float | None = 0) -> Result | None:
        """Return the result, of whatever status, or None if the run has not ended in time."""
        self._ended.wait(timeout)
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        return self._outcome

    def wait(self, timeout: float | None = None) -> Result:
        """Return the result of a successful run, or raise `JobFailed`. Ctrl-C kills the run."""
        try:
            result = self.poll(timeout)
        except KeyboardInterrupt:
            self.kill()
            raise
        if result is None:
            raise TimeoutError(f"The run {self.id} is still going.")
        if result.status != "succeeded":
            raise JobFailed(result.failure or f"The run {self.id} was killed.")
        return result

    def kill(self) -> Result:
        """Stop the run, wait until it has cleaned up, and return its result."""
        self._stop.set()
        result = self.poll(None)
        assert result
        return result

    def _execute(self, execute: Callable[[Callable[[Progress], None]], Result]) -> None:
        try:
            self._outcome = execute(lambda progress: setattr(self, "progress", progress))
        except BaseException as error:
            self._outcome = error
        self._ended.set()
