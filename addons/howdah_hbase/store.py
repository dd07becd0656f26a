"""An HBase table as a run knows it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from howdah.errors import HowdahError, unknown
from howdah_hbase.client.session import Access, Session
from howdah_hbase.rows import printable
from howdah_mapreduce.errors import TransientError
from howdah_mapreduce.storage.tables import Table

SCHEME = "hbase"
LIBRARIES = ("kazoo",)

_RETRIES_BEFORE_SUBMISSION = 2


class Store(NamedTuple):
    """The `store` of a table."""

    access: Access
    families: tuple[bytes, ...]


def require_families(table: Table, families: Iterable[bytes]) -> None:
    for family in sorted(set(families) - set(table.store.families)):
        known = map(printable, table.store.families)
        raise unknown("column family", printable(family), known, str(table))


@contextmanager
def brief_session(access: Access) -> Iterator[Session]:
    """Lend a session for which someone is waiting, and which so gives up soon."""
    retries = min(access.retries, _RETRIES_BEFORE_SUBMISSION)
    try:
        with Session(access._replace(retries=retries, pause=1)) as session:
            yield session
    except TransientError as error:
        raise HowdahError(
            f"{error}. Check that it is up, and hbase.zookeeper.quorum and zookeeper.znode.parent "
            "in hbase-site.xml."
        ) from None
