"""Finds a cluster's servers, keeps connections to them, and outlasts their passing faults."""

from __future__ import annotations

import logging
import random
import time
from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

from howdah_hbase.client import messages as pb
from howdah_hbase.client.rpc import Address, Channel
from howdah_mapreduce.errors import TransientError

_Result = TypeVar("_Result")

_META_NODE = "meta-region-server"
_MAGIC = b"PBUF"
_ZOOKEEPER_SECONDS = 5
_LONGEST_PAUSE = 10


class Access(NamedTuple):
    """How to reach an HBase."""

    quorum: str  # HOST:PORT,HOST:PORT
    znode: str
    user: str
    timeout: float  # Seconds for one call.
    retries: int
    pause: float  # Seconds before the second retry. It doubles from there.
    meta: Address | None = None  # Where the catalog was last seen, which spares ZooKeeper.


class Session:
    """One thread's connections."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self._nodes = {_META_NODE: access.meta} if access.meta else {}
        self._channels: dict[tuple[Address, str], Channel] = {}
        self._faults = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._disconnect()

    def channel(self, address: Address, service: str = "ClientService") -> Channel:
        if (key := (address, service)) not in self._channels:
            self._channels[key] = Channel(*key, self.access.user, self.access.timeout)
        return self._channels[key]

    def master(self) -> Channel:
        return self.channel(self._server("master"), "MasterService")

    def meta(self) -> Address:
        """Return the server of hbase:meta, the catalog of regions."""
        return self._server(_META_NODE)

    def retry(self, attempt: Callable[[], _Result]) -> _Result:
        """Call a function until it raises no `OSError`."""
        while True:
            try:
                result = attempt()
            except OSError as fault:
                self.recover(fault)
            else:
                self.note_progress()
                return result

    def note_progress(self) -> None:
        """Begin the count of faults anew."""
        self._faults = 0

    def recover(self, fault: OSError) -> None:
        """Drop all connections and wait, or give up if too many faults have come in a row."""
        self._disconnect()
        if self._faults >= self.access.retries:
            raise TransientError(
                f"HBase at {self.access.quorum} does not answer: {fault}"
            ) from None
        if self._faults:  # A first one is mostly a region that has moved, or an idle connection.
            self._nodes.clear()
            pause = min(self.access.pause * 2 ** min(self._faults - 1, 20), _LONGEST_PAUSE)
            time.sleep(pause * random.SystemRandom().uniform(1, 1.2))
        self._faults += 1

    def _disconnect(self) -> None:
        while self._channels:
            self._channels.popitem()[1].close()

    def _server(self, node: str) -> Address:
        if node not in self._nodes:
            data = _read_znode(self.access.quorum, f"{self.access.znode}/{node}")
            # It starts with a marker byte, and the length and the id of its writer.
            message = data[5 + int.from_bytes(data[1:5]) :].removeprefix(_MAGIC)
            self._nodes[node] = address_of(pb.ServerNode.read(message).bytes("server"))
        return self._nodes[node]


def address_of(server_name: bytes) -> Address:
    server = pb.ServerName.read(server_name)
    return Address(server.text("host_name"), server.number("port"))


def _read_znode(quorum: str, path: str) -> bytes:
    from kazoo.client import KazooClient
    from kazoo.exceptions import KazooException, NoNodeError
    from kazoo.handlers.threading import KazooTimeoutError

    client = KazooClient(quorum, logger=logging.Logger("kazoo", logging.CRITICAL))
    try:
        client.start(_ZOOKEEPER_SECONDS)
        data: bytes = client.get_async(path).get(timeout=_ZOOKEEPER_SECONDS)[0]
    except NoNodeError:
        raise ConnectionError(f"ZooKeeper has no {path}") from None
    except (KazooException, KazooTimeoutError) as error:
        raise ConnectionError(f"ZooKeeper: {error or type(error).__name__}") from None
    finally:
        client.stop()
        client.close()
    return data
