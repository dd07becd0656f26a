"""A job's parameters: its annotated class attributes, and how given values become typed ones."""

import math
import os
import sys
import types
from collections.abc import Iterator, Mapping
from enum import Enum
from importlib import import_module
from typing import Annotated, Any, ClassVar, Final, Literal, NamedTuple, Union, get_args, get_origin

from howdah.errors import HowdahError, unknown
from howdah_mapreduce.jobs.accumulators import Accumulator
from howdah_mapreduce.jobs.declarations import Broadcast, Output, members

REQUIRED: Any = ...

_ONLY_SETTINGS = ("input_options", "output_options", "fold", "steps", "sort_values")
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {
    "builtins.str": "str",
    "builtins.int": "int",
    "builtins.float": "float",
    "builtins.bool": "bool",
    "datetime.date": "date",
    "datetime.datetime": "datetime",
    "pathlib.Path": "path",
    "howdah_mapreduce.Secret": "secret",
}
_EXAMPLES = {"bool": "true or false", "date": "2024-12-31", "datetime": "2024-12-31T23:59"}


class Parameter(NamedTuple):
    """One parameter. Its type is `scalar`, or a list of that, and may be optional."""

    name: str
    scalar: Any
    is_list: bool
    optional: bool
    default: Any

    @property
    def kind(self) -> str:
        """Name the scalar type, or list the choices."""
        return _kind(self.scalar) or "|".join(_choices(self.scalar))

    @property
    def type_name(self) -> str:
        name = f"list of {self.kind}" if self.is_list else self.kind
        return f"optional {name}" if self.optional else name

    def parse(self, value: Any) -> Any:
        """Turn text, as from the command line, or a plain value into this parameter's type."""
        if self.optional and (value is None or (value == "" and self.scalar is not str)):
            return None
        try:
            if self.is_list:
                return [self._scalar(item) for item in _items(value)]
            return self._scalar(value)
        except (ValueError, KeyError, TypeError):
            example = f" (such as {_EXAMPLES[self.kind]})" if self.kind in _EXAMPLES else ""
            raise HowdahError(
                f"The parameter {self.name} is {value!r}, but must be: {self.type_name}{example}."
            ) from None

    def _scalar(self, value: Any) -> Any:
        kind = _kind(self.scalar)
        if kind is None:
            choices = _choices(self.scalar)
            by_value = {str(getattr(c, "value", c)): c for c in choices.values()}
            spelt = value.name if isinstance(value, Enum) else str(value)
            if spelt not in choices | by_value:
                raise unknown("value", spelt, choices, f"the parameter {self.name}")
            return (by_value | choices)[spelt]
        if type(value) is self.scalar:
            return value
        if kind == "secret":
            from howdah_mapreduce.jobs.secret import Source

            return value if isinstance(value, Source) else Source(self.name, value)
        if kind == "path" or (kind == "float" and type(value) is int):
            return self.scalar(value)
        if not isinstance(value, str):
            raise TypeError
        if kind == "bool":
            return _BOOLEANS[value.lower()]
        return self.scalar.fromisoformat(value) if kind[:4] == "date" else self.scalar(value)


def parameters(job: type) -> dict[str, Parameter]:
    """Return the parameters that a job class declares."""
    attributes = members(job)
    found = {}
    for name, hint in _annotations(job):
        default = attributes.get(name, REQUIRED)
        hint = get_args(hint)[0] if get_origin(hint) is Annotated else hint
        is_constant = (get_origin(hint) or hint) in (ClassVar, Final) or name in _ONLY_SETTINGS
        if not (is_constant or isinstance(default, Accumulator | Broadcast | Output)):
            found[name] = _parameter(job, name, hint, default)
    return found


def plain(value: Any) -> Any:
    """Return a parameter's or an accumulator's value as JSON would hold it."""
    if isinstance(value, Enum):
        return value.name
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=lambda item: (type(item).__name__, str(item)))
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _annotations(job: type) -> Iterator[tuple[str, Any]]:
    for base in reversed(job.__mro__):
        if base.__module__ in ("howdah_mapreduce.jobs.job", "howdah_mapreduce.jobs.join"):
            continue
        scope = getattr(sys.modules.get(base.__module__), "__dict__", {})
        inner = {name: value for name, value in vars(base).items() if isinstance(value, type)}
        for name, hint in _own_annotations(base).items():
            if not name.startswith("_"):
                yield name, _evaluate(hint, scope, inner) if isinstance(hint, str) else hint


def _own_annotations(base: type) -> Mapping[str, Any]:
    try:
        return getattr(base, "__annotations__", {})
    except NameError:  # From 3.14 they are evaluated now, and may name what only a checker imports.
        annotations = import_module("annotationlib")
        return dict(annotations.get_annotations(base, format=annotations.Format.FORWARDREF))


def _evaluate(hint: str, scope: dict[str, Any], inner: Mapping[str, Any]) -> Any:
    try:
        return eval(hint, scope, inner)
    except NameError:  # It was imported only for a type checker.
        return ClassVar if hint.partition("[")[0].endswith(("ClassVar", "Final")) else hint


def _parameter(job: type, name: str, hint: Any, default: Any) -> Parameter:
    scalar, options = hint, get_args(hint)
    optional = get_origin(hint) in (Union, types.UnionType) and type(None) in options
    if optional and len(options) == 2:
        (scalar,) = (option for option in options if option is not type(None))
    if is_list := get_origin(scalar) is list:
        (scalar,) = get_args(scalar)
    if not (_kind(scalar) or _choices(scalar)) or (is_list and _kind(scalar) in ("path", "secret")):
        raise HowdahError(
            f"{job.__name__}.{name} is annotated, so it is a parameter, but those can't be {hint}. "
            "Use str, int, float, bool, date, datetime, an Enum, a Literal, a list of one, Path or "
            "Secret. If it is no parameter, start its name with _ or annotate it as a ClassVar."
        )
    if _kind(scalar) == "secret" and default not in (REQUIRED, None):
        raise HowdahError(
            f"{job.__name__}.{name} is a Secret, so it can't have a value in the code. "
            f"Remove that, and pass -p {name}=env:VARIABLE or -p {name}=file:PATH."
        )
    if _kind(scalar) == "path" and isinstance(default, str | os.PathLike):
        default = scalar(_module_folder(job), default)
    return Parameter(
        name, scalar, is_list, optional, None if optional and default is REQUIRED else default
    )


def _module_folder(job: type) -> str:
    module = sys.modules.get(job.__module__.partition(".")[0])
    return next(iter(getattr(module, "__path__", ())), "")


def _kind(scalar: Any) -> str | None:
    # By name, so that a job without such parameters imports neither datetime nor pathlib.
    package = getattr(scalar, "__module__", "").partition(".")[0]
    return _KINDS.get(f"{package}.{getattr(scalar, '__name__', '')}")


def _choices(scalar: Any) -> dict[str, Any]:
    if get_origin(scalar) is Literal:
        return {str(choice): choice for choice in get_args(scalar)}
    return dict(scalar.__members__) if isinstance(scalar, type(Enum)) else {}


def _items(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value)
    if value.lstrip().startswith("["):
        import json

        return list(json.loads(value))
    return [item.strip() for item in value.split(",")] if value else []
