"""An engine in memory, for tests of jobs: one run of a job under chosen conditions."""

from __future__ import annotations

import io
import os
import pickle
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError, counted
from howdah.importer import load
from howdah.plugins import Plugins
from howdah_mapreduce import hookspecs
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.formats import Batch, InputFormat, OutputFormat
from howdah_mapreduce.jobs.params import plain
from howdah_mapreduce.jobs.pipeline import Pipeline
from howdah_mapreduce.planning.planner import StepPlan, merge_shares, plan_step
from howdah_mapreduce.storage.files import Files
from howdah_mapreduce.storage.localfs import LocalFileSystem
from howdah_mapreduce.task.base import Task
from howdah_mapreduce.task.collect import Collector, Emit
from howdah_mapreduce.task.mapper import MapTask
from howdah_mapreduce.task.reducer import ReduceTask
from howdah_mapreduce.task.values import decode, encode, snapshot
from howdah_mapreduce.work import SKIPPED_FOLDER, Range, Site, Split, Stage, TaskResult

_BUDGET = 1 << 40


class Trial(NamedTuple):
    """What a job gave. Records are as it yielded them."""

    records: list[Any]
    counters: dict[str, Any]
    outputs: dict[str, list[Any]]  # By named output, or by "name/folder".
    skipped: list[dict[str, Any]]


class Conditions(NamedTuple):
    """Choices that must not change a job's answer."""

    splits: int
    reducers: int
    combines: int
    order: str

    def __str__(self) -> str:
        return (
            f"{counted(self.splits, 'split')}, {counted(self.reducers, 'reducer')}, values "
            f"{self.order} and {counted(self.combines, 'pass', 'passes')} of the combiner"
        )


CONDITIONS = (
    Conditions(1, 1, 0, "in order"),
    Conditions(2, 2, 1, "reversed"),
    Conditions(5, 3, 3, "shuffled"),
)


