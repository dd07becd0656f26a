"""The base of output formats that write a line for each record."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats.base import BLOCK_BYTES, OutputFormat

_RECORDS_AT_ONCE = 512  # Few enough for their text to stay in the CPU's cache.


class LineOutput(OutputFormat):
    """Encodes a list in slices where a format can, and otherwise record by record."""

    def write(self, records: Iterable[Any]) -> int:
        if not isinstance(records, list):
            return self._write_each(records)
        for start in range(0, len(records), _RECORDS_AT_ONCE):
            some = records[start : start + _RECORDS_AT_ONCE]
            if (data := self._encode_all(some)) is not None:
                self.file.write(data)
            else:
                self._write_each(some)
        return len(records)

    def _encode(self, record: Any) -> bytes:
        """Return a record's line, with its end, or raise `DataError`."""
        raise NotImplementedError

    def _encode_all(self, records: list[Any]) -> bytes | None:
        """Return the lines of all the records, or None if any of them needs a closer look."""
        raise NotImplementedError

    def _write_each(self, records: Iterable[Any]) -> int:
        encode, held, count = self._encode, bytearray(), 0
        for record in records:
            try:
                held += encode(record)
            except DataError as error:
                error.record = record
                raise
            count += 1
            if len(held) > BLOCK_BYTES:
                self.file.write(bytes(held))
                held.clear()
        self.file.write(bytes(held))
        return count
