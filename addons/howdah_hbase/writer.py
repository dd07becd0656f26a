"""Writes a task's records to a table in batches, while the job goes on to the next batch."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from howdah.errors import HowdahError
from howdah_hbase.changes import Encoder
from howdah_hbase.client.mutate import Change, Mutator
from howdah_hbase.client.rpc import Refused
from howdah_hbase.client.session import Session
from howdah_hbase.rows import Delete
from howdah_mapreduce.formats import OutputFormat
from howdah_mapreduce.storage.tables import Table

_BATCH_BYTES = 2 << 20
_BATCH_ROWS = 5000  # Region servers warn of more.
_CLOCK_TICK = 0.002


@contextmanager
def table_writer(table: Table) -> Iterator[OutputFormat]:
    """Lend a writer. If the task fails, what it still holds is not sent."""
    with Session(table.store.access) as session, ThreadPoolExecutor(1) as sender:
        writer = _Writer(table, Mutator(session, table.name), sender)
        yield writer
        writer.close()


class _Writer(OutputFormat):
    """Keeps the order of each row's changes.

    Within one millisecond, a delete hides a put whichever came first. So a batch goes out in
    waves, the even ones of deletes and the odd ones of puts, and the clock moves on between them.
    """

    def __init__(self, table: Table, mutator: Mutator, sender: Executor) -> None:
        self._table = table
        self._encode = Encoder(table.store.families).encode
        self._mutator = mutator
        self._sender = sender
        self._sending: Future[None] | None = None
        self._waves: defaultdict[int, list[Change]] = defaultdict(list)
        self._last_wave: dict[bytes, int] = {}
        self._rows = self._bytes = 0

    def write(self, records: Iterable[Any]) -> int:
        count = 0
        for record in records:
            key, _, cells = change = self._encode(record)
            wave = self._last_wave.get(key, 0)
            self._last_wave[key] = wave = wave + (wave % 2 == isinstance(record, Delete))
            self._waves[wave].append(change)
            self._rows += 1
            self._bytes += len(cells)
            if self._rows >= _BATCH_ROWS or self._bytes >= _BATCH_BYTES:
                self._flush()
            count += 1
        return count

    def close(self) -> None:
        self._flush()
        self._wait()

    def _flush(self) -> None:
        self._wait()
        self._sending = self._sender.submit(self._send, self._waves)
        self._waves, self._last_wave = defaultdict(list), {}
        self._rows = self._bytes = 0

    def _wait(self) -> None:
        if fault := self._sending and self._sending.exception():
            if isinstance(fault, Refused):
                fault = HowdahError(f"A batch for {self._table} was not all written. {fault}")
            raise fault.with_traceback(None) from None

    def _send(self, waves: dict[int, list[Change]]) -> None:
        for wave in sorted(waves):
            self._mutator.apply(waves[wave])
            if wave % 2 == 0:
                time.sleep(_CLOCK_TICK)
