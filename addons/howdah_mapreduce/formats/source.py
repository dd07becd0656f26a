"""Reads a piece of a file as blocks of whole lines, and says where each line is.

A line belongs to the piece in which it starts. Lines end at LF, CRLF or CR.
"""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, repeat
from typing import Any

from howdah_mapreduce.errors import BadRecord, DataError
from howdah_mapreduce.formats.base import BLOCK_BYTES, MAX_RECORD_BYTES, Piece, too_large
from howdah_mapreduce.formats.compression import contents, is_compressed
from howdah_mapreduce.formats.encoding import UTF8, as_utf8, check_start, is_splittable

END = sys.maxsize
MAX_COUNTED_BYTES = 256 << 20  # Further into a file, a line's number is not worth the reading.


class Block:
    """Whole lines, with their line ends."""

    __slots__ = ("_count", "_starts", "data", "line", "offset", "origin", "source")

    def __init__(self, source: Source, data: bytes, offset: int, origin: int, line: int) -> None:
        self.source = source
        self.data = data
        self.offset = offset
        self.origin = origin  # The offset at which reading began.
        self.line = line  # How many lines lie between there and here.
        self._count = 0
        self._starts: list[int] = []

    def byte_lines(self) -> list[bytes]:
        """Return the lines, without their ends."""
        lines = self.data.splitlines()
        self._count = len(lines)
        return lines

    def text_lines(self) -> list[str]:
        """Return the lines, without their ends, or raise `UnicodeDecodeError`."""
        text = self.data.decode(self.source.encoding)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = text.split("\n")
        if not lines[-1]:
            lines.pop()
        self._count = len(lines)
        return lines

    def text_lines_with_ends(self) -> list[str]:
        """Return the lines as they are stored, or raise `UnicodeDecodeError`."""
        lines = self.data.splitlines(keepends=True)
        self._count = len(lines)
        return list(map(bytes.decode, lines, repeat(self.source.encoding)))

    def map_lines(self, parse: Callable[[Any], Any]) -> list[Any]:
        """Apply a function that takes text or UTF-8, and ignores a line end, to every line."""
        as_stored = self.source.encoding == UTF8 and b"\r" not in self.data
        records = list(map(parse, io.BytesIO(self.data) if as_stored else self.text_lines()))
        self._count = len(records)
        return records

    def count(self) -> int:
        """Return the number of lines."""
        return self._count or len(self.byte_lines())

    def start_of(self, index: int) -> int:
        """Return the offset in the file of a line."""
        if not self._starts:
            lengths = map(len, self.data.splitlines(keepends=True))
            self._starts = list(accumulate(lengths, initial=self.offset))
        return self._starts[index]

    def after(self, count: int) -> Block:
        """Return the block without its first lines."""
        cut = 0
        for _ in range(count):
            cut = _line_end(self.data, cut) or len(self.data)
        return Block(
            self.source, self.data[cut:], self.offset + cut, self.origin, self.line + count
        )

    def place(self, index: int) -> str:
        """Say where a line is."""
        if self.origin > MAX_COUNTED_BYTES:
            return f"byte {self.start_of(index)}"
        return f"line {self.source.lines_before(self.origin) + self.line + index + 1}"

    def places(self, indexes: Sequence[int]) -> Callable[[int], str]:
        """Return the `place` of a batch whose records come from these lines."""
        return lambda record: self.place(indexes[record])


