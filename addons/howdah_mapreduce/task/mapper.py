"""The map task: reads a split, calls the job, and hands on what it yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any, cast

from howdah.importer import load
from howdah_mapreduce.errors import NO_RECORD, BadRecord, DataError
from howdah_mapreduce.formats import Batch, InputFormat, OutputFormat, Piece
from howdah_mapreduce.jobs.job import CountJob, several
from howdah_mapreduce.jobs.join import JoinJob
from howdah_mapreduce.jobs.shape import overrides
from howdah_mapreduce.task.base import Task, yielding
from howdah_mapreduce.task.between import StepInput
from howdah_mapreduce.task.buckets import Buckets
from howdah_mapreduce.task.collect import Collector, Emit, as_pair
from howdah_mapreduce.task.failure import excerpt
from howdah_mapreduce.task.folding import Combined, Counts, Sums, fold_values
from howdah_mapreduce.task.keys import is_plain
from howdah_mapreduce.task.routing import router
from howdah_mapreduce.task.skipping import Effects
from howdah_mapreduce.task.top import Top
from howdah_mapreduce.work import SKIPPED_FOLDER, Range, Split, TaskResult

if TYPE_CHECKING:
    from howdah_mapreduce.storage.tables import TableInput

MapFunction = Callable[[Any], Iterable[Any]]

_KEYS_AT_ONCE = 1 << 16


class MapTask(Task):
    """Maps one split."""

    phase = "map"

    _range: Range | None = None
    _batch: Batch | None = None
    _skipped_file: OutputFormat | None = None

    def run(self, split: Split, emit: Emit) -> TaskResult:
        """Do the task. `emit(bucket, block)` is called for a stage that has reducers."""
        return self._attempt(lambda: self._map(split, emit))

    def _map(self, split: Split, emit: Emit) -> None:
        job = self.job
        collector = self._collector(emit) if self.shape.shuffles else None
        take = collector.collect if collector else partial(self._write, self._main_output())
        if self.stage.skip_limit:
            self._effects = Effects(job)
        job.setup_map()
        for name, ranges in groupby(split.ranges, attrgetter("input")):
            batches = self._batches(name, ranges)
            if isinstance(collector, Counts) and name == "map" and not self.stage.skip_limit:
                for records in batches:
                    self._count(records, collector)
            else:
                records = chain.from_iterable(batches)
                take(chain.from_iterable(map(self._map_function(name), records)))
        self._range, self.bytes_read = None, self.done
        last = iter(yielding(job.finish_map)())
        if isinstance(job, JoinJob) and list(islice(last, 1)):
            raise DataError("What finish_map yields has no side in a join. Use an earlier step.")
        take(last)
        if collector:
            collector.close()

    def _write(self, writer: OutputFormat, records: Iterable[Any]) -> None:
        self.records_written += writer.write(records)

    def _buckets(self, emit: Emit) -> Buckets:
        route = router(self.job, self.shape, self.stage)
        return Buckets(route, self.stage.reducers * self.stage.buckets, self.budget, emit)

    def _collector(self, emit: Emit) -> Collector:
        job, budget, buckets = self.job, self.budget, self._buckets(emit)
        if job.top is not None:
            return Top(job.top, job.descending, lambda pairs: _pass_on(pairs, buckets))
        if job.fold is sum:
            counts = isinstance(job, CountJob) and not overrides(job, "map", CountJob)
            return (Counts if counts else Sums)(buckets, budget)
        if fold := job.fold:
            return Combined(partial(fold_values, fold), buckets, budget)
        if combine := getattr(job, "combine", None):
            return Combined(combine, buckets, budget)
        return buckets

    def _map_function(self, name: str) -> MapFunction:
        function: MapFunction = yielding(getattr(self.job, name))
        if isinstance(self.job, JoinJob):
            function = _marking_side(function, is_left=name == next(iter(self.shape.inputs)))
        return partial(self._or_skip, function) if self.stage.skip_limit else function

    def _count(self, records: Iterator[Any], counts: Counts) -> None:
        keys_of = self.job.keys  # type: ignore[attr-defined]
        keys: list[Any] = []
        for record in records:
            found = keys_of(record)
            if type(found) is list:
                keys += found
            else:
                keys += islice(found := iter(several(found, "keys")), _KEYS_AT_ONCE)
                while len(keys) >= _KEYS_AT_ONCE:
                    self._count_keys(keys, counts)
                    keys = list(islice(found, _KEYS_AT_ONCE))
        self._count_keys(keys, counts)

    def _count_keys(self, keys: list[Any], counts: Counts) -> None:
        try:
            counts.count(keys)
        except DataError:
            # The keys came from many records. Go over those again, to fail at the right one.
            for key, _ in chain.from_iterable(
                map(self._map_function("map"), self._visit(self._items))
            ):
                is_plain(key)
            raise

    def _batches(self, input: str, ranges: Iterable[Range]) -> Iterator[Iterator[Any]]:
        reader = self._reader(input)
        left = None if isinstance(reader, StepInput) else self.stage.record_limit
        for part in ranges:
            self._range, self.job.input_name = part, part.name
            for batch in self._read(reader, part):
                self._batch = batch
                records = batch.records[:left] if left else batch.records
                yield self._visit(records)
                self._visit([])
                self.done += batch.size
                self.records_read += len(records)
                if left and not (left := left - len(records)):
                    return

    def _read(self, reader: InputFormat, part: Range) -> Iterator[Batch]:
        if part.shard:
            return cast("TableInput", reader).scan(*part.shard, part.start / part.size)
        opener = partial(self.stage.files[part.path].open, part.path)
        return reader.read(Piece(part.name, part.size, part.start, part.end, opener), self._skip)

    def _reader(self, input: str) -> InputFormat:
        spec = self.shape.inputs[input]
        if isinstance(self.pipeline.source(self.stage.step, input, spec), int):
            return StepInput()
        kind = load(self.runtime.lock.plugins[f"input format {spec.format}"])
        reader: InputFormat = kind(**{"encoding": self.stage.encoding, **spec.options})
        return reader

    def _or_skip(self, function: MapFunction, record: Any) -> list[Any]:
        try:
            return self._effects.all_or_nothing(function, record)
        except BadRecord as error:
            self._skip(error)
            return []

    def _skip(self, error: BadRecord) -> None:
        if self.skipped >= self.stage.skip_limit:
            if self.skipped:
                error.add_note(f"That is more than the {self.skipped} that this run may skip.")
            raise error
        self.skipped += 1
        if not self._skipped_file:
            part = self._open_part(f"{SKIPPED_FOLDER}/{self._side_part}", "jsonl", {}, None)
            self._skipped_file = self._open_files.enter_context(part)
        place, record = self._locate(error)
        entry = {"file": self.job.input_name, "place": place, "cause": str(error)}
        self._skipped_file.write([self._hide({**entry, "record": _as_text(record)})])

    def _locate(self, error: BaseException) -> tuple[str, Any]:
        place, record = (
            (error.place, error.record) if isinstance(error, DataError) else ("", NO_RECORD)
        )
        if not place and self._batch and (index := self._current()) is not None:
            return self._batch.place(index), self._items[index]
        return place, record

    def _facts(self, error: BaseException) -> dict[str, str]:
        if self._range is None:
            return super()._facts(error)
        place, record = self._locate(error)
        facts = {"input": f"{self._range.name}, {place}" if place else self._range.name}
        return facts if record is NO_RECORD else {**facts, "record": excerpt(record)}


def _pass_on(pairs: list[Any], buckets: Buckets) -> None:
    buckets.collect(pairs)
    buckets.close()


def _marking_side(function: MapFunction, is_left: bool) -> MapFunction:
    """Wrap values as `JoinJob.reduce` expects them."""

    def marked(record: Any) -> Iterator[Any]:
        for pair in function(record):
            key, value = pair if type(pair) is tuple and len(pair) == 2 else as_pair(pair)
            yield key, (value,) if is_left else [value]

    return marked


def _as_text(record: Any) -> str | None:
    if record is NO_RECORD:
        return None
    text = record if isinstance(record, str) else repr(record)
    return text.encode(errors="backslashreplace").decode()
