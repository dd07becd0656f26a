"""Parquet, through pyarrow."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Any, BinaryIO

from howdah.errors import unknown
from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats.arrow import arrow_types, pa, pq, snapshot, to_array
from howdah_mapreduce.formats.base import (
    Batch,
    InputFormat,
    OutputFormat,
    Piece,
    Reject,
    check_columns,
)
from howdah_mapreduce.formats.columns import Columns, dict_maker
from howdah_mapreduce.formats.compression import contents, is_compressed

_BATCH_ROWS = 2048
_BATCH_BYTES = 1 << 20
_GROUP_BYTES = 32 << 20
_VALUE_BYTES = 64  # About what Python spends on holding a value.
_FIXED = frozenset({int, float, bool, type(None), date, datetime, Decimal})


class ParquetInput(InputFormat):
    """A dict for each row. A row group belongs to the piece in which it starts."""

    libraries = ("pyarrow",)

    def __init__(
        self, *, encoding: str | None = None, columns: Sequence[str] | None = None
    ) -> None:
        super().__init__(encoding=encoding)
        check_columns(columns)
        self._columns = list(columns) if columns else None

    def read(self, piece: Piece, reject: Reject) -> Iterator[Batch]:
        if piece.start and is_compressed(piece.name):
            return
        with _open(piece) as file, _explained():
            table = pq.ParquetFile(file, pre_buffer=False)
            self._check_names(table.schema_arrow.names)
            for group, row, size in _own_groups(table.metadata, piece):
                yield from self._read_group(table, group, row, size)

    def _check_names(self, names: list[str]) -> None:
        for name in self._columns or names:
            if name not in names:
                raise DataError(str(unknown("column", name, names)))
            if names.count(name) > 1:
                raise DataError(f'Two columns are named {name!r}. Choose others with "columns".')

    def _read_group(self, table: Any, group: int, row: int, size: int) -> Iterator[Batch]:
        described = table.metadata.row_group(group)
        rows = described.num_rows
        fitting = _BATCH_BYTES * rows // max(described.total_byte_size, 1)
        at_once = max(1, min(fitting, _BATCH_ROWS))
        for batch in table.iter_batches(at_once, [group], self._columns, use_threads=False):
            names = batch.schema.names
            values = zip(*(column.to_pylist() for column in batch.columns), strict=True)
            records = dict_maker(len(names))(values, *names) if names else []
            yield Batch(records, size * len(records) // rows, partial(_place, row))
            row += len(records)


def _place(first: int, index: int) -> str:
    return f"row {first + index + 1}"


def _own_groups(metadata: Any, piece: Piece) -> Iterator[tuple[int, int, int]]:
    """Yield the index, first row and stored size of each of a piece's row groups.

    Groups are laid over the file in proportion to their rows, since writers disagree on what the
    offsets in the footer mean. Any rule will do that every piece applies alike.
    """
    counts = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    total, row = sum(counts), 0
    for group, count in enumerate(counts):
        if count and (
            is_compressed(piece.name) or piece.start <= piece.size * row // total < piece.end
        ):
            yield group, row, piece.size * count // total
        row += count


@contextmanager
def _open(piece: Piece) -> Iterator[BinaryIO]:
    with piece.open() as file:
        if not is_compressed(piece.name):
            yield file
            return
        import tempfile

        with tempfile.TemporaryFile() as plain:  # Parquet is read from its end.
            plain.writelines(contents(file, piece.name))
            yield plain


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError, OverflowError, OSError) as error:
        # Arrow reports corrupt pages as OSError too. One from the file system is not about data.
        raised_in = traceback.extract_tb(error.__traceback__)[-1].filename
        if isinstance(error, OSError) and not raised_in.startswith("pyarrow/"):
            raise
        raise DataError(
            f"The file can't be read as Parquet: {str(error).strip()} Check that it is whole, or "
            'leave out a column that Python can\'t hold with the input option "columns".'
        ) from None


class ParquetOutput(OutputFormat):
    """A row for each dict, or for each tuple if `columns` names the fields.

    `columns` may also map names to Arrow types, such as "int64". Otherwise the first row group
    of a part sets its types.
    """

    suffix = ".parquet"
    libraries = ("pyarrow",)

    def __init__(
        self, file: BinaryIO, *, columns: Sequence[str] | dict[str, Any] | None = None
    ) -> None:
        super().__init__(file)
        self._columns = Columns(list(columns) if isinstance(columns, dict) else columns)
        self._types = arrow_types(columns) if isinstance(columns, dict) else {}
        self._rows: list[Sequence[Any]] = []
        self._size = 0
        self._writer: Any = None

    def write(self, records: Iterable[Any]) -> int:
        count = 0
        for record in records:
            values = self._columns.values(record)
            if not self._columns.names:
                raise DataError(
                    'Parquet columns need names. Yield dicts, or set the output option "columns".',
                    record=record,
                )
            self._hold(values)
            count += 1
        return count

    def close(self) -> None:
        if self._rows or self._writer is None:
            self._write_group()
        self._writer.close()

    def _hold(self, values: Sequence[Any]) -> None:
        size, changeable = 0, False
        for value in values:
            kind = type(value)
            if kind is str or kind is bytes:
                size += len(value)
            elif kind not in _FIXED:
                changeable = True
        if changeable:
            values, size = snapshot(values)
        self._rows.append(values)
        self._size += size + _VALUE_BYTES * len(values)
        if self._size > _GROUP_BYTES:
            self._write_group()

    def _write_group(self) -> None:
        names = self._columns.names
        arrays = [
            to_array(name, [row[index] for row in self._rows], self._types.get(name))
            for index, name in enumerate(names)
        ]
        table = pa.Table.from_arrays(arrays, names=list(names))
        try:
            if self._writer is None:
                self._types = dict(zip(names, table.schema.types, strict=True))
                self._writer = pq.ParquetWriter(self.file, table.schema)
            self._writer.write_table(table)
        except pa.ArrowException as error:
            raise DataError(f"Parquet can't hold these columns: {error}.") from None
        self._rows, self._size = [], 0
