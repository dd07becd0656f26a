"""Joins of two named inputs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from howdah_mapreduce.jobs.job import MapReduceJob, several

JOIN_KINDS = ("inner", "left", "outer")


class JoinJob(MapReduceJob):
    """Joins two named inputs on the keys that they yield. The first declared is the left one."""

    how: str = "inner"
    """"inner", "left", or "outer" for a full outer join."""
    left_default: Any = None
    right_default: Any = None

    def join(self, key: Any, left: Any, right: Any, /) -> Iterable[Any] | None:
        """Yield the records for one match. A missing side is its default."""
        return [(key, left, right)]

    def reduce(self, key: Any, values: Any) -> Iterator[Any]:
        # The map task wraps a right value in a list of one, and a left value in a tuple of one.
        if type(values) is tuple:
            lefts: Sequence[Any] = [value[0] for value in values if type(value) is tuple]
            rights: Sequence[Any] = [value[0] for value in values if type(value) is list]
        else:
            lefts = values.derive(value[0] for value in values if type(value) is tuple)
            rights = values.derive(value[0] for value in values if type(value) is list)
        if not rights and self.how != "inner":
            rights = [self.right_default]
        elif not lefts and self.how == "outer":
            lefts = [self.left_default]
        join = self.join
        for left in lefts:
            for right in rights:
                yield from several(join(key, left, right), "join")
