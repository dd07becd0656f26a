"""Questions that the submitter has about a job, answered in a process booted from its lock."""

from __future__ import annotations

import io
import os
import pickle
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError, unknown
from howdah.importer import load
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.jobs.declarations import Broadcast, Output, declared, named_inputs
from howdah_mapreduce.jobs.defaults import RunDefaults
from howdah_mapreduce.jobs.job import MapReduceJob
from howdah_mapreduce.jobs.params import REQUIRED, Parameter, plain
from howdah_mapreduce.jobs.pipeline import Pipeline
from howdah_mapreduce.jobs.shape import check_shape, shape_of
from howdah_mapreduce.task.failure import explain
from howdah_mapreduce.work import Site, Split, Stage, StepTables

if TYPE_CHECKING:
    from howdah_mapreduce.storage.tables import Table


class Offers(NamedTuple):
    """What the submitter knows of installed add-ons, which spares this process a search."""

    installed: Mapping[str, list[str]]
    formats: Mapping[str, str]


class StepPlan(NamedTuple):
    """What the submitter must know to run one step."""

    name: str
    sources: Mapping[str, int | str]  # By map function, as `Pipeline.source` gives them.
    broadcasts: Sequence[int]  # Earlier steps whose records every task gets.
    shuffles: bool
    ordered: bool
    one_reducer: bool
    sorted_parts: bool
    skip_bad: int
    choices: RunDefaults  # Those of its manifests, and then of the flags.
    tables: StepTables = StepTables()


class Plan(NamedTuple):
    """A job that has been found sound, with these parameters."""

    steps: Sequence[StepPlan]
    params: Mapping[str, Any]
    paths: Mapping[str, str]  # Parameters that name files to ship.
    plugins: Mapping[str, str]
    libraries: Sequence[str]
    secrets: Mapping[str, str]  # The source of each secret parameter.


def plan(runtime: EmbeddedRuntime, offers: Offers, given: Mapping[str, Any]) -> Plan:
    """Check a job and its parameters, and say what its steps need."""
    with _as_usage_error(runtime):
        pipeline = Pipeline.from_lock(runtime)
        pipeline.check_given(given)
        known = pipeline.parameters()
        values = {n: p.parse(given[n]) if n in given else p.default for n, p in known.items()}
        formats = _Formats(runtime, offers)
        steps = _plan_steps(pipeline, given, formats)
        paths = {n: str(given[n]) for n in given if known[n].kind == "path" and values[n]}
        secrets = {n: it.source for n, it in values.items() if it and known[n].kind == "secret"}
        params = plain(values | secrets)
        return Plan(steps, params, paths, formats.plugins, sorted(formats.libraries), secrets)


def describe(runtime: EmbeddedRuntime, offers: Offers) -> dict[str, Any]:
    """Check a job as far as that needs no parameters, and describe it for people."""
    with _as_usage_error(runtime):
        pipeline = Pipeline.from_lock(runtime)
        steps = _plan_steps(pipeline, {}, _Formats(runtime, offers))
        jobs = [step.job for step in pipeline.steps]
        return {
            "parameters": {
                name: f"{p.type_name}, "
                + ("required" if p.default is REQUIRED else f"default {_shown(p, runtime)!r}")
                for name, p in pipeline.parameters().items()
            },
            "steps": [step.name for step in steps] if len(steps) > 1 else [],
            "named inputs": {
                n: s.format for job in jobs for n, s in named_inputs(job).items() if not s.step
            },
            "named outputs": [name for job in jobs for name in declared(job, Output)],
            "accumulators": list(pipeline.accumulators()),
        }


def tables(
    runtime: EmbeddedRuntime,
    given: Mapping[str, Any],
    inputs: Mapping[str, Sequence[Table | str]],
    outputs: Mapping[str, Table],
    has_folder: bool,
) -> list[StepTables]:
    """Check a run's tables, and return those of each step."""
    from howdah_mapreduce.planning.tableplan import TablePlanner

    with _as_usage_error(runtime):
        return TablePlanner(runtime, inputs, outputs).plan(given, has_folder)


def sample(runtime: EmbeddedRuntime, stage: Stage, splits: Sequence[Split], site: Site) -> bytes:
    """Return the boundaries for an ordered stage."""
    from howdah_mapreduce.task.sampler import Sampler

    os.chdir(site.scratch)  # Like any task, it must not run in the user's folder.
    return Sampler(runtime, stage, 0, site).boundaries(splits)


def total(runtime: EmbeddedRuntime, shares: Sequence[bytes]) -> tuple[bytes, dict[str, Any]]:
    """Merge accumulators. Return them for later steps, and as plain data for the submitter."""
    try:
        accumulators = merge_shares(Pipeline.from_lock(runtime), shares)
        values = {name: found.value for name, found in accumulators.items()}
        entries = (entry for found in accumulators.values() for entry in found.entries())
        return pickle.dumps(values, 5), {name: plain(value) for name, value in entries}
    except Exception as error:
        raise JobFailed(f"Merging accumulators failed.\n{explain(error, runtime, {})}") from None


