"""The engine: runs each task in a worker process on this machine."""

import os
from collections.abc import Sequence

from howdah.errors import HowdahError
from howdah_mapreduce.engines.attempts import keep_files
from howdah_mapreduce.engines.engine import Assignment, Context, Engine, Report
from howdah_mapreduce.local.stage import StageRun
from howdah_mapreduce.work import Split, Stage, TaskResult


class LocalEngine(Engine):
    """Howdah itself places the tasks, one on each core, and their blocks stay on the disk."""

    split_bytes = (1 << 20, 256 << 20)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        options = context.options
        if options.queue or options.priority or options.properties:
            raise HowdahError("--queue, --priority and -D are for a cluster. Name one with --on.")

    @property
    def slots(self) -> int:
        if self.context.options.debug:
            return 1
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.context.options.workers or cores or 1

    def reaches(self, path: str) -> bool:
        return True

    def run(self, stage: Stage, splits: Sequence[Split], report: Report) -> list[TaskResult]:
        stage_run = StageRun(Assignment(self.context, stage, splits, report), self.slots)
        return keep_files(stage, stage_run.run())
