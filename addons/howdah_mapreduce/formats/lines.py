"""The base of formats that have one record a line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from howdah_mapreduce.errors import NO_RECORD, BadRecord
from howdah_mapreduce.formats.base import Batch, InputFormat, Piece, Reject
from howdah_mapreduce.formats.encoding import canonical
from howdah_mapreduce.formats.source import Block, Source


class LineInput(InputFormat):
    """A format with one record a line. Subclass it and write `parse`.

    Splitting, decompression, decoding, the size limit and the places of errors come with it.
    """

    def __init__(self, *, encoding: str | None = None) -> None:
        super().__init__(encoding=canonical(encoding))

    def parse(self, line: str) -> Any:
        """Return the record for a line, or `NO_RECORD` to pass over it. Raise `BadRecord`."""
        raise NotImplementedError

    def read(self, piece: Piece, reject: Reject) -> Iterator[Batch]:
        with Source(piece, self.encoding) as source:
            for block in source.blocks(source.start, source.end):
                if (records := self._parse_block(block)) is not None:
                    yield Batch(records, source.progress(block), block.place)
                else:
                    yield self._parse_each(block, reject)

    def _parse_block(self, block: Block) -> list[Any] | None:
        """Return a record for every line, if a format has a quick way and it works here."""
        return None

    def _parse_each(self, block: Block, reject: Reject) -> Batch:
        source = block.source
        records, indexes = [], []
        for index, data in enumerate(block.byte_lines()):
            line: str | bytes = data
            try:
                line = source.decode(data)
                record = self.parse(line)
            except BadRecord as error:
                error.place, error.record = block.place(index), line
                reject(error)
                continue
            if record is not NO_RECORD:
                records.append(record)
                indexes.append(index)
        return Batch(records, source.progress(block), block.places(indexes))
