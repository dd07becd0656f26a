"""The records that come from tables, and those that go to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from howdah_mapreduce.errors import DataError

Text = str | bytes
"""Bytes, or a `str` that stands for its UTF-8, as in Java's `Bytes.toBytes`."""
Time = int | datetime
"""Milliseconds since 1970, or a `datetime` with a time zone."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ESCAPES = {code: f"\\x{code:02X}" for code in [*range(32), ord("\\"), *range(127, 256)]}


class Cells(dict[bytes, bytes]):
    """A row's newest values by `b"family:qualifier"`. Looking one up by a `str` works too."""

    __slots__ = ()

    def __missing__(self, column: Text) -> bytes:
        if isinstance(column, str):
            return self[column.encode()]
        raise KeyError(column)

    def __contains__(self, column: object) -> bool:
        return self.get(column) is not None

    def get(self, column: Any, default: Any = None, /) -> Any:
        return dict.get(self, column.encode() if isinstance(column, str) else column, default)


class _Row(NamedTuple):
    key: bytes
    cells: Cells


class Row(_Row):
    """What `map` gets from a table. Written to a table, it is a `Put` of all its cells."""

    __slots__ = ()

    def __new__(cls, key: Text, cells: Mapping[Any, Text]) -> Row:
        exact = Cells({as_bytes(n, "column"): as_bytes(v, "value") for n, v in cells.items()})
        return super().__new__(cls, as_bytes(key, "row key"), exact)


class Put(NamedTuple):
    """Sets cells of a row, given by `family:qualifier`. The time is by default the server's."""

    key: Text
    cells: Mapping[Any, Text]
    timestamp: Time | None = None


class Delete(NamedTuple):
    """Deletes a row, or its `family` and `family:qualifier` columns, up to a time or to now."""

    key: Text
    columns: Sequence[Text] | None = None
    timestamp: Time | None = None


def as_bytes(value: object, what: str) -> bytes:
    if isinstance(value, str):
        try:
            return value.encode()
        except UnicodeEncodeError:
            raise DataError(f"The {what} {value!r:.80} is not valid text. Give bytes.") from None
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    raise DataError(
        f"The {what} {value!r:.80} is neither bytes nor str. Say how to store it, "
        "as in Long.encode(5) or str(5)."
    )


def as_millis(time: object) -> int:
    if isinstance(time, datetime) and time.utcoffset() is not None:
        time = (time - _EPOCH) // timedelta(milliseconds=1)
    if type(time) is not int or not 0 <= time < 1 << 63:
        raise DataError(
            f"{time!r} is no HBase timestamp. Give whole milliseconds since 1970, "
            "or a datetime with a time zone."
        )
    return time


def printable(data: bytes) -> str:
    r"""Spell bytes much as HBase's shell does, with `\xNN` for all but visible ASCII."""
    return data.decode("latin-1").translate(_ESCAPES)
