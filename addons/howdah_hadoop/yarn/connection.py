"""A cluster that answers, with the line of the version map that fits it."""

from __future__ import annotations

import hashlib
import json
import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from howdah.folders import state_dir
from howdah.packages import Platform
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.versions import match_line
from howdah_hadoop.yarn.containers import Capacity
from howdah_hadoop.yarn.rest import Yarn, listed
from howdah_hadoop.yarn.settings import Settings
from howdah_hadoop.yarn.store import Store
from howdah_mapreduce.options import Options

if TYPE_CHECKING:
    from howdah.runtime import Runtime

_TAG = "howdah-run-"


class Connection:
    """Creating one refuses a cluster or options that can't work, and changes nothing."""

    def __init__(
        self, cluster: HadoopCluster, runtime: Runtime, options: Options | None = None
    ) -> None:
        cluster.require_yarn()
        self.cluster = cluster
        self.runtime = runtime
        self.store = Store(cluster)
        self.hdfs = self.store.hdfs
        self.yarn = Yarn(cluster)
        self.line = match_line(self.yarn.version, cluster.version, runtime)
        self.settings = Settings(cluster.configuration, options or Options(), self.line.settings)

    @cached_property
    def capacity(self) -> Capacity:
        metrics = self.yarn.get("metrics")["clusterMetrics"]
        return Capacity(int(metrics["totalMB"]), int(metrics["totalVirtualCores"]))

    def hosts(self) -> list[str]:
        """List the host of each working node."""
        nodes = self.yarn.get("nodes?states=RUNNING")["nodes"] or {}
        return sorted(node["nodeHostName"] for node in listed(nodes.get("node")))

    def running(self) -> set[str]:
        """Return the ids, in lower case, of the runs that have an application on YARN."""
        states = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
        apps = self.yarn.get(f"apps?applicationTags=howdah&states={states}")["apps"] or {}
        tags = ",".join(app["applicationTags"] for app in listed(apps.get("app")))
        return set(re.findall(f"{_TAG}([^,]+)", tags))

    def applications_of(self, run: str) -> list[str]:
        """Return the ids of those of a run's applications that YARN still knows."""
        apps = self.yarn.get(f"apps?applicationTags={run_tag(run)}")["apps"] or {}
        return [app["id"] for app in listed(apps.get("app"))]

    @property
    def known_platform(self) -> Platform | None:
        """The platform that the nodes reported last, if they have."""
        try:
            return Platform(*json.loads(self._platform_file.read_text()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def remember(self, platform: Platform) -> None:
        draft = self._platform_file.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_text(json.dumps(platform))
        draft.replace(self._platform_file)

    @property
    def _platform_file(self) -> Path:
        # An archive in a module has another path at each revision.
        archive = os.path.basename(self.cluster.python_archive or "")
        identity = repr([self.cluster.resource_managers, self.cluster.python, archive])
        return state_dir("platforms") / hashlib.sha256(identity.encode()).hexdigest()[:32]


def run_tag(run: str) -> str:
    """Return the YARN tag of a run's applications."""
    return f"{_TAG}{run}".lower()
