"""The reduce side of the shuffle: turns one bucket's blocks into groups, in key order.

A bucket usually fits in memory, and is grouped in a dict. If it does not, the dict is written out
as a sorted run each time it fills, and the runs are merged. In a run, a key with many values holds
only the place of their chunks, so a hot key is never loaded whole, and is merged chunk by chunk.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from howdah_mapreduce.task.keys import (
    best_spelling,
    is_plain,
    note_spelling,
    order_key,
    sort,
)
from howdah_mapreduce.task.order import ValueOrder
from howdah_mapreduce.task.stored import Chunk, Store, Stored, chunked
from howdah_mapreduce.task.values import decode, weigh

Groups = tuple[list[Any], Iterable[Sequence[Any]]]
"""Some keys, and each one's values."""

_INLINE_BYTES = 64 << 10
_GROUP_OVERHEAD = 64


class Grouper:
    """Groups one bucket after another, within a memory budget."""

    def __init__(
        self, budget: int, scratch: str, descending: bool, order: ValueOrder | None
    ) -> None:
        self._budget = budget // 2
        self._scratch = scratch
        self._descending = descending
        self._order = order
        self._store: Store | None = None
        self._frames = 0

    @property
    def pulse(self) -> tuple[int, int]:
        """Changes while a bucket is being loaded, or stored values are being read."""
        store = self._store
        return self._frames, store.reads if store else 0

    def groups(self, blocks: Iterable[bytes]) -> Iterator[Groups]:
        """Yield a bucket's groups."""
        return self._group(self._loads(blocks))

    def sums(self, blocks: Iterable[bytes]) -> Iterator[Groups]:
        """Do as `groups`, but add up plain numbers at once, which saves a list for each key."""
        loads = self._loads(blocks)
        load = next(loads)
        if not load.is_all or load.spellings or not {int, float}.issuperset(map(type, load.values)):
            return self._group(chain([load], loads))
        totals: dict[Any, float] = {}
        for key, value in zip(load.keys, load.values, strict=True):
            totals[key] = totals[key] + value if key in totals else value
        sort(keys := list(totals), reverse=self._descending)
        return iter([(keys, zip(map(totals.__getitem__, keys)))])

    def pairs(self, blocks: Iterable[bytes]) -> Iterator[list[tuple[Any, Any]]]:
        """Yield a bucket's pairs in key order, each with its key as it was yielded."""
        loads = self._loads(blocks)
        load = next(loads)
        if load.is_all:
            pairs = list(zip(load.keys, load.values, strict=True))
            sort(pairs, itemgetter(0), self._descending)
            yield pairs
            return
        whole = (one.with_pairs_as_values() for one in chain([load], loads))
        for _, groups in self._group(whole):
            yield from chunked(chain.from_iterable(groups))

    def _loads(self, blocks: Iterable[bytes]) -> Iterator["_Load"]:
        """Yield as much as fits in memory at a time. Each load is emptied for the next."""
        load = _Load()
        for frame, size in chain.from_iterable(map(decode, blocks)):
            if load.weight > self._budget:
                load.is_all = False
                yield load
                load.clear()
            load.add(frame, size)
            self._frames += 1
        yield load

    def _group(self, loads: Iterator["_Load"]) -> Iterator[Groups]:
        runs = []
        try:
            for load in loads:
                keys, groups = self._group_in_memory(load)
                if load.is_all:
                    yield keys, map(tuple, groups)
                    return
                self._store = self._store or Store(self._scratch)
                runs.append(_write_run(self._store, keys, groups, load.weight_per_pair))
                del keys, groups
            load.clear()
            for merged in chunked(self._merge(runs)):
                yield [key for key, _ in merged], [values for _, values in merged]
        finally:
            if self._store:
                self._store.close()
                self._store = None

    def _group_in_memory(self, load: "_Load") -> tuple[list[Any], Iterator[list[Any]]]:
        table: defaultdict[Any, list[Any]] = defaultdict(list)
        deque(map(list.append, map(table.__getitem__, load.keys), load.values), maxlen=0)
        keys = [load.spellings.get(key, key) for key in table] if load.spellings else list(table)
        sort(keys, reverse=self._descending)
        groups = map(table.pop, keys)
        if order := self._order:
            order.check(load.values)
            if not order.sort_natively(table.values()):
                return keys, (order.sort(values) for values in groups)
        return keys, groups

    def _merge(self, runs: list[Stored]) -> Iterator[tuple[Any, Sequence[Any]]]:
        store = runs[0].store
        entries = heapq.merge(*runs, key=lambda run: order_key(run[0]), reverse=self._descending)
        for key, same in groupby(entries, itemgetter(0)):
            spellings, parts, places = zip(*same, strict=True)
            if len(spellings) > 1 and not all(map(is_plain, spellings)):
                key = best_spelling(spellings)
            if not any(places):
                values = list(chain.from_iterable(parts))
                yield key, tuple(self._order.sort(values) if self._order else values)
                continue
            chunks = [[Chunk(*chunk) for chunk in place] for place in places if place]
            chunks += [[store.put(part)] for part in parts if part]
            if self._order:
                streams = [map(store.get, run) for run in chunks]
                yield key, store.keep(chain.from_iterable(self._order.merge(streams)))
            else:
                yield key, Stored(store, list(chain.from_iterable(chunks)))


class _Load:
    """Pairs in memory, as two columns."""

    def __init__(self) -> None:
        self.keys: list[Any] = []
        self.values: list[Any] = []
        self.spellings: dict[Any, Any] = {}
        self.weight = 0
        self.is_all = True

    @property
    def weight_per_pair(self) -> int:
        return self.weight // max(1, len(self.keys))

    def add(self, frame: list[Any], size: int) -> None:
        keys = frame[1::2]
        self.keys += keys
        self.values += frame[2::2]
        sampled = weigh(frame[-2]) + weigh(frame[-1]) + _GROUP_OVERHEAD
        self.weight += max(size, len(keys) * sampled)
        if frame[0]:
            for key in keys:
                if not is_plain(key):
                    note_spelling(self.spellings, key)

    def with_pairs_as_values(self) -> "_Load":
        self.values = list(zip(self.keys, self.values, strict=True))
        return self

    def clear(self) -> None:
        self.keys, self.values, self.spellings, self.weight = [], [], {}, 0


def _write_run(store: Store, keys: list[Any], groups: Iterator[list[Any]], weight: int) -> Stored:
    """Store entries of a key, its values if they are few, and otherwise their chunks."""
    most_inline = _INLINE_BYTES // max(1, weight)
    chunks, entries, held = [], [], 0
    for key, values in zip(keys, groups, strict=True):
        entry: tuple[Any, list[Any], list[Any]] = (key, values, [])
        if len(values) > most_inline:
            entry = (key, [], list(map(tuple, store.keep(values).chunks)))
        entries.append(entry)
        held += len(entry[1]) + 1
        if held > most_inline:
            chunks.append(store.put(entries))
            entries, held = [], 0
    return Stored(store, [*chunks, store.put(entries)])