class Source:
    """An open piece. With no encoding, it is read as bytes."""

    def __init__(self, piece: Piece, encoding: str | None) -> None:
        self.piece = piece
        self._declared = encoding
        self._transcoded = encoding is not None and not is_splittable(encoding)
        self.encoding = UTF8 if self._transcoded or encoding is None else encoding
        self.splittable = not (self._transcoded or is_compressed(piece.name))
        self.start, self.end = piece.start, piece.end
        if not self.splittable:
            self.start, self.end = 0, 0 if piece.start else END
        self._lines_before = {0: 0}
        self._start_checked = False
        self._reported = piece.start

    def __enter__(self) -> Source:
        self._file = self.piece.open()
        self._moved = False
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def blocks(self, start: int, end: int) -> Iterator[Block]:
        """Yield the lines that start in a range. Only the latest call's iterator may be used."""
        if start >= end:
            return
        offset = max(start - 1, 0)  # The byte before tells whether a line starts at `start`.
        chunks = _with_whole_line_ends(self._chunks(offset))
        if start:
            offset, chunks = _from_next_line(chunks, offset, end)
        origin, line = offset, 0
        for data in _whole_lines(chunks):
            if data is None:
                place = Block(self, b"", offset, origin, line).place(0)
                raise too_large("line", "Check that the file is made of lines.", place)
            following = offset + len(data)
            if following > end:
                data = data[: _line_end(data, end - 1 - offset) or None]
            if offset == 0 and data.startswith(codecs.BOM_UTF8):
                offset, data = 3, data[3:]
            block = Block(self, data, offset, origin, line)
            yield block
            if following >= end:
                return
            offset, line = following, line + block.count()
        if self.splittable and offset < min(end, self.piece.size):
            raise DataError(
                "The file has shrunk since the run began. Run again once it is at rest."
            )

    def progress(self, block: Block) -> int:
        """Return how many of the piece's stored bytes were used up since the last call."""
        reached = block.offset + len(block.data) if self.splittable else self._file.tell()
        before, self._reported = self._reported, max(min(reached, self.piece.end), self._reported)
        return self._reported - before

    def lines_before(self, offset: int) -> int:
        """Count the lines before the start of one. Only error reports need this."""
        if offset not in self._lines_before:
            with Source(self.piece, None) as source:
                self._lines_before[offset] = sum(map(Block.count, source.blocks(0, offset)))
        return self._lines_before[offset]

    def decode(self, data: bytes) -> str:
        """Decode one record, or raise `BadRecord`."""
        try:
            return data.decode(self.encoding)
        except UnicodeDecodeError as error:
            fault = "The text" if self._transcoded else f"Byte {data[error.start]:#04x}"
        # The cause may be one that only the start of the file shows.
        if not self._start_checked:
            with self.piece.open() as file:
                check_start(file.read(BLOCK_BYTES), self._declared)
            self._start_checked = True
        raise BadRecord(
            f"{fault} is not valid {self._declared}. If the file has another encoding, name it, "
            "as in --encoding cp1252."
        )

    def _chunks(self, offset: int) -> Iterator[bytes]:
        if offset or self._moved:
            self._file.seek(offset)
        self._moved = True
        chunks = contents(self._file, self.piece.name)
        if offset == 0:
            first = next(chunks, b"")
            check_start(first, self._declared)
            self._start_checked = True
            chunks = chain([first], chunks)
        return as_utf8(chunks, self._declared) if self._declared and self._transcoded else chunks


def _with_whole_line_ends(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Hold back a final CR until it is known whether an LF follows."""
    held = b""
    for chunk in chunks:
        chunk = held + chunk
        held = b"\r" if chunk.endswith(b"\r") else b""
        yield chunk[:-1] if held else chunk
    yield held


def _from_next_line(chunks: Iterator[bytes], offset: int, end: int) -> tuple[int, Iterator[bytes]]:
    """Skip past the first line end. Return the new offset, and nothing more if it is too late."""
    for chunk in chunks:
        cut = _line_end(chunk, 0)
        offset += cut or len(chunk)
        if offset >= end:
            break
        if cut:
            return offset, chain([chunk[cut:]], chunks)
    return offset, iter(())


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes | None]:
    """Cut chunks again at line ends. None stands for a line over the limit."""
    held: list[bytes] = []
    size = 0
    for chunk in chunks:
        room = MAX_RECORD_BYTES - size
        if len(chunk) > room and not _line_end(chunk[: room + 1], 0):
            yield None
        cut = chunk.rfind(b"\n") + 1
        if cut := chunk.rfind(b"\r", cut) + 1 or cut:
            yield b"".join([*held, chunk[:cut]])
            held, size = [], 0
        held.append(chunk[cut:])
        size += len(chunk) - cut
    if size:
        yield b"".join(held)


def _line_end(data: bytes, start: int) -> int:
    """Return the index after the first line end from `start` on, or 0 if there is none."""
    lf = data.find(b"\n", start)
    cr = data.find(b"\r", start, lf if lf >= 0 else None)
    return (lf if cr < 0 or cr + 1 == lf else cr) + 1
