"""What a job's methods and settings add up to, and the shapes that would mislead."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from howdah.errors import HowdahError
from howdah_mapreduce.jobs.declarations import InputSpec, members, named_inputs
from howdah_mapreduce.jobs.job import CountJob, MapReduceJob
from howdah_mapreduce.jobs.join import JOIN_KINDS, JoinJob
from howdah_mapreduce.jobs.params import parameters

_COMMON_METHODS = ("map", "reduce", "combine", "sort_by", "partition")
_METHODS = (*_COMMON_METHODS, "keys", "join")
_SET_BY_TASKS = ("input_name", "task", "totals")
_HOOKS = ("setup_map", "finish_map", "setup_reduce", "finish_reduce")
# Names from mrjob and Java, which would otherwise be ignored without a word.
_ELSEWHERE = {
    "mapper": "map",
    "reducer": "reduce",
    "combiner": "combine",
    "setup": "setup_map",
    "cleanup": "finish_map",
    "mapper_init": "setup_map",
    "mapper_final": "finish_map",
    "reducer_init": "setup_reduce",
    "reducer_final": "finish_reduce",
}
_GENERATOR_FLAG = 0x20
_ASYNC_FLAGS = 0x280


class Shape(NamedTuple):
    """How one step runs."""

    inputs: dict[str, InputSpec]  # By map function.
    shuffles: bool
    ordered: bool
    reduces: bool
    sorts_values: bool


def shape_of(job: MapReduceJob) -> Shape:
    """Work out a job's shape, once its parameters are set."""
    inputs = named_inputs(type(job))
    if not inputs or overrides(job, "map"):
        inputs = {"map": InputSpec(job.input_format, job.input_options), **inputs}
    ordered = bool(job.ordered or job.top is not None)
    reduces = _has(job, "reduce") or job.fold is not None
    sorts_values = bool(job.sort_values or _has(job, "sort_by"))
    return Shape(inputs, ordered or reduces, ordered, reduces, sorts_values)


def check_shape(job: MapReduceJob) -> None:
    """Refuse a job that would not do what it seems to say."""
    for fault in (*_naming_faults(type(job)), *_shape_faults(job, shape_of(job))):
        raise HowdahError(f"{type(job).__name__}: {fault}")


def check_pipeline(job: type[MapReduceJob]) -> None:
    """Refuse a job of steps that also has work of its own, which would never run."""
    own = ["fold", "ordered", "descending", "top", "sort_values", *_METHODS, *_HOOKS]
    for name in [*own, *named_inputs(job)]:
        if _defines(job, name):
            raise HowdahError(f"{job.__name__} has `steps`, so move its `{name}` into a step.")
    for fault in _naming_faults(job):
        raise HowdahError(f"{job.__name__}: {fault}")


def overrides(job: MapReduceJob, method: str, base: type = MapReduceJob) -> bool:
    """Tell whether a job's class has its own version of a method."""
    return getattr(type(job), method) is not getattr(base, method)


def is_generator(function: Any) -> bool:
    """Tell whether calling a function merely creates a generator."""
    return bool(getattr(getattr(function, "__code__", None), "co_flags", 0) & _GENERATOR_FLAG)


def _defines(job: type[MapReduceJob], name: str) -> bool:
    return members(job).get(name) is not vars(MapReduceJob).get(name)


def _has(job: MapReduceJob, method: str) -> bool:
    return getattr(job, method, None) is not None