class Rehearsal:
    """One run. Its tasks read and write lists, which it holds."""

    def __init__(
        self,
        runtime: EmbeddedRuntime,
        pipeline: Pipeline,
        params: Mapping[str, Any],
        conditions: Conditions,
        scratch: str,
    ) -> None:
        self.pipeline = pipeline
        self.steps: list[list[Any]] = []
        self.sources: dict[str, list[Any]] = {}
        self.outputs: defaultdict[str, list[Any]] = defaultdict(list)
        self._runtime = runtime
        self._conditions = conditions
        self._site = Site(scratch, scratch, {})
        files = Files(lambda path: LocalFileSystem())
        self._stage = Stage(os.path.basename(scratch), 0, params, files, scratch, _BUDGET)
        self._random = random.Random(0)

    def run(self, inputs: Mapping[str, list[Any]]) -> Trial:
        """Run every step."""
        totals = b""
        for index in range(len(self.pipeline.steps)):
            job = self.pipeline.instantiate(index, self._stage.params)
            plan = plan_step(self.pipeline, index, job)
            self.sources = {n: self._source(found, inputs) for n, found in plan.sources.items()}
            self.steps.append([])
            results = self._run_step(plan, self._stage._replace(step=index, totals=totals))
            merged = merge_shares(self.pipeline, [totals, *(r.accumulators for r in results)])
            totals = pickle.dumps({name: share.value for name, share in merged.items()})
            if sum(result.skipped for result in results) > plan.skip_bad:
                raise JobFailed(f"The job may skip only {counted(plan.skip_bad, 'bad record')}.")
        counters = {name: plain(v) for share in merged.values() for name, v in share.entries()}
        skipped = self.outputs.pop(SKIPPED_FOLDER, [])
        return Trial(self.steps[-1], counters, dict(self.outputs), skipped)

    def _source(self, source: int | str, inputs: Mapping[str, list[Any]]) -> list[Any]:
        if isinstance(source, int):
            return self._disturbed(self.steps[source])
        if source not in inputs:
            example = f"{{{source!r}: [...]}}" if source else "a list, or under the name ''"
            raise HowdahError(f"The job lacks an input. Pass its records as {example}.")
        return inputs[source]

    def _run_step(self, plan: StepPlan, stage: Stage) -> list[TaskResult]:
        reducers = 1 if plan.ordered else self._conditions.reducers
        stage = stage._replace(reducers=reducers if plan.shuffles else 0, skip_limit=plan.skip_bad)
        shuffle: list[list[tuple[Any, Any]]] = [[] for _ in range(stage.reducers)]
        blocks: list[tuple[int, bytes]] = []
        results = []
        for number, split in enumerate(self._splits()):
            task = _Map(self._runtime, stage, number, self._site)
            task.rehearsal = self
            results.append(task.run(split, lambda bucket, block: blocks.append((bucket, block))))
            while blocks:
                bucket, block = blocks.pop(0)
                frames = (frame for frame, _ in decode(block))
                pairs = [p for f in frames for p in zip(f[1::2], f[2::2], strict=True)]
                shuffle[bucket] += self._combined(task, pairs)
        for number, pairs in enumerate(shuffle):
            reducer = _Reduce(self._runtime, stage, number, self._site)
            reducer.rehearsal = self
            frame = [True, *(item for pair in self._disturbed(pairs) for item in pair)]
            results.append(reducer.run([(number, encode(frame))] if pairs else []))
        return results

    def _splits(self) -> Iterator[Split]:
        count = self._conditions.splits
        for input, records in self.sources.items():
            cuts = [len(records) * n // count for n in range(count + 1)]
            for start, end in pairwise(cuts):
                yield Split([Range(input, f"<{input}>", "", len(records), start, end)])

    def _combined(self, task: Task, pairs: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        """Apply the combiner, each time to its last result and some more values."""
        combine, passes = getattr(task.job, "combine", None), self._conditions.combines
        if not (combine and passes):
            return pairs
        groups = defaultdict(list)
        for key, value in self._disturbed(pairs):
            groups[key].append(value)
        for key, values in groups.items():
            for share in reversed(range(1, passes + 1)):
                count = -(-len(values) // share)
                values[:count] = [snapshot(combine(key, tuple(values[:count])))]
        return [(key, values[0]) for key, values in groups.items()]

    def _disturbed(self, items: Sequence[Any]) -> list[Any]:
        if self._conditions.order == "shuffled":
            return self._random.sample(items, len(items))
        return list(reversed(items) if self._conditions.order == "reversed" else items)


class _Kept(OutputFormat):
    """Keeps records, having shown that the job's format can write them."""

    def __init__(self, records: list[Any], format: OutputFormat | None = None) -> None:
        self._records = records
        self._format = format

    def write(self, records: Iterable[Any]) -> int:
        before = len(self._records)
        for record in records:
            if self._format:
                self._format.write((record,))
            self._records.append(snapshot(record))
        return len(self._records) - before


class _InMemory(Task):
    rehearsal: Rehearsal

    def _pipeline(self) -> Pipeline:
        return self.rehearsal.pipeline

    def _records_of(self, step: object) -> Iterator[Any]:
        return map(snapshot, self.rehearsal.steps[self.pipeline.earlier(step, self.stage.step)])

    def _main_output(self) -> OutputFormat:
        job, is_last = self.job, self.stage.step == len(self.pipeline.steps) - 1
        format = _writer(job.output_format, job.output_options) if is_last else None
        return _Kept(self.rehearsal.steps[-1], format)

    def _open_part(
        self, stem: str, format: str, options: Mapping[str, Any], compression: str | None
    ) -> AbstractContextManager[OutputFormat]:
        records = self.rehearsal.outputs[stem.rpartition("/")[0]]
        return nullcontext(_Kept(records, _writer(format, options)))


class _Map(_InMemory, MapTask):
    def _reader(self, input: str) -> InputFormat:
        return InputFormat()

    def _read(self, reader: InputFormat, part: Range) -> Iterator[Batch]:
        records = map(snapshot, self.rehearsal.sources[part.input][part.start : part.end])
        yield Batch(list(records), 0, lambda index: f"record {part.start + index + 1}")

    def _collector(self, emit: Emit) -> Collector:
        # The rehearsal applies the combiner itself, as often as its conditions say.
        combines = getattr(self.job, "combine", None)
        return self._buckets(emit) if combines else super()._collector(emit)


class _Reduce(_InMemory, ReduceTask):
    pass


def _writer(format: str, options: Mapping[str, Any]) -> OutputFormat | None:
    """Return a writer to nowhere, or None for a format that comes from a repository."""
    targets = _installed_formats().get(format)
    return load(next(iter(targets.values())))(io.BytesIO(), **options) if targets else None


@cache
def _installed_formats() -> dict[str, dict[str, str]]:
    return Plugins().offers(hookspecs.howdah_output_formats)
