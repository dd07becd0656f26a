"""A job as a flat list of steps, each with the parameter values that apply to it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError, unknown
from howdah_mapreduce.jobs.accumulators import Accumulator
from howdah_mapreduce.jobs.declarations import InputSpec, declared
from howdah_mapreduce.jobs.defaults import RunDefaults, class_job_defaults
from howdah_mapreduce.jobs.job import MapReduceJob, Step
from howdah_mapreduce.jobs.params import REQUIRED, Parameter, parameters
from howdah_mapreduce.jobs.shape import check_pipeline

JOB_TYPE = "mapreduce.job"

_FIRST_STEP_SETTINGS = ("input_format", "input_options", "skip_bad")
_LAST_STEP_SETTINGS = ("output_format", "output_options", "compression")


class Declared(NamedTuple):
    """A job class, with the defaults that its component gives."""

    job: type[MapReduceJob]
    defaults: RunDefaults = RunDefaults()
    folder: str = ""  # Where paths among the default parameters start.
    where: str = ""


class BoundStep(NamedTuple):
    """One step. `names` are the classes and ids by which later steps may refer to it."""

    job: type[MapReduceJob]
    names: tuple[object, ...]
    defaults: Mapping[str, Any]
    fixed: Mapping[str, Any]
    settings: Mapping[str, Any]
    reread: bool
    choices: RunDefaults = RunDefaults()


class Pipeline:
    """A job's steps. A job without `steps` is its own only step."""

    def __init__(self, job: type[MapReduceJob] | str, find: Callable[[str], Declared]) -> None:
        self._find = find
        self.steps = self._flatten(Step(job), ())

    @classmethod
    def from_lock(cls, runtime: EmbeddedRuntime) -> Pipeline:
        """Load the locked component."""
        return cls(runtime.lock.component, lambda id: find_job(runtime, id))

    def parameters(self) -> dict[str, Parameter]:
        """Return what a run can set. Steps that declare the same name share the value."""
        found: dict[str, Parameter] = {}
        for step in self.steps:
            for name, parameter in parameters(step.job).items():
                if name in step.defaults:
                    parameter = parameter._replace(default=parameter.parse(step.defaults[name]))
                if name in step.fixed:
                    continue
                first = found.setdefault(name, parameter)
                if (first.kind, first.is_list) != (parameter.kind, parameter.is_list):
                    raise HowdahError(f"Two steps give the parameter {name} two types. Rename one.")
                # A run reads each secret from one source, and no step may get another's unasked.
                if parameter.default is REQUIRED or _source(parameter) != _source(first):
                    found[name] = parameter._replace(default=REQUIRED)
        return found

    def accumulators(self) -> dict[str, Accumulator[Any]]:
        """Return every accumulator at zero. Steps that declare the same name share the total."""
        found: dict[str, Accumulator[Any]] = {}
        for step in self.steps:
            for name, accumulator in declared(step.job, Accumulator).items():
                if not accumulator.starts_at_zero():
                    raise HowdahError(
                        f"Every task starts {name} at {accumulator.value!r}, so that must be a "
                        "zero: merging it with itself has to change nothing."
                    )
                if type(found.setdefault(name, accumulator.blank())) is not type(accumulator):
                    raise HowdahError(f"Two steps declare {name} differently. Rename one.")
        return found

    def instantiate(self, index: int, given: Mapping[str, Any]) -> MapReduceJob:
        """Create a step's job, with its parameters set."""
        step = self.steps[index]
        values, attributes = {**step.defaults, **given, **step.fixed}, dict(step.settings)
        for name, parameter in parameters(step.job).items():
            if name in values:
                attributes[name] = parameter.parse(values[name])
            elif (default := parameter.default) is not REQUIRED:
                attributes.setdefault(name, list(default) if isinstance(default, list) else default)
        job = step.job.__new__(step.job)
        vars(job).update(attributes)  # Before __init__, which may use them.
        fields = attributes.keys() & getattr(job, "__dataclass_fields__", ())
        step.job.__init__(job, **{name: attributes[name] for name in fields})
        return job

    def check_given(self, given: Mapping[str, Any]) -> None:
        """Refuse unknown parameters, and missing ones."""
        known = self.parameters()
        for name in given.keys() - known.keys():
            raise unknown("parameter", name, known)
        for name, parameter in known.items():
            if parameter.default is REQUIRED and name not in given:
                raise HowdahError(
                    f"The parameter {name} ({parameter.type_name}) is required. "
                    f"Pass it with -p {name}=VALUE."
                )

    def source(self, index: int, function: str, spec: InputSpec) -> int | str:
        """Return what a map function reads: an earlier step, or an input ("" is the unnamed)."""
        if spec.step:
            return self.earlier(spec.step, index)
        if function != "map":
            return function
        return index - 1 if index and not self.steps[index].reread else ""

    def earlier(self, name: object, before: int) -> int:
        """Return the number of the latest step before another that has this class or id."""
        for index in reversed(range(before)):
            if name in self.steps[index].names:
                return index
        raise HowdahError(
            f"{self.steps[before].job.__name__} reads the step {getattr(name, '__name__', name)}, "
            "which does not come before it. Put both in the `steps` of one job."
        )

    def _flatten(self, step: Step, outer: tuple[type, ...]) -> list[BoundStep]:
        found = self._find(step.job) if isinstance(step.job, str) else Declared(step.job)
        job, defaults = found.job, dict(found.defaults.params)
        _require_job(job, f"A step of {outer[-1].__name__}" if outer else "The job")
        if job in outer:
            raise HowdahError(f"{job.__name__} is among its own steps. Remove it from them.")
        if job.steps:
            steps = list(self._inner_steps(job, (*outer, job)))
        else:
            steps = [BoundStep(job, (), {}, {}, {}, False)]
        known = {name: p for inner in steps for name, p in parameters(inner.job).items()}
        for name in defaults.keys() - known.keys():
            raise unknown("parameter", name, known, found.where)
        for name in step.params.keys() - known.keys():
            raise unknown("parameter", name, known, job.__name__)
        for name, value in defaults.items():
            if known[name].kind == "path" and isinstance(value, str):
                defaults[name] = os.path.join(found.folder, value)
        steps[0] = steps[0]._replace(reread=steps[0].reread or step.reread)
        steps[-1] = steps[-1]._replace(names=(*steps[-1].names, job, step.job))
        return [
            inner._replace(
                defaults={**inner.defaults, **defaults},
                fixed={**step.params, **inner.fixed},
                choices=inner.choices.within(found.defaults),
            )
            for inner in steps
        ]

    def _inner_steps(self, job: type[MapReduceJob], outer: tuple[type, ...]) -> Iterator[BoundStep]:
        check_pipeline(job)
        if not isinstance(job.steps, list | tuple):
            raise HowdahError(f"{job.__name__}.steps must be a list of job classes or ids.")
        entries = [entry if isinstance(entry, Step) else Step(entry) for entry in job.steps]
        steps = [inner for entry in entries for inner in self._flatten(entry, outer)]
        own = parameters(job)
        known = {name for inner in steps for name in parameters(inner.job)}
        for name in own.keys() - known:
            raise HowdahError(f"No step of {job.__name__} declares its parameter {name}.")
        defaults = {name: p.default for name, p in own.items() if p.default is not REQUIRED}
        for index, inner in enumerate(steps):
            passed_on = [
                *(_FIRST_STEP_SETTINGS if index == 0 or inner.reread else ()),
                *(_LAST_STEP_SETTINGS if index == len(steps) - 1 else ()),
            ]
            settings = {name: getattr(job, name) for name in passed_on if _sets(job, name)}
            yield inner._replace(
                defaults={**inner.defaults, **defaults}, settings={**inner.settings, **settings}
            )


def find_job(runtime: EmbeddedRuntime, id: str) -> Declared:
    """Check a job component's keys, and load its class."""
    component = runtime.component(id)
    if component.type == "streaming.job":
        from howdah_mapreduce.streaming.job import streaming_job
        from howdah_mapreduce.streaming.spec import read_spec

        spec = read_spec(component)
        job, defaults = streaming_job(runtime, component, spec), spec.defaults
    else:
        defaults = class_job_defaults(runtime.component(id, JOB_TYPE))
        job = runtime.load(component, "class")
    _require_job(job, f"The `class` in {component.where}")
    return Declared(job, defaults, runtime.layout.modules[component.module], component.where)


def _source(parameter: Parameter) -> str | None:
    return getattr(parameter.default, "source", None) if parameter.kind == "secret" else None


def _require_job(job: object, what: str) -> None:
    if not (isinstance(job, type) and issubclass(job, MapReduceJob)):
        raise HowdahError(f"{what} is {job!r}. It must be a subclass of MapReduceJob.")


def _sets(job: type, name: str) -> bool:
    return any(name in vars(base) for base in job.__mro__[: job.__mro__.index(MapReduceJob)])
