"""Which bucket of the shuffle a key goes to."""

import pickle
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import count, groupby
from typing import Any
from zlib import crc32

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.jobs.job import MapReduceJob
from howdah_mapreduce.jobs.shape import Shape
from howdah_mapreduce.task.keys import order_key, sort, stable_hash
from howdah_mapreduce.work import Stage

Route = Callable[[Any], int]
Cuts = dict[Any, list[float]]
"""For each hot key, the shares of its pairs that lie past its last boundary, last but one, ..."""

_HOT_KEY_SAMPLES = 20
_GOLDEN_RATIO = 0.6180339887498949  # Its multiples spread most evenly between 0 and 1.


def router(job: MapReduceJob, shape: Shape, stage: Stage) -> Route:
    """Return the function that routes a step's keys."""
    total = stage.reducers * stage.buckets
    if partition := getattr(job, "partition", None):
        return _by_job(partition, stage.reducers, stage.buckets)
    if total == 1:
        return lambda key: 0
    if not shape.ordered:
        return _by_hash(total)
    boundaries, cuts = pickle.loads(stage.boundaries)
    route = _spreading(_by_range(boundaries), cuts) if cuts else _by_range(boundaries)
    return (lambda key: total - 1 - route(key)) if job.descending else route


def choose_boundaries(sample: list[Any], shape: Shape, stage: Stage) -> bytes:
    """Choose the keys that part an ordered step's buckets, so that reducers get even shares."""
    sort(sample)
    cuts: Cuts = {}
    if shape.reduces or shape.sorts_values:
        shares = _whole_key_shares(sample, stage.reducers)
        firsts = [share[at] for share in shares for at in _evenly(len(share), stage.buckets)]
    else:
        # Nothing needs a key's pairs together, so a boundary may fall among those of a hot key.
        places = _evenly(len(sample), stage.reducers * stage.buckets)
        firsts = [sample[at] for at in places]
        for at in places[1:]:
            key = order_key(sample[at])
            start = bisect_left(sample, key, key=order_key)
            if (run := bisect_right(sample, key, key=order_key) - start) >= _HOT_KEY_SAMPLES:
                cuts.setdefault(sample[at], []).insert(0, 1 - (at - start) / run)
    return pickle.dumps((firsts[1:], cuts), 5)


def _evenly(length: int, count: int) -> list[int]:
    return [length * n // count for n in range(count)] if length else []


def _whole_key_shares(sample: list[Any], reducers: int) -> list[list[Any]]:
    """Cut sorted keys into shares that are as small as can be. A hot key gets its own."""
    runs = [list(run) for _, run in groupby(sample)]

    def shares_of(most: int) -> list[list[Any]]:
        shares: list[list[Any]] = []
        for run in runs:
            if not shares or len(shares[-1]) + len(run) > most:
                shares.append([])
            shares[-1] += run
        return shares

    sizes = range(len(sample) + 1)
    return shares_of(bisect_left(sizes, True, key=lambda most: len(shares_of(most)) <= reducers))


def _by_hash(total: int) -> Route:
    def route(key: Any) -> int:
        if type(key) is str:
            try:
                return crc32(key.encode()) % total
            except UnicodeEncodeError:
                pass
        elif type(key) is int:
            return hash((hash(key),)) % total
        if isinstance(key, (tuple, str)):
            return stable_hash(key) % total
        return hash((stable_hash(key),)) % total  # Mixed, as ids are often multiples of a number.

    return route


def _by_job(partition: Callable[[Any, int], Any], reducers: int, buckets: int) -> Route:
    within = _by_hash(buckets)

    def route(key: Any) -> int:
        reducer = partition(key, reducers)
        if not isinstance(reducer, int) or not 0 <= reducer < reducers:
            raise DataError(
                f"partition() returned {reducer!r} for the key {key!r:.80}. "
                f"Return an int from 0 to {reducers - 1}, for instance with `% reducers`."
            )
        return reducer * buckets + within(key)

    return route


def _by_range(boundaries: list[Any]) -> Route:
    mixed = [order_key(key) for key in boundaries]

    def route(key: Any) -> int:
        try:
            return bisect_right(boundaries, key)
        except TypeError:
            return bisect_right(mixed, order_key(key))

    return route


def _spreading(route: Route, cuts: Cuts) -> Route:
    """Deal a hot key's pairs to the buckets that it spans, in proportion."""
    turns = {key: count(step=_GOLDEN_RATIO) for key in cuts}

    def spread(key: Any) -> int:
        return route(key) - (bisect_right(cuts[key], next(turns[key]) % 1) if key in cuts else 0)

    return spread
