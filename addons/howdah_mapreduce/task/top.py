"""`top`: the first pairs in key order, chosen in each map task and once more in the reducer."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from howdah_mapreduce.task.collect import Collector, Pair, as_pair
from howdah_mapreduce.task.keys import is_plain, order_key, sort
from howdah_mapreduce.task.values import snapshot


class Top(Collector):
    """Keeps the first pairs in key order. Ties go by value, so that the choice is fixed."""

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
