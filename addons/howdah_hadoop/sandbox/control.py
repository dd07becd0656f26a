"""Start, inspect and end a sandbox."""

import hashlib
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
from filelock import FileLock

from howdah.errors import HowdahError
from howdah_hadoop.sandbox import processes
from howdah_hadoop.sandbox.files import (
    class_path,
    copy_jars,
    plain_path,
    remove_folder,
    write_class_path,
)
from howdah_hadoop.sandbox.java import AGENT, Java, find_java, write_loopback_java
from howdah_hadoop.sandbox.layout import (
    DEFAULT_NAME,
    MAX_NODES,
    MODULE,
    clusters_folder,
    module_folder,
)
from howdah_hadoop.sandbox.servers import Servers, server_classes
from howdah_hadoop.sandbox.service import Service
from howdah_hadoop.sandbox.site import site_settings, write_site_files
from howdah_hadoop.versions.jars import fetch_jars
from howdah_hadoop.versions.line import DEFAULT_LINE, Line, built_in_lines


class Cluster(msgspec.Struct, frozen=True):
    """A sandbox that has been started."""

    component: str
    """What to give to `--on`."""
    version: str
    nodes: int
    fingerprint: str
    """Stands for the options that it was started with, since a setting may be a password."""
    java: str
    configuration: str
    """The folder of site files for clients, fit for $HADOOP_CONF_DIR."""
    class_path: str
    """With this, `java` runs Hadoop's own command-line tools against the sandbox."""
    logs: str
    hdfs: str
    namenode: str
    resourcemanager: str
    historyserver: str
    services: dict[str, str] = {}
    """Where clients find the servers of add-ons, by name."""


class Status(msgspec.Struct, frozen=True):
    cluster: Cluster | None
    """None unless a start was completed."""
    servers: dict[str, int]
    """The process ids of the live servers, by name."""

    @property
    def stopped(self) -> list[str]:
        """The servers that were started, and are gone."""
        expected = (
            server_classes(self.cluster.nodes) | self.cluster.services if self.cluster else {}
        )
        return [name for name in expected if name not in self.servers]

    @property
    def is_up(self) -> bool:
        return self.cluster is not None and not self.stopped


