"""What an add-on provides so that jobs can read and write its tables, as `SCHEME:TABLE`.

It offers three things under the scheme's name: a table store, which is a function
`(name, runtime, cluster) -> Table` that the submitter calls, a `TableInput` among the input
formats, and a `TableOutput` among the output formats.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from howdah_mapreduce.formats import Batch, InputFormat, OutputFormat


class Table(NamedTuple):
    """One table, under the one spelling of its name."""

    scheme: str
    name: str
    store: Any  # How to reach it. It is pickled for tasks, so it holds no secret.

    def __str__(self) -> str:
        return f"{self.scheme}:{self.name}"


class Shard(NamedTuple):
    """The rows for one map task. A table's shards together give each row exactly once."""

    rows: Any  # Opaque, and pickled for the task.
    size: int  # An estimate in bytes, above 0.
    hosts: Sequence[str] = ()


class TableInput(InputFormat):
    """Reads tables. A job's `input_options` are its keyword arguments."""

    def shards(self, table: Table) -> Sequence[Shard]:
        """Cut up a table before submission. Raise `HowdahError` if it can't be read."""
        raise NotImplementedError

    def scan(self, table: Table, rows: Any, skip: float) -> Iterator[Batch]:
        """Yield a shard's records. To sample it, leave out about the fraction `skip` first."""
        raise NotImplementedError


class TableOutput(OutputFormat):
    """Writes to a table. Where a run names none, it writes the same records to a part file."""

    def check(self, table: Table) -> None:
        """Before submission, raise `HowdahError` if the table can't be written."""
        raise NotImplementedError

    def open(self, table: Table) -> AbstractContextManager[OutputFormat]:
        """Lend a task a writer. A task may run again, so writing twice must do no harm."""
        raise NotImplementedError
