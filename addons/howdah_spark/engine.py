"""The engine: runs each stage as one Spark job."""

from __future__ import annotations

import logging
import pickle
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from howdah.errors import HowdahError

try:
    from py4j.protocol import Py4JError
    from pyspark import RDD, SparkContext
except ImportError:
    raise HowdahError("Running on Spark needs PySpark: pip install 'howdah[spark]'") from None

from howdah.packages import Platform
from howdah.runtime import Runtime
from howdah_mapreduce.engines.attempts import keep_files
from howdah_mapreduce.engines.engine import MAX_ATTEMPTS, Context, Engine, Killed, Progress
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.storage.files import Files, root_of
from howdah_mapreduce.work import Split, Stage, TaskResult
from howdah_spark import cargo
from howdah_spark.calls import answers, said
from howdah_spark.cluster import SparkCluster
from howdah_spark.graph import Graph
from howdah_spark.job import Job
from howdah_spark.node import messages
from howdah_spark.node.messages import MapInput, Orders, Outcome
from howdah_spark.session import callers_context, is_local, spark_context
from howdah_spark.watch import Watch

_STATUSES_PER_SECOND = 20  # From all tasks together.
_SECONDS_BEFORE_WAIT_IS_EXPLAINED = 30

_log = logging.getLogger("howdah")
_platforms: WeakKeyDictionary[SparkContext, Platform] = WeakKeyDictionary()


