"""Checks and encodes the records that a job writes to a table."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from howdah_hbase.client import cells
from howdah_hbase.client.mutate import DELETES, PUTS, Change, action
from howdah_hbase.rows import Delete, Put, Row, as_bytes, as_millis, printable
from howdah_mapreduce.errors import DataError

MUTATIONS = (Put, Delete, Row)

_LONGEST_KEY = 32_767
_LONGEST_FAMILY = 127
_NAMES_KEPT = 10_000


class Encoder:
    """Knows a table's families. Given None, it accepts any."""

    def __init__(self, families: Collection[bytes] | None) -> None:
        self._families = families
        self._names = _StoredNames(families)

    def encode(self, record: Any) -> Change:
        if not isinstance(record, MUTATIONS):
            raise DataError(
                f"A table takes Put, Delete and Row records, and not {record!r:.80}. "
                'Yield Put(key, {"family:qualifier": value}).'
            )
        key = record.key if type(record.key) is bytes else as_bytes(record.key, "row key")
        if not 0 < len(key) <= _LONGEST_KEY:
            raise DataError(f"A row key has from 1 to {_LONGEST_KEY:,} bytes, not {len(key):,}.")
        given = getattr(record, "timestamp", None)
        time = cells.NOW if given is None else as_millis(given)
        if isinstance(record, Delete):
            return self._delete(key, record.columns, time)
        if not record.cells or not hasattr(record.cells, "items"):
            raise DataError(f"A Put needs a dict of one or more cells, not {record.cells!r:.80}.")
        names = self._names
        pairs = [
            (names[column], value if type(value) is bytes else as_bytes(value, "value"))
            for column, value in record.cells.items()
        ]
        return key, action(PUTS, len(pairs)), cells.encode_cells(key, pairs, time, cells.PUT)

    def _delete(self, key: bytes, columns: Any, time: int) -> Change:
        if columns is None:
            columns = list(self._families or ())
        elif not isinstance(columns, list | tuple | set) or not columns:
            raise DataError(
                f"A Delete takes a list of one or more columns, not {columns!r:.80}. "
                "For the whole row, write Delete(key)."
            )
        marks = []
        for column in (as_bytes(column, "column") for column in columns):
            is_family = b":" not in column
            name = self._names[column + b":" * is_family]
            kind = cells.DELETE_FAMILY if is_family else cells.DELETE_COLUMN
            marks.append(cells.encode_cells(key, [(name, b"")], time, kind))
        return key, action(DELETES, len(marks)), b"".join(marks)


class _StoredNames(dict[Any, bytes]):
    def __init__(self, families: Collection[bytes] | None) -> None:
        self._families = families

    def __missing__(self, column: Any) -> bytes:
        family, has_colon, qualifier = as_bytes(column, "column").partition(b":")
        if not (has_colon and 0 < len(family) <= _LONGEST_FAMILY):
            raise DataError(f"{column!r:.80} is no column. Write FAMILY:QUALIFIER.")
        if self._families is not None and family not in self._families:
            raise DataError(
                f"The column family {printable(family)} is not among those of the output: "
                f"{', '.join(map(printable, self._families))}."
            )
        name = cells.stored_name(family, qualifier)
        if len(self) < _NAMES_KEPT:
            self[column] = name
        return name
