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
    if isinstance(value, enum.Enum):
        return field_text(value.value)
    if isinstance(value, str | numbers.Number | datetime.timedelta | os.PathLike):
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
    fields = tuple(chain.from_iterable(rows))
    if not PLAIN.issuperset(map(type, fields)):
        return None
    template = separator.replace("%", "%%").join(["%s"] * width) + "\n"
    try:
        data = (template * len(rows) % fields).encode()
    except UnicodeEncodeError:
        return None
    separated = _count(data, separator.encode()) == len(fields) - len(rows)
    return data if separated and has_lines(data, len(rows)) else None


def has_lines(data: bytes, count: int) -> bool:
    """Say whether the only line breaks in joined records are those that end them."""
    return b"\r" not in data and _count(data, b"\n") == count


def _count(data: bytes, separator: bytes) -> int:
    return data.count(separator)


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
