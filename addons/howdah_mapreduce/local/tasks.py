"""The worker's side of the local engine. A map task's blocks go in one file, with an index."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah_mapreduce.engines.worker_main import watch
from howdah_mapreduce.task.base import Task
from howdah_mapreduce.task.mapper import MapTask
from howdah_mapreduce.task.reducer import ReduceTask
from howdah_mapreduce.work import Site, Split, Stage, TaskFailure, TaskResult

BLOCKS = "blocks"

_OFFSET_BYTES = 8


def run_map(
    runtime: EmbeddedRuntime, stage: Stage, number: int, site: Site, debug: bool, split: Split
) -> TaskResult:
    """Run a map task, leaving its blocks in its scratch folder."""
    task = MapTask(runtime, stage, number, enter(site))
    places: dict[int, list[tuple[int, int, int]]] = {}
    with open(os.path.join(site.scratch, BLOCKS), "wb") as file:

        def emit(bucket: int, block: bytes) -> None:
            place = bucket, file.tell(), len(block)
            places.setdefault(bucket // stage.buckets, []).append(place)
            file.write(block)

        result = _run(task, debug, task.run, split, emit)
        # Each reducer's list of places, then where those lists start: a reducer reads only its own.
        starts = []
        for reducer in range(stage.reducers):
            starts.append(file.tell())
            pickle.dump(places.get(reducer, []), file)
        file.writelines(start.to_bytes(_OFFSET_BYTES) for start in starts)
    return result


def run_reduce(
    runtime: EmbeddedRuntime, stage: Stage, number: int, site: Site, debug: bool, maps: list[str]
) -> TaskResult:
    """Run a reduce task on the blocks in the map tasks' scratch folders."""
    task = ReduceTask(runtime, stage, number, enter(site))
    files = [os.path.join(folder, BLOCKS) for folder in maps]
    return _run(task, debug, task.run, _blocks(files, number, stage.reducers))


def _blocks(paths: Sequence[str], reducer: int, reducers: int) -> Iterator[tuple[int, bytes]]:
    places = []
    for number, path in enumerate(paths):
        with open(path, "rb") as file:
            file.seek((reducer - reducers) * _OFFSET_BYTES, os.SEEK_END)
            file.seek(int.from_bytes(file.read(_OFFSET_BYTES)))
            places += [(bucket, number, at, size) for bucket, at, size in pickle.load(file)]
    for bucket, number, offset, size in sorted(places):
        with open(paths[number], "rb") as file:
            file.seek(offset)
            block = file.read(size)
        yield bucket, block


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