def _naming_faults(job: type[MapReduceJob]) -> Iterator[str]:
    attributes, params = members(job), parameters(job)
    for theirs, ours in _ELSEWHERE.items():
        if callable(attributes.get(theirs)) and not _defines(job, ours):
            yield f"`{theirs}` would never be called. Name it `{ours}`."
    for name in params.keys() & {"steps", *_COMMON_METHODS, *_HOOKS, *_SET_BY_TASKS}:
        yield f"`{name}` has a meaning for every job. Give the parameter another name."
    if "reducers" in attributes or ("memory" in attributes and "memory" not in params):
        yield "declare `reducers` and `memory` in module.toml, or pass them as flags."
    for name, value in attributes.items():
        if getattr(getattr(value, "__code__", None), "co_flags", 0) & _ASYNC_FLAGS:
            if name in (*_METHODS, *_HOOKS):
                yield f"`{name}` can't be async. Call asyncio.run() inside it."
        elif name not in params and (meant := _misspelling(job, name, value)):
            yield f"`{name}` would be ignored. Did you mean `{meant}`? If not, start it with _."


def _misspelling(job: type, name: str, value: Any) -> str | None:
    """Return the setting or method, not otherwise defined, that a name is one slip away from."""
    known = [*MapReduceJob.__annotations__, *_METHODS, *_HOOKS]
    if name in known or name[0] == "_" or len(name) < 5 or name in named_inputs(job):
        return None
    if not (isinstance(value, str | bool | dict) or hasattr(value, "__code__")):
        return None
    import difflib

    unset = [n for n in known if getattr(job, n, None) is getattr(MapReduceJob, n, None)]
    alike = [n for n in unset if abs(len(n) - len(name)) < 2 and n not in ("keys", "join")]
    return next(iter(difflib.get_close_matches(name, alike, n=1, cutoff=0.83)), None)


def _shape_faults(job: MapReduceJob, shape: Shape) -> Iterator[str]:
    folds, combines = job.fold is not None, _has(job, "combine")
    if folds and job.fold not in (sum, min, max):
        yield "`fold` must be sum, min or max. For anything else, write `combine` and `reduce`."
    if folds and combines:
        yield "`fold` replaces `combine`. Remove one of them."
    if combines and not shape.reduces:
        yield "`combine` may run any number of times, or never, so it needs a `reduce` too."
    if folds and shape.sorts_values:
        yield "`fold` leaves no values to sort. Remove it, or `sort_values` and `sort_by`."
    if job.sort_values not in (False, True, "descending"):
        yield '`sort_values` must be True or "descending". To sort by a key, define `sort_by`.'
    if (shape.sorts_values or _has(job, "partition")) and not shape.shuffles:
        yield "`sort_values`, `sort_by` and `partition` need `reduce` or `ordered = True`."
    if job.descending and not shape.ordered:
        yield '`descending` needs `ordered = True`. For values, write `sort_values = "descending"`.'
    if shape.ordered and _has(job, "partition"):
        yield "`ordered` and `top` choose each key's reducer themselves. Remove `partition`."
    if job.top is not None and (type(job.top) is not int or job.top < 0):
        yield "`top` is the number of pairs to keep. For something else, use another name."
    if job.top is not None and (shape.reduces or shape.sorts_values):
        yield "`top` keeps the first pairs that `map` yields. Give it a step of its own."
    if not shape.shuffles and (overrides(job, "setup_reduce") or overrides(job, "finish_reduce")):
        yield "a map-only job never calls `setup_reduce` or `finish_reduce`. Add a `reduce`."
    for name in ("setup_map", "setup_reduce", "combine"):
        if is_generator(getattr(job, name, None)):
            yield f"`{name}` must not yield." + (" Return one value." if name == "combine" else "")
    if isinstance(job, CountJob) and not overrides(job, "keys", CountJob):
        yield "a CountJob needs a method `keys(self, record)`."
    if isinstance(job, JoinJob):
        if len(shape.inputs) != 2 or "map" in shape.inputs:
            yield "a JoinJob needs exactly two @named_input methods, and no `map`."
        if job.how not in JOIN_KINDS:
            yield f"`how` must be one of {', '.join(JOIN_KINDS)}."
        if folds or combines or shape.sorts_values or overrides(job, "reduce", JoinJob):
            yield "a JoinJob groups values itself. Aggregate or sort them in a later step."
