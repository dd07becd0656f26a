"""The shuffle's blocks as Streaming's rawbytes records.

A key is three bytes that choose the reducer, and then the bucket, by which Hadoop sorts. A large
block goes in pieces, so that no JVM holds it whole. Their keys go on with what keeps them
together and in order. A map's outcome goes the same way to one reducer, after the buckets.
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO

PIECE_BYTES = 4 << 20

_OUTCOME, _END = 2**32 - 2, 2**32 - 1  # These sort after every bucket.
_LENGTH = struct.Struct(">I")
_KEY = struct.Struct(">3sI")
_PIECE = struct.Struct(">III?")  # The map, its block, the piece, and whether more follow.


def prefix(reducer: int, reducers: int) -> bytes:
    """Return the bytes that BinaryPartitioner, whose hash is in base 31, sends to a reducer."""
    rest = (reducer - 31**3) % reducers
    return bytes([rest // 31**2, rest // 31 % 31, rest % 31])


class BlockWriter:
    """Writes the blocks of one map task."""

    def __init__(self, stream: BinaryIO, map_number: int, reducers: int, buckets: int) -> None:
        self._stream = stream
        self._map_number = map_number
        self._reducers = reducers
        self._buckets = buckets
        self._large_blocks = 0

    def emit(self, bucket: int, block: bytes) -> None:
        self._send(bucket // self._buckets, bucket, block)

    def emit_outcome(self, outcome: bytes) -> None:
        self._send(self._map_number % self._reducers, _OUTCOME, outcome)

    def mark_ends(self) -> None:
        """Give each reducer a last record, which tells whole input from that of a JVM that died.

        Streaming also hears no heartbeat from a reducer that has had no record at all.
        """
        for reducer in range(self._reducers):
            self._write(_KEY.pack(prefix(reducer, self._reducers), _END), b"")

    def _send(self, reducer: int, bucket: int, block: bytes) -> None:
        key = _KEY.pack(prefix(reducer, self._reducers), bucket)
        if len(block) <= PIECE_BYTES:
            self._write(key, block)
            return
        self._large_blocks += 1
        for number, start in enumerate(range(0, len(block), PIECE_BYTES)):
            end = start + PIECE_BYTES
            place = _PIECE.pack(self._map_number, self._large_blocks, number, end < len(block))
            self._write(key + place, block[start:end])

    def _write(self, key: bytes, value: bytes) -> None:
        self._stream.write(_LENGTH.pack(len(key)) + key + _LENGTH.pack(len(value)))
        self._stream.write(value)


def read_blocks(stream: BinaryIO, outcomes: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield a reducer's buckets and blocks, and copy the maps' outcomes to a file."""
    pieces: list[bytes] = []
    while True:
        key, piece = _field(stream), _field(stream)
        if (bucket := _KEY.unpack_from(key)[1]) == _END:
            return
        pieces.append(piece)
        if len(key) == _KEY.size or not _PIECE.unpack_from(key, _KEY.size)[-1]:
            block, pieces = b"".join(pieces), []
            if bucket == _OUTCOME:
                outcomes.write(block)
            else:
                yield bucket, block


def _field(stream: BinaryIO) -> bytes:
    return _exactly(stream, *_LENGTH.unpack(_exactly(stream, _LENGTH.size)))


def _exactly(stream: BinaryIO, size: int) -> bytes:
    if len(content := stream.read(size)) < size:
        raise ConnectionError("Hadoop's shuffle broke off before its end.")
    return content
