"""Holds back a record's effects until `map` is through with it, so a skipped one leaves none."""

from collections.abc import Callable, Iterable
from typing import Any

from howdah_mapreduce.jobs.accumulators import Accumulator
from howdah_mapreduce.jobs.declarations import Output, declared
from howdah_mapreduce.jobs.job import MapReduceJob
from howdah_mapreduce.task.values import snapshot


class Effects:
    """Takes over `add` of a job's accumulators, and `write` of its named outputs."""

    def __init__(self, job: MapReduceJob) -> None:
        self._held: list[tuple[Callable[..., None], Any, Any]] | None = None
        for kind, method in ((Accumulator, "add"), (Output, "write")):
            for name in declared(type(job), kind):
                target = getattr(job, name)
                setattr(target, method, self._deferring(getattr(target, method)))

    def all_or_nothing(self, function: Callable[[Any], Iterable[Any]], record: Any) -> list[Any]:
        """Map a record. If that raises, nothing is yielded, counted or written for it."""
        self._held = []
        held = self._held
        try:
            items = [snapshot(item) for item in function(record)]
        finally:
            self._held = None
        for method, arguments, keywords in held:
            method(*arguments, **keywords)
        return items

    def _deferring(self, method: Callable[..., None]) -> Callable[..., None]:
        def call(*arguments: Any, **keywords: Any) -> None:
            if self._held is None:
                method(*arguments, **keywords)
            else:
                self._held.append((method, snapshot(arguments), keywords and snapshot(keywords)))

        return call
