"""The order of one key's values, for `sort_values` and `sort_by`."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.task.keys import order_key, refuse_nan, sort


class ValueOrder(NamedTuple):
    """How a key's values are sorted."""

    key: Callable[[Any], Any] | None
    reverse: bool

    def check(self, values: list[Any]) -> None:
        """Refuse a NaN where it would decide the order."""
        leading = [self.key(value) for value in values] if self.key else values
        if leading and type(leading[0]) is tuple:
            leading = [value[0] if type(value) is tuple and value else value for value in leading]
        refuse_nan(leading)

    def sort_natively(self, groups: Iterable[list[Any]]) -> bool:
        """Sort many groups without a Python call for each. Tell whether that could be done."""
        if self.key or self.reverse:
            return False
        try:
            deque(map(list.sort, groups), maxlen=0)
        except TypeError:
            return False
        return True

    def sort(self, values: list[Any]) -> list[Any]:
        if len(values) > 1:
            try:
                sort(values, self.key, self.reverse)
            except TypeError as error:
                if self.key:
                    list(map(self.key, values))  # If the fault is the job's own, it shows as that.
                raise DataError(
                    f"The values can't be sorted ({error}). "
                    "Define sort_by(self, value) to return what to compare."
                ) from None
        return values

    def rank(self, value: Any) -> Any:
        return order_key(self.key(value) if self.key else value)

    def merge(self, runs: Sequence[Iterator[list[Any]]]) -> Iterator[list[Any]]:
        """Merge sorted runs a chunk at a time, which leaves the comparing to `list.sort`."""
        heads = [(next(run), run) for run in runs]
        while heads:
            # Nothing still unread comes before the earliest of the chunks' last values.
            limit = (max if self.reverse else min)(self.rank(head[-1]) for head, _ in heads)

            def is_later(value: Any, limit: Any = limit) -> bool:
                return bool(self.rank(value) < limit if self.reverse else limit < self.rank(value))

            merged = []
            for head, run in heads:
                cut = bisect_left(head, True, key=is_later)
                merged += head[:cut]
                head[:] = head[cut:] or next(run, [])
            heads = [(head, run) for head, run in heads if head]
            if not merged:
                raise DataError("The values have no consistent order. Is NaN among them?")
            yield self.sort(merged)
