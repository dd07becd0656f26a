"""Lines of text, and lines of bytes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats.base import BLOCK_BYTES, Batch, InputFormat, Piece, Reject
from howdah_mapreduce.formats.fields import (
    PLAIN,
    USE_JSONL,
    encode_text,
    field_text,
    has_lines,
    join_plain,
)
from howdah_mapreduce.formats.lines import LineInput
from howdah_mapreduce.formats.source import Block, Source
from howdah_mapreduce.formats.writer import LineOutput

_WIDE = 32
_TEMPLATES = ["\t".join(["%s"] * width) for width in range(_WIDE)]


class TextInput(LineInput):
    """A `str` for each line, without its line end."""

    def parse(self, line: str) -> str:
        return line

    def _parse_block(self, block: Block) -> list[str] | None:
        try:
            return block.text_lines()
        except UnicodeDecodeError:
            return None


class BytesInput(InputFormat):
    """The `bytes` of each line, without its line end."""

    def read(self, piece: Piece, reject: Reject) -> Iterator[Batch]:
        with Source(piece, None) as source:
            for block in source.blocks(source.start, source.end):
                yield Batch(block.byte_lines(), source.progress(block), block.place)


class TextOutput(LineOutput):
    """A `str` is the whole line. A tuple's scalar fields are joined by tabs."""

    def _encode_all(self, records: list[Any]) -> bytes | None:
        try:
            if type(records[0]) is str:
                data = "\n".join([*records, ""]).encode()
                return data if has_lines(data, len(records)) else None
            return join_plain(records, "\t")
        except (TypeError, UnicodeEncodeError):
            return None

    def _write_each(self, records: Iterable[Any]) -> int:
        lines: list[str] = []
        count = size = 0
        for record in records:
            # The commonest shapes are handled in line, since a call would double their cost.
            if type(record) is str:
                line = record
            elif type(record) is tuple and len(record) < _WIDE:
                for field in record:
                    if ("\t" in field) if type(field) is str else (type(field) not in PLAIN):
                        line = _line(record)
                        break
                else:
                    line = _TEMPLATES[len(record)] % record
            else:
                line = _line(record)
            if "\n" in line or "\r" in line:
                message = f"A line can't hold a line break. Yield each line alone, or {USE_JSONL}."
                raise DataError(message, record=record)
            if not line.isascii():
                encode_text(line, record)
            lines.append(line)
            size += len(line) + 1
            if size > BLOCK_BYTES:
                count += self._flush(lines)
                size = 0
        return count + self._flush(lines)

    def _flush(self, lines: list[str]) -> int:
        count = len(lines)
        lines.append("")
        self.file.write("\n".join(lines).encode())
        lines.clear()
        return count


class BytesOutput(LineOutput):
    """Each record is the `bytes` of a line."""

    def _encode(self, record: Any) -> bytes:
        if not isinstance(record, bytes | bytearray):
            raise DataError(
                f"The bytes format writes bytes, not {type(record).__name__}. Encode the record, "
                'or set output_format = "text".'
            )
        if b"\n" in record or b"\r" in record:
            raise DataError("A line can't hold a line break. Yield each line alone, or use base64.")
        return bytes(record) + b"\n"

    def _encode_all(self, records: list[Any]) -> bytes | None:
        if set(map(type, records)) != {bytes}:
            return None
        data = b"\n".join([*records, b""])
        return data if has_lines(data, len(records)) else None


def _line(record: object) -> str:
    try:
        if not isinstance(record, tuple):
            return field_text(record)
        line = "\t".join(map(field_text, record))
        if record and line.count("\t") >= len(record):
            raise DataError(f"A tuple's field can't hold a tab. Remove it, or {USE_JSONL}.")
    except DataError as error:
        error.record = record
        raise
    return line
