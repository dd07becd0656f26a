"""Scans a range of keys, whatever becomes of its regions, scanners and connections meanwhile."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

from howdah_hbase.client.regions import list_regions, region_of
from howdah_hbase.client.scanner import Page, Region, scan_region
from howdah_hbase.client.session import Session


class Span(NamedTuple):
    """The keys from `start` up to `stop`. An empty `stop` is the end of the table."""

    start: bytes = b""
    stop: bytes = b""

    @classmethod
    def of_prefix(cls, prefix: bytes) -> Span:
        stem = prefix.rstrip(b"\xff")
        return cls(prefix, stem and stem[:-1] + bytes([stem[-1] + 1]))

    def __and__(self, other: Span) -> Span:
        stop = min(filter(None, (self.stop, other.stop)), default=b"")
        return Span(max(self.start, other.start), stop)

    @property
    def is_empty(self) -> bool:
        return bool(self.stop) and self.start >= self.stop


def scan_span(
    session: Session, table: str, span: Span, fields: Mapping[str, Any], region: Region | None
) -> Generator[Page, None, None]:
    """Yield each row once, in order. `region` is where the span's start was last seen."""
    start, is_read = span.start, False
    while True:
        try:
            region = region or region_of(list_regions(session, table), start)
            scan = {
                **fields,
                "start_row": start,
                "include_start_row": not is_read,
                "stop_row": span.stop,
                "include_stop_row": False,
            }
            with closing(scan_region(session.channel(region.server), region, scan)) as pages:
                for page in pages:
                    if page.rows:
                        start, is_read = page.rows[-1].key, True
                        session.note_progress()
                    yield page
            if not region.end or Span(region.end, span.stop).is_empty:
                return
            start, is_read = region.end, False
            session.note_progress()
        except OSError as fault:
            session.recover(fault)
        region = None


def key_within(session: Session, region: Region, span: Span, fraction: float) -> bytes:
    """Guess the key that lies this far between the first and the last row of a region's span."""
    forwards = {"start_row": span.start, "stop_row": span.stop}
    backwards = {"start_row": span.stop, "include_start_row": not span.stop, "reversed": True}
    try:
        keys = [_first_key(session, region, scan) for scan in (forwards, backwards)]
    except OSError as fault:
        session.recover(fault)
        return span.start
    width = max(map(len, keys))
    first, last = (int.from_bytes(key.ljust(width, b"\0")) for key in keys)
    guess = first + (last - first) * int(fraction * 1024) // 1024
    return max(span.start, min(guess.to_bytes(width), keys[1]))


def _first_key(session: Session, region: Region, scan: Mapping[str, Any]) -> bytes:
    with closing(scan_region(session.channel(region.server), region, scan, rows=1)) as pages:
        return next((page.rows[0].key for page in pages if page.rows), b"")
