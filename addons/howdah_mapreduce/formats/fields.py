"""How a scalar is spelled in text and CSV output."""

from __future__ import annotations

from itertools import chain
from typing import Any

from howdah_mapreduce.errors import DataError

USE_JSONL = 'set output_format = "jsonl"'

PLAIN = frozenset({str, int, float})


def field_text(value: object) -> str:
    """Spell a scalar. Anything else raises `DataError`."""
    kind = type(value)
    if kind is str or kind is int or kind is float:
        return str(value)
    return "" if value is None else _rare_field_text(value)


def _rare_field_text(value: object) -> str:
    import datetime
    import enum
    import numbers
    import os

    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, str):
        return str.__str__(value)  # What `str.join` takes, whatever a subclass prints.
    if isinstance(value, enum.Enum):
        return field_text(value.value)
    if isinstance(value, numbers.Number | datetime.timedelta | os.PathLike):
        return str(value)
    if isinstance(value, bytes | bytearray):
        raise DataError('Bytes are not text. Decode them, or set output_format = "bytes".')
    raise DataError(
        f"A value of type {type(value).__name__} can't be written as a line or a field. Yield "
        f"strings, numbers and dates, or a flat tuple of them, or {USE_JSONL}."
    )


def join_plain(rows: list[Any], separator: str) -> bytes | None:
    """Encode tuples of one length in one go, if their fields are plain and hold no separator."""
    if set(map(type, rows)) != {tuple} or len(widths := set(map(len, rows))) != 1:
        return None
    (width,) = widths
    try:
        data = _join(rows, width, separator).encode()
    except (TypeError, UnicodeEncodeError):
        return None
    separated = _count(data, separator.encode()) == (width - 1) * len(rows)
    return data if separated and has_lines(data, len(rows)) else None


def _join(rows: list[Any], width: int, separator: str) -> str:
    if all(type(field) is str for field in rows[0]):
        return "\n".join([*map(separator.join, rows), ""])
    fields = tuple(chain.from_iterable(rows))
    if not PLAIN.issuperset(map(type, fields)):
        raise TypeError("A field needs `field_text`.")
    return (separator.replace("%", "%%").join(["%s"] * width) + "\n") * len(rows) % fields


def has_lines(data: bytes, count: int) -> bool:
    """Say whether the only line breaks in joined records are those that end them."""
    return b"\r" not in data and _count(data, b"\n") == count


def _count(data: bytes, separator: bytes) -> int:
    # `replace` searches with memchr, which makes it quicker than `count`.
    return (len(data) - len(data.replace(separator, b""))) // len(separator)


def encode_text(text: str, record: object) -> bytes:
    """Return a record's text as UTF-8."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise lone_surrogate(error, record) from None


def lone_surrogate(error: UnicodeEncodeError, record: object) -> DataError:
    """Explain the one way in which text fails to become UTF-8."""
    return DataError(
        f"The text holds the lone surrogate {error.object[error.start]!a}, which UTF-8 can't "
        'express. Clean it first, as with text.encode(errors="replace").decode().',
        record=record,
    )
