"""What an application on a cluster with Kerberos gets in place of the user's ticket."""

from __future__ import annotations

import base64
import os
import socket
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from howdah.errors import HowdahError

if TYPE_CHECKING:
    from howdah_hadoop.addresses import Namespace
    from howdah_hadoop.cluster import HadoopCluster
    from howdah_hadoop.hdfs import Status

_RENEWER = "yarn.resourcemanager.principal"
_SHUFFLE_KEY_BYTES = 20


def application_credentials(
    cluster: HadoopCluster, manager_url: str, shipped: Sequence[Status], used: Iterable[str]
) -> dict[str, dict[str, str]]:
    """Return new tokens for each HDFS that a job's files are on, and a key for its shuffle.

    The ResourceManager renews the tokens while the application runs, and then cancels them.
    """
    if not cluster.kerberos:
        return {}
    if encrypted := next((file for file in shipped if file.is_encrypted), None):
        raise HowdahError(
            f"{encrypted.path} is in an encryption zone. Nodes could not fetch it, since Howdah "
            "does not support KMS tokens. Keep the job's staging folders outside such zones."
        )
    if not (principal := cluster.configuration.text(_RENEWER)):
        raise HowdahError(
            f"The site files of {cluster.id} don't set {_RENEWER}, so nobody could renew the "
            "job's tokens. Copy it from the cluster's yarn-site.xml."
        )
    renewer = principal.replace("/_HOST@", f"/{urlsplit(manager_url).hostname}@")
    urls = [*used, *(file.path for file in shipped)]
    authorities = {"", *(url.split("/")[2] for url in urls if url.startswith("hdfs://"))}
    tokens = {
        f"hdfs://{space.authority}": cluster.file_system(space.authority).delegation_token(
            renewer, _service(cluster, space)
        )
        for space in set(map(cluster.namespace, authorities))
        if space
    }
    shuffle_key = base64.b64encode(os.urandom(_SHUFFLE_KEY_BYTES)).decode()
    return {"tokens": tokens, "secrets": {"MapReduceShuffleToken": shuffle_key}}


def _service(cluster: HadoopCluster, space: Namespace) -> str:
    """Return the name by which Hadoop's Java clients pick the token for a file system."""
    site = cluster.configuration
    if site.words(f"dfs.ha.namenodes.{space.authority}"):
        return f"ha-hdfs:{space.authority}"
    host, _, port = space.aliases[0].rpartition(":")
    if site.text("hadoop.security.token.service.use_ip", "true").lower() == "false":
        return f"{host}:{port}"
    try:
        return f"{socket.gethostbyname(host)}:{port}"
    except OSError as error:
        raise HowdahError(
            f"Can't find the IPv4 address of the NameNode {host} ({error.strerror}), which its "
            "tokens must name. Check this machine's DNS."
        ) from None
