"""What task code asks of a format."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from howdah.errors import HowdahError
from howdah_mapreduce.errors import BadRecord, DataError

BLOCK_BYTES = 64 << 10
MAX_RECORD_BYTES = 64 << 20

Reject = Callable[[BadRecord], None]


class Piece(NamedTuple):
    """A byte range of one file. Its pieces together must give each record exactly once.

    Files are cut blindly. If a file turns out not to be splittable, the piece that starts at 0
    gives all its records and the others give none.
    """

    name: str
    size: int
    start: int
    end: int
    open: Callable[[], BinaryIO]


class Batch(NamedTuple):
    """Records that were read together: about 64 KiB of input, which stays in the CPU's cache."""

    records: list[Any]
    size: int  # Bytes of the stored file that it used up, for progress.
    place: Callable[[int], str]  # Where `records[i]` is, such as "line 12". It may be slow.


class InputFormat:
    """Turns pieces of files into records. A job's `input_options` are its keyword arguments."""

    libraries: tuple[str, ...] = ()
    """Packages of Howdah's environment that it imports, which a cluster's nodes must be sent."""

    def __init__(self, *, encoding: str | None = None) -> None:
        self.encoding = encoding

    def read(self, piece: Piece, reject: Reject) -> Iterator[Batch]:
        """Yield a piece's records.

        A record that can't be parsed goes to `reject`, which raises unless the job skips such
        records. A fault of the whole file, such as a cut gzip stream, raises `DataError`.
        """
        raise NotImplementedError


class OutputFormat:
    """Writes records to one part file. A job's `output_options` are its keyword arguments."""

    suffix = ""
    libraries: tuple[str, ...] = ()
    header = b""
    """What it wrote before its records. A run that prints its parts shows that once."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def write(self, records: Iterable[Any]) -> int:
        """Write records, and return how many. One that would not read back raises `DataError`.

        Job code runs inside an iterator: encode each record before taking the next, since the job
        may change it, and raise at once, so that the fault is placed right. It may be endless in
        effect, so keep little in memory. A `list` is settled, and may be encoded in one go.
        """
        raise NotImplementedError

    def close(self) -> None:
        """Write whatever is still held. The caller closes the file."""


def too_large(what: str, remedy: str, place: str = "") -> DataError:
    """Build the error for a record over the limit. It is never skipped: its end is not in sight."""
    limit = f"{MAX_RECORD_BYTES >> 20} MiB"
    return DataError(f"The {what} is over {limit}, the limit for a record. {remedy}", place=place)


def check_option(name: str, value: object, valid: bool, expected: str) -> None:
    """Refuse an option's value unless it is valid."""
    if not valid:
        raise HowdahError(f"The format option {name!r} must be {expected}, not {value!r}.")


def check_columns(columns: object) -> None:
    """Refuse a `columns` option that is neither None nor a list of names."""
    valid = columns is None or (
        isinstance(columns, list | tuple)
        and all(isinstance(name, str) for name in columns)
        and 0 < len(columns) == len(set(columns))
    )
    check_option("columns", columns, valid, "a list of distinct names")
