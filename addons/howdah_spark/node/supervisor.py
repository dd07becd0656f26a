"""Sees one Spark task through its attempts.

Job code's faults never reach Spark, which would retry those that must end the run, and on some
masters retries nothing. So Spark's task succeeds, and its outcome tells the truth.
"""

from __future__ import annotations

import os
import pickle
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah.lock import Layout
from howdah.packages import Platform
from howdah_mapreduce.engines import nodes
from howdah_mapreduce.engines.attempts import attempt_name, retry_warning
from howdah_mapreduce.engines.engine import Killed
from howdah_mapreduce.engines.workers import Worker, WorkerDied, Workers
from howdah_mapreduce.work import Site, Stage, Status, TaskFailure
from howdah_spark.node import messages, records
from howdah_spark.node.messages import MapInput, News, Orders, Outcome

if TYPE_CHECKING:
    from howdah_spark.node.main import Request


def describe_platform(request: Request) -> None:
    """Answer with one record, which says what wheels this machine can load."""
    with open(f"{request.scratch}/out", "wb") as file:
        records.write_object(file, Platform.current())


class Supervisor:
    """Runs job code in workers, so that it outlives their crashes."""

    def __init__(self, request: Request, workers: Workers) -> None:
        self._request = request
        self._workers = workers
        self._orders: Orders = pickle.loads(request.orders)
        lock, folders = self._orders.lock, request.folders
        modules = {name: folders[nodes.MODULE.format(name)] for name in lock.modules}
        workers.boot(lock, layout := Layout(modules, folders.get(nodes.PACKAGES)))
        EmbeddedRuntime(lock, layout)
        self._stage: Stage = pickle.loads(self._orders.stage)
        self._system = self._stage.files[self._stage.output]
        self._in, self._out = f"{request.scratch}/in", f"{request.scratch}/out"
        self._outcome = Outcome(request.number, folder="")
        self._warnings: list[str] = []
        self._logs: dict[str, str] = {}
        self._next_report = time.monotonic() + self._orders.pause

    def run(self) -> News:
        """Do the task, and leave its records for the launcher."""
        phase = self._orders.phase
        try:
            self._check_machine()
            (self._map if phase == "map" else self._reduce)()
        except HowdahError as failure:
            self._outcome = self._outcome._replace(failure=failure)
        number, _, result, its_failure, *_ = self._outcome
        stage = self._stage
        if phase == "map" and stage.reducers:
            with open(self._out, "ab" if result else "wb") as file:
                writer = records.BlockWriter(file, number, stage.reducers, stage.buckets)
                writer.emit_outcome(self._outcome)
        else:
            with open(self._out, "wb") as file:
                records.write_object(file, self._outcome)
        logs = {
            n: nodes.read_log(p, "left out") for n, p in self._logs.items() if os.path.exists(p)
        }
        counters = result.counters if result else {}
        return News(phase, number, counters, its_failure, self._warnings, logs)

    def _map(self) -> None:
        split, modified = cast("MapInput", records.read_object(self._in))
        for part in split.ranges:
            if part.path in modified and not self._sees(part.path, part.size, modified[part.path]):
                raise self._not_shared(f"the input {part.name}, or that has changed")
        result, checksum = self._attempts(split, self._out)
        self._outcome = self._outcome._replace(result=result, checksum=checksum)

    def _reduce(self) -> None:
        maps = records.read_outcomes(self._in)
        self._outcome = self._outcome._replace(maps=maps, checksum=records.checksum(self._in))
        if not any(map.failure for map in maps):
            result = self._attempts(self._in)
            self._outcome = self._outcome._replace(result=result)

    def _attempts(self, *arguments: Any) -> Any:
        request, stage, phase = self._request, self._stage, self._orders.phase
        side_files = {
            name: f"{request.folders[nodes.SIDE_FILE.format(name)]}/{os.path.basename(path)}"
            for name, path in stage.side_files.items()
        }
        attempt = request.earlier_attempts
        while True:
            attempt += 1
            name = f"{attempt_name(stage, phase, request.number, attempt)}-tid{request.id}"
            scratch = f"{request.scratch}/{name}"
            site = Site(f"{stage.attempts}/{name}", scratch, side_files, attempt)
            self._outcome = self._outcome._replace(folder=site.output)
            self._logs[name] = log = f"{scratch}.log"
            worker, target = self._workers.take(), f"{__package__}.tasks:run_{phase}"
            worker.start(target, stage, request.number, site, *arguments, log=log)
            try:
                return self._follow(worker)
            except (TaskFailure, WorkerDied) as error:
                self._workers.discard(worker)
                task = f"{phase} {request.number}"
                self._warnings.append(retry_warning(task, attempt, error, log))

    def _follow(self, worker: Worker) -> Any:
        while True:
            self._workers.ready([worker])
            kind, value = worker.receive()
            if kind == "result":
                return value
            if time.monotonic() > self._next_report:
                with suppress(OSError):  # The task may do without its file system for a while.
                    self._report(value)
                self._next_report = time.monotonic() + self._orders.pause

    def _report(self, status: Status) -> None:
        # Spark takes seconds to end a cancelled task, and speculated ones may outlast their job.
        if not self._system.stat(messages.permit(self._stage)):
            self._workers.stop.set()
            raise Killed
        path = f"{messages.statuses(self._stage)}/{self._orders.phase}-{self._request.number}"
        self._system.write(path, pickle.dumps(status._replace(pulse=None), 5))

    def _check_machine(self) -> None:
        orders, platform = self._orders, Platform.current()
        if not nodes.fits(orders.platform, platform):
            raise HowdahError(
                f"The executors of {orders.cluster} differ: one has {orders.platform}, and the "
                f"one on {os.uname().nodename} has {platform}. Keep to like machines."
            )
        if not self._sees(messages.permit(self._stage)):
            raise self._not_shared("the folder in which this run's output is made")

    def _sees(self, path: str, *size_and_time: float) -> bool:
        try:
            entry = self._stage.files[path].stat(path)
        except PermissionError:
            return False
        return entry is not None and size_and_time in ((), (entry.size, entry.modified))

    def _not_shared(self, what: str) -> HowdahError:
        return HowdahError(
            f"The executor on {os.uname().nodename} does not see {what}. Use hdfs:// paths, or "
            f'have local ones copied: give {self._orders.cluster} `staging = "hdfs:///tmp"`, or '
            "a folder that all machines mount and that the executors' user shares with you."
        )
