"""What every job needs on a cluster: the Streaming jar, the runtime, its libraries and Python."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah.packages import Platform
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.hdfs import Hdfs, Status
from howdah_hadoop.versions import streaming_jar
from howdah_hadoop.yarn import archives
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.master import Resource
from howdah_hadoop.yarn.node import messages
from howdah_mapreduce.engines.archives import Archive, libraries_archive, runtime_archive

_OLDEST_PYTHON = (3, 11)


class Shipment(NamedTuple):
    """Files that are in HDFS, ready for the distributed cache."""

    jar: Status
    resources: list[Resource]

    @property
    def names(self) -> list[str]:
        files = [self.jar, *(resource.status for resource in self.resources)]
        return [file.path.rpartition("/")[2] for file in files]


def howdah_archives(
    connection: Connection, platform: Platform, libraries: Iterable[str] = ()
) -> list[Archive]:
    """Return the runtime, and the libraries that it needs for HDFS and for whatever is named."""
    imports = {*Hdfs.libraries, *libraries}
    return [runtime_archive(platform), libraries_archive(connection.runtime, imports, platform)]


def ship(connection: Connection, run: str, wanted: Sequence[Archive]) -> Shipment:
    """Put archives on the cluster, along with the Streaming jar and any `python_archive`."""
    jar = streaming_jar(connection.line, offline=connection.runtime.offline)
    wanted = [archives.file_archive("job.jar", "streaming", jar, ".jar"), *wanted]
    in_place = []
    if python := connection.cluster.python_archive:
        suffix, is_remote = archives.interpreter_suffix(python), python.startswith("hdfs://")
        if is_remote and (status := _remote_status(connection.cluster, python)):
            in_place.append(Resource(messages.INTERPRETER, status))
        elif not is_remote and Path(python).is_file():
            wanted.append(
                archives.file_archive(messages.INTERPRETER, "python", Path(python), suffix)
            )
        else:
            raise HowdahError(
                f"The `python_archive` of {connection.cluster.id} is missing: {python}"
            )
    statuses = connection.store.provide(run, wanted)
    shipped = [Resource(it.link, status) for it, status in zip(wanted, statuses, strict=True)]
    return Shipment(shipped[0].status, [*shipped[1:], *in_place])


def node_python(cluster: HadoopCluster) -> dict[str, str]:
    """Return the property that gives scripts the nodes' Python, as `$howdah_python`."""
    inside = f"{messages.INTERPRETER}/" if cluster.python_archive else ""
    return {"howdah.python": inside + cluster.python}


def reported_platform(description: str, cluster: HadoopCluster) -> Platform:
    """Read what node/describe.py printed, and refuse a Python that is missing or too old."""
    place = "in its `python_archive`" if cluster.python_archive else "on the nodes"
    fix = (
        f"In the declaration of {cluster.id}, set `python` to a Python 3.11 or later {place}"
        f"{'' if cluster.python_archive else ', or ship one with `python_archive`'}."
    )
    python, system, machine, *libc = [*description.split(), "", "", ""]
    if not machine:
        raise HowdahError(f"{cluster.python!r} is missing {place}, or is no Python 3. {fix}")
    if tuple(map(int, python.split("."))) < _OLDEST_PYTHON:
        raise HowdahError(f"{cluster.python!r} is Python {python} {place}, which is too old. {fix}")
    return Platform(python, system, machine, " ".join(libc).strip())


def _remote_status(cluster: HadoopCluster, url: str) -> Status | None:
    return cluster.file_system(url.removeprefix("hdfs://").partition("/")[0]).status(url)
