"""Comma- and tab-separated values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, BinaryIO

from howdah_mapreduce.formats.base import (
    Batch,
    InputFormat,
    Piece,
    Reject,
    check_columns,
    check_option,
)
from howdah_mapreduce.formats.columns import Columns
from howdah_mapreduce.formats.dialect import boundary
from howdah_mapreduce.formats.encoding import canonical
from howdah_mapreduce.formats.fields import PLAIN, encode_text, field_text, join_plain
from howdah_mapreduce.formats.header import Header, HeaderReader
from howdah_mapreduce.formats.source import END, Block, Source
from howdah_mapreduce.formats.table import Table
from howdah_mapreduce.formats.writer import LineOutput


class CsvInput(InputFormat):
    """A dict of strings for each row, keyed by the header of the row's file."""

    _usual_delimiter = ","

    def __init__(
        self,
        *,
        encoding: str | None = None,
        delimiter: str | None = None,
        quoted: bool = True,
        skip_rows: int = 0,
        columns: Sequence[str] | None = None,
    ) -> None:
        super().__init__(encoding=canonical(encoding))
        _check_delimiter(delimiter)
        check_option("quoted", quoted, isinstance(quoted, bool), "True or False")
        is_count = type(skip_rows) is int and skip_rows >= 0
        check_option("skip_rows", skip_rows, is_count, "a number of lines")
        check_columns(columns)
        self._headers = HeaderReader(self._usual_delimiter, delimiter, quoted, skip_rows, columns)

    def read(self, piece: Piece, reject: Reject) -> Iterator[Batch]:
        with Source(piece, self.encoding) as source:
            if source.start >= source.end:
                return
            blocks = source.blocks(0, END)
            if (header := self._headers.read(blocks)) is None:
                return
            if source.start == 0 and source.end >= piece.size:
                blocks = chain([header.rest], blocks)
            else:
                blocks = _own_blocks(source, header)
            yield from Table(header, reject).batches(blocks)


class TsvInput(CsvInput):
    """The same, with tabs."""

    _usual_delimiter = "\t"


class CsvOutput(LineOutput):
    """A row for each dict or tuple, under a header if the columns have names."""

    suffix = ".csv"
    _usual_delimiter = ","

    def __init__(
        self, file: BinaryIO, *, delimiter: str | None = None, columns: Sequence[str] | None = None
    ) -> None:
        super().__init__(file)
        _check_delimiter(delimiter)
        self._delimiter = delimiter or self._usual_delimiter
        self._filler = self._delimiter + " \t"
        self._columns = Columns(columns)
        self._started = False

    def close(self) -> None:
        if not self._started:
            self.file.write(self._header())

    def _encode(self, record: Any) -> bytes:
        fields = []
        for value in self._columns.values(record):
            fields.append(str(value) if type(value) in PLAIN else field_text(value))
        line = self._delimiter.join(fields)
        if not line.strip(self._filler):  # Unquoted, it would pass for an empty row.
            line = self._delimiter.join(map(_quote, fields))
        elif self._needs_quotes("".join(fields)):
            line = self._delimiter.join(_quote(f) if self._needs_quotes(f) else f for f in fields)
        data = encode_text(line + "\n", record)
        return data if self._started else self._header() + data

    def _encode_all(self, records: list[Any]) -> bytes | None:
        width, names = self._columns.width, self._columns.names
        if not self._started or width < 2 or set(map(type, records)) not in ({dict}, {tuple}):
            return None
        if set(map(len, records)) != {width}:
            return None
        if type(records[0]) is dict:
            if not names or set(chain.from_iterable(records)) != set(names):
                return None
            records = list(map(itemgetter(*names), records))
        data = join_plain(records, self._delimiter)
        if data is None or b'"' in data:
            return None
        squeezed = data.translate(None, self._filler.encode())
        return None if b"\n\n" in b"\n" + squeezed else data

    def _needs_quotes(self, text: str) -> bool:
        return self._delimiter in text or '"' in text or "\n" in text or "\r" in text

    def _header(self) -> bytes:
        self._started = True
        names = self._columns.names
        # Quoting any likely delimiter leaves a reader in no doubt about the real one.
        quoted = (_quote(n) if self._needs_quotes(n) or _is_unclear(n) else n for n in names)
        self.header = encode_text(self._delimiter.join(quoted) + "\n", names) if names else b""
        return self.header


class TsvOutput(CsvOutput):
    """The same, with tabs."""

    suffix = ".tsv"
    _usual_delimiter = "\t"


_is_unclear = re.compile(r"[,;\t|]|^$|^ | $").search


def _quote(field: str) -> str:
    return '"' + field.replace('"', '""') + '"'


def _check_delimiter(delimiter: object) -> None:
    valid = delimiter is None or (
        isinstance(delimiter, str)
        and len(delimiter) == 1
        and delimiter.isascii()
        and delimiter not in '"\r\n\0'
    )
    check_option("delimiter", delimiter, valid, "one ASCII character, not a quote or a line break")


def _own_blocks(source: Source, header: Header) -> Iterator[Block]:
    """Return the blocks between the boundaries that a piece's two cuts stand for."""
    body = header.rest.offset

    def locate(cut: int) -> int:
        if cut >= source.piece.size:
            return END
        return body if cut <= body else boundary(source, header.dialect, cut)

    start, end = locate(source.start), locate(source.end)
    # Only a quote that is never closed puts boundaries out of order. Read on, to report it.
    return source.blocks(start, end if start <= end else END)
