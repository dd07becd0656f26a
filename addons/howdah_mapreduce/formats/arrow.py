"""Turns Python values into Arrow columns, and refuses to change any on the way."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from typing import Any

from howdah.errors import HowdahError
from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats.base import check_option

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ModuleNotFoundError as error:
    raise HowdahError(
        "Parquet needs pyarrow. Install Howdah's `parquet` extra: pip install 'howdah[parquet]'."
    ) from error

__all__ = ["arrow_types", "pa", "pq", "snapshot", "to_array"]

_FAULTS = (pa.ArrowException, TypeError, ValueError, OverflowError)
_PYTHON_BYTES_PER_PICKLED = 8


def arrow_types(columns: dict[str, Any]) -> dict[str, Any]:
    """Resolve the types in a `columns` option."""
    types = {}
    for name, given in columns.items():
        try:
            types[name] = pa.field(name, given).type
        except _FAULTS:
            expected = 'a dict of Arrow types, such as "int64", "double", "string" or "date32"'
            check_option("columns", given, False, expected)
    return types


def snapshot(values: Sequence[Any]) -> tuple[Sequence[Any], int]:
    """Copy values that a job may yet change, and estimate their size."""
    try:
        pickled = pickle.dumps(values, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
        message = f"Parquet can't hold the record ({error}). Yield plain values, lists and dicts."
        raise DataError(message, record=values) from None
    return pickle.loads(pickled), len(pickled) * _PYTHON_BYTES_PER_PICKLED


def to_array(name: str, values: list[Any], kind: Any) -> Any:
    """Build a column of a type, or of the type that its values suggest."""
    remedy = (
        "Yield values of one type, or declare it, as in "
        f'output_options = {{"columns": {{"{name}": "double", ...}}}}.'
    )
    try:
        array = pa.array(values, kind)
        stored = array.to_pylist()
    except _FAULTS as error:
        raise DataError(f"The column {name!r} can't be written: {error}. {remedy}") from None
    # Arrow quietly cuts 1.5 down to an integer column, a time off a date, and keys off a dict.
    if stored != values:
        for value, kept in zip(values, stored, strict=True):
            if not _same(value, kept):
                raise DataError(
                    f"The column {name!r} has the type {array.type}, which would turn {value!r} "
                    f"into {kept!r}. {remedy}"
                )
    return array


def _same(value: Any, kept: Any) -> bool:
    if isinstance(value, dict) and isinstance(kept, dict):
        return value.keys() <= kept.keys() and all(_same(value.get(k), kept[k]) for k in kept)
    if isinstance(value, dict) and isinstance(kept, list):
        value = list(value.items())  # A column of Arrow's map type.
    if isinstance(value, list | tuple) and isinstance(kept, list | tuple):
        return len(value) == len(kept) and all(map(_same, value, kept))
    return value is kept or (value != value and kept != kept) or (value == kept) is True