class SparkEngine(Engine):
    """Spark places the tasks, shuffles their blocks, and makes up for lost executors."""

    split_bytes = (4 << 20, 256 << 20)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        options = context.options
        if options.priority:
            raise HowdahError("Spark has no --priority. On YARN, pass -D spark.yarn.priority=N.")
        if options.properties and callers_context():
            raise HowdahError(
                "The properties of this program's Spark context can't be changed. "
                "Set them when you create it, or stop it before the run."
            )
        queue = {"spark.yarn.queue": options.queue} if options.queue else {}
        self._cluster: SparkCluster = context.cluster.with_conf(
            {**queue, **options.properties}, "-D"
        )
        staging = self._cluster.staging
        self._shared = context.files.absolute(staging).rstrip("/") if staging else None
        self._cleanup = ExitStack()

    @property
    def slots(self) -> int:
        with self._plain_errors():
            self._platform  # noqa: B018 (Spark counts only the executors that have come.)
            return self.context.options.workers or self._spark.defaultParallelism

    def reaches(self, path: str) -> bool:
        # With nowhere to stage them, local paths have to be shared. Each task checks that they are.
        return bool(root_of(path)) or self._shared is None or path.startswith(f"{self._shared}/")

    def staging(self) -> str:
        return self._staging

    def run(
        self, stage: Stage, splits: Sequence[Split], report: Callable[[Progress], None]
    ) -> list[TaskResult]:
        with self._plain_errors():
            self._check_speculation(stage)
            outcomes = self._run_tasks(stage, splits, report)
        done = [(outcome.result, outcome.folder) for outcome in outcomes if outcome.result]
        assert len(done) == len(splits) + stage.reducers
        keep_files(stage, done)
        return [result for result, _ in done]

    @classmethod
    def abandon(cls, run: str, cluster: Any, runtime: Runtime, files: Files) -> None:
        # The application has ended with its driver, which was the submitter.
        if cluster.staging:
            folder = f"{files.absolute(cluster.staging).rstrip('/')}/howdah-{run}"
            files[folder].remove(folder)

    def close(self) -> None:
        self._cleanup.close()

    @cached_property
    def _staging(self) -> str:
        folder = f"{self._shared}/howdah-{self.context.run}"
        system = self.context.files[folder]
        system.make_folder(f"{self._shared}/")
        system.make_folder(folder, private=True)
        self._cleanup.callback(system.remove, folder)
        return folder

    @cached_property
    def _spark(self) -> SparkContext:
        context = self.context
        name = f"{context.lock.component} ({context.run})"
        spark = self._cleanup.enter_context(spark_context(self._cluster, name, context.stop))
        context.details.update(spark=spark.version, application=spark.applicationId)
        if url := spark.uiWebUrl:
            context.details["tracking_url"] = url
            _log.info("Spark's pages are at %s", url)
        return spark

    @cached_property
    def _runtime(self) -> dict[str, str]:
        return cargo.ship(self._spark, [cargo.runtime()])

    @property
    def _platform(self) -> Platform:
        """What the executors can load, which one of them is asked once for each context."""
        if (spark := self._spark) not in _platforms:
            graph = Graph(spark, self._runtime)
            job = Job(self.context, "start", graph.tasks(graph.source([None]), None))
            try:
                (_platforms[spark],) = job.wait(_explaining_wait())
            finally:
                job.end()
        return _platforms[spark]

    def _check_speculation(self, stage: Stage) -> None:
        speculates = self._spark.getConf().get("spark.speculation", "").lower() == "true"
        if speculates and not stage.may_speculate:
            raise HowdahError(
                "This job writes to a table, so two attempts at a task must not run at once. "
                "Set spark.speculation to false."
            )

    def _run_tasks(
        self, stage: Stage, splits: Sequence[Split], report: Callable[[Progress], None]
    ) -> list[Outcome]:
        context, platform = self.context, self._platform
        lock, archives = cargo.for_stage(context, stage, platform)
        graph = Graph(self._spark, self._runtime | cargo.ship(self._spark, archives))
        pause = max(1 if root_of(stage.output) else 0.3, self.slots / _STATUSES_PER_SECOND)
        orders = Orders("map", self._cluster.id, lock, platform, pause, pickle.dumps(stage, 5))
        tasks = graph.tasks(graph.source([self._map_input(split) for split in splits]), orders)
        if stage.reducers:
            tasks = graph.tasks(
                graph.shuffle(tasks, stage.reducers), orders._replace(phase="reduce")
            )
        watch = Watch(context, stage, splits, pause, report)
        for _ in range(MAX_ATTEMPTS):
            outcomes = self._collect(stage, tasks, lambda: watch.update(graph.news()))
            if len({outcome.fingerprint for outcome in outcomes[len(splits) :]}) <= 1:
                return outcomes
            list(graph.news())  # Of attempts that outlasted the job.
            # Spark still has the newer map output, so the same RDD now runs only the reducers.
            _log.warning("A repeated map task gave other records. All reducers run again.")
        raise JobFailed(
            f"{MAX_ATTEMPTS} times, Spark lost the output of a map task that then gave other "
            "records. Make the job's map repeatable, or run it on steadier executors."
        )

    def _map_input(self, split: Split) -> MapInput:
        parts = () if is_local(self._spark.master) else split.ranges
        paths = {part.path for part in parts if not part.shard}
        entries = (self.context.files[path].stat(path) for path in paths if not root_of(path))
        return MapInput(split, {entry.path: entry.modified for entry in entries if entry})

    def _collect(
        self, stage: Stage, tasks: RDD[bytes], meanwhile: Callable[[], None]
    ) -> list[Outcome]:
        """Run a job, and return the outcomes of its tasks in order, maps first."""
        system, permit = stage.files[stage.output], messages.permit(stage)
        system.write(permit, b"")
        with ExitStack() as ending:
            job = Job(self.context, f"step {stage.step + 1}", tasks)
            ending.callback(job.end)
            ending.callback(system.remove, permit)
            last: list[Outcome] = job.wait(meanwhile)
        maps = sorted((map for it in last for map in it.maps), key=lambda map: map.number)
        for outcome in (outcomes := maps + last):
            if outcome.failure:
                raise outcome.failure
        return outcomes

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        spark = self._spark
        try:
            yield
        except (Py4JError, OSError) as error:
            if self.context.stop.is_set():
                raise Killed from None
            if isinstance(error, OSError) and answers(spark):  # Then it is a file system's.
                raise
            raise self._explain(self._cluster.redact(said(error))) from None

    def _explain(self, text: str) -> Exception:
        python = self._spark.pythonExec
        fix = (
            f"Have them run Python {Platform.current().python}: name it in spark.pyspark.python, "
            f"in the `conf` of {self._cluster.id}, or in $PYSPARK_PYTHON."
        )
        if found := re.search(r"Python in worker has different version\D*(\d+\.\d+)", text):
            return HowdahError(
                f"The executors' {python} is Python {found[1]}, and Spark needs the submitter's "
                f"version. {fix}"
            )
        if f'Cannot run program "{python}"' in text:
            return HowdahError(f"The executors can't run {python}. {fix}")
        if self._spark not in _platforms and "python" in text.lower():
            return HowdahError(
                f"The executors' {python} can't run tasks. {fix} Spark says:\n{text}"
            )
        if re.match(r"(\[\w+\] )?Job \d+ cancelled", text):
            _log.warning(text)
            return Killed()
        return JobFailed(f"Spark ended the job:\n{text}")


def _explaining_wait() -> Callable[[], None]:
    due: float | None = time.monotonic() + _SECONDS_BEFORE_WAIT_IS_EXPLAINED

    def explain() -> None:
        nonlocal due
        if due and time.monotonic() > due:
            due = None
            _log.warning("Waiting for an executor. Has the cluster the cores and memory for one?")

    return explain
