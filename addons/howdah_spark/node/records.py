"""A task's records, in files with Spark's own framing: a length, and then the bytes.

A map task writes a reducer's number, and then a record for it, in turn. Such a record starts with
its bucket, its map task and its checksum. The task's outcome goes to one reducer, so a map costs
the others nothing unless it has blocks for them.
"""

import os
import pickle
import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple
from zlib import crc32

from howdah_spark.node.messages import Outcome

_LENGTH = struct.Struct(">i")
_REDUCER = struct.Struct(">q")
_ORIGIN = struct.Struct(">iII")
_OUTCOME = -1  # In place of a bucket.


class _Place(NamedTuple):
    """Where a record is in a reducer's file. These sort as the reducer must read them."""

    bucket: int
    map: int
    offset: int
    size: int
    checksum: int


def write_object(file: BinaryIO, content: object) -> None:
    body = pickle.dumps(content, 5)
    file.write(_LENGTH.pack(len(body)) + body)


def read_object(path: str) -> object:
    with open(path, "rb") as file:
        file.seek(_LENGTH.size)
        return pickle.load(file)


class BlockWriter:
    """Writes the blocks of one map task, and adds up their checksums."""

    def __init__(self, file: BinaryIO, map_number: int, reducers: int, buckets: int) -> None:
        self.checksum = 0
        self._file = file
        self._map_number = map_number
        self._reducers = reducers
        self._buckets = buckets

    def emit(self, bucket: int, block: bytes) -> None:
        checksum = crc32(block, crc32(_ORIGIN.pack(bucket, self._map_number, 0)))
        self.checksum += checksum
        self._write(bucket // self._buckets, bucket, checksum, block)

    def emit_outcome(self, outcome: Outcome) -> None:
        """A failure goes to every reducer, so that none takes a part of the data for all."""
        one = [self._map_number % self._reducers]
        for reducer in range(self._reducers) if outcome.failure else one:
            self._write(reducer, _OUTCOME, 0, pickle.dumps(outcome, 5))

    def _write(self, reducer: int, bucket: int, checksum: int, content: bytes) -> None:
        key = _LENGTH.pack(_REDUCER.size) + _REDUCER.pack(reducer)
        origin = _ORIGIN.pack(bucket, self._map_number, checksum)
        self._file.write(key + _LENGTH.pack(len(origin) + len(content)) + origin)
        self._file.write(content)


def read_blocks(path: str) -> Iterator[tuple[int, bytes]]:
    """Yield the buckets and blocks in a reducer's file, in order, holding one at a time."""
    return _read(path, (place for place in _places(path) if place.bucket != _OUTCOME))


def read_outcomes(path: str) -> list[Outcome]:
    """Return the map tasks' outcomes in a reducer's file."""
    places = (place for place in _places(path) if place.bucket == _OUTCOME)
    return [pickle.loads(outcome) for _, outcome in _read(path, places)]


def checksum(path: str) -> int:
    """Add up the checksums of the blocks in a reducer's file."""
    return sum(place.checksum for place in _places(path))


def _places(path: str) -> Iterator[_Place]:
    with open(path, "rb", buffering=0) as file:
        while head := file.read(_LENGTH.size + _ORIGIN.size):
            size = _LENGTH.unpack_from(head)[0] - _ORIGIN.size
            bucket, map, checksum = _ORIGIN.unpack_from(head, _LENGTH.size)
            yield _Place(bucket, map, file.seek(size, os.SEEK_CUR) - size, size, checksum)


def _read(path: str, places: Iterable[_Place]) -> Iterator[tuple[int, bytes]]:
    with open(path, "rb") as file:
        for place in sorted(places):
            file.seek(place.offset)
            yield place.bucket, file.read(place.size)
