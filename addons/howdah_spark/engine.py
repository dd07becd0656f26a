"""The engine: runs each stage as one Spark job."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from howdah.errors import HowdahError

try:
    import pyspark  # noqa: F401
except ImportError:
    raise HowdahError("Running on Spark needs PySpark: pip install 'howdah[spark]'") from None

from howdah.runtime import Runtime
from howdah_mapreduce.engines.attempts import keep_files
from howdah_mapreduce.engines.engine import Assignment, Context, Engine, Report
from howdah_mapreduce.storage.files import Files, root_of
from howdah_mapreduce.work import Split, Stage, TaskResult
from howdah_spark.cluster import SparkCluster
from howdah_spark.connection import Connection
from howdah_spark.stage import StageRun


class SparkEngine(Engine):
    """Spark places the tasks, shuffles their blocks, and makes up for lost executors."""

    split_bytes = (4 << 20, 256 << 20)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._cleanup = ExitStack()
        self._connection = Connection(context, self._cleanup)
        self._shared = _shared_folder(context.cluster, context.files)

    @property
    def slots(self) -> int:
        with self._connection.plain_errors():
            return self._connection.slots

    def reaches(self, path: str) -> bool:
        # With nowhere to stage them, local paths have to be shared. Each task checks that they are.
        return bool(root_of(path)) or self._shared is None or path.startswith(self._shared)

    def staging(self) -> str:
        return self._staging

    def run(self, stage: Stage, splits: Sequence[Split], report: Report) -> list[TaskResult]:
        stage_run = StageRun(Assignment(self.context, stage, splits, report), self._connection)
        with self._connection.plain_errors():
            return keep_files(stage, stage_run.run())

    @classmethod
    def abandon(cls, run: str, cluster: Any, runtime: Runtime, files: Files) -> None:
        # The application has ended with its driver, which was the submitter.
        if shared := _shared_folder(cluster, files):
            files[shared].remove(f"{shared}howdah-{run}")

    def close(self) -> None:
        self._cleanup.close()

    @cached_property
    def _staging(self) -> str:
        assert self._shared
        system, folder = (
            self.context.files[self._shared],
            f"{self._shared}howdah-{self.context.run}",
        )
        system.make_folder(self._shared)
        system.make_folder(folder, private=True)
        self._cleanup.callback(system.remove, folder)
        return folder


def _shared_folder(cluster: SparkCluster, files: Files) -> str | None:
    """Return the cluster's `staging`, with a slash at its end."""
    return f"{files.absolute(cluster.staging).rstrip('/')}/" if cluster.staging else None
