"""The engine: runs each stage as one MapReduce job."""

from __future__ import annotations

import base64
import logging
import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from howdah.errors import HowdahError, counted
from howdah.packages import Platform
from howdah_hadoop.sitexml import NOT_IN_XML
from howdah_hadoop.yarn import deployment, handover, streaming
from howdah_hadoop.yarn.application import Application
from howdah_hadoop.yarn.cargo import Cargo
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.containers import PHASES, Containers
from howdah_hadoop.yarn.node import messages
from howdah_hadoop.yarn.node.messages import Orders, Outcome
from howdah_hadoop.yarn.settings import TIMEOUT
from howdah_hadoop.yarn.splits import MapInput
from howdah_hadoop.yarn.store import PARALLEL_CALLS
from howdah_hadoop.yarn.watch import UnfitNode, Watch, save_log
from howdah_mapreduce.engines.attempts import move_files
from howdah_mapreduce.engines.engine import MAX_ATTEMPTS, Context, Engine, Killed, Progress
from howdah_mapreduce.options import DEFAULT_MEMORY
from howdah_mapreduce.work import Split, Stage, TaskResult

if TYPE_CHECKING:
    from howdah.runtime import Runtime
    from howdah_mapreduce.storage.files import Files

LAUNCHER = f"{messages.RUNTIME}/howdah_hadoop/yarn/node/launch.sh"

_NO_SPECULATION = {f"mapreduce.{phase}.speculative": "false" for phase in PHASES}

log = logging.getLogger("howdah")


