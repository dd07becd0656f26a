"""What map and reduce tasks share: loading the job, its outputs, its status and its failure."""

from __future__ import annotations

import io
import os
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from operator import length_hint
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from howdah.embedded import EmbeddedRuntime
from howdah.importer import load
from howdah_mapreduce.errors import NO_RECORD, DataError, TransientError
from howdah_mapreduce.formats import OutputFormat
from howdah_mapreduce.jobs.accumulators import Accumulator, Counters
from howdah_mapreduce.jobs.declarations import Output, declared
from howdah_mapreduce.jobs.job import MapReduceJob, TaskInfo, several
from howdah_mapreduce.jobs.pipeline import Pipeline
from howdah_mapreduce.jobs.shape import is_generator, shape_of
from howdah_mapreduce.task.between import StepOutput
from howdah_mapreduce.task.broadcasts import keeper
from howdah_mapreduce.task.failure import excerpt, explain
from howdah_mapreduce.task.interpreter import profiling, rare_collections
from howdah_mapreduce.task.outputs import NamedOutput, Parts
from howdah_mapreduce.task.values import decode_stream
from howdah_mapreduce.work import STEPS_FOLDER, Site, Stage, Status, TaskFailure, TaskResult

if TYPE_CHECKING:
    from howdah_mapreduce.jobs.mask import Mask
    from howdah_mapreduce.jobs.secret import Secret
    from howdah_mapreduce.storage.tables import TableOutput

_INTERPRETER_BYTES = 32 << 20
_LIVE_COUNTERS = 50


