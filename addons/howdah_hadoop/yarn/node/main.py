"""One attempt at a task: boot from the lock, delegate, and hand in the files or the failure."""

from __future__ import annotations

import binascii
import io
import os
import pickle
import site
import time
from collections.abc import Callable
from typing import NoReturn

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah.lock import Layout
from howdah.packages import Platform
from howdah_hadoop.yarn.node import messages
from howdah_hadoop.yarn.node.blocks import BlockWriter, read_blocks
from howdah_hadoop.yarn.node.heartbeat import Heartbeat
from howdah_hadoop.yarn.node.messages import Failure, Orders, Outcome
from howdah_hadoop.yarn.node.streams import Streams
from howdah_mapreduce.engines.nodes import fits
from howdah_mapreduce.work import Site, Stage, TaskFailure, TaskResult

_SECONDS_TO_BE_KILLED = 30


def main() -> None:
    """Run the task and exit. Return only if the archives don't fit this node."""
    with open(messages.ORDERS, "rb") as file:
        orders: Orders = pickle.load(file)
    if fits(orders.platform, Platform.current()):
        os.mkdir(messages.SCRATCH)
        Attempt(orders).run()


class Attempt:
    """Notes all that it needs of its surroundings first, since job code may change them."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._streams = Streams()
        self._folder = os.getcwd()
        self._parts = f"{self._folder}/{messages.SCRATCH}/output"
        self._host = os.environ["NM_HOST"]
        self._id = _property("mapreduce.task.attempt.id")
        self._kind, number, tries = self._id.split("_")[-3:]
        self._number = int(number)
        self._attempt = int(tries) % 1000 + 1  # Each application master starts a new thousand.
        # Java may garble the output folder's name on its way into the environment.
        self._uncommitted = "/".join(_property("mapreduce.task.output.dir").split("/")[-5:])

    def run(self) -> NoReturn:
        # Only `_exit` is sure to end the process, whatever threads job code has started.
        try:
            self._work()
            os._exit(0)
        except TaskFailure as failure:
            self._fail(failure.report, "transient" if failure.transient else "job")
        except HowdahError as error:
            self._fail(f"On the node {self._host}: {error}", "node")
        except OSError as error:
            self._fail(f"A task failed on the node {self._host}: {error}", "transient")

    def _work(self) -> None:
        runtime = self._boot()
        stage: Stage = pickle.loads(self._orders.stage)
        side_files = {
            name: f"{self._folder}/{path}" for name, path in self._orders.side_files.items()
        }
        place = Site(self._parts, f"{self._folder}/{messages.SCRATCH}", side_files, self._attempt)
        (self._map if self._kind == "m" else self._reduce)(runtime, stage, place)

    def _boot(self) -> EmbeddedRuntime:
        orders = self._orders
        site.setquit()  # `exit`, which an interpreter without site-packages lacks.
        folders = {
            name: f"{self._folder}/{messages.MODULE.format(name)}" for name in orders.lock.modules
        }
        if orders.from_home:
            from howdah_hadoop.yarn.node.home import fetch_modules

            folders |= fetch_modules(orders.lock, orders.from_home)
        packages = f"{self._folder}/{messages.PACKAGES}" if orders.has_packages else None
        return EmbeddedRuntime(orders.lock, Layout(folders, packages))

    def _map(self, runtime: EmbeddedRuntime, stage: Stage, place: Site) -> None:
        from howdah_mapreduce.task.mapper import MapTask

        split = pickle.loads(binascii.a2b_base64(self._streams.input.read()))
        blocks = BlockWriter(self._streams.output, self._number, stage.reducers, stage.buckets)
        if self._number == 0:
            blocks.mark_ends()
        task = MapTask(runtime, stage, self._number, place)
        heart = Heartbeat(self._streams.reporter, task, split.size + 1, self._orders.timeout)
        self._hand_in(task.run(split, blocks.emit), stage, heart)
        self._streams.output.flush()

    def _reduce(self, runtime: EmbeddedRuntime, stage: Stage, place: Site) -> None:
        from howdah_mapreduce.task.reducer import ReduceTask

        task = ReduceTask(runtime, stage, self._number, place)
        heart = Heartbeat(self._streams.reporter, task, stage.buckets, self._orders.timeout)
        self._hand_in(task.run(read_blocks(self._streams.input)), stage, heart)

    def _hand_in(self, result: TaskResult, stage: Stage, heart: Heartbeat) -> None:
        """Put the attempt's files where Hadoop commits them, if this is the one that counts."""
        hdfs, folder = stage.files[stage.output], f"{stage.output}/{self._uncommitted}"
        for name in result.files:
            with _Upload(f"{self._parts}/{name}", heart.alive) as content:
                hdfs.write(f"{folder}/{name}", content)
        outcome = pickle.dumps(Outcome(result, self._host, self._streams.log()), 5)
        hdfs.write(f"{folder}/{messages.OUTCOMES}/{self._kind}-{self._number}", outcome)
        heart.finish()

    def _fail(self, report: str, cause: str) -> NoReturn:
        failure = pickle.dumps(Failure(report, cause, self._streams.log()), 5)
        os.write(2, f"{report}\n".encode(errors="backslashreplace"))
        self._orders.hdfs.write(f"{self._orders.failures}/{self._id}", failure)
        if cause != "transient":
            # An exit would start another attempt before the submitter ends the application.
            time.sleep(_SECONDS_TO_BE_KILLED)
        os._exit(1)


class _Upload(io.FileIO):
    """A file whose reading counts as progress, since a large one takes long to send."""

    def __init__(self, path: str, on_read: Callable[[], None]) -> None:
        super().__init__(path)
        self._on_read = on_read

    def read(self, size: int | None = -1, /) -> bytes:
        self._on_read()
        return super().read(size)


def _property(name: str) -> str:
    return os.environ[name.replace(".", "_")]
