"""Sends changes to the servers of their rows, until each has been accepted."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from functools import cache

from howdah_hbase.client import messages as pb
from howdah_hbase.client.regions import list_regions
from howdah_hbase.client.rpc import Address, server_error
from howdah_hbase.client.scanner import Region
from howdah_hbase.client.session import Session

Change = tuple[bytes, bytes, bytes]
"""A row's key, its `action`, and its encoded cells."""

PUTS, DELETES = 2, 3

# The fault of one region or row comes without a word on whether to retry.
_FINAL = (
    "AccessDeniedException",
    "ConstraintException",
    "DoNotRetryIOException",
    "FailedSanityCheckException",
    "IllegalArgumentException",
    "NoSuchColumnFamilyException",
    "SpaceLimitingException",
)


@cache
def action(kind: int, cells: int) -> bytes:
    """Encode a field of `RegionAction`. The server finds the row in the cells."""
    mutation = pb.MutationProto(mutate_type=kind, associated_cell_count=cells)
    return pb.RegionAction(action=pb.Action(mutation=mutation))


class Mutator:
    """Writes to one table. A region that faults gets all its changes again, in their order."""

    def __init__(self, session: Session, table: str) -> None:
        self._session = session
        self._table = table
        self._regions: list[Region] = []

    def apply(self, changes: list[Change]) -> None:
        left = list(changes)
        self._session.retry(lambda: self._send(left))

    def _send(self, left: list[Change]) -> None:
        """Try each change once, and keep in `left` those that may not have been applied."""
        regions = self._regions or list_regions(self._session, self._table)
        starts = [region.start for region in regions[1:]]
        by_number = defaultdict(list)
        for change in left:
            by_number[bisect_right(starts, change[0])].append(change)
        shares: defaultdict[Address, dict[Region, list[Change]]] = defaultdict(dict)
        for number, changes in by_number.items():
            shares[regions[number].server][regions[number]] = changes
        self._regions = []
        for server, share in shares.items():
            self._session.channel(server).send("Multi", *_request(share))
        try:
            faults = [f for server, share in shares.items() for f in self._settle(server, share)]
        finally:
            left[:] = [it for share in shares.values() for rest in share.values() for it in rest]
        if faults:
            raise faults[0]
        self._regions = regions

    def _settle(self, server: Address, share: dict[Region, list[Change]]) -> list[Exception]:
        """Read a server's reply, and take the regions that succeeded out of its share."""
        reply = pb.MultiResponse.read(self._session.channel(server).receive()[0])
        faults = []
        for region, result in zip(list(share), reply.all("regionActionResult"), strict=True):
            if fault := _fault(result):
                faults.append(fault)
            else:
                del share[region]
        return faults


def _request(share: dict[Region, list[Change]]) -> tuple[bytes, bytes]:
    actions = [
        pb.RegionAction(region=region.specifier) + b"".join([change[1] for change in changes])
        for region, changes in share.items()
    ]
    cells = b"".join([change[2] for changes in share.values() for change in changes])
    return pb.MultiRequest(regionAction=actions), cells


def _fault(raw: bytes) -> Exception | None:
    result = pb.RegionActionResult.read(raw)
    rows = map(pb.ResultOrException.read, set(result.all("resultOrException")))
    for fields in (result, *rows):
        if fields.all("exception"):
            pair = pb.NameBytesPair.read(fields.bytes("exception"))
            kind = pair.text("name")
            return server_error(kind, pair.text("value"), kind.endswith(_FINAL))
    return None
