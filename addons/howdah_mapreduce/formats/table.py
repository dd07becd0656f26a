"""Turns the rows under a CSV header into dicts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat

from howdah.errors import counted
from howdah_mapreduce.errors import BadRecord
from howdah_mapreduce.formats import dialect as syntax
from howdah_mapreduce.formats.base import Batch, Reject
from howdah_mapreduce.formats.columns import dict_maker
from howdah_mapreduce.formats.dialect import Row, RowJoiner
from howdah_mapreduce.formats.header import Header
from howdah_mapreduce.formats.source import Block

Record = dict[str, str]


class Table:
    """The rows of one piece."""

    def __init__(self, header: Header, reject: Reject) -> None:
        self._dialect, self._names, self._padding, _ = header
        self._reject = reject
        self._joiner = RowJoiner(self._dialect)

    def batches(self, blocks: Iterable[Block]) -> Iterator[Batch]:
        """Parse blocks that start and end between rows."""
        for block in blocks:
            size = block.source.progress(block)
            if (records := self._parse_block(block)) is None:
                yield self._parse_each(block, size)
            else:
                yield Batch(records, size, self._places(block))
        if self._joiner.in_row:
            raise self._joiner.open_row_error(block)

    def _parse_block(self, block: Block) -> list[Record] | None:
        """Parse a block in one go, if it is nothing but good, whole rows."""
        if self._joiner.in_row or self._padding:
            return None
        try:
            rows = self._split_block(block)
            return None if rows is None else dict_maker(len(self._names))(rows, *self._names)
        except ValueError:  # An undecodable byte, or a row of another width.
            return None

    def _split_block(self, block: Block) -> Iterable[list[str]] | None:
        dialect = self._dialect
        if dialect.quoted and (b'"' in block.data or dialect.spaced):
            if len(block.data) > syntax.MAX_MULTILINE_ROW_BYTES:
                return None
            rows = dialect.split_quoted(block.text_lines_with_ends())
            return rows if rows and self._none_empty(map("".join, rows)) else None
        lines = block.text_lines()
        if dialect.spaced or not self._none_empty(lines):
            return None
        return map(str.split, lines, repeat(dialect.delimiter))

    def _none_empty(self, rows: Iterable[str]) -> bool:
        return all(map(str.strip, rows, repeat(self._dialect.filler)))

    def _places(self, block: Block) -> Callable[[int], str]:
        first_lines: list[int] = []

        def place(record: int) -> str:
            if not first_lines:
                first_lines.extend(row[1] for row, _ in RowJoiner(self._dialect).rows(block))
            return block.place(first_lines[record])

        return place

    def _parse_each(self, block: Block, size: int) -> Batch:
        records: list[Record] = []
        kept: list[Row] = []
        for row, _ in self._joiner.rows(block):
            first, index, data = row
            text: str | bytes = data
            try:
                text = block.source.decode(data)
                if text.strip(self._dialect.filler):
                    records.append(self._record(self._dialect.split(text)))
                    kept.append(row)
            except BadRecord as error:
                error.place, error.record = first.place(index), text
                self._reject(error)
        return Batch(records, size, lambda record: kept[record][0].place(kept[record][1]))

    def _record(self, fields: list[str]) -> Record:
        width = len(self._names)
        if not width <= len(fields) <= width + self._padding:
            raise BadRecord(
                f"The row has {counted(len(fields), 'field')}, but the file has "
                f"{counted(width, 'column')}. Quote any field that holds "
                f"{self._dialect.delimiter!r}. If the header is not the first row, set the input "
                'option "skip_rows", or "columns" if there is none.'
            )
        if self._padding and any(fields[width:]):
            raise BadRecord(
                "The row has a value in a column with no name. Name the column. If the header is "
                'not the first row, set the input option "skip_rows".'
            )
        return dict(zip(self._names, fields, strict=False))
