"""The two Protocol Buffers wire types that the client's messages use: varints and byte strings."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

_VARINT, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
# A scan's reply repeats two small numbers for each row, so a run of one field is taken at once.
_small_numbers = re.compile(rb"([\x00-\x7f])[\x00-\x7f](?:\1[\x00-\x7f])++").match


class Message:
    """A kind of message, given as the numbers of the fields that are of use."""

    def __init__(self, **numbers: int) -> None:
        self.numbers = numbers

    def __call__(self, **values: Any) -> bytes:
        """Encode one. A list repeats its field, and None leaves it out."""
        return b"".join(
            field(self.numbers[name], item)
            for name, value in values.items()
            if value is not None
            for item in (value if isinstance(value, list) else [value])
        )

    def read(self, data: bytes) -> Fields:
        """Decode one."""
        found: defaultdict[int, list[Any]] = defaultdict(list)
        at, end = 0, len(data)
        while at < end:
            if data[at] & 7 == _VARINT and (run := _small_numbers(data, at)):
                found[data[at] >> 3] += data[at + 1 : run.end() : 2]
                at = run.end()
                continue
            tag, at = read_varint(data, at)
            value: int | bytes
            if tag & 7 == _VARINT:
                value, at = read_varint(data, at)
            elif tag & 7 == _BYTES:
                value, at = read_delimited(data, at)
            else:
                value, at = b"", at + _FIXED_SIZES[tag & 7]
            found[tag >> 3].append(value)
        return Fields({name: found[number] for name, number in self.numbers.items()})


class Fields:
    """A decoded message. Nested messages are still bytes."""

    def __init__(self, values: dict[str, list[Any]]) -> None:
        self._values = values

    def all(self, name: str) -> list[Any]:
        return self._values[name]

    def bytes(self, name: str) -> bytes:
        return b"".join(self._values[name][-1:])

    def text(self, name: str) -> str:
        return self.bytes(name).decode(errors="replace")

    def number(self, name: str, default: int = 0) -> int:
        return int(self._values[name][-1]) if self._values[name] else default


def field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3 | _VARINT) + varint(value)
    return varint(number << 3 | _BYTES) + delimited(
        value.encode() if isinstance(value, str) else value
    )


def varint(number: int) -> bytes:
    groups = bytearray()
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    groups.append(number)
    return bytes(groups)


def delimited(data: bytes) -> bytes:
    return varint(len(data)) + data


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """Return the number at an offset, and the offset after it."""
    number = shift = 0
    while (byte := data[at]) > 0x7F:
        number |= (byte & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return number | byte << shift, at + 1


def read_delimited(data: bytes, at: int) -> tuple[bytes, int]:
    size, at = read_varint(data, at)
    return data[at : at + size], at + size
