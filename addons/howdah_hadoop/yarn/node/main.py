"""One attempt at a task: boot from the lock, delegate, and hand in the files or the failure."""

from __future__ import annotations

import binascii
import io
import os
import pickle
import site
import time
from collections.abc import Callable
from typing import BinaryIO, NoReturn

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah.lock import Layout
from howdah.packages import Platform
from howdah_hadoop.yarn.node import messages
from howdah_hadoop.yarn.node.blocks import BlockWriter, read_blocks
from howdah_hadoop.yarn.node.heartbeat import Heartbeat
from howdah_hadoop.yarn.node.messages import Failure, Orders, Outcome
from howdah_hadoop.yarn.node.streams import Streams
from howdah_mapreduce.engines import nodes
from howdah_mapreduce.work import Site, Stage, TaskFailure, TaskResult

_SECONDS_TO_BE_KILLED = 30


def main() -> None:
    """Run the task and exit. Return only if the archives don't fit this node."""
    with open(messages.ORDERS, "rb") as file:
        orders: Orders = pickle.load(file)
    if nodes.fits(orders.platform, Platform.current()):
        os.mkdir(messages.SCRATCH)
        Attempt(orders).run()


class Attempt:
    """Notes all that it needs of its surroundings first, since job code may change them."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._streams = Streams()
        self._folder = os.getcwd()
        self._parts = f"{self._folder}/{messages.SCRATCH}/output"
        self._outcomes = f"{self._folder}/{messages.SCRATCH}/outcomes"
        self._host = os.environ["NM_HOST"]
        self._id = os.environ["mapreduce_task_attempt_id"]  # noqa: SIM112
        self._kind, number, tries = self._id.split("_")[-3:]
        self._number = int(number)
        self._attempt = int(tries) % 1000 + 1  # Each application master starts a new thousand.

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
            name: f"{self._folder}/{nodes.MODULE.format(name)}" for name in orders.lock.modules
        }
        if orders.from_home:
            from howdah_hadoop.yarn.node.home import fetch_modules

            folders |= fetch_modules(orders.lock, orders.from_home)
        packages = f"{self._folder}/{nodes.PACKAGES}" if orders.has_packages else None
        return EmbeddedRuntime(orders.lock, Layout(folders, packages))

    def _map(self, runtime: EmbeddedRuntime, stage: Stage, place: Site) -> None:
        from howdah_mapreduce.task.mapper import MapTask

        split = pickle.loads(binascii.a2b_base64(self._streams.input.read()))
        blocks = BlockWriter(self._streams.output, self._number, stage.reducers, stage.buckets)
        if self._number == 0:
            blocks.mark_ends()
        task = MapTask(runtime, stage, self._number, place)
        heart = Heartbeat(self._streams.reporter, task, split.size + 1, self._orders.timeout)
        outcome = self._upload(task.run(split, blocks.emit), stage, heart)
        if stage.reducers:
            blocks.emit_outcome(outcome)
        else:
            self._report(messages.OUTCOMES, outcome)
        heart.finish()
        self._streams.output.flush()

    def _reduce(self, runtime: EmbeddedRuntime, stage: Stage, place: Site) -> None:
        from howdah_mapreduce.task.reducer import ReduceTask

        task = ReduceTask(runtime, stage, self._number, place)
        heart = Heartbeat(self._streams.reporter, task, stage.buckets, self._orders.timeout)
        with open(self._outcomes, "wb") as outcomes:
            result = task.run(read_blocks(self._streams.input, outcomes))
            outcomes.write(self._upload(result, stage, heart))
        with _Upload(self._outcomes, heart.alive) as content:
            self._report(messages.OUTCOMES, content)
        heart.finish()

    def _upload(self, result: TaskResult, stage: Stage, heart: Heartbeat) -> bytes:
        """Put the attempt's files in its own folder, and return its outcome."""
        for name in result.files:
            with _Upload(f"{self._parts}/{name}", heart.alive) as content:
                stage.files[stage.output].write(f"{stage.attempts}/{self._id}/{name}", content)
        outcome = Outcome(self._id, result._replace(host=self._host), self._streams.log())
        return pickle.dumps(outcome, 5)

    def _report(self, kind: str, content: bytes | BinaryIO) -> None:
        self._orders.hdfs.write(f"{self._orders.reports}/{kind}/{self._id}", content)

    def _fail(self, report: str, cause: str) -> NoReturn:
        failure = pickle.dumps(Failure(report, cause, self._streams.log()), 5)
        os.write(2, f"{report}\n".encode(errors="backslashreplace"))
        self._report(messages.FAILURES, failure)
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
