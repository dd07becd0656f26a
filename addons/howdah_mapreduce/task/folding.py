"""Folding and combining: a table in front of the buckets, with one entry for each key."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.task.buckets import Buckets
from howdah_mapreduce.task.collect import Collector, Pair, as_pair
from howdah_mapreduce.task.keys import ALWAYS_PLAIN, is_plain, note_spelling, refuse_nan
from howdah_mapreduce.task.values import ATOMS, snapshot, weigh

_TABLE_ENTRY_BYTES = 100


class Table(Collector):
    """Holds one entry for each key, until memory runs short."""

    def __init__(self, table: dict[Any, Any], buckets: Buckets, budget: int) -> None:
        super().__init__()
        self._table = table
        self._spellings: dict[Any, Any] = {}
        self._buckets = buckets
        self._budget = budget // 2
        self._weighed = 0
        self._bytes = 0

    def close(self) -> None:
        self._drain()
        self._buckets.close()

    def _admit(self, key: Any) -> None:
        if not is_plain(key):
            note_spelling(self._spellings, key)

    def _make_room(self, taken: int, weight: int) -> None:
        if added := len(self._table) - self._weighed:
            newest = next(reversed(self._table.items()))
            self._bytes += added * (weigh(newest) + (_TABLE_ENTRY_BYTES if self._spellings else 0))
            self._weighed += added
        if self._bytes > self._budget:
            self._drain()

    def _entries(self) -> Iterable[Pair]:
        return self._table.items()

    def _drain(self) -> None:
        entries, spellings = self._entries(), self._spellings
        if spellings:
            entries = ((spellings.get(key, key), value) for key, value in entries)
        self._buckets.collect(entries)
        self._table.clear()
        spellings.clear()
        self._weighed = self._bytes = 0


class Sums(Table):
    """`fold = sum`."""

    def __init__(self, buckets: Buckets, budget: int) -> None:
        super().__init__({}, buckets, budget)

    def _take(self, pairs: Iterator[Any]) -> Pair | None:
        table = self._table
        get = table.get
        pair = None
        for pair in pairs:
            if type(pair) is not tuple:
                pair = as_pair(pair)
            try:
                key, value = pair
            except ValueError:
                key, value = as_pair(pair)
            if type(key) is str or type(key) is int:
                pass
            elif type(key) is tuple:
                for part in key:
                    if type(part) not in ALWAYS_PLAIN:
                        self._admit(key)
                        break
            else:
                self._admit(key)
            if type(value) is not int and type(value) is not float:
                value = _summable(value)
            table[key] = get(key, 0) + value
        return pair


class Counts(Sums):
    """`CountJob`: whole lists of keys are counted in C, and only new keys are looked at."""

    def __init__(self, buckets: Buckets, budget: int) -> None:
        super().__init__(buckets, budget)
        self._table: Counter[Any] = Counter()
        self._only_str = True

    def count(self, keys: list[Any]) -> None:
        """Count keys. A str equals only a str, so until another kind is seen none is checked."""
        table, known = self._table, len(self._table)
        try:
            table.update(keys)
        except TypeError:
            self._only_str = False
            for key in keys:
                is_plain(key)
            raise
        if self._only_str:
            self._only_str = set(map(type, islice(reversed(table), len(table) - known))) <= {str}
        if not self._only_str and not set(map(type, keys)) <= {str, int}:
            for key in keys:
                self._admit(key)
        self._make_room(0, 0)

    def _admit(self, key: Any) -> None:
        if isinstance(key, str) and not is_plain(key):
            # Unchecked, such a subclass could hide behind an equal str. So it never wins.
            self._spellings[key] = str.__str__(key)
        else:
            super()._admit(key)


class Combined(Table):
    """`combine`, and `fold = min` or `max`."""

    def __init__(self, combine: Callable[[Any, Any], Any], buckets: Buckets, budget: int) -> None:
        super().__init__(defaultdict(list), buckets, budget // 2)
        self._combine = combine
        self._value_bytes = 0
        self._combined_bytes = 0

    def _take(self, pairs: Iterator[Any]) -> Pair | None:
        table, atoms = self._table, ATOMS
        pair = None
        for pair in pairs:
            if type(pair) is not tuple or len(pair) != 2:
                pair = as_pair(pair)
            key, value = pair
            if type(key) is not str and type(key) is not int:
                self._admit(key)
            table[key].append(value if type(value) in atoms else snapshot(value))
        return pair

    def _make_room(self, taken: int, weight: int) -> None:
        self._value_bytes += taken * weight
        if self._value_bytes > self._budget:
            self._combine_all()
        if self._combined_bytes > self._budget:
            self._drain()
        super()._make_room(taken, weight)

    def _combine_all(self) -> None:
        """Shrink every entry to one value. Such a value may itself grow, as a set does."""
        combine, spellings = self._combine, self._spellings
        self._combined_bytes = 0
        for key, values in self._table.items():
            if len(values) > 1:
                value = combine(spellings.get(key, key), tuple(values))
                if type(value) not in (int, float):
                    value = snapshot(value)
                    self._combined_bytes += weigh(value)
                values[:] = (value,)
        self._value_bytes = 0

    def _entries(self) -> Iterable[Pair]:
        self._combine_all()
        self._combined_bytes = 0
        return ((key, values[0]) for key, values in self._table.items())


def fold_values(fold: Callable[[Any], Any], key: Any, values: Any) -> Any:
    """Fold one key's values, or say whose can't be."""
    if fold is not sum:
        refuse_nan(values)
    try:
        return fold(values)
    except TypeError as error:
        raise unfoldable(fold, key, error) from None


def unfoldable(fold: Callable[[Any], Any], key: Any, error: TypeError) -> DataError:
    """Explain why a key's values can't be folded."""
    return DataError(
        f"`fold = {fold.__name__}` fails on the values of the key {key!r:.80}: {error}. "
        "Yield values of one kind, and leave out None."
    )


def _summable(value: Any) -> Any:
    if not hasattr(value, "__radd__") and type(value) not in (int, float):
        raise DataError(f"`fold = sum` can't add up {value!r:.80}. Yield a number as the value.")
    return snapshot(value)
