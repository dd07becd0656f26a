"""Tries, one by one, the things that a job needs of a cluster."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from howdah.errors import HowdahError, counted, unknown
from howdah_hadoop import hookspecs
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.versions import Line, match_line, streaming_jar
from howdah_hadoop.versions.line import java_version
from howdah_hadoop.yarn import deployment, probe
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.containers import Containers
from howdah_hadoop.yarn.rest import Yarn
from howdah_hadoop.yarn.settings import QUEUE, Settings
from howdah_hadoop.yarn.store import Store
from howdah_mapreduce.options import DEFAULT_MEMORY, Options

if TYPE_CHECKING:
    from howdah.runtime import Runtime

_PROBE = f'echo "python: $({probe.DESCRIBE_PYTHON})"\n"$JAVA_HOME/bin/java" -version'
_PROBE_SECONDS = 120


class Finding(NamedTuple):
    """The outcome of one check. The text of a failed one says what to change."""

    check: str
    status: Literal["ok", "failed", "skipped"]
    text: str


class Subject:
    """The cluster that is being checked, and what checks have learnt of it."""

    def __init__(self, cluster: HadoopCluster, runtime: Runtime, queue: str | None) -> None:
        self.cluster = cluster
        self.runtime = runtime
        self.options = Options(queue=queue)
        self.line: Line | None = None

    @cached_property
    def yarn(self) -> Yarn:
        return Yarn(self.cluster)

    @cached_property
    def connection(self) -> Connection:
        return Connection(self.cluster, self.runtime, self.options)

    @cached_property
    def answers(self) -> list[probe.Answer]:
        return probe.probe(self.connection, _PROBE, seconds=_PROBE_SECONDS)


Check = Callable[[Subject], str | None]
"""Returns what it found, or None if it does not apply, or raises `HowdahError`."""


def check_cluster(subject: Subject) -> Iterator[Finding]:
    """Run each check whose prerequisites have passed, and then those of add-ons."""
    passed = set()
    plugins, hook = subject.runtime.plugins, hookspecs.howdah_cluster_checks

    def of_addon(name: str, subject: Subject) -> str | None:
        check: Check = plugins.load(hook, "cluster check", name)
        return check(subject)

    checks = _CHECKS.copy()
    checks += [(name, partial(of_addon, name), ()) for name in plugins.offers(hook)]
    for name, check, needs in checks:
        if lacking := [need for need in needs if need not in passed]:
            yield Finding(name, "skipped", f"It needs {' and '.join(lacking)}.")
            continue
        try:
            text = check(subject)
        except (HowdahError, OSError) as error:
            yield Finding(name, "failed", str(error))
        else:
            passed.add(name)
            if text:
                yield Finding(name, "ok", text)


def _configuration(subject: Subject) -> str:
    cluster = subject.cluster
    cluster.require_yarn()
    Settings(cluster.configuration, subject.options, {})
    return f"{len(cluster.configuration)} properties, for MapReduce on YARN as {cluster.user}."


def _hdfs(subject: Subject) -> str:
    store, content = Store(subject.cluster), os.urandom(16)
    folder = store.run_folder(f"task-{content.hex()[:12]}")
    try:
        store.hdfs.write(path := f"{folder}/check", content)
        with store.hdfs.open(path) as file:
            if file.read() != content:
                raise HowdahError(f"{path} did not read back as written. Check any HTTP proxy.")
    finally:
        store.hdfs.remove(folder)
    return f"Wrote and read a file in {folder.rpartition('/')[0]}."


def _yarn(subject: Subject) -> str:
    yarn = subject.yarn
    metrics = yarn.get("metrics")["clusterMetrics"]
    if not (nodes := int(metrics["activeNodes"])):
        raise HowdahError(f"No NodeManager is working. Start one, or see {yarn.url}/cluster/nodes.")
    most = yarn.call("POST", "apps/new-application").json()["maximum-resource-capability"]
    settings = Settings(subject.cluster.configuration, subject.options, {})
    Containers(settings, DEFAULT_MEMORY).check(int(most["memory"]))
    return f"{yarn.url} has {counted(nodes, 'node')} with {metrics['totalMB']} MB."


def _version(subject: Subject) -> str:
    version, runtime = subject.yarn.version, subject.runtime
    subject.line = line = match_line(version, subject.cluster.version, runtime)
    jar = streaming_jar(line, offline=runtime.offline)
    return f"Hadoop {version} is of line {line.name}, whose jobs use {jar.name}."


def _queue(subject: Subject) -> str:
    name = subject.connection.settings.given.text(QUEUE, "default")
    queues = set(_leaf_queues(subject.yarn.get("scheduler")))
    try:
        _ = subject.answers  # Rules may place or create queues, so only a job can tell.
    except HowdahError as error:
        if queues and name.rpartition(".")[2] not in {it.rpartition(".")[2] for it in queues}:
            raise HowdahError(
                f"{unknown('queue', name, queues)} Name it with --queue or {QUEUE}.\n{error}"
            ) from None
        raise
    return f"{name} ran a probe on {', '.join(sorted({host for host, _ in subject.answers}))}."


def _leaf_queues(node: Any) -> Iterator[str]:
    """Search a scheduler's description, whose shape differs between schedulers and versions."""
    is_table = isinstance(node, dict)
    children = node.values() if is_table else node if isinstance(node, list) else ()
    below = [name for child in children for name in _leaf_queues(child)]
    yield from below or ([node["queueName"]] if is_table and "queueName" in node else [])


def _java(subject: Subject) -> str:
    line = subject.line
    assert line  # The check "version" has passed.
    versions = set()
    for host, output in subject.answers:
        if not (version := java_version(output)):
            raise HowdahError(
                f"Tasks on {host} can't run $JAVA_HOME/bin/java. "
                "Name JAVA_HOME in yarn.nodemanager.env-whitelist."
            )
        if version < line.java[0]:
            raise HowdahError(
                f"Tasks on {host} get Java {version}, and Hadoop {line.name} needs Java "
                f"{line.java_range}. Point JAVA_HOME in that node's hadoop-env.sh at one."
            )
        versions.add(version)
    shown = " and ".join(map(str, sorted(versions)))
    # The probe has just run on it, so a newer Java is no failure.
    fit = "newer than" if max(versions) > line.java[1] else "within"
    return f"The nodes have Java {shown}, {fit} the range of line {line.name}, {line.java_range}."


def _python(subject: Subject) -> str:
    hosts = {}
    for host, output in subject.answers:
        description = "".join(re.findall(r"^python: (.*)", output, re.MULTILINE))
        try:
            hosts[deployment.reported_platform(description, subject.cluster)] = host
        except HowdahError as error:
            raise HowdahError(f"On {host}: {error}") from None
    if len({platform[:3] for platform in hosts}) > 1:
        found = ", and ".join(f"{host} has {platform}" for platform, host in hosts.items())
        raise HowdahError(
            f"The nodes differ: {found}. In the declaration of {subject.cluster.id}, set `python` "
            "to a version that all have, or ship one with `python_archive`."
        )
    if len(hosts) == 1:
        subject.connection.remember(*hosts)
    return f"The nodes have {' and '.join(map(str, hosts))}."


_CHECKS: list[tuple[str, Check, tuple[str, ...]]] = [
    ("configuration", _configuration, ()),
    ("HDFS", _hdfs, ("configuration",)),
    ("YARN", _yarn, ("configuration",)),
    ("version", _version, ("YARN",)),
    ("queue", _queue, ("HDFS", "version")),
    ("Java", _java, ("queue",)),
    ("Python", _python, ("queue",)),
]
