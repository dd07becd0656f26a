"""The input format `hbase`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from howdah.errors import HowdahError
from howdah_hbase.client import admin
from howdah_hbase.client import messages as pb
from howdah_hbase.client.regions import list_regions
from howdah_hbase.client.scan import Span, key_within, scan_span
from howdah_hbase.client.scanner import Region, try_scan
from howdah_hbase.client.session import Session
from howdah_hbase.filters import KEYS_ONLY, Filter
from howdah_hbase.rows import Row, Text, Time, as_bytes, as_millis, printable
from howdah_hbase.store import LIBRARIES, brief_session, require_families
from howdah_mapreduce.formats import Batch
from howdah_mapreduce.formats.base import check_option
from howdah_mapreduce.storage.tables import Shard, Table, TableInput

_UNCOUNTED_BYTES = 1 << 18  # Servers report whole megabytes.


class HBaseInput(TableInput):
    """Gives a `Row` for each row. The region servers apply all the options."""

    libraries = LIBRARIES

    def __init__(
        self,
        *,
        columns: Sequence[Text] | None = None,
        row_start: Text = b"",
        row_stop: Text = b"",
        row_prefix: Text = b"",
        time_range: tuple[Time | None, Time | None] = (None, None),
        row_filter: Filter | None = None,
        keys_only: bool = False,
        encoding: str | None = None,
    ) -> None:
        super().__init__(encoding=encoding)
        is_list = columns is None or (isinstance(columns, list | tuple) and len(columns) > 0)
        check_option("columns", columns, is_list, 'a list such as ["family", "family:qualifier"]')
        is_filter = row_filter is None or isinstance(row_filter, Filter)
        check_option("row_filter", row_filter, is_filter, 'a filter such as Column("f:q") == "x"')
        self._columns = {as_bytes(column, "column") for column in columns or ()}
        self._tested = frozenset() if row_filter is None else row_filter.columns
        self._check_tested()
        self._span = _span(row_start, row_stop) & Span.of_prefix(as_bytes(row_prefix, "row_prefix"))
        if keys_only:
            row_filter = KEYS_ONLY if row_filter is None else row_filter & KEYS_ONLY
        self._fields = {
            "column": _selection(self._columns),
            "time_range": _time_range(time_range),
            "filter": None if row_filter is None else row_filter.message,
            "cache_blocks": False,  # A job must not push the cluster's hot rows out of memory.
        }

    def shards(self, table: Table) -> list[Shard]:
        require_families(table, map(_family, self._columns | self._tested))
        with brief_session(table.store.access) as session:
            return session.retry(lambda: self._cut(session, table.name))

    def scan(self, table: Table, rows: tuple[Region, Span], skip: float) -> Iterator[Batch]:
        region, span = rows
        with Session(table.store.access) as session:
            if skip:
                span = Span(key_within(session, region, span, skip), span.stop)
            with closing(scan_span(session, table.name, span, self._fields, region)) as pages:
                for page in pages:
                    yield Batch(page.rows, page.size, partial(_place, page.rows))

    def _cut(self, session: Session, table: str) -> list[Shard]:
        spans = {it: Span(it.start, it.end) & self._span for it in list_regions(session, table)}
        spans = {region: span for region, span in spans.items() if not span.is_empty}
        for region in list(spans)[:1]:  # So that a bad filter, or a lack of rights, shows now.
            try_scan(session.channel(region.server), region, self._fields)
        sizes = admin.region_sizes(session, table, spans)
        return [
            Shard((it, span), (sizes.get(it.name, 0) << 20) + _UNCOUNTED_BYTES, [it.server.host])
            for it, span in spans.items()
        ]

    def _check_tested(self) -> None:
        for column in self._tested if self._columns else ():
            if not {column, _family(column)} & self._columns:
                raise HowdahError(
                    f"`row_filter` tests {printable(column)}, which the scan does not read, so "
                    "no row would meet it. Add it to `columns`."
                )


def _family(column: bytes) -> bytes:
    return column.partition(b":")[0]


def _selection(columns: set[bytes]) -> list[bytes]:
    """Encode the columns by family. A family that is named alone is read whole."""
    qualifiers: dict[bytes, list[bytes]] = {_family(column): [] for column in columns}
    for family, _, qualifier in (column.partition(b":") for column in columns):
        if family not in columns:
            qualifiers[family].append(qualifier)
    return [pb.Column(family=family, qualifier=found) for family, found in qualifiers.items()]


def _span(start: Text, stop: Text) -> Span:
    span = Span(as_bytes(start, "row_start"), as_bytes(stop, "row_stop"))
    check_option("row_stop", stop, not span.stop or span.start <= span.stop, "after row_start")
    return span


def _time_range(times: Any) -> bytes:
    is_pair = isinstance(times, list | tuple) and len(times) == 2
    check_option("time_range", times, is_pair, "(since, until), with None for an open end")
    since, until = (None if time is None else as_millis(time) for time in times)
    check_option("time_range", times, until is None or (since or 0) <= until, "in order")
    return pb.TimeRange(start=since, to=until)


def _place(rows: list[Row], index: int) -> str:
    return f"row {printable(rows[index].key)}"
