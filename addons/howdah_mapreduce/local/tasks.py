"""One attempt at a task, in a worker process."""

import os
import sys
from collections.abc import Callable
from typing import Any

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah_mapreduce.engines.worker_main import watch
from howdah_mapreduce.local.blocks import BlockWriter, Places, Shuffle
from howdah_mapreduce.task.base import Task
from howdah_mapreduce.task.mapper import MapTask
from howdah_mapreduce.task.reducer import ReduceTask
from howdah_mapreduce.work import Site, Split, Stage, TaskFailure, TaskResult


def run_map(
    runtime: EmbeddedRuntime,
    stage: Stage,
    number: int,
    site: Site,
    debug: bool,
    shuffle: Shuffle,
    split: Split,
) -> tuple[TaskResult, Places]:
    """Write a map task's blocks to its file, and return its result and their places."""
    task = MapTask(runtime, stage, number, enter(site))
    with open(shuffle.blocks(number), "wb") as file:
        writer = BlockWriter(file, number, stage.buckets)
        return _run(task, debug, task.run, split, writer.emit), writer.places


def run_reduce(
    runtime: EmbeddedRuntime, stage: Stage, number: int, site: Site, debug: bool, shuffle: Shuffle
) -> tuple[TaskResult, Places]:
    """Reduce the blocks that the reducer's index names."""
    task = ReduceTask(runtime, stage, number, enter(site))
    return _run(task, debug, task.run, shuffle.read(number)), {}


def enter(site: Site) -> Site:
    """Start the job in a folder that is cleared away, as on a node, and not in the user's."""
    os.makedirs(working := os.path.join(site.scratch, "job"))
    os.chdir(working)
    return site


def _run(task: Task, debug: bool, run: Callable[..., TaskResult], *arguments: Any) -> TaskResult:
    watch(task.status)
    if not debug:
        sys.breakpointhook = _refuse_breakpoint
    try:
        return run(*arguments)
    except TaskFailure as failure:
        if debug and failure.__cause__:
            import pdb

            print(failure.report, file=sys.stderr)
            failure.debugged = True
            pdb.post_mortem(failure.__cause__.__traceback__)
        raise


def _refuse_breakpoint(*arguments: Any, **options: Any) -> None:
    raise HowdahError("breakpoint() needs the terminal. Run again with --debug.")
