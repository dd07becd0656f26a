"""Finds the cluster that an `hdfs://` URL means."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from howdah.errors import HowdahError
from howdah_hadoop import environment
from howdah_hadoop.cluster import TYPE, HadoopCluster
from howdah_hadoop.hdfs import Hdfs
from howdah_hadoop.sandbox.layout import MODULE as SANDBOX

if TYPE_CHECKING:
    from howdah.runtime import Runtime

_DEFAULT = "clusters/default"
_HOW_TO_ADD = (
    "Set HADOOP_CONF_DIR to a folder with the cluster's site files, or add them as a "
    f"{TYPE} component. `howdah sandbox up` starts a cluster to try."
)


def connect(url: str, runtime: Runtime, cluster: object) -> Hdfs:
    """Return the HDFS of a URL. It is that of `cluster`, unless the URL names another."""
    authority = url.partition("://")[2].partition("/")[0]
    if "@" in authority:
        raise HowdahError("An hdfs:// URL takes no user or password. Set HADOOP_USER_NAME.")
    if isinstance(cluster, HadoopCluster) and (not authority or cluster.namespace(authority)):
        return cluster.file_system(authority)
    found = _by_authority(runtime, authority) if authority else _default_cluster(runtime, url)
    if found.kerberos and (engine := getattr(cluster, "engine", "yarn")) != "yarn":
        raise HowdahError(
            f"{url} is secured with Kerberos, which Howdah does not support on "
            f"{engine.title()}. Run the job with --on {found.id}, or on the local engine."
        )
    return found.file_system(authority)


def _default_cluster(runtime: Runtime, url: str) -> HadoopCluster:
    for ids in candidates(runtime):
        if len(ids) > 1:
            raise HowdahError(
                f"{url} could be on {' or '.join(ids)}. Write hdfs://NAMENODE/PATH, or declare "
                f"{_DEFAULT} as a link to one of them."
            )
        if ids:
            cluster: HadoopCluster = runtime.lookup(ids[0])
            return cluster
    raise HowdahError(f"No cluster is known for {url}. {_HOW_TO_ADD}")


def _by_authority(runtime: Runtime, authority: str) -> HadoopCluster:
    seen: dict[str, str] = {}
    for ids in candidates(runtime):
        matches: dict[tuple[str, ...], HadoopCluster] = {}
        for id in ids:
            try:
                cluster: HadoopCluster = runtime.lookup(id)
                if space := cluster.namespace(authority):
                    matches.setdefault(space.urls, cluster)
                seen[id] = ", ".join(f"hdfs://{each.authority}" for each in cluster.namespaces)
            except HowdahError as error:
                seen[id] = str(error)
        if len(matches) > 1:
            raise HowdahError(
                f"{' and '.join(match.id for match in matches.values())} each call their own HDFS "
                f"hdfs://{authority}. Declare {_DEFAULT} as a link to one of them."
            )
        if matches:
            return next(iter(matches.values()))
    known = "".join(f"\n  {id}: {what or 'no HDFS'}" for id, what in seen.items())
    raise HowdahError(
        f"No cluster has the NameNode or nameservice {authority!r}. "
        f"For a path on the default cluster, write hdfs:///PATH. {_HOW_TO_ADD}{known}"
    )


def candidates(runtime: Runtime) -> Iterator[list[str]]:
    """Yield groups of component ids, the most preferred group first."""
    declared = {found.id for found in runtime.components(on_error=lambda error: None)}
    # A fault in the default must be reported, or data would go to some other cluster.
    if any(runtime.catalog.suppliers(module := _DEFAULT.partition("/")[0])):
        runtime.catalog.manifest(module)
    if _DEFAULT in declared and runtime.component(_DEFAULT).type == TYPE:
        yield [_DEFAULT]
    ids = [found.id for found in runtime.components(TYPE, lambda error: None)]
    yield [id for id in ids if id == environment.COMPONENT]
    yield [id for id in ids if id == f"{SANDBOX}/hadoop"]
    yield [id for id in ids if id.startswith(f"{SANDBOX}/")]
    yield ids
