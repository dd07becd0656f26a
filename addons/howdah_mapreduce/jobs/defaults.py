"""The keys with which any kind of job versions the defaults of its runs.

They are checked by hand. A pipeline's steps are known only where job code is loaded, and that may
be on a node, which has only the standard library.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from howdah.component import Component
from howdah.errors import HowdahError, unknown
from howdah_mapreduce.options import MAX_REDUCERS, MIN_MEMORY, Options, parse_size

if TYPE_CHECKING:
    from howdah_mapreduce.planning.planner import StepPlan

_FORMS = {
    "params": (dict, "a table, such as { min_length = 2 }"),
    "inputs": (list, 'a list of strings, such as ["logs/"]'),
    "reducers": (int, f"a whole number from 1 to {MAX_REDUCERS}"),
    "memory": (str, 'a size of at least 1M in a string, such as "2G"'),
    "queue": (str, "a string"),
}


class RunDefaults(NamedTuple):
    """What a job's component chooses, unless flags do."""

    params: Mapping[str, Any] = {}
    inputs: Sequence[str] = ()
    reducers: int | None = None
    memory: int | None = None
    queue: str | None = None

    def within(self, outer: RunDefaults) -> RunDefaults:
        """Combine a step's defaults with its pipeline's, apart from the parameters.

        A step knows best what it needs, and a pipeline what to read and where to run.
        """
        return RunDefaults(
            inputs=outer.inputs or self.inputs,
            reducers=self.reducers or outer.reducers,
            memory=self.memory or outer.memory,
            queue=outer.queue or self.queue,
        )


def read_defaults(component: Component, own_keys: Sequence[str]) -> RunDefaults:
    """Check and return a job's defaults. Any other key must be one of its type's own."""
    table, where = component.table, component.where

    def require(key: str, holds: bool) -> None:
        if not holds:
            raise HowdahError(f"{where}: `{key}` is {table[key]!r}. Make it {_FORMS[key][1]}.")

    for key, value in table.items():
        if key in _FORMS:
            require(key, type(value) is _FORMS[key][0])
        elif key not in ("type", "description", *own_keys):
            raise unknown("key", key, [*own_keys, *_FORMS], where)
    found = RunDefaults(**{key: table[key] for key in _FORMS if key in table})
    found = found._replace(memory=parse_size(table.get("memory"), f"{where}: `memory`"))
    require("inputs", all(isinstance(it, str) for it in found.inputs))
    require("reducers", found.reducers is None or 1 <= found.reducers <= MAX_REDUCERS)
    require("memory", found.memory is None or found.memory >= MIN_MEMORY)
    return found


def class_job_defaults(component: Component) -> RunDefaults:
    """Check all the keys of a `mapreduce.job`, and return its defaults."""
    defaults = read_defaults(component, ["class"])
    file, _, name = str(component.table.get("class")).partition(":")
    if not all(part.isidentifier() for part in [*file.split("."), name]) or file[-3:] == ".py":
        raise HowdahError(
            f'{component.where}: write `class` as "FILE:CLASS", such as "job:WordCount" '
            f"for the class WordCount in {component.module}/job.py."
        )
    return defaults


def with_flags(step: StepPlan, options: Options) -> StepPlan:
    """Let a run's flags win over what manifests choose for a step."""
    reducers = options.reducers or step.choices.reducers
    memory = options.memory or step.choices.memory
    return step._replace(choices=step.choices._replace(reducers=reducers, memory=memory))


def default_queue(steps: Sequence[StepPlan]) -> str | None:
    """Return the queue that manifests name. A run has only one."""
    queues = sorted({step.choices.queue for step in steps if step.choices.queue})
    if len(queues) > 1:
        raise HowdahError(
            f"The job's steps name the queues {' and '.join(queues)}, and a run has one. "
            "Set `queue` in the job's own component, or pass --queue."
        )
    return next(iter(queues), None)


def default_inputs(steps: Sequence[StepPlan]) -> list[str]:
    """Return, for each of a run's inputs, the defaults of the first step that reads it."""
    found: dict[str, list[str]] = {}
    named = {name for step in steps for name in step.sources.keys() - {"map"}}

    def input_of(argument: str) -> str:
        name, has_name, _ = argument.partition("=")
        return name if has_name and name in named else ""

    for step in steps:
        for name in step.sources.values():
            if isinstance(name, str) and not found.get(name):
                found[name] = [it for it in step.choices.inputs if input_of(it) == name]
    return [argument for arguments in found.values() for argument in arguments]
