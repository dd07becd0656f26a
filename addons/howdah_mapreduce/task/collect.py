"""What takes the pairs that a map task yields.

A collector's loop runs once for each pair, so it checks exact types inline and leaves the rest to
calls.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.task.values import weigh

Emit = Callable[[int, bytes], None]
Pair = tuple[Any, Any]

_STRIDE_BYTES = 1 << 20
_LONGEST_STRIDE = 8192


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


def as_pair(pair: Any) -> Pair:
    """Check that what a job yielded is a key and a value."""
    if not isinstance(pair, tuple) or len(pair) != 2:
        raise DataError(
            f"This job groups by key, so it must yield (key, value) tuples, not {pair!r:.80}. "
            "Write `yield key, value`; the value may itself be a tuple."
        )
    return pair[0], pair[1]
