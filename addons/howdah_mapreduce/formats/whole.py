"""Whole files."""

from __future__ import annotations

from collections.abc import Iterator

from howdah_mapreduce.formats.base import (
    MAX_RECORD_BYTES,
    Batch,
    InputFormat,
    Piece,
    Reject,
    too_large,
)
from howdah_mapreduce.formats.compression import contents


class FileInput(InputFormat):
    """The `bytes` of each file, decompressed if its name says so."""

    def read(self, piece: Piece, reject: Reject) -> Iterator[Batch]:
        if piece.start:
            return
        chunks, size = [], 0
        with piece.open() as file:
            for chunk in contents(file, piece.name):
                chunks.append(chunk)
                size += len(chunk)
                if max(size, piece.size) > MAX_RECORD_BYTES:
                    raise too_large("file", 'Read it by lines, with input_format = "bytes".')
        yield Batch([b"".join(chunks)], piece.end, lambda _: "the whole file")
