"""The shuffle's blocks on the local disk: a file of them for each map, an index for each reducer.

A map costs a reducer nothing unless it has blocks for it.
"""

import os
import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import BinaryIO

Places = Mapping[int, bytearray]
"""One map task's entries for the indexes, by reducer."""

_PLACE = struct.Struct("=IIQQ")  # The bucket, the map, the offset and the size.


class BlockWriter:
    """Writes the blocks of one map task."""

    def __init__(self, file: BinaryIO, map_number: int, buckets: int) -> None:
        self.places: defaultdict[int, bytearray] = defaultdict(bytearray)
        self._file = file
        self._map_number = map_number
        self._buckets = buckets

    def emit(self, bucket: int, block: bytes) -> None:
        place = _PLACE.pack(bucket, self._map_number, self._file.tell(), len(block))
        self.places[bucket // self._buckets] += place
        self._file.write(block)


class Shuffle:
    """The files of one stage."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def create(self, reducers: int) -> None:
        """Make the indexes, so that one that is lost can't pass for an empty one."""
        os.makedirs(self._folder, exist_ok=True)
        self.add({reducer: bytearray() for reducer in range(reducers)})

    def blocks(self, map_number: int) -> str:
        """Name a map task's file. Each attempt starts it anew."""
        return f"{self._folder}/blocks-{map_number}"

    def add(self, places: Places) -> None:
        """Index the blocks of an attempt that has succeeded. Only the submitter does this."""
        for reducer, entries in places.items():
            with open(self._index(reducer), "ab") as index:
                index.write(entries)

    def read(self, reducer: int) -> Iterator[tuple[int, bytes]]:
        """Yield a reducer's buckets and blocks, in order, holding one at a time."""
        with open(self._index(reducer), "rb") as index:
            places = sorted(_PLACE.iter_unpack(index.read()))
        for bucket, map_number, offset, size in places:
            with open(self.blocks(map_number), "rb") as file:
                file.seek(offset)
                block = file.read(size)
            yield bucket, block

    def _index(self, reducer: int) -> str:
        return f"{self._folder}/index-{reducer}"
