"""A run's Spark context, and what its executors can load."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from weakref import WeakKeyDictionary

from py4j.protocol import Py4JError
from pyspark import SparkContext

from howdah.errors import HowdahError
from howdah.packages import Platform
from howdah_mapreduce.engines.engine import Context, Killed
from howdah_mapreduce.errors import JobFailed
from howdah_spark import cargo
from howdah_spark.calls import answers, said
from howdah_spark.cluster import SparkCluster
from howdah_spark.graph import Graph
from howdah_spark.job import Job
from howdah_spark.session import callers_context, spark_context

_SECONDS_BEFORE_WAIT_IS_EXPLAINED = 30

_log = logging.getLogger("howdah")
_platforms: WeakKeyDictionary[SparkContext, Platform] = WeakKeyDictionary()


class Connection:
    """Creating one refuses options that can't work. Spark starts on first use, until `cleanup`."""

    def __init__(self, context: Context, cleanup: ExitStack) -> None:
        options = context.options
        if options.priority:
            raise HowdahError("Spark has no --priority. On YARN, pass -D spark.yarn.priority=N.")
        if options.workers:
            raise HowdahError(
                "Spark decides how many tasks run at once, so it has no --workers. Limit its "
                "cores, as with -D spark.cores.max=N, spark.executor.instances or the master "
                "local[N]. For the number of tasks, use --split-size and --reducers."
            )
        if options.properties and callers_context():
            raise HowdahError(
                "The properties of this program's Spark context can't be changed. "
                "Set them when you create it, or stop it before the run."
            )
        queue = {"spark.yarn.queue": options.queue} if options.queue else {}
        self.cluster: SparkCluster = context.cluster.with_conf(
            {**queue, **options.properties}, "-D"
        )
        self._context = context
        self._cleanup = cleanup

    @cached_property
    def spark(self) -> SparkContext:
        context = self._context
        name = f"{context.lock.component} ({context.run})"
        spark = self._cleanup.enter_context(spark_context(self.cluster, name, context.stop))
        context.details.update(spark=spark.version, application=spark.applicationId)
        if url := spark.uiWebUrl:
            context.details["tracking_url"] = url
            _log.info("Spark's pages are at %s", url)
        return spark

    @cached_property
    def runtime(self) -> dict[str, str]:
        """Howdah's own archive, as its name by its link."""
        return cargo.ship(self.spark, [cargo.runtime()])

    @property
    def platform(self) -> Platform:
        """What the executors can load, which one of them is asked once for each context."""
        if (spark := self.spark) not in _platforms:
            graph = Graph(spark, self.runtime)
            job = Job(self._context, "start", graph.tasks(graph.source([None]), None))
            try:
                (_platforms[spark],) = job.wait(_explaining_wait())
            finally:
                job.end()
        return _platforms[spark]

    @property
    def slots(self) -> int:
        """The number of tasks that Spark runs at once."""
        self.platform  # noqa: B018 (Spark counts only the executors that have come.)
        return self.spark.defaultParallelism

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Turn what Spark raises into errors that say what to do."""
        spark = self.spark
        try:
            yield
        except (Py4JError, OSError) as error:
            if self._context.stop.is_set():
                raise Killed from None
            if isinstance(error, OSError) and answers(spark):  # Then it is a file system's.
                raise
            raise self._explain(self.cluster.redact(said(error))) from None

    def _explain(self, text: str) -> Exception:
        python = self.spark.pythonExec
        fix = (
            f"Have them run Python {Platform.current().python}: name it in spark.pyspark.python, "
            f"in the `conf` of {self.cluster.id}, or in $PYSPARK_PYTHON."
        )
        if found := re.search(r"Python in worker has different version\D*(\d+\.\d+)", text):
            return HowdahError(
                f"The executors' {python} is Python {found[1]}, and Spark needs the submitter's "
                f"version. {fix}"
            )
        if f'Cannot run program "{python}"' in text:
            return HowdahError(f"The executors can't run {python}. {fix}")
        if self.spark not in _platforms and "python" in text.lower():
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
