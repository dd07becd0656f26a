"""Cuts input into splits, and chooses how finely to shuffle it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah_mapreduce.engines.engine import Engine
from howdah_mapreduce.formats.compression import is_compressed
from howdah_mapreduce.options import MAX_REDUCERS
from howdah_mapreduce.planning.inputs import InputFile
from howdah_mapreduce.planning.planner import StepPlan
from howdah_mapreduce.storage.filesystem import Extent
from howdah_mapreduce.work import Range, Split

MAX_SPLITS = 1_000_000

_FILE_COST = 4 << 10  # Opening a file takes about as long as mapping this much.
_COMPRESSION_RATIO = 4
_BUCKET_BYTES = 2 << 20
_BUCKETS = 256
# To learn where a file is takes a call, so only the largest are asked about.
_FILES_LOCATED = 200
_LARGE_FILES_LOCATED = 2000
_LARGE_FILE_BYTES = 16 << 20


class Source(NamedTuple):
    """The files, or the shards of tables, for one map function."""

    files: Sequence[InputFile]
    splittable: bool = True
    shards: Sequence[Split] = ()


def workload(sources: Mapping[str, Source]) -> int:
    """Estimate the work of a step, in bytes of plain input."""
    files = (file for source in sources.values() for file in source.files)
    shards = (shard for source in sources.values() for shard in source.shards)
    return sum(_cost(file.name, file.entry.size) for file in files) + sum(s.size for s in shards)


def plan_splits(sources: Mapping[str, Source], engine: Engine) -> list[Split]:
    """Return the input of each map task."""
    shards = [shard for source in sources.values() for shard in source.shards]
    if engine.context.options.limit:
        parts = [part for part, _, _ in _parts(sources, engine)]
        return [Split(parts + [part for shard in shards for part in shard.ranges])]
    return shards + _file_splits(sources, engine) or [Split([])]


def _file_splits(sources: Mapping[str, Source], engine: Engine) -> list[Split]:
    """Cut large files and pack small ones into even splits, each mostly stored on one host."""
    total = workload(sources)
    size = engine.context.options.split_size or ceil(total / _task_count(total, engine))
    by_host: defaultdict[str, _Packer] = defaultdict(lambda: _Packer(size))
    parts = list(_parts(sources, engine))
    if sum(part.end - part.start for part, _, can_cut in parts if can_cut) > size * MAX_SPLITS:
        raise HowdahError(f"That would be over {MAX_SPLITS:,} splits. Raise --split-size.")
    for part, hosts, can_cut in parts:
        host = min(hosts, key=lambda host: by_host[host].total, default="")
        by_host[host].add(part, hosts, can_cut)
    return [split for packer in by_host.values() for split in packer.splits()]


def plan_shuffle(step: StepPlan, sources: Mapping[str, Source], engine: Engine) -> tuple[int, int]:
    """Return a step's number of reducers, and of buckets for each."""
    if step.one_reducer or not step.shuffles:
        return int(step.one_reducer), 1
    options, total = engine.context.options, workload(sources)
    reducers = step.choices.reducers or (1 if options.limit else count_reducers(total, engine))
    return reducers, 1 if step.sorted_parts or options.limit else count_buckets(total, reducers)


def count_reducers(total: int, engine: Engine) -> int:
    """Choose a number of reducers for a workload."""
    return min(_task_count(total, engine), MAX_REDUCERS // 10)


def count_buckets(total: int, reducers: int) -> int:
    """Choose the number of buckets for each reducer: small ones, but not too many for a mapper."""
    return max(1, min(total // _BUCKET_BYTES // reducers, max(_BUCKETS // reducers, 4)))


def _task_count(total: int, engine: Engine) -> int:
    """Fill the slots if there is enough work, and then add whole waves of tasks."""
    least, most = engine.split_bytes
    count = max(1, min(engine.slots, total // least))
    return count if total <= count * most else ceil(total / most / count) * count


def _cost(name: str, size: int) -> int:
    return size * (_COMPRESSION_RATIO if is_compressed(name) else 1) + _FILE_COST


def _parts(
    sources: Mapping[str, Source], engine: Engine
) -> Iterator[tuple[Range, Sequence[str], bool]]:
    """Yield ranges that are stored together, their hosts, and whether they can be cut."""
    for input, source in sources.items():
        located = _worth_locating(source.files)
        for name, entry in source.files:
            whole = Range(input, name, entry.path, entry.size, 0, entry.size)
            extents: Sequence[Extent] = ()
            if entry.path in located:
                extents = engine.context.files[entry.path].extents(entry)
            can_cut = source.splittable and not is_compressed(name)
            if can_cut and len(extents) > 1:
                for start, end, hosts in extents:
                    yield whole._replace(start=start, end=end), hosts, True
            else:
                yield whole, extents[0].hosts if extents else (), can_cut


def _worth_locating(files: Sequence[InputFile]) -> set[str]:
    largest = sorted((file.entry for file in files), key=lambda entry: -entry.size)
    large = [entry for entry in largest[:_LARGE_FILES_LOCATED] if entry.size > _LARGE_FILE_BYTES]
    return {entry.path for entry in largest[:_FILES_LOCATED] + large}


class _Packer:
    """Fills one split after another."""

    def __init__(self, size: int) -> None:
        self.total = 0
        self._size = size
        self._room = 0
        self._splits: list[tuple[list[Range], Counter[str]]] = []

    def add(self, part: Range, hosts: Sequence[str], can_cut: bool) -> None:
        cost = _cost(part.name, part.end - part.start)
        self.total += cost
        if not can_cut or part.start == part.end:
            self._put(part, hosts, cost, new=self._room < cost / 2)
            return
        start = part.start
        while start < part.end:
            room = self._room if self._room > 0 else self._size
            # A sliver is not worth a cut.
            end = part.end if part.end - start <= room + self._size // 50 else start + room
            cost = end - start + (_FILE_COST if end == part.size else 0)
            self._put(part._replace(start=start, end=end), hosts, cost, new=self._room <= 0)
            start = end

    def splits(self) -> Iterator[Split]:
        for ranges, stored in self._splits:
            yield Split(ranges, [host for host, _ in stored.most_common(3)])

    def _put(self, part: Range, hosts: Sequence[str], cost: int, new: bool) -> None:
        if new:
            self._splits.append(([], Counter()))
            self._room = self._size
        ranges, stored = self._splits[-1]
        if ranges and ranges[-1][:3] == part[:3] and ranges[-1].end == part.start:
            part = part._replace(start=ranges.pop().start)
        ranges.append(part)
        for host in hosts:
            stored[host] += cost
        self._room -= cost
