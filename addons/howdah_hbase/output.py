"""The output format `hbase`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

from howdah_hbase.changes import MUTATIONS, Encoder
from howdah_hbase.rows import Delete, Put, Row, Text, as_bytes, as_millis, printable
from howdah_hbase.store import LIBRARIES, require_families
from howdah_mapreduce.formats import OutputFormat
from howdah_mapreduce.formats.base import check_option
from howdah_mapreduce.formats.text import TextOutput
from howdah_mapreduce.storage.tables import Table, TableOutput


class HBaseOutput(TableOutput):
    """Applies `Put`, `Delete` and `Row` records. In a file they are lines, as are other records."""

    libraries = LIBRARIES

    def __init__(self, file: BinaryIO, *, families: Sequence[Text] = ()) -> None:
        super().__init__(file)
        check_option("families", families, isinstance(families, list | tuple), "a list")
        self._families = [as_bytes(family, "family") for family in families]
        self._encoder = Encoder(None)
        self._text = TextOutput(file)

    def check(self, table: Table) -> None:
        require_families(table, self._families)

    def open(self, table: Table) -> AbstractContextManager[OutputFormat]:
        from howdah_hbase.writer import table_writer

        return table_writer(table)

    def write(self, records: Iterable[Any]) -> int:
        return self._text.write(map(self._shown, records))

    def close(self) -> None:
        self._text.close()

    def _shown(self, record: Any) -> Any:
        if not isinstance(record, MUTATIONS):
            return record
        self._encoder.encode(record)  # So that a trial finds what a table would refuse.
        return as_line(record)


def as_line(record: Put | Delete | Row) -> str:
    """Spell a record for people: its key, and then its columns, with tabs between."""
    return "\t".join(_fields(record))


def _fields(record: Put | Delete | Row) -> Iterator[str]:
    yield _spell(record.key)
    if isinstance(record, Delete):
        yield " ".join(["delete", *map(_spell, record.columns or ())])
    else:
        yield from (f"{_spell(column)}={_spell(value)}" for column, value in record.cells.items())
    if not isinstance(record, Row) and record.timestamp is not None:
        yield f"at {as_millis(record.timestamp)}"


def _spell(text: Text) -> str:
    return printable(as_bytes(text, "value"))
