"""Conditions on rows, which region servers apply: `(Column("m:from") == who) & (RowKey() > "k")`.

They travel as messages and never as text, so no value can be taken for syntax.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NoReturn

from howdah.errors import HowdahError
from howdah_hbase.client import messages as pb
from howdah_hbase.rows import Text, as_bytes

_LESS, _LESS_OR_EQUAL, _EQUAL, _NOT_EQUAL, _GREATER_OR_EQUAL, _GREATER = range(6)
_ALL, _ANY = 1, 2
_DOTALL = 32


def _named(java_class: str, serialized: bytes) -> bytes:
    return pb.Named(name=f"org.apache.hadoop.hbase.filter.{java_class}", serialized=serialized)


@dataclass(frozen=True)
class Filter:
    """A condition. `&` and `|` combine two."""

    message: bytes
    columns: frozenset[bytes] = frozenset()  # Those that it looks at.

    def __and__(self, other: Filter) -> Filter:
        return self._combined(_ALL, other)

    def __or__(self, other: Filter) -> Filter:
        return self._combined(_ANY, other)

    def __bool__(self) -> NoReturn:
        raise HowdahError("Combine filters as (a) & (b) or (a) | (b), without and, or and not.")

    def _combined(self, operator: int, other: Filter) -> Filter:
        if not isinstance(other, Filter):
            raise HowdahError(f"{other!r} is no filter. Put each comparison in brackets.")
        both = pb.FilterList(operator=operator, filters=[self.message, other.message])
        return Filter(_named("FilterList", both), self.columns | other.columns)


KEYS_ONLY = Filter(_named("KeyOnlyFilter", pb.KeyOnlyFilter(len_as_val=False)))


class _Subject:
    """Bytes of a row. They compare as unsigned bytes, so a negative Long is the greater."""

    def __eq__(self, value: Text) -> Filter:  # type: ignore[override]
        return self._compare(_EQUAL, value)

    def __ne__(self, value: Text) -> Filter:  # type: ignore[override]
        return self._compare(_NOT_EQUAL, value)

    def __lt__(self, value: Text) -> Filter:
        return self._compare(_LESS, value)

    def __le__(self, value: Text) -> Filter:
        return self._compare(_LESS_OR_EQUAL, value)

    def __gt__(self, value: Text) -> Filter:
        return self._compare(_GREATER, value)

    def __ge__(self, value: Text) -> Filter:
        return self._compare(_GREATER_OR_EQUAL, value)

    def startswith(self, prefix: Text) -> Filter:
        return self._compare(_EQUAL, prefix, "BinaryPrefixComparator")

    def matches(self, pattern: str) -> Filter:
        """Search the UTF-8 text for a Java regular expression."""
        regex = pb.RegexStringComparator(pattern=pattern, pattern_flags=_DOTALL, charset="UTF-8")
        return self._filter(_EQUAL, _named("RegexStringComparator", regex))

    def _compare(self, operator: int, value: Text, kind: str = "BinaryComparator") -> Filter:
        comparable = pb.ByteArrayComparable(value=as_bytes(value, "value"))
        return self._filter(operator, _named(kind, pb.BinaryComparator(comparable=comparable)))

    def _filter(self, operator: int, comparator: bytes) -> Filter:
        raise NotImplementedError


class RowKey(_Subject):
    """A row's key."""

    def _filter(self, operator: int, comparator: bytes) -> Filter:
        compare = pb.CompareFilter(compare_op=operator, comparator=comparator)
        return Filter(_named("RowFilter", pb.RowFilter(compare_filter=compare)))


class Column(_Subject):
    """The newest value of `family:qualifier`. A row that lacks it meets no condition on it."""

    def __init__(self, name: Text) -> None:
        self._name = as_bytes(name, "column")
        if b":" not in self._name:
            raise HowdahError(f"{name!r} is no column. Write FAMILY:QUALIFIER.")

    def _filter(self, operator: int, comparator: bytes) -> Filter:
        family, _, qualifier = self._name.partition(b":")
        condition = pb.SingleColumnValueFilter(
            column_family=family,
            column_qualifier=qualifier,
            compare_op=operator,
            comparator=comparator,
            filter_if_missing=True,
            latest_version_only=True,
        )
        return Filter(_named("SingleColumnValueFilter", condition), frozenset([self._name]))