class Task:
    """One attempt at a task. An engine calls `run` once, and `status` from any thread."""

    phase: str
    job: MapReduceJob
    _writer: OutputFormat | None = None

    def __init__(self, runtime: EmbeddedRuntime, stage: Stage, number: int, site: Site) -> None:
        self.runtime = runtime
        self.stage = stage
        self.number = number
        self.site = site
        self.budget = max(stage.memory - _INTERPRETER_BYTES, stage.memory // 4)
        self.done = self.records_read = self.records_written = self.skipped = 0
        self.bytes_read = 0
        self._mask: Mask | None = None
        self._parts = Parts(stage.files, site)
        self._open_files = ExitStack()
        self._accumulators: dict[str, Accumulator[Any]] = {}
        self._items: list[Any] = []
        self._cursor: Iterator[Any] = iter(())
        self._title = f"{self.phase} {number}"

    def status(self) -> Status:
        """Say how far the task is, at no cost to it."""
        counters = self._counters()
        return Status(self.done, (self.done, self._pulse(), counters), counters)

    def _attempt(self, work: Callable[[], None]) -> TaskResult:
        """Load the job, do the work, and close all outputs. Any fault becomes a `TaskFailure`."""
        started = time.time()
        try:
            with profiling(self.stage.profile) as profile, rare_collections(), self._open_files:
                outputs = self._load_job()
                work()
                self._visit([])
                for output in outputs:
                    output.close()
            values = self._accumulated()
            return TaskResult(
                self._title,
                self._parts.written,
                pickle.dumps(values, 5),
                self._counters(),
                self.records_read,
                self.records_written,
                self.skipped,
                bytes(profile),
                self.site.attempt,
                os.uname().nodename,
                started,
                time.time(),
                self.bytes_read,
                self._writer.header if self._writer else b"",
            )
        except (KeyboardInterrupt, TaskFailure):
            raise
        except BaseException as error:
            report = self._hide(explain(error, self.runtime, self._facts(error)))
            # File systems raise these two for a lost connection, as do most clients in job code.
            transient = isinstance(error, TransientError | ConnectionError | TimeoutError)
            raise TaskFailure(f"Task {self._title} failed.\n{report}", transient) from error
        finally:
            # Hadoop gives each task a new process. No task may see another's globals here either.
            self.runtime.unload()

    def _pipeline(self) -> Pipeline:
        return Pipeline.from_lock(self.runtime)

    def _load_job(self) -> list[NamedOutput]:
        stage, self.pipeline = self.stage, self._pipeline()
        paths = {name: path for name, path in self.site.side_files.items() if name in stage.params}
        secrets = self._load_secrets() if stage.secrets else {}
        self.job = job = self.pipeline.instantiate(stage.step, {**stage.params, **paths, **secrets})
        self.shape = shape_of(job)
        if len(self.pipeline.steps) > 1:
            self._title += f" of step {stage.step + 1} ({type(job).__name__})"
        job.task = TaskInfo(stage.run, self.phase, self.number, self.site.attempt, stage.reducers)
        job.totals = MappingProxyType(pickle.loads(stage.totals) if stage.totals else {})
        provide = keeper((stage.run, stage.step), self.runtime.lock.modules)
        vars(job)["_broadcast_scope"] = provide, self._records_of
        self._accumulators = {name: getattr(job, name) for name in declared(type(job), Accumulator)}
        return [self._bind_output(*named) for named in declared(type(job), Output).items()]

    def _accumulated(self) -> dict[str, Any]:
        for name, value in vars(self.job).items():
            if isinstance(value, Accumulator) and not value.name:
                raise DataError(f"self.{name} would never be reported. Declare it in the class.")
        for share in self._accumulators.values() if self._mask else ():
            if isinstance(share, Counters):  # Totals are stored between steps.
                labels, share.value = share.value, {}
                for label, amount in labels.items():
                    Counters.add(share, self._hide(label), amount)
        return {name: share.value for name, share in self._accumulators.items()}

    def _load_secrets(self) -> dict[str, Secret]:
        from howdah_mapreduce.jobs import mask, secret

        secrets = secret.load(self.stage.files, self.stage.secrets)
        self._mask = mask.Mask(found.reveal() for found in secrets.values())
        self._open_files.enter_context(self._mask.printing())
        return secrets

    def _hide(self, value: Any) -> Any:
        return self._mask.hide(value) if self._mask else value

    def _records_of(self, step: object) -> Iterator[Any]:
        path = self.site.side_files[f"step-{self.pipeline.earlier(step, self.stage.step)}"]
        with open(path, "rb") as file:
            for records, _ in decode_stream(file, os.path.getsize(path)):
                yield from records

    @property
    def _side_part(self) -> str:
        """A file name that no other task of any step uses."""
        return f"part-{self.stage.step + 1}{self.phase[0]}-{self.number:05}"

    def _bind_output(self, name: str, spec: Output) -> NamedOutput:
        def open_part(folder: str) -> AbstractContextManager[OutputFormat]:
            if name in self.stage.tables:
                return self._open_table(name, spec.format, spec.options)
            stem = f"{name}/{folder}{self._side_part}"
            return self._open_part(stem, spec.format, spec.options, spec.compression)

        output = NamedOutput(open_part, self._open_files, self.site.scratch, self.budget // 16)
        setattr(self.job, name, output)
        return output

    def _main_output(self) -> OutputFormat:
        job, stem = self.job, f"part-{self.number:05}"
        if "" in self.stage.tables:
            part = self._open_table("", job.output_format, job.output_options)
        elif self.stage.step == len(self.pipeline.steps) - 1:
            part = self._open_part(stem, job.output_format, job.output_options, job.compression)
        else:
            stem = f"{STEPS_FOLDER}/{self.stage.step}/{stem}"
            part = self._parts.open(stem, StepOutput, {}, None)
        self._writer = self._open_files.enter_context(part)
        return self._writer

    def _open_part(
        self, stem: str, format: str, options: Mapping[str, Any], compression: str | None
    ) -> AbstractContextManager[OutputFormat]:
        kind = load(self.runtime.lock.plugins[f"output format {format}"])
        return self._parts.open(stem, kind, options, compression)

    def _open_table(
        self, output: str, format: str, options: Mapping[str, Any]
    ) -> AbstractContextManager[OutputFormat]:
        kind: type[TableOutput] = load(self.runtime.lock.plugins[f"output format {format}"])
        return kind(io.BytesIO(), **options).open(self.stage.tables[output])

    def _visit(self, items: list[Any]) -> Iterator[Any]:
        """Iterate over records or keys, so that a failure can tell the current one."""
        self._items, self._cursor = items, iter(items)
        return self._cursor

    def _current(self) -> int | None:
        index = len(self._items) - length_hint(self._cursor) - 1
        return index if index >= 0 else None

    def _pulse(self) -> object:
        return id(self._items), length_hint(self._cursor)

    def _counters(self) -> dict[str, int | float]:
        entries = (entry for share in self._accumulators.values() for entry in share.entries())
        numbers = [(name, value) for name, value in entries if type(value) in (int, float)]
        return {self._hide(name): value for name, value in numbers[:_LIVE_COUNTERS]}

    def _facts(self, error: BaseException) -> dict[str, str]:
        """Say where in the data the task was."""
        if isinstance(error, DataError) and error.record is not NO_RECORD:
            return {"record": excerpt(error.record)}
        return {}


def yielding(method: Callable[..., Any]) -> Callable[..., Iterable[Any]]:
    """Make a method safe for `map()`, which would take a stray StopIteration for the end."""
    if is_generator(method):
        return method
    name = getattr(method, "__name__", "the job")

    def checked(*arguments: Any) -> Iterable[Any]:
        try:
            return several(method(*arguments), name)
        except StopIteration as error:
            raise RuntimeError(f"{name}() raised StopIteration") from error

    return checked
