"""The engine: runs each stage as one MapReduce job."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from howdah_hadoop.yarn import handover
from howdah_hadoop.yarn.cargo import Cargo
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.containers import Containers
from howdah_hadoop.yarn.stage import StageRun
from howdah_hadoop.yarn.watch import UnfitNode
from howdah_mapreduce.engines.attempts import keep_files
from howdah_mapreduce.engines.engine import Assignment, Context, Engine, Report
from howdah_mapreduce.options import DEFAULT_MEMORY
from howdah_mapreduce.storage.files import root_of
from howdah_mapreduce.work import Split, Stage, TaskResult

if TYPE_CHECKING:
    from howdah.runtime import Runtime
    from howdah_mapreduce.storage.files import Files

_log = logging.getLogger("howdah")


class YarnEngine(Engine):
    """Hadoop places the tasks, retries them, and shuffles their blocks."""

    # A container takes seconds to start, and a split of many blocks is on no one host.
    split_bytes = (64 << 20, 512 << 20)
    outlives_submitter = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._connection = Connection(context.cluster, context.runtime, context.options)
        self._cargo = Cargo(self._connection, context)
        self._folder = ""

    @property
    def slots(self) -> int:
        options, capacity = self.context.options, self._connection.capacity
        containers = Containers(self._connection.settings, options.memory or DEFAULT_MEMORY)
        return options.workers or max(1, min(containers.room(capacity), capacity.cores))

    def reaches(self, path: str) -> bool:
        scheme, _, authority = root_of(path).partition("://")
        return scheme == "hdfs" and bool(self.context.cluster.namespace(authority))

    def staging(self) -> str:
        return self._staging

    def shelf(self) -> str:
        return f"{self._claim_folder()}-kept"

    def run(self, stage: Stage, splits: Sequence[Split], report: Report) -> list[TaskResult]:
        self._claim_folder()
        stage_run = StageRun(Assignment(self.context, stage, splits, report), self._connection)
        return keep_files(stage, stage_run.run(self._cargo))

    def rejoin(
        self, stage: Stage, splits: Sequence[Split], report: Report
    ) -> list[TaskResult] | None:
        if found := handover.find(self._connection, self.context.run, stage.step):
            stage_run = StageRun(Assignment(self.context, stage, splits, report), self._connection)
            # Files are missing if the dead process had begun to move them.
            with suppress(UnfitNode, FileNotFoundError):
                return keep_files(stage, stage_run.rejoin(*found))
        return None

    @classmethod
    def abandon(cls, run: str, cluster: Any, runtime: Runtime, files: Files) -> None:
        handover.abandon(Connection(cluster, runtime), run)

    def close(self) -> None:
        try:
            if self._folder:
                self._connection.hdfs.remove(self._folder)
        except OSError as error:
            _log.warning(
                "Files are left behind: %s. `howdah cluster deploy --prune` clears them.", error
            )
        self._connection.yarn.close()

    @cached_property
    def _staging(self) -> str:
        self._connection.hdfs.make_folder(folder := f"{self._claim_folder()}/data")
        return folder

    def _claim_folder(self) -> str:
        """Return the run's folder in HDFS, which `close` must remove from now on."""
        self._folder = self._connection.store.run_folder(self.context.run)
        return self._folder
