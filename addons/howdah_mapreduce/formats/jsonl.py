"""JSON Lines: one value a line."""

from __future__ import annotations

import datetime
import enum
import math
from decimal import Decimal
from itertools import chain
from typing import Any

import msgspec

from howdah_mapreduce.errors import NO_RECORD, BadRecord, DataError
from howdah_mapreduce.formats.fields import lone_surrogate
from howdah_mapreduce.formats.lines import LineInput
from howdah_mapreduce.formats.source import Block
from howdah_mapreduce.formats.writer import LineOutput

_decode = msgspec.json.Decoder().decode
_encoder = msgspec.json.Encoder(decimal_format="number")

_EXACT = frozenset({str, int, bool, type(None), datetime.date, datetime.datetime, datetime.time})
_STR = frozenset({str})


class JsonlInput(LineInput):
    """The JSON value on each line. Blank lines are passed over."""

    libraries = ("msgspec",)

    def parse(self, line: str) -> Any:
        if not line.strip(" \t"):
            return NO_RECORD
        try:
            return _decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            raise BadRecord(
                f"The line is not one JSON value ({error}). JSON Lines has a whole value on each "
                "line, and no NaN. `jq -c` converts other JSON."
            ) from None

    def _parse_block(self, block: Block) -> list[Any] | None:
        # Not `decode_lines`, which takes any white space for the end of a line.
        try:
            return block.map_lines(_decode)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None


class JsonlOutput(LineOutput):
    """A JSON value for each record. Tuples become arrays, and dates ISO 8601 strings."""

    suffix = ".jsonl"
    libraries = ("msgspec",)

    def _encode(self, record: Any) -> bytes:
        try:
            data = _encoder.encode(record)
            if type(record) not in _EXACT:
                _check(record)
        except UnicodeEncodeError as error:
            raise lone_surrogate(error, record) from None
        except (TypeError, ValueError, RecursionError, msgspec.EncodeError) as error:
            raise DataError(
                f"The record can't be written as JSON ({error}). Yield dicts, lists, tuples, "
                "strings, numbers and dates."
            ) from None
        return data + b"\n"

    def _encode_all(self, records: list[Any]) -> bytes | None:
        try:
            data = _encoder.encode_lines(records)
            _check_all(records)
        except (DataError, TypeError, ValueError, RecursionError, msgspec.EncodeError):
            return None
        return data


def _check_all(values: list[Any]) -> None:
    """Check values of one shape a level at a time, which keeps the loops in C."""
    kinds = set(map(type, values))
    if kinds <= _EXACT:
        return
    if kinds <= {tuple, list}:
        _check_all(list(chain.from_iterable(values)))
    elif kinds == {dict} and _STR.issuperset(map(type, chain.from_iterable(values))):
        _check_all(list(chain.from_iterable(map(dict.values, values))))
    else:
        _check(values)


def _check(value: Any) -> None:
    """Refuse what msgspec would quietly write as something else."""
    if isinstance(value, dict):
        for key in value:
            if type(key) is not str:
                _check_keys(value)
                break
        value = value.values()
    elif not isinstance(value, (tuple, list)):
        value = _parts(value)
    for item in value:
        kind = type(item)
        if kind not in _EXACT and not (kind is float and math.isfinite(item)):
            _check(item)


def _check_keys(mapping: dict[Any, Any]) -> None:
    _check(list(mapping))
    if len(_decode(_encoder.encode(dict.fromkeys(mapping)))) < len(mapping):
        raise DataError("Two keys of a dict are the same string in JSON. Use keys of one type.")


def _parts(value: Any) -> list[Any]:
    """Return what a value other than a dict, list or tuple holds, if JSON can express it."""
    if isinstance(value, float | Decimal) and not Decimal(value).is_finite():
        raise DataError(f"JSON has no {value}. Yield None or a string in its place.")
    if isinstance(value, bytes | bytearray | memoryview | msgspec.Raw):
        raise DataError("JSON has no bytes. Decode them, or yield their hex().")
    if isinstance(value, set | frozenset):
        raise DataError("JSON has no sets, and their order would vary. Yield sorted(the_set).")
    if isinstance(value, enum.Enum):
        return [value.value]
    names = getattr(value, "__struct_fields__", None) or getattr(value, "__dataclass_fields__", ())
    attributes = [field.name for field in getattr(value, "__attrs_attrs__", ())]
    return [getattr(value, name, None) for name in (*names, *attributes)]
