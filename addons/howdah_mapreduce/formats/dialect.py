"""CSV's syntax: where rows end, and where a file can be cut without reading it from the start.

A quote opens a quoted field only at the start of a field. Inside one, two quotes stand for one.
"""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from howdah_mapreduce.errors import BadRecord, DataError
from howdah_mapreduce.formats.base import MAX_RECORD_BYTES
from howdah_mapreduce.formats.source import END, Block, Source

MAX_MULTILINE_ROW_BYTES = 16 << 20  # Also how far a cut has to look ahead in a file with no quotes.

_QUOTE_HINT = 'If quotes are ordinary characters here, set input_options = {"quoted": False}.'

Row = tuple[Block, int, bytes]
"""The block and the index of a row's first line, and the row's bytes without its line end."""


class Dialect:
    """A delimiter, whether fields can be quoted, and whether spaces before them are layout."""

    def __init__(self, delimiter: str, quoted: bool, spaced: bool = False) -> None:
        self.delimiter = delimiter
        self.quoted = quoted
        self.spaced = spaced
        self.filler = delimiter + " \t"  # A row of nothing else is empty.
        escaped = re.escape(delimiter)
        field = " *+" * spaced + f'(?:"(?:[^"]++|"")*+"|(?!"))[^{escaped}]*+'
        self._closed = re.compile(f"{field}(?:{escaped}{field})*+").fullmatch
        if csv.field_size_limit() < MAX_RECORD_BYTES:
            csv.field_size_limit(MAX_RECORD_BYTES)

    def split(self, row: str) -> list[str]:
        """Return a row's fields, or raise `BadRecord`."""
        if not self.quoted or '"' not in row:
            fields = row.split(self.delimiter)
            return [field.lstrip(" ") for field in fields] if self.spaced else fields
        if (rows := self.split_quoted([row])) is None:
            raise BadRecord(
                "A quoted field goes on after its closing quote. Double the quotes inside a "
                f"field, or check the delimiter. {_QUOTE_HINT}"
            )
        return rows[0]

    def split_quoted(self, lines: Iterable[str]) -> list[list[str]] | None:
        """Return the fields of each row, or None unless each is whole and well formed."""
        rows = csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True
        )
        try:
            return list(rows)
        except csv.Error:
            return None

    def ends_inside(self, line: bytes, inside: bool, encoding: str) -> bool:
        """Say whether a line ends inside quotes, given whether it starts inside them."""
        if not self.quoted or b'"' not in line:
            return inside
        return not self._closed('"' * inside + line.decode(encoding, "surrogateescape"))


class RowJoiner:
    """Turns blocks of lines into rows, which may span lines and blocks."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._first: tuple[Block, int] | None = None
        self._held = bytearray()

    @property
    def in_row(self) -> bool:
        """Whether a quote is open."""
        return self._first is not None

    def rows(self, block: Block) -> Iterator[tuple[Row, int]]:
        """Yield the rows that end in a block, each with the index of the line after it."""
        ends_inside, encoding = self._dialect.ends_inside, block.source.encoding
        for index, line in enumerate(block.data.splitlines(keepends=True)):
            inside = ends_inside(line, self._first is not None, encoding)
            if self._first is None and not inside:
                yield (block, index, line.rstrip(b"\r\n")), index + 1
                continue
            first = self._first = self._first or (block, index)
            self._held += line
            if len(self._held) > MAX_MULTILINE_ROW_BYTES:
                limit = f"{MAX_MULTILINE_ROW_BYTES >> 20} MiB, the limit for a row of several lines"
                raise self._unclosed(f"within {limit}")
            if not inside:
                data, self._first, self._held = bytes(self._held), None, bytearray()
                yield (*first, data.rstrip(b"\r\n")), index + 1

    def open_row_error(self, last: Block) -> DataError:
        """Build the error for input that ends inside quotes.

        A piece does so only if a quote is never closed, there or further on. Read on to find which.
        """
        first, end = self._first, last.offset + len(last.data)
        for block in last.source.blocks(end, END) if last.source.splittable else ():
            deque(self.rows(block), maxlen=0)
        self._first = self._first or first
        return self._unclosed("before the file ends")

    def _unclosed(self, when: str) -> DataError:
        assert self._first is not None
        block, index = self._first
        return DataError(
            f"A quote in this row is not closed {when}. Close it. {_QUOTE_HINT}",
            place=block.place(index),
            record=bytes(self._held[:200]).decode(block.source.encoding, "replace"),
        )


def boundary(source: Source, dialect: Dialect, cut: int) -> int:
    """Return the start of a row at or after a cut, judging only by what follows the cut.

    The first line there starts either outside quotes or inside them, and both readings are
    followed. Once both are outside at the end of a line, a row starts there whichever was right.
    A reading fails if its quote stays open for longer than a row may be, or to the end of the
    file, and then the other's first row is the answer. So the pieces on both sides of a cut agree,
    and a later cut never gives an earlier boundary. If the right reading fails, the file is at
    fault, and a piece then ends inside a row, or before it starts.
    """
    if not dialect.quoted:
        return cut
    blocks = source.blocks(cut, END)
    if (first := next(blocks, None)) is None:
        return END
    one, other = _Reading(first.offset, inside=False), _Reading(first.offset, inside=True)
    for data, end in _stretches(chain([first], blocks)):
        for reading, rival in (one, other), (other, one):
            if reading.inside and end - reading.row_start > MAX_MULTILINE_ROW_BYTES:
                return rival.first_row
            reading.advance(dialect.ends_inside(data, reading.inside, source.encoding), end)
        if not one.inside and not other.inside:
            return end
    return (other if one.inside else one).first_row


class _Reading:
    def __init__(self, start: int, *, inside: bool) -> None:
        self.inside = inside
        self.row_start = start
        self.first_row = END if inside else start

    def advance(self, inside: bool, end: int) -> None:
        self.inside = inside
        if not inside:
            self.row_start = end
            self.first_row = min(self.first_row, end)


def _stretches(blocks: Iterable[Block]) -> Iterator[tuple[bytes, int]]:
    """Yield each line and its end. A block whose quotes can change nothing is one blank line."""
    for block in blocks:
        data = block.data
        if b'"' in data and b'"' in data.replace(b'""', b""):
            for index, line in enumerate(block.byte_lines()):
                yield line, block.start_of(index + 1)
        else:
            yield b"", block.offset + len(data)
