"""Runs one stage as a Spark job."""

from __future__ import annotations

import logging
import pickle
from collections.abc import Callable
from contextlib import ExitStack

from pyspark import RDD

from howdah.errors import HowdahError
from howdah_mapreduce.engines.engine import MAX_ATTEMPTS, Assignment
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.storage.files import root_of
from howdah_mapreduce.work import Finished
from howdah_spark import cargo
from howdah_spark.connection import Connection
from howdah_spark.graph import Graph
from howdah_spark.job import Job
from howdah_spark.node import messages
from howdah_spark.node.messages import MapInput, Orders, Outcome
from howdah_spark.session import is_local
from howdah_spark.watch import Watch

_STATUSES_PER_SECOND = 20  # From all tasks together.

_log = logging.getLogger("howdah")


class StageRun:
    """Builds the stage's RDDs, and collects them until all reducers have read the same maps."""

    def __init__(self, assignment: Assignment, connection: Connection) -> None:
        self._assignment = assignment
        self._context, self._stage, self._splits, _ = assignment
        self._connection = connection

    def run(self) -> list[Finished]:
        """Return the attempt that counts for each task, maps first."""
        stage, maps = self._stage, len(self._splits)
        self._check_speculation()
        pause = max(
            1 if root_of(stage.output) else 0.3, self._connection.slots / _STATUSES_PER_SECOND
        )
        graph, tasks = self._build(pause)
        watch = Watch(self._assignment, pause)
        for _ in range(MAX_ATTEMPTS):
            outcomes = self._collect(tasks, lambda: watch.update(graph.news()))
            written, read = (
                sum(it.checksum for it in side) for side in (outcomes[:maps], outcomes[maps:])
            )
            if written == read:
                done = [Finished(it.result, it.folder) for it in outcomes if it.result]
                assert len(done) == maps + stage.reducers
                return done
            list(graph.news())  # Of attempts that outlasted the job.
            # Spark still has the newer map output, so the same RDD now runs only the reducers.
            _log.warning("A repeated map task gave other records. All reducers run again.")
        raise JobFailed(
            f"{MAX_ATTEMPTS} times, Spark lost the output of a map task that then gave other "
            "records. Make the job's map repeatable, or run it on steadier executors."
        )

    def _check_speculation(self) -> None:
        speculates = self._connection.spark.getConf().get("spark.speculation", "").lower() == "true"
        if speculates and not self._stage.may_speculate:
            raise HowdahError(
                "This job writes to a table, so two attempts at a task must not run at once. "
                "Set spark.speculation to false."
            )

    def _build(self, pause: float) -> tuple[Graph, RDD[bytes]]:
        connection = self._connection
        stage, spark, platform = self._stage, connection.spark, connection.platform
        lock, archives = cargo.for_stage(self._context, stage, platform)
        graph = Graph(spark, connection.runtime | cargo.ship(spark, archives))
        orders = Orders("map", connection.cluster.id, lock, platform, pause, pickle.dumps(stage, 5))
        times = {} if is_local(spark.master) else self._local_times()
        inputs = [
            MapInput(split, {it.path: times[it.path] for it in split.ranges if it.path in times})
            for split in self._splits
        ]
        tasks = graph.tasks(graph.source(inputs), orders)
        if stage.reducers:
            blocks = graph.shuffle(tasks, stage.reducers)
            tasks = graph.tasks(blocks, orders._replace(phase="reduce"))
        return graph, tasks

    def _local_times(self) -> dict[str, float]:
        """Return when each local input was changed, by which executors tell another copy."""
        paths = {part.path for split in self._splits for part in split.ranges if not part.shard}
        entries = (self._context.files[path].stat(path) for path in paths if not root_of(path))
        return {entry.path: entry.modified for entry in entries if entry}

    def _collect(self, tasks: RDD[bytes], meanwhile: Callable[[], None]) -> list[Outcome]:
        """Run a job, and return the outcomes of its tasks in order, maps first."""
        stage = self._stage
        system, permit = stage.files[stage.output], messages.permit(stage)
        system.write(permit, b"")
        with ExitStack() as ending:
            job = Job(self._context, f"step {stage.step + 1}", tasks)
            ending.callback(job.end)
            ending.callback(system.remove, permit)
            last: list[Outcome] = job.wait(meanwhile)
        maps = sorted((map for it in last for map in it.maps), key=lambda map: map.number)
        for outcome in (outcomes := maps + last):
            if outcome.failure:
                raise outcome.failure
        return outcomes