class Sandbox:
    """The sandbox of one name, under the state folder that is in force when this is made."""

    def __init__(self, name: str = DEFAULT_NAME) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
            raise HowdahError(
                f"{name!r} can't name a sandbox. Use up to 40 lower-case letters, digits, "
                "- and _, and start with a letter."
            )
        self.name = name
        self.folder = clusters_folder() / name
        self._site_folder = module_folder() / name
        self._record = self.folder / "cluster.json"

    def up(
        self,
        line: Line | None = None,
        nodes: int = 1,
        settings: Mapping[str, str] | None = None,
        *,
        services: Sequence[Service] = (),
        offline: bool = False,
    ) -> Cluster:
        """Start the cluster unless it is up. What is left of a broken one is removed first."""
        line = line or built_in_lines()[DEFAULT_LINE]
        extra = dict(settings or {})
        if not 1 <= nodes <= MAX_NODES:
            raise HowdahError(f"A sandbox has from 1 to {MAX_NODES} nodes, not {nodes}.")
        if not line.servers:
            raise HowdahError(
                f"Hadoop {line.name} is declared without `servers`, so it has no sandbox. "
                "Declare it again with `howdah cluster support --sandbox`."
            )
        with self._lock():
            status = self.status()
            if status.cluster and status.is_up:
                return _unchanged(status.cluster, _fingerprint(line, nodes, extra), services)
            java = find_java(line)
            agent, *jars = fetch_jars(AGENT | line.servers, offline=offline)
            added = {it: fetch_jars(it.jars(line), offline=offline) for it in services}
            self._remove()
            try:
                return self._start(line, nodes, extra, java, agent, jars, added)
            except BaseException:
                # The logs stay, for the user to read.
                processes.end_processes(self.folder)
                raise

    def status(self) -> Status:
        try:
            cluster = msgspec.json.decode(self._record.read_bytes(), type=Cluster)
        except (FileNotFoundError, msgspec.DecodeError):
            cluster = None
        return Status(cluster, processes.running_services(self.folder))

    def down(self) -> bool:
        """End its processes and delete its files, HDFS included. False if there were none."""
        with self._lock():
            existed = self.folder.exists() or bool(processes.processes(self.folder))
            self._remove()
        return existed

    def _start(
        self,
        line: Line,
        nodes: int,
        extra: dict[str, str],
        java: Java,
        agent: Path,
        jars: list[Path],
        services: Mapping[Service, list[Path]],
    ) -> Cluster:
        self.folder.mkdir(mode=0o700)
        folder = plain_path(self.folder)
        settings, names = site_settings(folder, java), [service.name for service in services]
        for service, its_jars in services.items():
            settings |= service.settings(folder / "data" / service.name)
            copy_jars(folder / f"lib-{service.name}", its_jars)
        settings |= line.settings | extra
        write_site_files(folder / "conf", settings, names)
        write_class_path(folder, jars)
        write_loopback_java(folder / "java", java, agent)
        Servers(folder, java, nodes, settings, list(services)).start()
        if exposed := processes.exposed_addresses(self.folder):
            raise HowdahError(
                f"The sandbox was stopped, because it listened on {', '.join(exposed)}, where "
                "other machines could reach it. Set JAVA_HOME to an OpenJDK."
            )
        cluster = Cluster(
            component=f"{MODULE}/{self.name}",
            version=line.version,
            nodes=nodes,
            fingerprint=_fingerprint(line, nodes, extra),
            java=str(java.program),
            configuration=str(self._site_folder),
            class_path=":".join(class_path(folder)),
            logs=str(self.folder / "logs"),
            hdfs=settings["fs.defaultFS"],
            namenode=f"http://{settings['dfs.namenode.http-address']}",
            resourcemanager=f"http://{settings['yarn.resourcemanager.webapp.address']}",
            historyserver=f"http://{settings['mapreduce.jobhistory.webapp.address']}",
            services={service.name: service.address(settings) for service in services},
        )
        self._offer(settings, names)
        self._record.write_bytes(msgspec.json.encode(cluster))
        return cluster

    def _remove(self) -> None:
        self._offer(None)
        processes.end_processes(self.folder)
        remove_folder(self.folder)

    def _offer(self, settings: Mapping[str, str] | None, services: Iterable[str] = ()) -> None:
        """Add this sandbox to the module of components or, given None, take it out."""
        module = self._site_folder.parent
        with FileLock(self.folder.parent / ".module.lock"):
            if settings:
                write_site_files(self._site_folder, settings, services)
            else:
                shutil.rmtree(self._site_folder, ignore_errors=True)
            names = sorted(path.parent.name for path in module.glob("*/core-site.xml"))
            if names:
                draft = self.folder.parent / ".module.toml"
                draft.write_text("\n".join(map(_declaration, names)))
                draft.replace(module / "module.toml")
            else:
                shutil.rmtree(module, ignore_errors=True)

    def _lock(self) -> FileLock:
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        return FileLock(self.folder.with_name(f".{self.name}.up.lock"))


def sandboxes() -> list[Sandbox]:
    """Those that are up, or have left files behind."""
    return [Sandbox(folder.name) for folder in sorted(clusters_folder().glob("[a-z]*/"))]


def _fingerprint(line: Line, nodes: int, extra: dict[str, str]) -> str:
    options = (line.version, nodes, sorted((line.settings | extra).items()))
    return hashlib.sha256(ascii(options).encode()).hexdigest()[:8]


def _unchanged(cluster: Cluster, fingerprint: str, services: Sequence[Service]) -> Cluster:
    for lacking in (it.name for it in services if it.name not in cluster.services):
        raise HowdahError(
            f"{cluster.component} is up without --{lacking}. End it with `howdah sandbox down`, "
            "or start another beside it with --name."
        )
    if cluster.fingerprint != fingerprint:
        raise HowdahError(
            f"{cluster.component} is up with other options (Hadoop {cluster.version}, --nodes "
            f"{cluster.nodes}, and any -D). End it with `howdah sandbox down`, or start another "
            "beside it with --name."
        )
    return cluster


def _declaration(name: str) -> str:
    return (
        f"[components.{name}]\n"
        'type = "hadoop.configuration"\n'
        'description = "A Hadoop sandbox on this machine."\n'
    )
