"""The format of records between steps, which keeps their types."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from howdah_mapreduce.errors import BadRecord
from howdah_mapreduce.formats import Batch, InputFormat, OutputFormat, Piece
from howdah_mapreduce.task.stored import chunked
from howdah_mapreduce.task.values import decode_stream, encode, snapshot


class StepOutput(OutputFormat):
    """Writes frames of records. Such files can be concatenated."""

    def write(self, records: Iterable[Any]) -> int:
        written = 0
        if type(records) is not list:
            records = (snapshot(record) for record in records)
        for chunk in chunked(records):
            self.file.write(encode(chunk))
            written += len(chunk)
        return written


class StepInput(InputFormat):
    """Reads what `StepOutput` wrote, each file whole."""

    def read(self, piece: Piece, reject: Callable[[BadRecord], None]) -> Iterator[Batch]:
        if piece.start:
            return
        first = 1
        with piece.open() as file:
            for records, size in decode_stream(file, piece.size):
                yield Batch(records, size, _numbering(first))
                first += len(records)


def _numbering(first: int) -> Callable[[int], str]:
    return lambda index: f"record {first + index}"
