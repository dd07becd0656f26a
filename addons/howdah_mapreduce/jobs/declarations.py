"""What a job class declares besides parameters: named inputs, named outputs and broadcasts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, overload

if TYPE_CHECKING:
    from howdah_mapreduce.jobs.job import MapReduceJob

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Value = TypeVar("_Value")
_Kind = TypeVar("_Kind")


class _ReadOnlyDict(dict[Any, Any]):
    def _refuse(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("A broadcast is read-only. Change a copy of it.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


_READ_ONLY: dict[type, Any] = {dict: _ReadOnlyDict, list: tuple, set: frozenset}


class InputSpec(NamedTuple):
    """How a map function's records are read."""

    format: str
    options: Mapping[str, Any]
    step: type[MapReduceJob] | str | None = None


def named_input(
    format: str = "text", *, step: type[MapReduceJob] | str | None = None, **options: Any
) -> Callable[[_Function], _Function]:
    """Make a method the map function of the input `-i METHOD=PATH`, or of an earlier step."""
    if callable(format):
        raise TypeError("Write @named_input(), with brackets, or name a format in them.")

    def declare(function: _Function) -> _Function:
        vars(function)["input_spec"] = InputSpec(format, options, step)
        return function

    return declare


class Output:
    """A subfolder of the output, named after its attribute. It commits with the rest."""

    def __init__(
        self, format: str = "text", *, compression: str | None = None, **options: Any
    ) -> None:
        self.format = format
        self.compression = compression
        self.options = options

    def write(self, record: Any, folder: object = ()) -> None:
        """Write a record, in a folder named after a key if one is given. A tuple nests folders."""
        raise RuntimeError("A named output needs a run. In a test, use the `run_job` fixture.")


class Broadcast(Generic[_Value]):
    """A read-only value that each process computes once. `broadcast` declares it."""

    def __init__(self, load: Callable[..., _Value], step: type[MapReduceJob] | str | None) -> None:
        self.step = step
        self._load = load

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, job: MapReduceJob | None, owner: type | None = None) -> _Value:
        if job is None:
            return self  # type: ignore[return-value]
        # A task says where values are kept, and how to read earlier steps.
        provide, records_of = vars(job).get("_broadcast_scope", (lambda _, load: load(), None))

        def load() -> Any:
            value = self._load(job) if self.step is None else self._load(job, records_of(self.step))
            return _READ_ONLY[type(value)](value) if type(value) in _READ_ONLY else value

        value: _Value = provide(self.name, load)
        setattr(job, self.name, value)
        return value


@overload
def broadcast(load: Callable[[Any], _Value], /) -> Broadcast[_Value]: ...
@overload
def broadcast(
    *, step: type[MapReduceJob] | str
) -> Callable[[Callable[[Any, Any], _Value]], Broadcast[_Value]]: ...
def broadcast(load: Any = None, /, *, step: Any = None) -> Any:
    """Turn a method into an attribute, loaded once a process.

    With `step`, the method also gets an iterator over that earlier step's records.
    """
    return Broadcast(load, None) if load else lambda method: Broadcast(method, step)


def members(job: type) -> dict[str, Any]:
    """Return a class's attributes, inherited ones first, each in the order of its declaration."""
    return {name: value for base in job.__mro__[-2::-1] for name, value in vars(base).items()}


def declared(job: type, kind: type[_Kind]) -> dict[str, _Kind]:
    """Return a class's attributes of one kind."""
    return {name: value for name, value in members(job).items() if isinstance(value, kind)}


def named_inputs(job: type) -> dict[str, InputSpec]:
    """Return a class's named inputs."""
    found = {name: getattr(value, "input_spec", None) for name, value in members(job).items()}
    return {name: spec for name, spec in found.items() if isinstance(spec, InputSpec)}