class YarnEngine(Engine):
    """Hadoop places the tasks, retries them, shuffles their blocks and commits their files."""

    # A container takes seconds to start, and a split of many blocks is on no one host.
    split_bytes = (64 << 20, 512 << 20)
    outlives_submitter = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._connection = Connection(context.cluster, context.runtime, context.options)
        self._hdfs = self._connection.hdfs
        self._cargo = Cargo(self._connection, context)
        self._has_folder = False

    @property
    def slots(self) -> int:
        options, capacity = self.context.options, self._connection.capacity
        containers = Containers(self._connection.settings, options.memory or DEFAULT_MEMORY)
        return options.workers or max(1, min(containers.room(capacity), capacity.cores))

    def reaches(self, path: str) -> bool:
        # Hadoop would expand a variable in a folder's name, and has no way to escape one.
        if not path.startswith("hdfs://") or "${" in path or NOT_IN_XML.search(path):
            return False
        return bool(self.context.cluster.namespace(path.removeprefix("hdfs://").partition("/")[0]))

    def shelf(self) -> str:
        return f"{self._folder()}-kept"

    def staging(self) -> str:
        self._hdfs.make_folder(folder := f"{self._folder()}/data")
        return folder

    def run(
        self, stage: Stage, splits: Sequence[Split], report: Callable[[Progress], None]
    ) -> list[TaskResult]:
        connection, tried = self._connection, []
        platform = connection.known_platform or Platform.current()
        while True:
            tried.append(platform)
            try:
                return self._run_job(stage, splits, platform, report)
            except UnfitNode as unfit:
                platform = deployment.reported_platform(str(unfit), connection.cluster)
            if platform in tried:
                raise _no_platform_fits(tried)
            log.info("The nodes have %s. Starting again, with archives for that.", platform)
            connection.remember(platform)

    def rejoin(
        self, stage: Stage, splits: Sequence[Split], report: Callable[[Progress], None]
    ) -> list[TaskResult] | None:
        connection = self._connection
        if not (found := handover.find(connection, self.context.run, stage.step)):
            return None
        application, failures = found
        log.info("Attached to %s: %s", application.id, application.tracking_url)
        # The outcomes are missing if the dead process had already collected them.
        with suppress(UnfitNode, FileNotFoundError):
            with streaming.owning(application, connection):
                self._follow(application, stage, splits, failures, report)
            return self._collect(stage, splits, failures)
        return None

    @classmethod
    def abandon(cls, run: str, cluster: Any, runtime: Runtime, files: Files) -> None:
        handover.abandon(Connection(cluster, runtime), run)

    def close(self) -> None:
        try:
            if self._has_folder:
                self._hdfs.remove(self._folder())
        except OSError as error:
            log.warning(
                "Files are left behind: %s. `howdah cluster deploy --prune` clears them.", error
            )
        self._connection.yarn.close()

    def _folder(self) -> str:
        folder = self._connection.store.run_folder(self.context.run)
        self._has_folder = True
        return folder

    def _run_job(
        self,
        stage: Stage,
        splits: Sequence[Split],
        platform: Platform,
        report: Callable[[Progress], None],
    ) -> list[TaskResult]:
        context = self.context
        self._hdfs.make_folder(failures := f"{self._folder()}/failures-{os.urandom(4).hex()}")
        job = self._job(stage, splits, platform, failures)
        if context.stop.is_set():
            raise Killed
        try:
            with streaming.submitted(job, self._connection) as application:
                handover.note(self._connection, context.run, stage.step, application, failures)
                log.info("Submitted %s: %s", application.id, application.tracking_url)
                self._follow(application, stage, splits, failures, report)
        except UnfitNode:
            stage.files[stage.output].remove(job.output)
            raise
        return self._collect(stage, splits, failures)

    def _follow(
        self,
        application: Application,
        stage: Stage,
        splits: Sequence[Split],
        failures: str,
        report: Callable[[Progress], None],
    ) -> None:
        details = self.context.details
        details["applications"] = sorted({*details.get("applications", ()), application.id})
        details["tracking_url"] = application.tracking_url
        work = {
            "map": sum(split.size + 1 for split in splits),
            "reduce": stage.reducers * stage.buckets,
        }
        watch = Watch(self.context, stage, application, work, report)
        watch.wait(self._hdfs, failures, Containers(self._connection.settings, stage.memory))

    def _job(
        self, stage: Stage, splits: Sequence[Split], platform: Platform, failures: str
    ) -> streaming.StreamingJob:
        context, settings = self.context, self._connection.settings
        stage.files[stage.output]  # Tasks know only the file systems that are connected.
        load = self._cargo.load(stage, platform)
        orders = Orders(
            load.lock,
            platform,
            load.has_packages,
            load.from_home,
            load.side_files,
            self._hdfs,
            failures,
            settings.number(TIMEOUT, 600_000) / 1000,
            pickle.dumps(stage, 5),
        )
        inputs = [MapInput(_line(it), it.size, it.hosts) for it in splits]
        containers = Containers(settings, stage.memory)
        step = f", step {stage.step + 1}" if stage.step else ""
        return streaming.StreamingJob(
            run=context.run,
            name=f"{context.lock.component}{step} ({context.run})",
            script=LAUNCHER,
            inputs=inputs,
            reducers=stage.reducers,
            output=_job_output(stage, failures),
            jar=load.jar,
            resources=load.resources,
            files={messages.ORDERS: pickle.dumps(orders, 5)},
            containers=containers,
            preferred=self._scheduling(len(inputs) + stage.reducers, containers),
            required={
                **streaming.BLOCKS,
                **deployment.node_python(context.cluster),
                **({} if stage.may_speculate else _NO_SPECULATION),
                "howdah.python.version": platform.python,
            },
            file_systems=list(stage.files.systems),
        )

    def _scheduling(self, tasks: int, containers: Containers) -> Mapping[str, str]:
        workers, given = self.context.options.workers, self._connection.settings.given
        room = containers.room(self._connection.capacity)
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

    def _collect(self, stage: Stage, splits: Sequence[Split], failures: str) -> list[TaskResult]:
        """Read what the tasks committed beside their files, and move those to the output."""
        hdfs, folder = stage.files[stage.output], _job_output(stage, failures)

        def read(phase: str, number: int) -> Outcome:
            with hdfs.open(f"{folder}/{messages.OUTCOMES}/{phase[0]}-{number}") as content:
                outcome: Outcome = pickle.load(content)
            save_log(self.context, stage, f"{phase}-{number:05}", outcome.log)
            return outcome._replace(log=b"")

        phases = ["map"] * len(splits) + ["reduce"] * stage.reducers
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            outcomes = list(pool.map(read, phases, [*range(len(splits)), *range(stage.reducers)]))
            list(pool.map(lambda outcome: move_files(stage, outcome.result, folder), outcomes))
        hdfs.remove(folder)
        self._note_locality(splits, outcomes)
        return [outcome.result._replace(host=outcome.host) for outcome in outcomes]

    def _note_locality(self, splits: Sequence[Split], outcomes: Sequence[Outcome]) -> None:
        pairs = zip(splits, outcomes, strict=False)
        if placed := [outcome.host in split.hosts for split, outcome in pairs if split.hosts]:
            maps = counted(len(placed), "map")
            log.info("%d of %s ran on a host with their data.", sum(placed), maps)
            details = self.context.details
            details["maps"] = details.get("maps", 0) + len(placed)
            details["data_local_maps"] = details.get("data_local_maps", 0) + sum(placed)


def _job_output(stage: Stage, failures: str) -> str:
    """Return a folder for one job alone.

    A master deletes `_temporary` in it once more, seconds after it has reported success. In a
    shared folder that would take the next job's files.
    """
    return f"{stage.output}/_job-{failures.rpartition('-')[2]}"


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
