"""Turns a table's rows into records, and records into rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from howdah.errors import counted
from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats.base import check_columns

_DictMaker = Callable[..., list[dict[str, Any]]]
_WIDEST_COMPILED = 256


class Columns:
    """The `columns` option, or else the shape of the first record."""

    def __init__(self, names: Sequence[str] | None) -> None:
        check_columns(names)
        self.names = tuple(names or ())
        self.width = len(self.names)

    def values(self, record: Any) -> Sequence[Any]:
        """Return the values of a dict, a tuple or a lone value, in the columns' order."""
        if isinstance(record, dict):
            return self._named_values(record)
        values = record if isinstance(record, tuple) else (record,)
        self.width = self.width or len(values)
        if not values or len(values) != self.width:
            raise DataError(
                f"The record has {counted(len(values), 'field')}, but the table has "
                f"{counted(self.width, 'column') if self.width else 'some columns'}. "
                "Yield a value for each, with None for an empty one.",
                record=record,
            )
        return values

    def _named_values(self, record: dict[Any, Any]) -> Sequence[Any]:
        if not self.width and all(isinstance(name, str) for name in record):
            self.names, self.width = tuple(record), len(record)
        if record and len(record) == len(self.names):
            values = [record[name] for name in self.names if name in record]
            if len(values) == self.width:
                return values
        columns = f"the columns are {list(self.names)}" if self.names else "they can't be a header"
        raise DataError(
            f"The record's keys are {list(record)}, but {columns}. Yield only dicts with the same "
            "string keys, with None for an empty field.",
            record=record,
        )


@lru_cache
def dict_maker(width: int) -> _DictMaker:
    """Return a function of rows and names, which raises `ValueError` at a row of another width.

    A dict display is twice as fast as `dict(zip())`. Only the width goes into the code.
    """
    if width > _WIDEST_COMPILED:
        return lambda rows, *names: [dict(zip(names, row, strict=True)) for row in rows]
    names, values = ("".join(f"{letter}{i}," for i in range(width)) for letter in "nv")
    pairs = ",".join(f"n{i}: v{i}" for i in range(width))
    maker: _DictMaker = eval(f"lambda rows, {names}: [{{{pairs}}} for {values} in rows]")
    return maker
