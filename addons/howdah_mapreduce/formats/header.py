"""Reads the top of a CSV file: its delimiter and the names of its columns."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from howdah_mapreduce.errors import BadRecord, DataError
from howdah_mapreduce.formats.dialect import Dialect, RowJoiner
from howdah_mapreduce.formats.source import Block

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(rb'("?)sep=([^"\r\n\x80-\xff])\1[,;\t]*(?:[\r\n]|\Z)', re.IGNORECASE)
_SAMPLE_ROWS = 20
_RENAME = 'Fix the header, or skip it with the input option "skip_rows" and give "columns".'

_dialect = cache(Dialect)


class Header(NamedTuple):
    """What the top of a file says."""

    dialect: Dialect
    names: tuple[str, ...]
    padding: int  # Nameless columns at the right, which spreadsheets leave behind.
    rest: Block  # What follows in the same block.


class HeaderReader(NamedTuple):
    """The options that bear on the top of a file."""

    usual: str
    delimiter: str | None
    quoted: bool
    skip_rows: int
    columns: Sequence[str] | None

    def read(self, blocks: Iterator[Block]) -> Header | None:
        """Take blocks up to the end of the header. Return None if the file has no rows."""
        if (block := next(blocks, None)) is None:
            return None
        delimiter = self.delimiter
        skip = self.skip_rows
        if declared := _SEP_LINE.match(block.data):
            delimiter, skip = delimiter or declared[2].decode(), max(skip, 1)
        block = _skip(chain([block], blocks), skip, delimiter or _DELIMITERS)
        if block is None:
            return None
        if self.columns:
            dialect = _dialect(delimiter or self.usual, self.quoted)
            return Header(dialect, tuple(self.columns), 0, block)
        dialect = _dialect(delimiter, self.quoted) if delimiter else self._choose_dialect(block)
        header = _read_names(dialect, block, blocks)
        if len(header.names) == 1 and not self.delimiter:
            self._refuse_title(header, block)
        return header

    def _choose_dialect(self, block: Block) -> Dialect:
        first_line = block.data.partition(b"\n")[0].partition(b"\r")[0]
        top = first_line.decode(block.source.encoding, "replace")
        if self.quoted and top.count('"') % 2:  # A name goes on in the next line.
            top = block.data.decode(block.source.encoding, "replace")
        bare = re.sub(r'"[^"]*"', "_", top) if self.quoted and '"' in top else top
        bare = bare.partition("\n")[0].partition("\r")[0]
        delimiter = self._choose_delimiter([mark for mark in _DELIMITERS if mark in bare], block)
        spaced = 0 < bare.count(delimiter) == bare.count(delimiter + " ")
        return _dialect(delimiter, self.quoted, spaced)

    def _choose_delimiter(self, found: list[str], block: Block) -> str:
        """Take the one that the header has, or of several, the one that the first rows fit."""
        if self.usual == "\t" and "\t" in found:  # Other marks are everyday text in TSV.
            return "\t"
        if len(found) < 2:
            return found[0] if found else self.usual
        fitting = [delimiter for delimiter in found if self._fits(block, delimiter)]
        if len(fitting) != 1:
            raise DataError(
                f"The delimiter could be {' or '.join(map(repr, found))}. Name it with the input "
                'option "delimiter". If this line is a title, skip it with "skip_rows".',
                place=block.place(0),
            )
        return fitting[0]

    def _fits(self, block: Block, delimiter: str) -> bool:
        return len({width for _, width in _widths(block, _dialect(delimiter, self.quoted))}) == 1

    def _refuse_title(self, header: Header, block: Block) -> None:
        """Refuse a lone name above rows of several fields, which could pass for one column."""
        for delimiter in _DELIMITERS:
            widths = list(_widths(header.rest, _dialect(delimiter, self.quoted)))
            if not widths:
                continue
            ((width, rows),) = Counter(width for _, width in widths).most_common(1)
            if width > 1 and rows > max(1, len(widths) // 2):
                index = next(index for index, found in widths if found == width)
                skip = header.rest.line + index
                raise DataError(
                    f"This line looks like a title, and {header.rest.place(index)} like the "
                    f'header. If so, set input_options = {{"skip_rows": {skip}}}. If the file '
                    'has one column, name its "delimiter".',
                    place=block.place(0),
                    record=header.names[0],
                )


def _widths(block: Block, dialect: Dialect) -> Iterator[tuple[int, int]]:
    """Yield the line index and the number of fields of a block's first rows."""
    for (_, index, data), _ in islice(RowJoiner(dialect).rows(block), _SAMPLE_ROWS):
        row = data.decode(block.source.encoding, "replace")
        if row.strip(dialect.filler):
            try:
                yield index, len(dialect.split(row))
            except BadRecord:
                yield index, 0


def _skip(blocks: Iterator[Block], count: int, delimiters: str) -> Block | None:
    """Pass over some lines, and then over empty rows."""
    filler = (delimiters + " \t\r\n").encode()
    for block in blocks:
        if not count and block.data[:1] not in filler:
            return block
        lines = block.byte_lines()
        for index in range(count, len(lines)):
            if lines[index].strip(filler):
                return block.after(index)
        count = max(count - len(lines), 0)
    return None


def _read_names(dialect: Dialect, first: Block, blocks: Iterator[Block]) -> Header:
    joiner = RowJoiner(dialect)
    for block in chain([first], blocks):
        for (_, _, data), following in joiner.rows(block):
            row: str | bytes = data
            try:
                row = block.source.decode(data)
                names, padding = _names(dialect.split(row))
            except BadRecord as error:  # A header can't be skipped as a record can.
                raise DataError(str(error), place=first.place(0), record=row) from None
            return Header(dialect, names, padding, block.after(following))
    raise joiner.open_row_error(block)


def _names(fields: list[str]) -> tuple[tuple[str, ...], int]:
    names = [field.strip() for field in fields]
    while len(names) > 1 and not names[-1]:
        names.pop()
    # The first may be nameless: that is how pandas and R write an index.
    if "" in names[1:]:
        raise BadRecord(f"Column {names.index('', 1) + 1} of the header has no name. {_RENAME}")
    if len(set(names)) < len(names):
        ((name, _),) = Counter(names).most_common(1)
        raise BadRecord(f"The header names the column {name!r} more than once. {_RENAME}")
    return tuple(names), len(fields) - len(names)
