"""Checks a run's tables against its job, and cuts them up. Like `planner`, it runs in a worker."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError, unknown
from howdah.importer import load
from howdah_mapreduce.jobs.declarations import InputSpec, Output, declared
from howdah_mapreduce.jobs.job import MapReduceJob
from howdah_mapreduce.jobs.pipeline import Pipeline
from howdah_mapreduce.jobs.shape import shape_of
from howdah_mapreduce.storage.tables import Table, TableInput, TableOutput
from howdah_mapreduce.work import Range, Split, StepTables


class TablePlanner:
    """One run's tables. `inputs` holds each input's tables and paths."""

    def __init__(
        self,
        runtime: EmbeddedRuntime,
        inputs: Mapping[str, Sequence[Table | str]],
        outputs: Mapping[str, Table],
    ) -> None:
        self._plugins = runtime.lock.plugins
        self._pipeline = Pipeline.from_lock(runtime)
        self._inputs = inputs
        self._outputs = outputs

    def plan(self, params: Mapping[str, Any], has_folder: bool) -> list[StepTables]:
        """Return the tables of each step."""
        steps = self._pipeline.steps
        named = {name for step in steps for name in declared(step.job, Output)}
        for name in self._outputs.keys() - named - {""}:
            raise unknown("named output", name, named)
        for name in () if has_folder else sorted({"", *named} - self._outputs.keys()):
            raise HowdahError(f"Its {_called('output', name)} needs a place. Add -o FOLDER.")
        return [self._step(n, self._pipeline.instantiate(n, params)) for n in range(len(steps))]

    def _step(self, index: int, job: MapReduceJob) -> StepTables:
        shape, specs = shape_of(job), declared(type(job), Output)
        if index == len(self._pipeline.steps) - 1:
            specs[""] = Output(job.output_format, **job.output_options)
        outputs = {name: table for name, table in self._outputs.items() if name in specs}
        for name, table in outputs.items():
            self._check_output(name, specs[name], table)
        written_by_maps = [table for name, table in outputs.items() if name or not shape.shuffles]
        splits = {}
        for function, spec in shape.inputs.items():
            if isinstance(source := self._pipeline.source(index, function, spec), str):
                splits[function] = list(self._splits(function, source, spec, written_by_maps))
        return StepTables(splits, outputs)

    def _check_output(self, name: str, spec: Output, table: Table) -> None:
        _check_format("output", name, spec.format, table)
        kind: type[TableOutput] = load(self._plugins[f"output format {spec.format}"])
        kind(io.BytesIO(), **spec.options).check(table)

    def _splits(
        self, function: str, name: str, spec: InputSpec, written: Sequence[Table]
    ) -> Iterator[Split]:
        reader = load(self._plugins[f"input format {spec.format}"])(**spec.options)
        for table in self._inputs[name]:
            if isinstance(table, str):
                if isinstance(reader, TableInput):
                    raise HowdahError(
                        f"Its {_called('input', name)} is a table, and {table} is a path. "
                        f"Write {spec.format}:TABLE."
                    )
                continue
            _check_format("input", name, spec.format, table)
            if str(table) in map(str, written):
                raise HowdahError(
                    f"Its map tasks could write {table} while they read it, and so read their own "
                    "output. Write to another table, or from a later step."
                )
            for rows, size, hosts in reader.shards(table):
                yield Split([Range(function, str(table), "", size, 0, size, (table, rows))], hosts)


def _check_format(what: str, name: str, format: str, table: Table) -> None:
    if format != table.scheme:
        raise HowdahError(
            f"Its {_called(what, name)} has the format {format}, which is for files. "
            f'To use {table}, give it the format "{table.scheme}".'
        )


def _called(what: str, name: str) -> str:
    return f"{what} {name}" if name else what
