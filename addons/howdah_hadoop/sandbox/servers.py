"""Start Hadoop's own servers side by side, and wait until they can run a job."""

import http.client
import json
import os
import pwd
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from howdah.errors import HowdahError
from howdah_hadoop.sandbox.files import class_path
from howdah_hadoop.sandbox.java import QUICK_START, Java
from howdah_hadoop.sandbox.processes import MARK, SERVICE, mark_of
from howdah_hadoop.sandbox.service import Service

_START_SECONDS = 240
_NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"
_MASTERS = {
    "namenode": _NAMENODE,
    "resourcemanager": "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
    "historyserver": "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer",
}
_WORKERS = {
    "datanode": "org.apache.hadoop.hdfs.server.datanode.DataNode",
    "nodemanager": "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
}
# The rest of the user's environment may hold credentials, or options meant for other JVMs.
_INHERITED = ("PATH", "HOME", "LANG", "TZ")
_SHARED_FOLDERS = {
    "/tmp": "1777",
    "/tmp/hadoop-yarn": "755",
    "/tmp/hadoop-yarn/staging": "1777",
    "/tmp/hadoop-yarn/staging/history": "755",
}


def server_classes(nodes: int) -> dict[str, str]:
    """The main class of each server, by the name of its log."""
    workers = {f"{kind}{n + 1}": main for n in range(nodes) for kind, main in _WORKERS.items()}
    return _MASTERS | workers


@dataclass(frozen=True)
class Servers:
    folder: Path
    java: Java
    nodes: int
    settings: Mapping[str, str]
    services: Sequence[Service]

    def start(self) -> None:
        """Start all at once: each keeps trying until those that it needs are there."""
        (self.folder / "logs").mkdir()
        started = {name: self._spawn(name, arguments) for name, arguments in self._java_arguments()}
        deadline = time.monotonic() + _START_SECONDS
        for name, is_ready in self._conditions():
            while not _holds(is_ready):
                for other, process in started.items():
                    if process.poll() is not None:
                        raise self._failure(other, "stopped")
                if time.monotonic() > deadline:
                    raise self._failure(name, f"was not ready in {_START_SECONDS} s")
                time.sleep(0.2)

    def _java_arguments(self) -> Iterator[tuple[str, list[str]]]:
        options = [*self.java.opens, *QUICK_START, "-Xmx512m"]
        for name, main in server_classes(self.nodes).items():
            yield name, [*options, "-cp", ":".join(class_path(self.folder)), main]
        for it in self.services:
            jars = ":".join(class_path(self.folder, f"lib-{it.name}"))
            yield it.name, [*it.java_options(self.java.version), "-cp", jars, *it.main]

    def _spawn(self, name: str, arguments: list[str]) -> "subprocess.Popen[bytes]":
        java = [
            f"{self.folder}/java/bin/java",
            # Hadoop's defaults put all of a server's files under these two.
            f"-Dhadoop.tmp.dir={self.folder}/data/{name}",
            f"-Dyarn.log.dir={self.folder}/logs/{name}",
            f"-Djava.io.tmpdir={self.folder}/data/{name}",
            f"-Dhadoop.log.dir={self.folder}/logs",
            *arguments,
        ]
        script = f"exec {shlex.join(java)}"
        if _NAMENODE in arguments:
            script = f"{shlex.join(java)} -format -nonInteractive && {script}"
        environment = {key: os.environ[key] for key in _INHERITED if key in os.environ}
        environment |= {"JAVA_HOME": f"{self.folder}/java", MARK: mark_of(self.folder)}
        (self.folder / "data" / name).mkdir(parents=True)
        with self._log(name).open("wb") as log:
            return subprocess.Popen(
                ["/bin/sh", "-c", script],
                cwd=self.folder,
                env=environment | {SERVICE: name},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _conditions(self) -> Iterator[tuple[str, Callable[[], bool]]]:
        yield "namenode", lambda: self._namenode_state()["FSState"] == "Operational"
        yield "datanode1", lambda: self._namenode_state()["NumLiveDataNodes"] == self.nodes
        yield "resourcemanager", lambda: self._active_nodes() >= 0
        yield "nodemanager1", lambda: self._active_nodes() == self.nodes
        history = self.settings["mapreduce.jobhistory.webapp.address"]
        yield "historyserver", lambda: "historyInfo" in _request(history, "/ws/v1/history/info")
        yield "namenode", self._make_folders
        for service in self.services:
            yield service.name, partial(service.is_ready, self.settings)

    def _namenode_state(self) -> Any:
        query = "/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
        return _request(self.settings["dfs.namenode.http-address"], query)["beans"][0]

    def _active_nodes(self) -> int:
        address = self.settings["yarn.resourcemanager.webapp.address"]
        return int(_request(address, "/ws/v1/cluster/metrics")["clusterMetrics"]["activeNodes"])

    def _make_folders(self) -> bool:
        user = pwd.getpwuid(os.getuid()).pw_name
        address = self.settings["dfs.namenode.http-address"]
        for path, mode in (_SHARED_FOLDERS | {f"/user/{user}": "755"}).items():
            for operation in ("MKDIRS", "SETPERMISSION"):
                query = urlencode({"op": operation, "permission": mode, "user.name": user})
                _request(address, f"/webhdfs/v1{quote(path)}?{query}", "PUT")
        return True

    def _log(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def _failure(self, name: str, what: str) -> HowdahError:
        lines = self._log(name).read_text(errors="replace").splitlines()
        errors = [
            line for line in lines if line.startswith(("java.", "org.", "Caused by", "Error"))
        ]
        cause = (errors or lines or ["its log is empty"])[-1][:300]
        return HowdahError(f"The sandbox's {name} {what}: {cause}\nSee {self._log(name)}")


def _holds(condition: Callable[[], bool]) -> bool:
    try:
        return condition()
    except (OSError, http.client.HTTPException, ValueError, LookupError):
        return False


def _request(address: str, path: str, method: str = "GET") -> Any:
    # http.client, because it never sends a request for loopback through the user's proxy.
    connection = http.client.HTTPConnection(address, timeout=20)
    try:
        connection.request(method, path, headers={"Accept": "application/json"})
        response = connection.getresponse()
        if response.status != 200:
            raise http.client.HTTPException(response.status)
        return json.loads(response.read() or "{}")
    finally:
        connection.close()
