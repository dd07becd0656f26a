"""Runs one stage as a MapReduce job."""

from __future__ import annotations

import base64
import logging
import os
import pickle
from collections.abc import Mapping, Sequence

from howdah.errors import HowdahError, counted
from howdah.packages import Platform
from howdah_hadoop.yarn import deployment, handover, outcomes, streaming
from howdah_hadoop.yarn.application import Application
from howdah_hadoop.yarn.cargo import Cargo
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.containers import PHASES, Containers
from howdah_hadoop.yarn.node import messages
from howdah_hadoop.yarn.node.messages import Orders
from howdah_hadoop.yarn.settings import TIMEOUT
from howdah_hadoop.yarn.splits import MapInput
from howdah_hadoop.yarn.watch import UnfitNode, Watch
from howdah_mapreduce.engines import nodes
from howdah_mapreduce.engines.engine import MAX_ATTEMPTS, Assignment
from howdah_mapreduce.work import Finished, Split

LAUNCHER = f"{nodes.RUNTIME}/howdah_hadoop/yarn/node/launch.sh"

_NO_SPECULATION = {f"mapreduce.{phase}.speculative": "false" for phase in PHASES}

_log = logging.getLogger("howdah")


class StageRun:
    """Submits the stage's job, and again if the nodes turn out to need other archives."""

    def __init__(self, assignment: Assignment, connection: Connection) -> None:
        self._assignment = assignment
        self._context, self._stage, self._splits, _ = assignment
        self._connection = connection
        self._containers = Containers(connection.settings, self._stage.memory)

    def run(self, cargo: Cargo) -> list[Finished]:
        """Return the attempt that counts for each task, maps first."""
        connection, tried = self._connection, []
        platform = connection.known_platform or Platform.current()
        while True:
            tried.append(platform)
            try:
                return self._submit(cargo, platform)
            except UnfitNode as unfit:
                platform = deployment.reported_platform(str(unfit), connection.cluster)
            if platform in tried:
                raise _no_platform_fits(tried)
            _log.info("The nodes have %s. Starting again, with archives for that.", platform)
            connection.remember(platform)

    def rejoin(self, application: Application, reports: str) -> list[Finished]:
        """Do as `run` does, with the application that another process has submitted."""
        _log.info("Attached to %s: %s", application.id, application.tracking_url)
        with streaming.owning(application, self._connection):
            self._follow(application, reports)
        return self._collect(reports)

    def _submit(self, cargo: Cargo, platform: Platform) -> list[Finished]:
        context, connection = self._context, self._connection
        reports = f"{connection.store.run_folder(context.run)}/job-{os.urandom(4).hex()}"
        for kind in (messages.OUTCOMES, messages.FAILURES):
            connection.hdfs.make_folder(f"{reports}/{kind}")
        job = self._build(cargo, platform, reports)
        context.check_stop()
        with streaming.submitted(job, connection) as application:
            handover.note(connection, context.run, self._stage.step, application, reports)
            _log.info("Submitted %s: %s", application.id, application.tracking_url)
            self._follow(application, reports)
        return self._collect(reports)

    def _build(self, cargo: Cargo, platform: Platform, reports: str) -> streaming.StreamingJob:
        context, stage, connection = self._context, self._stage, self._connection
        stage.files[stage.output]  # Tasks know only the file systems that are connected.
        load = cargo.load(stage, platform)
        orders = Orders(
            load.lock,
            platform,
            load.has_packages,
            load.from_home,
            load.side_files,
            connection.hdfs,
            reports,
            connection.settings.number(TIMEOUT, 600_000) / 1000,
            pickle.dumps(stage, 5),
        )
        step = f", step {stage.step + 1}" if stage.step else ""
        return streaming.StreamingJob(
            run=context.run,
            name=f"{context.lock.component}{step} ({context.run})",
            script=LAUNCHER,
            inputs=[MapInput(_line(it), it.size, it.hosts) for it in self._splits],
            reducers=stage.reducers,
            jar=load.jar,
            resources=load.resources,
            files={messages.ORDERS: pickle.dumps(orders, 5)},
            containers=self._containers,
            preferred=self._scheduling(),
            required={
                **streaming.BLOCKS,
                **deployment.node_python(context.cluster),
                **({} if stage.may_speculate else _NO_SPECULATION),
                "howdah.python.version": platform.python,
            },
            file_systems=list(stage.files.systems),
        )

    def _scheduling(self) -> Mapping[str, str]:
        workers, given = self._context.options.workers, self._connection.settings.given
        tasks = len(self._splits) + self._stage.reducers
        room = self._containers.room(self._connection.capacity)
        heartbeat = "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms"
        properties = {
            # Reducers start up beside the maps only if that takes no map's place.
            "mapreduce.job.reduce.slowstart.completedmaps": (
                "0" if tasks <= min(room, workers or room) else "1"
            ),
            "mapreduce.task.progress-report.interval": "1000",
            heartbeat: given.text(heartbeat, "250"),
            # Hadoop would judge a task by its JVM, which can't tell how far Python is.
            **_NO_SPECULATION,
        }
        for phase in PHASES:
            properties[f"mapreduce.{phase}.maxattempts"] = str(MAX_ATTEMPTS)
            if workers:
                properties[f"mapreduce.job.running.{phase}.limit"] = str(workers)
        return properties

    def _follow(self, application: Application, reports: str) -> None:
        details = self._context.details
        details["applications"] = sorted({*details.get("applications", ()), application.id})
        details["tracking_url"] = application.tracking_url
        watch = Watch(self._assignment, application)
        watch.wait(self._connection.hdfs, f"{reports}/{messages.FAILURES}", self._containers)

    def _collect(self, reports: str) -> list[Finished]:
        hdfs, folder = self._connection.hdfs, f"{reports}/{messages.OUTCOMES}"
        done = outcomes.collect(self._context, self._stage, len(self._splits), hdfs, folder)
        pairs = zip(self._splits, done, strict=False)
        if placed := [it.result.host in split.hosts for split, it in pairs if split.hosts]:
            maps = counted(len(placed), "map")
            _log.info("%d of %s ran on a host with their data.", sum(placed), maps)
            details = self._context.details
            details["maps"] = details.get("maps", 0) + len(placed)
            details["data_local_maps"] = details.get("data_local_maps", 0) + sum(placed)
        return done


def _line(split: Split) -> bytes:
    return base64.b64encode(pickle.dumps(split, 5))


def _no_platform_fits(tried: Sequence[Platform]) -> HowdahError:
    if len(tried) == 1:
        return HowdahError(
            f"Howdah does not start on the nodes' {tried[0]}. Its tasks' stderr on YARN says why."
        )
    return HowdahError(
        f"The nodes differ: archives for none of {', '.join(map(str, tried))} fit them all. Give "
        "them one `python` or `python_archive`, or keep to like nodes with "
        "-D mapreduce.job.node-label-expression."
    )
