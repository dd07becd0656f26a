"""One scanner on one region. It knows nothing of faults."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from howdah_hbase.client import messages as pb
from howdah_hbase.client.cells import Names, decode_rows
from howdah_hbase.client.rpc import Address, Channel, Refused
from howdah_hbase.rows import Row, printable
from howdah_mapreduce.formats.base import MAX_RECORD_BYTES, too_large

_BY_NAME = 1
_PAGE_BYTES = 1 << 20  # As the server weighs cells in its heap, which is about twice their size.
_ALL_ROWS = (1 << 31) - 1


class Region(NamedTuple):
    """The rows from `start` up to `end`. An empty `end` is the end of the table."""

    start: bytes
    end: bytes
    name: bytes
    server: Address

    @property
    def specifier(self) -> bytes:
        return pb.RegionSpecifier(type=_BY_NAME, value=self.name)


class Page(NamedTuple):
    """Whole rows, in order. There are none if the server has only said that it is still looking."""

    rows: list[Row]
    size: int


def try_scan(channel: Channel, region: Region, scan: Mapping[str, Any]) -> None:
    """Have the server accept a scan, and read nothing."""
    request = pb.ScanRequest(
        region=region.specifier, scan=pb.Scan(**scan), number_of_rows=0, close_scanner=True
    )
    channel.call("Scan", request)


def scan_region(
    channel: Channel, region: Region, scan: Mapping[str, Any], rows: int = _ALL_ROWS
) -> Generator[Page, None, None]:
    """Yield the pages of a scan, given as fields of `Scan`. A page has at most `rows` rows."""
    ask = {
        "number_of_rows": rows,
        "client_handles_partials": True,
        "client_handles_heartbeats": True,
    }
    opening = pb.Scan(**scan, max_result_size=_PAGE_BYTES)
    channel.send("Scan", pb.ScanRequest(region=region.specifier, scan=opening, **ask))
    names, joiner, sequence, more = Names(), _Joiner(), 0, True
    while more:
        raw, block = channel.receive()
        reply = pb.ScanResponse.read(raw)
        scanner = reply.number("scanner_id")
        if more := bool(reply.number("more_results", 1) and reply.number("more_results_in_region")):
            # The server reads the next page while the job works on this one.
            channel.send("Scan", pb.ScanRequest(scanner_id=scanner, next_call_seq=sequence, **ask))
            sequence += 1
        found = decode_rows(block, reply.all("cells_per_result"), names)
        is_cut = reply.all("partial_flag_per_result")[-1:] != [0]
        try:
            yield Page(joiner.whole(found, len(block), more and is_cut), len(block))
        except GeneratorExit:
            if more:
                _release(channel, scanner)
            raise


def _release(channel: Channel, scanner: int) -> None:
    with suppress(OSError, Refused):  # Then its lease runs out.
        channel.receive()
        channel.call("Scan", pb.ScanRequest(scanner_id=scanner, close_scanner=True))


class _Joiner:
    """Holds back a row that a page has cut, until the rest of it has come."""

    def __init__(self) -> None:
        self._row: Row | None = None
        self._size = 0

    def whole(self, rows: list[Row], size: int, last_is_cut: bool) -> list[Row]:
        if held := self._row:
            if rows and rows[0].key == held.key:
                held.cells.update(rows.pop(0).cells)
            self._size = 0 if rows else self._size + size
            if self._size > MAX_RECORD_BYTES:
                remedy = "Name the `columns` that the job needs."
                raise too_large("row", remedy, f"row {printable(held.key)}")
            rows.insert(0, held)
        self._row = rows.pop() if rows and last_is_cut else None
        if self._row is not held:
            self._size = 0
        return rows
