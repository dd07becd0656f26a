"""Runs one of a job's commands, in the folder and the environment that Streaming would give it."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from howdah.embedded import EmbeddedRuntime
from howdah_mapreduce.errors import DataError
from howdah_mapreduce.jobs.job import TaskInfo
from howdah_mapreduce.streaming.process import Lines, Process
from howdah_mapreduce.streaming.stderr import Reported, Stderr
from howdah_mapreduce.task.failure import explain
from howdah_mapreduce.work import TaskFailure

# On YARN these describe the Streaming job that carries Howdah's own task, and would mislead.
_CARRIERS = ("mapreduce_", "mapred_", "map_input_", "stream_")


class Workplace:
    """What a task's commands share: a copy of the module to work in, variables and counters."""

    def __init__(
        self,
        runtime: EmbeddedRuntime,
        module: str,
        task: TaskInfo,
        variables: Mapping[str, Any],
        counters: Reported,
    ) -> None:
        self.runtime = runtime
        self.task = task
        self.counters = counters
        # A copy, since scripts write beside themselves and the cache must never change.
        self._temporary = tempfile.TemporaryDirectory(prefix=".howdah-", dir=os.getcwd())
        self.folder = os.path.join(self._temporary.name, module)
        ours = shutil.ignore_patterns(".howdah-*")
        shutil.copytree(runtime.layout.modules[module], self.folder, symlinks=True, ignore=ours)
        for folder, _, _ in os.walk(self.folder):
            os.chmod(folder, 0o700)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_CARRIERS)}
        if runtime.layout.packages:
            self.env["PYTHONPATH"] = runtime.layout.packages
        for name, value in {"PWD": self.folder, **_task_variables(task), **variables}.items():
            self.env[name] = str(value).lower() if isinstance(value, bool) else str(value)

    def program(self, name: str) -> str:
        """Prefer the module's own file to one on the PATH, and let it run, as Streaming does."""
        path = os.path.join(self.folder, name)
        if not (os.path.realpath(path).startswith(self.folder + os.sep) and os.path.isfile(path)):
            return name
        os.chmod(path, 0o700)
        return path

    def close(self) -> None:
        self._temporary.cleanup()


class Command:
    """One process of a mapper, combiner or reducer. A fault of its own fails the task."""

    def __init__(self, place: Workplace, role: str, words: list[str], file: str = "") -> None:
        self._place = place
        self._title = f"The {role} `{shlex.join(words)}`"
        self._file = file
        self._stderr = Stderr(place.counters)
        env = place.env
        if place.task.phase == "map":
            env = {**env, "mapreduce_map_input_file": file, "map_input_file": file}
        program = place.program(words[0])
        try:
            self._process = Process([program, *words[1:]], place.folder, env, self._stderr.take)
        except OSError as error:
            remedy = f"Put {words[0]} in the module, or install it on every node's PATH."
            if program != words[0]:
                remedy = "Start the file with a #! line that names a program, and use LF line ends."
            self._fail(f"can't start: {error.strerror}. {remedy}")

    def send(self, data: bytes) -> Iterator[Lines]:
        """Give it whole lines, and yield what it writes meanwhile."""
        if self._process.is_reading:
            yield from self._process.send(data)
            if not self._process.is_reading:
                yield from self.finish()
                print(f"{self._title} ended before it had read all its input.", file=sys.stderr)

    def finish(self) -> Iterator[Lines]:
        """Yield the rest of what it writes, and check how it ended."""
        yield from self._process.drain()
        if status := self._process.wait():
            end = (
                f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
            )
            tail = "".join(f"\n  | {line}" for line in self._stderr.tail)
            self._fail(f"{end}." + (f" Its stderr ends with:{tail}" if tail else ""))

    def _fail(self, what: str) -> NoReturn:
        # The task's own report would blame its current record, which is far ahead of the command.
        error, task = DataError(f"{self._title} {what}"), self._place.task
        report = explain(error, self._place.runtime, {"input": self._file} if self._file else {})
        self._place.close()
        raise TaskFailure(f"Task {task.phase} {task.number} failed.\n{report}") from error


def _task_variables(task: TaskInfo) -> dict[str, object]:
    """Return Hadoop's variables, under their present names and those of Hadoop 1."""
    job = task.run.replace("-", "", 1).replace("-", "_")
    suffix = f"{job}_{task.phase[0]}_{task.number:06}"
    named = {
        ("mapreduce_job_id", "mapred_job_id"): f"job_{job}",
        ("mapreduce_task_id", "mapred_tip_id"): f"task_{suffix}",
        ("mapreduce_task_attempt_id", "mapred_task_id"): f"attempt_{suffix}_{task.attempt - 1}",
        ("mapreduce_task_partition", "mapred_task_partition"): task.number,
        ("mapreduce_task_ismap", "mapred_task_is_map"): task.phase == "map",
        ("mapreduce_job_reduces", "mapred_reduce_tasks"): task.reducers,
    }
    return {name: value for names, value in named.items() for name in names}
