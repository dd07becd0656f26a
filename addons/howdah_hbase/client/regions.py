"""Where a table's rows are."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

from howdah_hbase.client import messages as pb
from howdah_hbase.client.rpc import Address
from howdah_hbase.client.scanner import Region, scan_region
from howdah_hbase.client.session import Session
from howdah_hbase.rows import Row

_CATALOG = b"hbase:meta,,1"
_COLUMNS = pb.Column(family=b"info", qualifier=[b"regioninfo", b"server"])


def list_regions(session: Session, table: str) -> list[Region]:
    """Return a table's regions in order. They cover all keys exactly once."""
    catalog = Region(b"", b"", _CATALOG, session.meta())
    # A region's name is TABLE,START,ID, and the catalog sorts names by those parts.
    scan = {"column": _COLUMNS, "start_row": f"{table},,", "stop_row": f"{table} ,,"}
    pages = scan_region(session.channel(catalog.server), catalog, scan)
    regions = sorted(region for page in pages for row in page.rows for region in _serving(row))
    starts, ends = [it.start for it in regions], [it.end for it in regions]
    if [*starts, b""] != [b"", *ends] or not regions or b"" in ends[:-1]:
        raise ConnectionError(f"not all regions of {table} are open")
    return regions


def region_of(regions: list[Region], row: bytes) -> Region:
    return regions[bisect_right(regions, row, key=attrgetter("start")) - 1]


def _serving(row: Row) -> Iterator[Region]:
    """Yield a catalog row's region, unless it has been split or has never been opened."""
    info = pb.RegionInfo.read(row.cells.get(b"info:regioninfo", b"").removeprefix(b"PBUF"))
    host, _, port = row.cells.get(b"info:server", b"").decode().rpartition(":")
    if host and not (info.number("split") or info.number("offline")):
        server = Address(host, int(port))
        yield Region(info.bytes("start_key"), info.bytes("end_key"), row.key, server)
