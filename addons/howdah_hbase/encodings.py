"""Values as Java's `org.apache.hadoop.hbase.util.Bytes` stores them."""

from __future__ import annotations

import struct
from decimal import Decimal
from typing import Generic, TypeVar

from howdah_mapreduce.errors import BadRecord, DataError

_Value = TypeVar("_Value")


class _Fixed(Generic[_Value]):
    def __init__(self, name: str, format: str) -> None:
        self._name = name
        self._struct = struct.Struct(format)

    def encode(self, value: _Value) -> bytes:
        try:
            return self._struct.pack(value)
        except (struct.error, OverflowError):
            raise DataError(f"{value!r:.80} does not fit a Java {self._name}.") from None

    def decode(self, data: bytes) -> _Value:
        try:
            value: _Value = self._struct.unpack(data)[0]
        except struct.error:
            raise BadRecord(
                f"{data!r:.80} is no Java {self._name}, which has {self._struct.size} bytes. "
                "Check how the column was written."
            ) from None
        return value


class _Boolean(_Fixed[bool]):
    def encode(self, value: bool) -> bytes:
        return b"\xff" if value else b"\x00"


class _BigDecimal:
    """The scale as an int, and then the unscaled number in two's complement."""

    def encode(self, value: Decimal) -> bytes:
        sign, digits, exponent = value.as_tuple()
        if not isinstance(exponent, int):
            raise DataError(f"{value!r} does not fit a Java BigDecimal.")
        unscaled = int(Decimal((sign, digits, 0)))
        size = max(unscaled, ~unscaled).bit_length() // 8 + 1
        return Int.encode(-exponent) + unscaled.to_bytes(size, signed=True)

    def decode(self, data: bytes) -> Decimal:
        if len(data) < 5:
            raise BadRecord(f"{data!r} is too short for a Java BigDecimal.")
        sign, digits, _ = Decimal(int.from_bytes(data[4:], signed=True)).as_tuple()
        return Decimal((sign, digits, -Int.decode(data[:4])))


Short = _Fixed[int]("short", ">h")
Int = _Fixed[int]("int", ">i")
Long = _Fixed[int]("long", ">q")
Float = _Fixed[float]("float", ">f")
Double = _Fixed[float]("double", ">d")
Boolean = _Boolean("boolean", "?")
BigDecimal = _BigDecimal()
