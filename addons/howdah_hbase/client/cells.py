"""Blocks of cells, in which rows travel beside the messages.

A cell is its size, the sizes of its key and its value, its key, and its value. The key is the
row and the family, each after its size, then the qualifier, the timestamp and the type.
"""

from __future__ import annotations

from collections.abc import Iterable
from struct import Struct

from howdah_hbase.rows import Cells, Row

PUT, DELETE_COLUMN, DELETE_FAMILY = 4, 12, 14
NOW = (1 << 63) - 1  # The server puts its own time in its place.

_HEAD = Struct(">IIIH")
_TAIL = Struct(">qB")
_NAMES_KEPT = 10_000


def stored_name(family: bytes, qualifier: bytes) -> bytes:
    return bytes([len(family)]) + family + qualifier


def encode_cells(
    row: bytes, cells: Iterable[tuple[bytes, bytes]], timestamp: int, kind: int
) -> bytes:
    """Encode one row's cells, given as stored names and values."""
    tail, head, row_size = _TAIL.pack(timestamp, kind), _HEAD.pack, len(row)
    parts: list[bytes] = []
    for name, value in cells:
        key_size, size = row_size + len(name) + 11, len(value)
        parts += head(key_size + size + 8, key_size, size, row_size), row, name, tail, value
    return b"".join(parts)


def decode_rows(block: bytes, counts: Iterable[int], names: Names) -> list[Row]:
    """Decode rows of so many cells each."""
    head, new_row = _HEAD.unpack_from, tuple.__new__
    rows: list[Row] = []
    at = 0
    for count in counts:
        cells = Cells()
        while count:
            size, key_size, value_size, row_size = head(block, at)
            name, value = at + 14 + row_size, at + 12 + key_size
            cells[names[block[name : value - 9]]] = block[value : value + value_size]
            at += size + 4
            count -= 1
        rows.append(new_row(Row, (block[name - row_size : name], cells)))
    return rows


class Names(dict[bytes, bytes]):
    """`family:qualifier` by stored name. Rows share these, as most have the same columns."""

    def __missing__(self, stored: bytes) -> bytes:
        name = stored[1 : stored[0] + 1] + b":" + stored[stored[0] + 1 :]
        if len(self) < _NAMES_KEPT:
            self[stored] = name
        return name
