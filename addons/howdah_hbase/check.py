"""What `howdah cluster check` does about HBase."""

from howdah.errors import HowdahError, counted
from howdah_hadoop.check import Subject
from howdah_hbase.client import admin
from howdah_hbase.client.rpc import Address
from howdah_hbase.client.session import Session
from howdah_hbase.connect import QUORUM, access_to
from howdah_hbase.store import brief_session


def check(subject: Subject) -> str | None:
    """Reach ZooKeeper, the master and each region server, and compare versions."""
    if QUORUM not in subject.cluster.configuration:
        return None
    access = access_to(subject.cluster)
    with brief_session(access) as session:
        version, servers = admin.cluster_status(session)
        tables = admin.families_by_table(session)
        for server in servers:
            _reach(session, server)
    if not servers:
        raise HowdahError(f"HBase at {access.quorum} has no live region server. Start one.")
    line = subject.line
    if line and line.hbase and version.partition(".")[0] != line.hbase.partition(".")[0]:
        raise HowdahError(
            f"The cluster has HBase {version}, but the map pairs Hadoop {line.name} with HBase "
            f"{line.hbase}, and clients work only within a major version. If jobs do work, declare "
            "the line with your own `hbase`, by `howdah cluster support`."
        )
    counts = counted(len(servers), "region server"), counted(len(tables), "table")
    return f"HBase {version} at {access.quorum} has {' and '.join(counts)}."


def _reach(session: Session, server: Address) -> None:
    try:
        session.channel(server)
    except ConnectionError as error:
        raise HowdahError(
            f"A region server is out of reach: {error}. The submitter and the nodes must resolve "
            "its name, and be let through to its port."
        ) from None
