"""`howdah sandbox up --hbase`: HBase's own master, region server and ZooKeeper, in one JVM."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import msgspec

from howdah.errors import HowdahError
from howdah_hadoop.sandbox.service import Service
from howdah_hadoop.sandbox.site import HOST, free_ports
from howdah_hadoop.versions.line import Jars, Line
from howdah_hbase.client import admin
from howdah_hbase.client.session import Access, Session
from howdah_mapreduce.errors import TransientError

_RELEASES = Path(__file__).with_name("releases")
_CLIENT_PORT = "hbase.zookeeper.property.clientPort"
_OPENED = (
    "java.io java.lang java.lang.reflect java.nio java.util java.util.concurrent "
    "jdk.internal.misc jdk.internal.ref sun.nio.ch"
)
_SETTINGS = {
    "hbase.zookeeper.quorum": HOST,
    "hbase.master.hostname": HOST,
    "hbase.unsafe.regionserver.hostname": HOST,
    "hbase.master.info.port": "-1",
    "hbase.regionserver.info.port": "-1",
    # Its files are on the local disk, so that it starts beside HDFS, and not after it.
    "hbase.unsafe.stream.capability.enforce": "false",
    "hbase.wal.provider": "filesystem",
    "hbase.master.wait.on.regionservers.mintostart": "1",
    "hbase.master.wait.on.regionservers.maxtostart": "1",
    "hbase.regionserver.msginterval": "500",
    # After a pause of over 10 s, as when a laptop sleeps, the servers would give up.
    "hbase.zookeeper.property.maxSessionTimeout": "86400000",
    "zookeeper.session.timeout.localHBaseCluster": "86400000",
}


class HBaseService(Service):
    """The release that the version map pairs with the sandbox's Hadoop."""

    name = "hbase"
    main = ("org.apache.hadoop.hbase.master.HMaster", "start")

    def jars(self, line: Line) -> Jars:
        releases = {path.stem: path for path in _RELEASES.glob("*.toml")}
        if line.hbase not in releases:
            raise HowdahError(
                f"The map pairs Hadoop {line.name} with HBase {line.hbase or 'of no version'}, "
                f"but the sandbox has {' and '.join(sorted(releases))}. Choose another --hadoop."
            )
        return msgspec.toml.decode(releases[line.hbase].read_bytes(), type=Jars)

    def java_options(self, java: int) -> list[str]:
        opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED.split()]
        return [
            "-Xmx1g",
            "-XX:+UseSerialGC",
            "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
            *(opens if java > 8 else ()),
        ]

    def settings(self, data: Path) -> dict[str, str]:
        keys = (_CLIENT_PORT, "hbase.master.port", "hbase.regionserver.port")
        ports = dict(zip(keys, map(str, free_ports(len(keys))), strict=True))
        return {
            "hbase.tmp.dir": str(data),
            "hbase.rootdir": f"file://{data}/root",
            **_SETTINGS,
            **ports,
        }

    def address(self, settings: Mapping[str, str]) -> str:
        return f"{HOST}:{settings[_CLIENT_PORT]} (ZooKeeper)"

    def is_ready(self, settings: Mapping[str, str]) -> bool:
        znode = settings.get("zookeeper.znode.parent", "/hbase")
        access = Access(f"{HOST}:{settings[_CLIENT_PORT]}", znode, "sandbox", 20, 0, 0)
        try:
            with Session(access) as session:
                admin.families_by_table(session)  # The master answers this once it is initialised.
        except (TransientError, HowdahError):
            return False
        return True
