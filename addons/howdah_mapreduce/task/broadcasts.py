"""Keeps a stage's broadcast values for the later tasks of this process."""

import pickle
from collections.abc import Callable, Container
from types import FunctionType
from typing import Any

_kept: dict[object, dict[str, Any]] = {}


def keeper(stage: object, modules: Container[str]) -> Callable[[str, Callable[[], Any]], Any]:
    """Return a function that gives a named value, and loads it only if it has to."""
    if stage not in _kept:
        _kept.clear()
    values = _kept.setdefault(stage, {})

    def provide(name: str, load: Callable[[], Any]) -> Any:
        if name in values:
            return values[name]
        value = load()
        # Each task imports the job anew, and this value would belong to the classes of the last.
        if not _Search(modules).finds_job_code(value):
            values[name] = value
        return value

    return provide


class _Search(pickle.Pickler):
    """Walks built-in containers at the speed of C, and looks at whatever else they hold."""

    def __init__(self, modules: Container[str]) -> None:
        super().__init__(self)
        self._modules = modules

    def finds_job_code(self, value: Any) -> bool:
        try:
            self.dump(value)
        except (LookupError, RecursionError):
            return True
        return False

    def write(self, data: bytes) -> None:
        pass

    def reducer_override(self, value: Any) -> Any:
        owner = value if isinstance(value, type | FunctionType) else type(value)
        if str(owner.__module__).partition(".")[0] in self._modules:
            raise LookupError
        return NotImplemented if value is list else (list, (_contents(value),))


def _contents(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    return list(value) if isinstance(value, list | tuple | set | frozenset) else []
