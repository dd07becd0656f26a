"""All that Spark's Python workers run. It travels by value, so it imports nothing of Howdah.

Spark reuses its workers, and the caller's own code may run in them too. So each task is a new
process, whose path holds only the standard library and this run's archives. Its records come
and go in files, which lets it repeat an attempt, and read blocks in the order that it needs.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pyspark import SparkFiles, TaskContext
from pyspark.serializers import NoOpSerializer

_BOOTSTRAP = (
    "import sys; sys.path[:0] = sys.argv[1:]; from howdah_spark.node.main import main; main()"
)


def launch(
    archives: Mapping[str, str],
    import_path: Sequence[str],
    orders: bytes,
    news: Any,
    number: int,
    records: Iterable[bytes],
) -> Iterator[bytes]:
    """Run one task on a partition's records, add its news to an accumulator, and yield its own."""
    spark, frames = TaskContext.get(), NoOpSerializer()
    assert spark
    folders = {link: SparkFiles.get(name) for link, name in archives.items()}
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOTSTRAP]
    command += [folders[link] for link in import_path]
    disks = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")
    disk = disks[spark.taskAttemptId() % len(disks)] or None
    with tempfile.TemporaryDirectory(prefix="howdah-", dir=disk) as scratch:
        with open(f"{scratch}/in", "wb") as file:
            frames.dump_stream(records, file)  # type: ignore[no-untyped-call]
        request = orders, folders, scratch, number, spark.attemptNumber(), spark.taskAttemptId()
        news.add([_ask(command, request)])
        with open(f"{scratch}/out", "rb") as file:
            yield from frames.load_stream(file)  # type: ignore[no-untyped-call]


def _ask(command: list[str], request: object) -> bytes:
    # Its stdin stays open, so that it can tell when Spark has killed this process.
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        assert process.stdin and process.stdout
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        reply = process.stdout.read()
        if status := process.wait():
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ChildProcessError(f"A task's process ended with status {status}. {said}")
    return reply
