"""Which bucket of the shuffle a key goes to."""

import pickle
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import count, groupby
from typing import Any
from zlib import crc32

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.job import MapReduceJob
from howdah_mapreduce.shape import Shape
from howdah_mapreduce.task.keys import order_key, sort, stable_hash
from howdah_mapreduce.work import Stage

Route = Callable[[Any], int]


def router(job: MapReduceJob, shape: Shape, stage: Stage) -> Route:
    """Return the function that routes a step's keys."""
    total = stage.reducers * stage.buckets
    if partition := getattr(job, "partition", None):
        return _by_job(partition, stage.reducers, stage.buckets)
    if total == 1:
        return lambda key: 0
    if not shape.ordered:
        return _by_hash(total)
    boundaries = pickle.loads(stage.boundaries)
    route = _by_range(boundaries)
    if _may_part_keys(shape) and len(set(boundaries)) < len(boundaries):
        route = _spreading(route, boundaries)
    return (lambda key: total - 1 - route(key)) if job.descending else route


def choose_boundaries(sample: list[Any], shape: Shape, stage: Stage) -> bytes:
    """Choose the keys that part an ordered step's buckets, so that reducers get even shares."""
    sort(sample)
    if _may_part_keys(shape):
        shares, buckets = [sample], stage.reducers * stage.buckets
    else:
        shares, buckets = _whole_key_shares(sample, stage.reducers), stage.buckets
    firsts = [share[len(share) * n // buckets] for share in shares if share for n in range(buckets)]
    return pickle.dumps(firsts[1:], 5)


def _may_part_keys(shape: Shape) -> bool:
    return not (shape.reduces or shape.sorts_values)


def _whole_key_shares(sample: list[Any], reducers: int) -> list[list[Any]]:
    """Cut sorted keys into shares. A hot key fills one, and the others divide the rest."""
    runs = [list(run) for _, run in groupby(sample)]
    left, shares_left = len(sample), reducers
    for size in sorted(map(len, runs), reverse=True):
        if shares_left == 1 or size * shares_left <= left:
            break
        left, shares_left = left - size, shares_left - 1
    shares: list[list[Any]] = [[]]
    for run in runs:
        is_full = shares[-1] and len(shares[-1]) + len(run) / 2 > left / shares_left
        if is_full and len(shares) < reducers:
            shares.append([])
        shares[-1] += run
    return shares


def _by_hash(total: int) -> Route:
    def route(key: Any) -> int:
        if type(key) is str:
            try:
                return crc32(key.encode()) % total
            except UnicodeEncodeError:
                pass
        elif type(key) is int:
            return hash((hash(key),)) % total
        if isinstance(key, str | tuple):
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


def _spreading(route: Route, boundaries: list[Any]) -> Route:
    """Deal a hot key's pairs to all the buckets that it spans."""
    mixed = [order_key(key) for key in boundaries]
    spans = {key: route(key) - bisect_left(mixed, order_key(key)) for key in boundaries}
    turn = count()
    return lambda key: route(key) - next(turn) % spans[key] if key in spans else route(key)
