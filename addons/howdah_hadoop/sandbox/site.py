"""The sandbox's site files, which serve its servers, its containers and its clients alike."""

import os
import random
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from howdah.errors import HowdahError
from howdah_hadoop.sandbox.files import class_path
from howdah_hadoop.sandbox.java import QUICK_START, Java
from howdah_hadoop.sandbox.processes import MARK, mark_of
from howdah_hadoop.sitexml import NOT_IN_XML

HOST = "localhost"
QUEUES = {"default": 80, "second": 20}
# Room for two application masters of 1 GiB and two tasks of 1.5 GiB.
NODE_MEMORY_MB = 5120

_FIXED_ADDRESSES = (
    "dfs.namenode.rpc-address",
    "dfs.namenode.http-address",
    "yarn.resourcemanager.address",
    "yarn.resourcemanager.admin.address",
    "yarn.resourcemanager.resource-tracker.address",
    "yarn.resourcemanager.scheduler.address",
    "yarn.resourcemanager.webapp.address",
    "mapreduce.jobhistory.address",
    "mapreduce.jobhistory.admin.address",
    "mapreduce.jobhistory.webapp.address",
)
# Nodes tell the masters their ports, so the system may choose them.
_NODE_ADDRESSES = (
    "dfs.datanode.address",
    "dfs.datanode.http.address",
    "dfs.datanode.ipc.address",
    "yarn.nodemanager.address",
    "yarn.nodemanager.localizer.address",
    "yarn.nodemanager.webapp.address",
)
# Below the range that systems hand out on their own, so that no connection takes a chosen port.
_PORTS = range(20000, 32768)

_FILES = {
    "capacity-scheduler.xml": ("yarn.scheduler.capacity.",),
    "mapred-site.xml": ("mapreduce.", "mapred.", "yarn.app.mapreduce."),
    "yarn-site.xml": ("yarn.",),
    "hdfs-site.xml": ("dfs.",),
    "core-site.xml": ("",),
}

_HDFS = {
    "dfs.datanode.hostname": HOST,
    "dfs.replication": "1",
    "dfs.heartbeat.interval": "1",
    "dfs.namenode.fs-limits.min-block-size": "1024",
    "dfs.namenode.safemode.extension": "0",
    # Closing a file waits for the DataNode's report, by default in steps of 400 ms.
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "20",
    "dfs.client.block.write.locateFollowingBlock.retries": "10",
}
_YARN = {
    "yarn.resourcemanager.hostname": HOST,
    "yarn.resourcemanager.connect.max-wait.ms": "120000",
    "yarn.resourcemanager.connect.retry-interval.ms": "250",
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "100",
    "yarn.cluster.max-application-priority": "10",
    "yarn.scheduler.minimum-allocation-mb": "128",
    "yarn.scheduler.maximum-allocation-mb": str(NODE_MEMORY_MB),
    "yarn.nodemanager.hostname": HOST,
    "yarn.nodemanager.resource.memory-mb": str(NODE_MEMORY_MB),
    "yarn.nodemanager.resource.cpu-vcores": str(os.cpu_count() or 1),
    "yarn.nodemanager.aux-services": "mapreduce_shuffle",
    "yarn.nodemanager.env-whitelist": "JAVA_HOME,PATH,LANG,TZ",
    "yarn.nodemanager.vmem-check-enabled": "false",
    # By default Hadoop 3 leaves containers' memory to cgroups, of which a sandbox has none.
    "yarn.nodemanager.resource.memory.enforced": "false",
    # On a disk that is 90% full, jobs would otherwise wait for ever.
    "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
    "yarn.log-aggregation-enable": "false",
    "yarn.scheduler.capacity.maximum-am-resource-percent": "0.5",
    "yarn.scheduler.capacity.root.queues": ",".join(QUEUES),
    **{f"yarn.scheduler.capacity.root.{q}.capacity": str(share) for q, share in QUEUES.items()},
    **{f"yarn.scheduler.capacity.root.{q}.user-limit-factor": "10" for q in QUEUES},
}
_MAPREDUCE = {
    "mapreduce.framework.name": "yarn",
    "mapreduce.shuffle.port": "0",
    "mapreduce.client.submit.file.replication": "1",
    "mapreduce.client.completion.pollinterval": "200",
    "mapreduce.client.progressmonitor.pollinterval": "200",
    # On so small a cluster, waiting reducers would take the room of the maps.
    "mapreduce.job.reduce.slowstart.completedmaps": "1.0",
    "mapreduce.jvm.add-opens-as-default": "false",
    "yarn.app.mapreduce.am.resource.mb": "1024",
    "yarn.app.mapreduce.am.command-opts": "-Xmx640m",
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100",
}


def site_settings(folder: Path, java: Java) -> dict[str, str]:
    """All the properties of a new sandbox in `folder`, with ports that are free now."""
    ports = free_ports(len(_FIXED_ADDRESSES))
    fixed = {key: f"{HOST}:{port}" for key, port in zip(_FIXED_ADDRESSES, ports, strict=True)}
    task_options = " ".join([*java.opens, "-Dhadoop.metrics.log.level=WARN"])
    return {
        "fs.defaultFS": f"hdfs://{fixed['dfs.namenode.rpc-address']}",
        "ipc.client.connect.retry.interval": "250",
        **fixed,
        **dict.fromkeys(_NODE_ADDRESSES, f"{HOST}:0"),
        **_HDFS,
        **_YARN,
        **_MAPREDUCE,
        "yarn.log.server.url": (
            f"http://{fixed['mapreduce.jobhistory.webapp.address']}/jobhistory/logs"
        ),
        "yarn.nodemanager.admin-env": f"MALLOC_ARENA_MAX=4,{MARK}={mark_of(folder)}",
        "yarn.application.classpath": ",".join(class_path(folder)),
        "mapreduce.application.classpath": ",".join(class_path(folder)),
        "yarn.app.mapreduce.am.admin-command-opts": " ".join([*java.opens, *QUICK_START]),
        "mapreduce.admin.map.child.java.opts": task_options,
        "mapreduce.admin.reduce.child.java.opts": task_options,
    }


def write_site_files(
    folder: Path, settings: Mapping[str, str], services: Iterable[str] = ()
) -> None:
    """Write each property to the file where Hadoop's users expect it."""
    files = {f"{name}-site.xml": (f"{name}.",) for name in services} | _FILES
    roots = {name: ElementTree.Element("configuration") for name in files}
    for key, value in settings.items():
        if NOT_IN_XML.search(key + value):
            raise HowdahError(f"The setting {key!r} holds a control character. Remove it.")
        file = next(name for name, prefixes in files.items() if key.startswith(prefixes))
        entry = ElementTree.SubElement(roots[file], "property")
        ElementTree.SubElement(entry, "name").text = key
        ElementTree.SubElement(entry, "value").text = value
    folder.mkdir(parents=True, exist_ok=True)
    for name, root in roots.items():
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(folder / name, "utf-8", xml_declaration=True)


def free_ports(count: int) -> list[int]:
    """Choose ports on loopback that are free now."""
    ports = []
    for port in random.SystemRandom().sample(_PORTS, len(_PORTS)):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise HowdahError(f"No ports from {_PORTS.start} to {_PORTS[-1]} are free on 127.0.0.1.")
