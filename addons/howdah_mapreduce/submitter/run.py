"""A run that has been submitted: how it is seen to its end, and its result."""

from __future__ import annotations

import json
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from howdah.errors import HowdahError
from howdah.lock import Lock
from howdah_mapreduce.engines.engine import Context, Killed, Progress
from howdah_mapreduce.errors import InputChanged, JobFailed
from howdah_mapreduce.submitter.records import KEPT_DAYS, PROGRESS, STOP, RunRecord
from howdah_mapreduce.submitter.redaction import without_credentials

if TYPE_CHECKING:
    from howdah_mapreduce.jobs.mask import Mask
    from howdah_mapreduce.submitter.driver import Driver

_BEAT_SECONDS = 0.25

_log = logging.getLogger("howdah")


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
    kept: str | None = None  # Where a failed run's finished steps are, for `resume`.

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


class Execution:
    """Drives a run, shows it to other processes, and then cleans up and completes its record."""

    def __init__(
        self,
        driver: Driver,
        context: Context,
        record: RunRecord,
        cleanup: ExitStack,
        mask: Mask | None,
    ) -> None:
        self._driver = driver
        self._context = context
        self._record = record
        self._cleanup = cleanup
        self._mask = mask
        self._progress = Progress("starting", 0)
        self._ended = threading.Event()

    def __call__(self, report: Callable[[Progress], None]) -> Result:
        def note(progress: Progress) -> None:
            self._progress = progress._replace(counters=self._hide(progress.counters))
            report(self._progress)

        context, facts = self._context, self._record.facts
        result = Result(context.run, "killed", context.lock, facts["output"], 0)
        result = result._replace(details=context.details, tables=facts["tables"])
        beat = threading.Thread(target=self._beat, daemon=True)
        beat.start()
        try:
            self._driver.execute(note)
            result = self._succeeded(result)
        except Killed:
            pass
        except (HowdahError, OSError) as error:
            context.details["exit_status"] = getattr(error, "exit_status", 1)
            if getattr(error.__context__, "debugged", False):
                context.details["debugged"] = True
            result = result._replace(status="failed", failure=self._hide(str(error)))
            context.workers.close()
            if not isinstance(error, InputChanged):
                _tolerate("The finished steps could not be kept", self._driver.shelve)
        except Exception as error:
            result = result._replace(status="failed", failure=self._hide(f"Howdah: {error!r}"))
            raise
        finally:
            _tolerate("Not all could be cleaned up", self._cleanup.close)
            self._ended.set()
            beat.join()
            result = self._conclude(result)
        return result

    def _beat(self) -> None:
        while not self._ended.wait(_BEAT_SECONDS):
            if (self._record.folder / STOP).exists():
                self._context.stop.set()
            with suppress(OSError, RuntimeError):  # A full disk, or a dictionary that just grew.
                news = {"progress": self._progress._asdict(), "details": self._context.details}
                self._record.write(PROGRESS, json.dumps(news, default=str).encode())

    def _succeeded(self, result: Result) -> Result:
        state = self._driver.state
        if profiles := [task.profile for step in state.results for task in step if task.profile]:
            from howdah_mapreduce.submitter.profiles import summarise

            result = result._replace(details={**result.details, "profile": summarise(profiles)})
        if header := max((task.header for task in state.results[-1]), default=b""):
            result = result._replace(details={**result.details, "header": header.decode()})
        return result._replace(
            status="succeeded",
            counters=self._hide(state.counters),
            files=state.files,
            records_read=sum(task.records_read for task in state.results[0]),
            records_written=sum(task.records_written for task in state.results[-1]),
            skipped=state.skipped,
        )

    def _conclude(self, result: Result) -> Result:
        record, state = self._record, self._driver.state
        seconds = round(time.time() - record.facts["started"], 3)
        record.facts["kept"] = state.shelf
        result = result._replace(seconds=seconds, kept=state.shelf, logs=record.tidy())
        _tolerate("The run's record could not be completed", lambda: self._write_record(result))
        record.close()
        return result

    def _write_record(self, result: Result) -> None:
        record, state = self._record, self._driver.state
        if self._mask:
            for log in record.logs.glob("*.log"):
                self._mask.hide_in(log)
        facts = {**result.summary(), "ended": time.time(), "finished_steps": len(state.results)}
        if result.status != "succeeded":
            facts["counters"] = self._progress.counters
            facts["failure"] = without_credentials(result.failure)
        record.update(**facts)
        self._context.journal.save()
        if result.kept:
            from howdah_mapreduce.runs.leftovers import limit_shelves

            record.claim.remove_temporary_folder()
            record.claim.note(until=time.time() + KEPT_DAYS * 86_400, output=result.output)
            limit_shelves()

    def _hide(self, value: Any) -> Any:
        return self._mask.hide(value) if self._mask else value


def _tolerate(warning: str, action: Callable[[], None]) -> None:
    try:
        action()
    except (HowdahError, OSError) as error:
        _log.warning("%s: %s", warning, error)
