"""One attempt at a task, in a worker process like those of the local engine."""

from howdah.embedded import EmbeddedRuntime
from howdah_mapreduce.engines.worker_main import watch
from howdah_mapreduce.local.tasks import enter
from howdah_mapreduce.task.mapper import MapTask
from howdah_mapreduce.task.reducer import ReduceTask
from howdah_mapreduce.work import Site, Split, Stage, TaskResult
from howdah_spark.node import records


def run_map(
    runtime: EmbeddedRuntime, stage: Stage, number: int, site: Site, split: Split, blocks: str
) -> tuple[TaskResult, int]:
    """Write a map task's blocks to a file, and return its result and their checksum."""
    task = MapTask(runtime, stage, number, enter(site))
    watch(task.status)
    with open(blocks, "wb") as file:
        writer = records.BlockWriter(file, number, stage.reducers, stage.buckets)
        return task.run(split, writer.emit), writer.checksum


def run_reduce(
    runtime: EmbeddedRuntime, stage: Stage, number: int, site: Site, blocks: str
) -> TaskResult:
    """Reduce the blocks in a file."""
    task = ReduceTask(runtime, stage, number, enter(site))
    watch(task.status)
    return task.run(records.read_blocks(blocks))
