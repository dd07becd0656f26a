"""The map side of the shuffle: turns pairs into blocks.

Pairs are dealt into many buckets, each small enough for a reducer to group in the CPU's cache.
Every few thousand pairs a bucket's share is encoded as a frame, `[has spellings, key, value,
key, value, ...]`, and frames are joined into the blocks that an engine moves.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from howdah_mapreduce.task.collect import Collector, Emit, Pair, as_pair
from howdah_mapreduce.task.keys import is_plain
from howdah_mapreduce.task.routing import Route
from howdah_mapreduce.task.values import ATOMS, encode, snapshot

_BLOCK_BYTES = 2 << 20
_BYTES_PER_FRAME = 48 << 10  # In memory, before encoding.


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
