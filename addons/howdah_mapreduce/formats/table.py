"""Turns the rows under a CSV header into dicts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import repeat

from howdah_mapreduce.errors import BadRecord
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
            if (records := self._parse_block(block)) is not None:
                yield Batch(records, size, block.place)
            else:
                yield self._parse_each(block, size)
        self._joiner.finish()

    def _parse_block(self, block: Block) -> list[Record] | None:
        """Parse a block in one go, if each line is one good row."""
        dialect, width = self._dialect, len(self._names)
        if self._joiner.in_row or self._padding:
            return None
        try:
            lines = block.text_lines()
            if not all(map(str.strip, lines, repeat(dialect.filler))):
                return None
            rows: Iterable[list[str]] | None
            if dialect.quoted and b'"' in block.data:
                rows = dialect.split_quoted(lines)
            else:
                rows = map(str.split, lines, repeat(dialect.delimiter))
            return None if rows is None else dict_maker(width)(rows, *self._names)
        except ValueError:  # An undecodable byte, or a row of another width.
            return None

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
                f"The row has {len(fields)} field(s), but the file has {width} column(s). Quote "
                f"any field that holds {self._dialect.delimiter!r}. If the header is not the first "
                'row, set the input option "skip_rows", or "columns" if there is none.'
            )
        if self._padding and any(fields[width:]):
            raise BadRecord(
                "The row has a value in a column with no name. Name the column. If the header is "
                'not the first row, set the input option "skip_rows".'
            )
        return dict(zip(self._names, fields, strict=False))
