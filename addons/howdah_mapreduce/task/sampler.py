"""Samples an ordered step's keys, by mapping a little of the input here and there."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from random import Random
from typing import Any

from howdah_mapreduce.errors import BadRecord
from howdah_mapreduce.formats import Batch, InputFormat
from howdah_mapreduce.task.collect import Collector, Emit, Pair, as_pair
from howdah_mapreduce.task.keys import is_plain
from howdah_mapreduce.task.mapper import MapTask
from howdah_mapreduce.task.routing import choose_boundaries
from howdah_mapreduce.work import Range, Split

_PROBES = (8, 128)
_KEYS_PER_BUCKET = 50
_FEWEST_KEYS = 4000
_BATCHES_OF_A_WHOLE_FILE = 32


class Sampler(MapTask):
    """A map task whose only result is the boundaries. Its files and counts are thrown away."""

    def boundaries(self, splits: Sequence[Split]) -> bytes:
        """Return `Stage.boundaries`."""
        buckets = self.stage.reducers * self.stage.buckets
        self._keys = _Keys(max(buckets * _KEYS_PER_BUCKET, _FEWEST_KEYS))
        ranges = [part for split in splits for part in split.ranges]
        probes = min(max(buckets // 2, 4 * self.stage.reducers, _PROBES[0]), _PROBES[1])
        self.run(Split(list(_probes(ranges, probes))), lambda bucket, block: None)
        return choose_boundaries(self._keys.sample, self.shape, self.stage)

    def _collector(self, emit: Emit) -> Collector:
        return self._keys

    def _read(self, reader: InputFormat, part: Range) -> Iterator[Batch]:
        # A probe runs to the file's end, so that it surely holds the start of a record.
        with closing(super()._read(reader, part._replace(end=part.size))) as batches:  # type: ignore[type-var]
            yield from islice(batches, part.end)

    def _skip(self, error: BadRecord) -> None:
        if not self.stage.skip_limit:
            raise error


def _probes(ranges: Sequence[Range], count: int) -> Iterator[Range]:
    """Spread probes evenly over the input. `end` is the number of batches to read."""
    gap = sum(part.end - part.start for part in ranges) / count
    ahead = 0.0
    for part in ranges:
        size, starts = part.end - part.start, []
        while ahead < size:
            starts.append(part.start + int(ahead))
            ahead += gap
        ahead -= size
        if starts and size == part.size:  # Uncut, and so perhaps readable from its start alone.
            yield part._replace(end=min(len(starts), _BATCHES_OF_A_WHOLE_FILE))
            del starts[0]
        yield from (part._replace(start=start, end=1) for start in starts)


class _Keys(Collector):
    """Keeps keys at random, so that no rhythm in the input misleads, and fewer as they mount."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self.sample: list[Any] = []
        self._most = most
        self._rate = 1.0
        self._random = Random(0).random

    def _take(self, pairs: Iterator[Any]) -> Pair | None:
        pair = None
        for yielded in pairs:
            pair = as_pair(yielded)
            if self._random() < self._rate:
                is_plain(pair[0])
                self.sample.append(pair[0])
        return pair

    def _make_room(self, taken: int, weight: int) -> None:
        if len(self.sample) > 2 * self._most:
            self.sample = [key for key in self.sample if self._random() < 0.5]
            self._rate /= 2
