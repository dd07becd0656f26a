"""Mailboxes, in which each message starts at a line that begins with `From `."""

from __future__ import annotations

import email.message
import email.policy
import re
from collections.abc import Iterator
from email.headerregistry import HeaderRegistry
from functools import lru_cache, partial
from itertools import compress, count, repeat
from typing import Any, NamedTuple

from howdah_mapreduce.errors import BadRecord, DataError
from howdah_mapreduce.formats.base import (
    MAX_RECORD_BYTES,
    Batch,
    InputFormat,
    Piece,
    Reject,
    too_large,
)
from howdah_mapreduce.formats.encoding import canonical, is_splittable
from howdah_mapreduce.formats.source import END, Block, Source

# The sender and the time tell a separator from prose in a mailbox that does not quote `From `.
_is_separator = re.compile(rb"From (?:\S* .{0,200}?\d:\d\d.*|\S*\s*)").fullmatch
_QUOTED = re.compile(rb"^>(>*From )", re.MULTILINE)
_LONGEST_REMEMBERED = 200


class _Message(NamedTuple):
    block: Block
    line: int
    data: bytearray

    def place(self) -> str:
        return self.block.place(self.line)

    def extend(self, lines: list[bytes]) -> None:
        text = b"\n".join([*lines, b""])
        self.data.extend(_QUOTED.sub(rb"\1", text) if b">From " in text else text)
        if len(self.data) > MAX_RECORD_BYTES:
            raise too_large("message", "Take it out of the mailbox.", self.place())


class _Headers(HeaderRegistry):
    """Remembers parsed headers, which can't be changed. `email` parses one anew at each use."""

    def __call__(self, name: str, value: Any) -> Any:
        if type(value) is str and len(value) < _LONGEST_REMEMBERED:
            return _remembered_header(name, value)
        return super().__call__(name, value)


_remembered_header = lru_cache(4096)(HeaderRegistry())
_POLICY = email.policy.default.clone(header_factory=_Headers())


class MboxInput(InputFormat):
    """An `email.message.EmailMessage` for each message."""

    def read(self, piece: Piece, reject: Reject) -> Iterator[Batch]:
        # Messages name their own character sets, unless the whole file was saved as UTF-16.
        encoding = canonical(self.encoding)
        with Source(piece, None if is_splittable(encoding) else encoding) as source:
            for block, messages in _messages(source):
                records, parsed = [], []
                for message in messages:
                    try:
                        records.append(_parse(bytes(message.data)))
                        parsed.append(message)
                    except BadRecord as error:
                        error.place = message.place()
                        reject(error)
                yield Batch(records, source.progress(block), partial(_place, parsed))


def _messages(source: Source) -> Iterator[tuple[Block, list[_Message]]]:
    """Yield each block, with those of the piece's messages that end in it."""
    if source.start >= source.end:
        return
    message = None
    for block in source.blocks(source.start, END):
        ended: list[_Message] = []
        lines, start = block.byte_lines(), 0
        for stop in [*_separators(lines), len(lines)]:
            if message:
                message.extend(lines[start:stop])
            elif source.start == 0:
                _refuse_preamble(block, lines[:stop])
            if stop < len(lines):
                ended += [message] if message else []
                if block.start_of(stop) >= source.end:
                    yield block, ended
                    return
                message, start = _Message(block, stop, bytearray(lines[stop] + b"\n")), stop + 1
        yield block, ended
        if source.start and not message and block.offset + len(block.data) >= source.end:
            return
    if message:
        yield block, [message]


def _separators(lines: list[bytes]) -> Iterator[int]:
    candidates = compress(count(), map(bytes.startswith, lines, repeat(b"From ")))
    return (index for index in candidates if _is_separator(lines[index]))


def _refuse_preamble(block: Block, lines: list[bytes]) -> None:
    for index, line in enumerate(lines):
        if line.strip():
            raise DataError(
                'The file is not a mailbox, which starts with "From SENDER DATE". For files '
                'of one message each, set input_format = "file".',
                place=block.place(index),
                record=line,
            )


def _parse(data: bytes) -> email.message.EmailMessage:
    if data.endswith(b"\n\n"):
        data = data[:-1]  # The blank line that parts it from the next.
    try:
        return email.message_from_bytes(data, policy=_POLICY)
    except Exception as error:  # Odd headers trip the parser in ways that it does not document.
        raise BadRecord(f"The message can't be parsed ({error!r}).", record=data) from None


def _place(messages: list[_Message], index: int) -> str:
    return messages[index].place()
