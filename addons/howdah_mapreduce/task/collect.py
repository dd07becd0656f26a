"""The map side of the shuffle: turns yielded pairs into blocks.

Pairs are dealt into many buckets, each small enough for a reducer to group in the CPU's cache.
Every few thousand pairs a bucket's share is encoded as a frame, `[has spellings, key, value,
key, value, ...]`, and frames are joined into the blocks that an engine moves. Jobs that fold or
combine keep a table in front of that.

The loops here run once for each pair, so they check exact types inline and leave the rest to calls.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.task.keys import is_plain, note_spelling, order_key, refuse_nan, sort
from howdah_mapreduce.task.routing import Route
from howdah_mapreduce.task.values import ATOMS, encode, snapshot, weigh

Emit = Callable[[int, bytes], None]
Pair = tuple[Any, Any]

_STRIDE_BYTES = 1 << 20
_LONGEST_STRIDE = 8192
_BLOCK_BYTES = 2 << 20
_BYTES_PER_FRAME = 48 << 10  # In memory, before encoding.
_TABLE_ENTRY_BYTES = 100


class Collector:
    """Takes pairs in strides, and weighs the last of each to know how much memory it holds."""

    def __init__(self) -> None:
        self._stride = 1
        self._strides = 0
        self._weight = 0

    def collect(self, pairs: Iterable[Any]) -> None:
        """Take pairs as job code yields them."""
        pairs = iter(pairs)
        while last := self._take(islice(pairs, self._stride)):
            # A job may yield light and heavy pairs by turns. So strides vary, and weight lingers.
            self._weight = weight = max(weigh(last), self._weight * 15 // 16)
            self._make_room(self._stride, weight)
            self._strides += 1
            longest = min(self._stride + 1 + self._stride // 2, _LONGEST_STRIDE)
            stride = min(longest, _STRIDE_BYTES // weight)
            self._stride = max(1, stride - self._strides % 3 * (stride > 3))

    def close(self) -> None:
        """Pass on all that is held."""

    def _take(self, pairs: Iterator[Any]) -> Pair | None:
        raise NotImplementedError

    def _make_room(self, taken: int, weight: int) -> None:
        raise NotImplementedError


class Buckets(Collector):
    """Routes pairs to buckets, and emits those as blocks."""

    def __init__(self, route: Route, count: int, budget: int, emit: Emit) -> None:
        super().__init__()
        self._route = route
        self._emit = emit
        self._has_spellings = False
        self._pairs: list[list[Any]] = [[None] for _ in range(count)]
        self._pair_bytes = 0
        self._pair_budget = min(budget // 4, max(count, 32) * _BYTES_PER_FRAME)
        self._blocks: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._block_bytes = 0
        self._block_budget = budget // 4

    def close(self) -> None:
        self._encode()
        self._emit_all()

    def _take(self, pairs: Iterator[Any]) -> Pair | None:
        buckets, route, atoms = self._pairs, self._route, ATOMS
        pair = None
        for pair in pairs:
            if type(pair) is not tuple or len(pair) != 2:
                pair = as_pair(pair)
            key, value = pair
            if type(key) is not str and type(key) is not int and not is_plain(key):
                self._has_spellings = True
            if type(value) is tuple:
                for item in value:
                    if type(item) not in atoms:
                        value = snapshot(value)
                        break
            elif type(value) not in atoms:
                value = snapshot(value)
            bucket = buckets[route(key)]
            bucket.append(key)
            bucket.append(value)
        return pair

    def _make_room(self, taken: int, weight: int) -> None:
        self._pair_bytes += taken * weight
        if self._pair_bytes > self._pair_budget:
            self._encode()
        if self._block_bytes > self._block_budget:
            self._emit_all()

    def _encode(self) -> None:
        for number, bucket in enumerate(self._pairs):
            if len(bucket) > 1:
                bucket[0] = self._has_spellings
                frame = encode(bucket)
                del bucket[1:]
                self._blocks[number] += frame
                self._block_bytes += len(frame)
                if len(self._blocks[number]) > _BLOCK_BYTES:
                    self._emit_block(number)
        self._pair_bytes = 0

    def _emit_all(self) -> None:
        for number in sorted(self._blocks):
            self._emit_block(number)

    def _emit_block(self, number: int) -> None:
        block = bytes(self._blocks.pop(number))
        self._block_bytes -= len(block)
        self._emit(number, block)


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
            if type(key) is not str and type(key) is not int:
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


class Top(Collector):
    """`top`: keeps the first pairs in key order. Ties go by value, so that the choice is fixed."""

    def __init__(self, count: int, descending: bool, done: Callable[[list[Pair]], None]) -> None:
        super().__init__()
        self._count = count
        self._descending = descending
        self._done = done
        self._pairs: list[Pair] = []

    def close(self) -> None:
        self._prune()
        self._done(self._pairs)

    def _take(self, pairs: Iterator[Any]) -> Pair | None:
        pair = None
        for pair in pairs:
            key, value = as_pair(pair)
            is_plain(key)
            self._pairs.append((key, snapshot(value)))
        return pair

    def _make_room(self, taken: int, weight: int) -> None:
        if len(self._pairs) > 2 * self._count:
            self._prune()

    def _prune(self) -> None:
        pairs, count = self._pairs, self._count
        sort(pairs, lambda pair: pair[0], self._descending)
        while 0 < count < len(pairs) and pairs[count][0] == pairs[count - 1][0]:
            count += 1
        del pairs[count:]
        pairs.sort(key=repr)
        with suppress(TypeError):  # Dicts have no order, and then that of their text stands.
            pairs[:] = sorted(pairs, key=lambda pair: order_key(pair[1]))
        sort(pairs, lambda pair: pair[0], self._descending)
        del pairs[self._count :]


def as_pair(pair: Any) -> Pair:
    """Check that what a job yielded is a key and a value."""
    if not isinstance(pair, tuple) or len(pair) != 2:
        raise DataError(
            f"This job groups by key, so it must yield (key, value) tuples, not {pair!r:.80}. "
            "Write `yield key, value`; the value may itself be a tuple."
        )
    return pair[0], pair[1]


def fold_values(fold: Callable[[Any], Any], key: Any, values: Any) -> Any:
    """Fold one key's values, or say whose can't be."""
    if fold is not sum:
        refuse_nan(values)
    try:
        return fold(values)
    except TypeError as error:
        raise DataError(
            f"`fold = {fold.__name__}` fails on the values of the key {key!r:.80}: {error}. "
            "Yield values of one kind, and leave out None."
        ) from None


def _summable(value: Any) -> Any:
    if not hasattr(value, "__radd__") and type(value) not in (int, float):
        raise DataError(f"`fold = sum` can't add up {value!r:.80}. Yield a number as the value.")
    return snapshot(value)