def merge_shares(pipeline: Pipeline, shares: Sequence[bytes]) -> dict[str, Any]:
    """Return the job's accumulators, holding the merge of tasks' shares in their order."""
    accumulators = pipeline.accumulators()
    for share in filter(None, shares):
        for name, value in pickle.loads(share).items():
            accumulators[name].value = accumulators[name].merge(accumulators[name].value, value)
    return accumulators


def plan_step(pipeline: Pipeline, index: int, job: MapReduceJob) -> StepPlan:
    """Check one step's shape, and say what it needs."""
    check_shape(job)
    shape = shape_of(job)
    broadcasts = [found.step for found in declared(type(job), Broadcast).values() if found.step]
    return StepPlan(
        type(job).__name__,
        {name: pipeline.source(index, name, spec) for name, spec in shape.inputs.items()},
        [pipeline.earlier(step, index) for step in broadcasts],
        shape.shuffles,
        shape.ordered,
        one_reducer=job.top is not None,
        sorted_parts=job.sorted_parts,
        skip_bad=job.skip_bad,
        choices=pipeline.steps[index].choices,
    )


def _shown(parameter: Parameter, runtime: EmbeddedRuntime) -> Any:
    """Return a default as people know it: a module's file by that module, not by the cache."""
    value = plain(parameter.default)
    if parameter.kind == "path" and value:
        for name, folder in runtime.layout.modules.items():
            value = value.replace(f"{folder}/", f"{name}/")
    return value


def _plan_steps(pipeline: Pipeline, given: Mapping[str, Any], formats: _Formats) -> list[StepPlan]:
    pipeline.accumulators()
    steps = []
    for index in range(len(pipeline.steps)):
        job = pipeline.instantiate(index, given)
        steps.append(step := plan_step(pipeline, index, job))
        for name, spec in shape_of(job).inputs.items():
            if isinstance(step.sources[name], str):
                formats.need("input format", spec.format, spec.options)
        for output in declared(type(job), Output).values():
            formats.need("output format", output.format, output.options, output.compression)
    formats.need("output format", job.output_format, job.output_options, job.compression)
    return steps


class _Formats:
    """Collects the formats that a job uses, having tried each with its options."""

    def __init__(self, runtime: EmbeddedRuntime, offers: Offers) -> None:
        self._runtime = runtime
        self._offers = offers
        self.plugins: dict[str, str] = {}
        self.libraries: set[str] = {"pluggy"} if runtime.components("addon") else set()

    def need(
        self, what: str, name: str, options: Mapping[str, Any], compression: str | None = None
    ) -> None:
        target = self._offers.formats.get(f"{what} {name}")
        if target is None or self._runtime.components("addon"):
            target = self._ask_addons(what, name)
        kind = load(target)
        accepted = {
            option
            for base in kind.__mro__
            for option in getattr(base.__init__, "__kwdefaults__", None) or ()
        }
        try:
            kind(**options) if what == "input format" else kind(io.BytesIO(), **options)
        except TypeError:
            for option in options.keys() - accepted:
                raise unknown("option", option, accepted, f"the {what} {name}") from None
            raise
        self.plugins[f"{what} {name}"] = target
        self.libraries.update(kind.libraries)
        package = target.partition(":")[0].partition(".")[0]
        if package != "howdah_mapreduce" and package not in self._runtime.lock.modules:
            self.libraries.add(package)
        if compression:
            from howdah_mapreduce.formats.compression import SUFFIXES, libraries

            if compression not in SUFFIXES:
                raise unknown("compression", compression, SUFFIXES)
            self.libraries.update(libraries(compression))

    def _ask_addons(self, what: str, name: str) -> str:
        from howdah.addons import register_addons
        from howdah.plugins import Plugins
        from howdah_mapreduce import hookspecs

        plugins = Plugins(self._offers.installed)
        register_addons(plugins, self._runtime, self._runtime.components("addon"))
        hook = getattr(hookspecs, f"howdah_{what.replace(' ', '_')}s")
        try:
            return plugins.target(hook, what, name)[1]
        except HowdahError as error:
            if name in plugins.offers(hook):
                raise
            hint = "If an add-on's module offers it, name that module in `requires`."
            raise HowdahError(f"{error} {hint}") from None


@contextmanager
def _as_usage_error(runtime: EmbeddedRuntime) -> Iterator[None]:
    try:
        yield
    except HowdahError as error:
        raise HowdahError(f"{runtime.lock.component}: {error}") from None
    except (Exception, SystemExit) as error:
        report = explain(error, runtime, {})
        raise HowdahError(f"{runtime.lock.component} can't be loaded.\n{report}") from None
