"""Finds the cluster and the table that `hbase:TABLE` means."""

from __future__ import annotations

import logging
import re
from typing import TYPE_CHECKING

from howdah.errors import HowdahError, unknown
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.connect import candidates
from howdah_hbase.client import admin
from howdah_hbase.client.session import Access
from howdah_hbase.store import SCHEME, Store, brief_session
from howdah_mapreduce.storage.tables import Table

if TYPE_CHECKING:
    from howdah.runtime import Runtime

QUORUM = "hbase.zookeeper.quorum"

_TABLE = re.compile(r"(\w+:)?\w[\w.-]*")
_SERVER = re.compile(r"([\w.-]+|\[[\w:]+\])(?::(\d{1,5}))?")
_UNSUPPORTED = {
    "hbase.security.authentication": "simple",
    "hbase.client.netty.tls.enabled": "false",
    "hbase.zookeeper.property.client.secure": "false",
}
_HOW_TO_ADD = "`howdah sandbox up --hbase` starts an HBase to try."


def connect(name: str, runtime: Runtime, cluster: object) -> Table:
    """Return a table that exists and is enabled."""
    name, found = table_name(name), find_cluster(runtime, cluster)
    access = access_to(found)
    with brief_session(access) as session:
        if name not in (families := admin.families_by_table(session, name)):
            error = unknown("table", name, admin.families_by_table(session), found.id)
            raise HowdahError(f"{error} `howdah hbase create {name} FAMILY` creates it.")
        if not admin.is_enabled(session, name):
            raise HowdahError(f"The table {name} of {found.id} is disabled. Enable it in HBase.")
        access = access._replace(meta=session.retry(session.meta))
    logging.getLogger("howdah").info("%s:%s on %s", SCHEME, name, found.id)
    return Table(SCHEME, name, Store(access, tuple(families[name])))


def table_name(text: str) -> str:
    """Return the one spelling of a table's name."""
    if not _TABLE.fullmatch(text):
        raise HowdahError(
            f"{text!r} can't name a table. Write TABLE or NAMESPACE:TABLE, in letters, digits, "
            "_, - and dots. The cluster comes from --on, or from the default configuration."
        )
    return text.removeprefix("default:")


def find_cluster(runtime: Runtime, cluster: object) -> HadoopCluster:
    """Return the Hadoop cluster of `--on`, or else the most preferred one that has HBase."""
    if isinstance(cluster, HadoopCluster):
        return cluster
    for ids in candidates(runtime):
        clusters: list[HadoopCluster] = [runtime.lookup(id) for id in ids]
        found = {it.id: it for it in clusters if QUORUM in it.configuration}
        if len(found) > 1:
            raise HowdahError(
                f"The table could be on {' or '.join(found)}. Name one with --on, or declare "
                "clusters/default as a link to it."
            )
        if found:
            return found.popitem()[1]
    raise HowdahError(
        "No cluster with HBase is known. Put its hbase-site.xml among the site files of a "
        f"hadoop.configuration component, or in $HADOOP_CONF_DIR. {_HOW_TO_ADD}"
    )


def access_to(cluster: HadoopCluster) -> Access:
    """Read what a client needs from a cluster's site files, with HBase's own defaults."""
    site = cluster.configuration
    if QUORUM not in site:
        raise HowdahError(
            f"The site files of {cluster.id} don't set {QUORUM}. Add the cluster's hbase-site.xml "
            f"to them. {_HOW_TO_ADD}"
        )
    for key, supported in _UNSUPPORTED.items():
        if site.text(key, supported).lower() != supported:
            raise HowdahError(
                f"{site.where(key)}: {key} is {site.shown(key)}. Howdah does not support an HBase "
                "that is secured with Kerberos or TLS."
            )

    def number(key: str, default: int) -> int:
        if not (text := site.text(key, str(default))).isdecimal():
            raise HowdahError(f"{site.where(key)}: {key} is {site.shown(key)}. Write a number.")
        return int(text)

    return Access(
        _quorum(cluster, number("hbase.zookeeper.property.clientPort", 2181)),
        site.text("zookeeper.znode.parent", "/hbase").rstrip("/"),
        cluster.user,
        (number("hbase.rpc.timeout", 60_000) or 60_000) / 1000,
        number("hbase.client.retries.number", 15),
        number("hbase.client.pause", 100) / 1000,
    )


def _quorum(cluster: HadoopCluster, port: int) -> str:
    site = cluster.configuration
    servers = [_SERVER.fullmatch(it) for it in site.text(QUORUM).replace(",", " ").split()]
    if not servers or not all(it and 0 < int(it[2] or port) < 1 << 16 for it in servers):
        raise HowdahError(
            f"{site.where(QUORUM)}: {QUORUM} is {site.shown(QUORUM)}, with the client port {port}. "
            "Write HOST or HOST:PORT for each server, with commas between."
        )
    return ",".join(f"{it[1]}:{it[2] or port}" for it in servers if it)
