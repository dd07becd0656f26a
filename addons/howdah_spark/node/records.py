"""A task's records, in files with Spark's own framing: a length, and then the bytes.

A map task writes a reducer's number, and then a record for it, in turn. Such a record starts with
its bucket and its map task. Last comes a seal for each reducer, with a checksum of all the blocks.
"""

import os
import pickle
import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from howdah_spark.node.messages import Outcome

_LENGTH = struct.Struct(">i")
_REDUCER = struct.Struct(">q")
_ORIGIN = struct.Struct(">iI")
_SEAL = -1  # In place of a bucket.


class Place(NamedTuple):
    """Where a block is in a reducer's file. These sort as the reducer must read them."""

    bucket: int
    map: int
    offset: int
    size: int


class Seal(NamedTuple):
    """A map task's last word to a reducer."""

    checksum: int | None  # None if the task failed.
    outcome: Outcome | None


def write_object(file: BinaryIO, content: object) -> None:
    body = pickle.dumps(content, 5)
    file.write(_LENGTH.pack(len(body)) + body)


def read_object(path: str) -> object:
    with open(path, "rb") as file:
        file.seek(_LENGTH.size)
        return pickle.load(file)


def write_block(file: BinaryIO, reducer: int, bucket: int, map: int, block: bytes) -> None:
    key = _LENGTH.pack(_REDUCER.size) + _REDUCER.pack(reducer)
    file.write(key + _LENGTH.pack(_ORIGIN.size + len(block)) + _ORIGIN.pack(bucket, map))
    file.write(block)


def write_seals(file: BinaryIO, reducers: int, checksum: int | None, outcome: Outcome) -> None:
    for reducer in range(reducers):
        seal = Seal(checksum, outcome if reducer == outcome.number % reducers else None)
        write_block(file, reducer, _SEAL, outcome.number, pickle.dumps(seal, 5))


def read_seals(path: str) -> list[Seal]:
    """Return the seals in a reducer's file, in the order of the map tasks."""
    return [pickle.loads(seal) for _, seal in _read(path, _places(path, seals=True))]


def read_blocks(path: str) -> Iterator[tuple[int, bytes]]:
    """Yield the buckets and blocks in a reducer's file, in order, holding one at a time."""
    return _read(path, _places(path, seals=False))


def _places(path: str, seals: bool) -> Iterator[Place]:
    with open(path, "rb", buffering=0) as file:
        while head := file.read(_LENGTH.size + _ORIGIN.size):
            size = _LENGTH.unpack_from(head)[0] - _ORIGIN.size
            bucket, map = _ORIGIN.unpack_from(head, _LENGTH.size)
            end = file.seek(size, os.SEEK_CUR)
            if (bucket == _SEAL) == seals:
                yield Place(bucket, map, end - size, size)


def _read(path: str, places: Iterable[Place]) -> Iterator[tuple[int, bytes]]:
    with open(path, "rb") as file:
        for place in sorted(places):
            file.seek(place.offset)
            yield place.bucket, file.read(place.size)
