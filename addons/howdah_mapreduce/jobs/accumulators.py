"""Values that all tasks add to. Each task counts once, however often it is attempted."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, Self, TypeVar

from howdah_mapreduce.errors import DataError

_Value = TypeVar("_Value")

MAX_LABELS = 100_000


class Accumulator(Generic[_Value]):
    """Merges all that is added, starting from `zero`. `merge` must be associative.

    It is declared as a class attribute of a job, and named after that attribute.
    """

    name = ""

    def __init__(self, zero: _Value, merge: Callable[[_Value, _Value], _Value]) -> None:
        self.value = zero
        self.merge = merge

    def add(self, value: _Value, /) -> None:
        """Merge a value into this task's share."""
        self.value = self.merge(self.value, value)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, job: object, owner: type | None = None) -> Self:
        if job is None:
            return self
        share = self.blank()
        setattr(job, self.name, share)
        return share

    def blank(self) -> Self:
        """Return a copy of a declaration, at zero."""
        import copy

        share = copy.copy(self)
        share.value = copy.deepcopy(self.value)
        return share

    def starts_at_zero(self) -> bool:
        """Tell whether a declaration's first value is neutral, as far as that can be seen."""
        merged = self.merge(self.blank().value, self.blank().value)
        comparable = type(merged).__eq__ is not object.__eq__
        return not comparable or (merged != self.value) is not True

    def entries(self) -> Iterator[tuple[str, Any]]:
        """Yield the names and values under which this is reported."""
        yield self.name, self.value


class Counter(Accumulator[float]):
    """A sum of ints or floats."""

    def __init__(self) -> None:
        super().__init__(0, lambda a, b: a + b)

    def add(self, amount: float = 1, /) -> None:
        self.value += amount


class Minimum(Accumulator[Any]):
    """The least value, or None if none was added."""

    def __init__(self) -> None:
        super().__init__(None, lambda a, b: _extreme(min, a, b))


class Maximum(Accumulator[Any]):
    """The greatest value, or None if none was added."""

    def __init__(self) -> None:
        super().__init__(None, lambda a, b: _extreme(max, a, b))


class Counters(Accumulator[Any]):
    """Sums under labels that are made at run time, reported as `name.label`."""

    def __init__(self) -> None:
        super().__init__({}, _add_by_label)

    def add(self, label: object, amount: float = 1, /) -> None:
        name = str(label)
        if name in self.value:
            self.value[name] += amount
        else:
            _add_by_label(self.value, {name: amount})

    def entries(self) -> Iterator[tuple[str, Any]]:
        for label, amount in sorted(self.value.copy().items()):
            yield f"{self.name}.{label}", amount


def _extreme(choose: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    if b != b:
        raise DataError("NaN is neither least nor greatest. Add only other values.")
    return b if a is None else a if b is None else choose(a, b)


def _add_by_label(sums: dict[str, float], more: Mapping[str, float]) -> dict[str, float]:
    for label, amount in more.items():
        sums[label] = sums.get(label, 0) + amount
    if len(sums) > MAX_LABELS:
        raise DataError(
            f"A Counters has more than {MAX_LABELS:,} labels. To count so many things, "
            "yield them as keys."
        )
    return sums
