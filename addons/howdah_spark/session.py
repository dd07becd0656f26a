"""The SparkContext of a run: the caller's if one is active, and otherwise Howdah's own."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, ClassVar

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext, SparkFiles
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway

from howdah.errors import HowdahError
from howdah_mapreduce.engines.engine import Killed
from howdah_spark.calls import in_background, said, without_traces
from howdah_spark.cluster import SparkCluster

_POLL_SECONDS = 0.05
_SECONDS_TO_EXIT = 30
# With a local master nothing has to be reached from elsewhere, so nothing listens for that.
_ON_ONE_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
}

_log = logging.getLogger("howdah")
_turn = threading.Lock()


def is_local(master: str | None) -> bool:
    """Tell whether all of a master's executors are on this machine."""
    return str(master).partition("[")[0] in ("local", "local-cluster")


def callers_context() -> SparkContext | None:
    """Return the active context, unless Howdah started it."""
    return None if _Own.current else SparkContext._active_spark_context


@contextmanager
def spark_context(
    cluster: SparkCluster, name: str, stop: threading.Event
) -> Iterator[SparkContext]:
    """Lend a context. A process can have only one, so runs that overlap share Howdah's own."""
    with _turn:
        context = callers_context()
        own = None if context else _Own.join(cluster, name, stop)
    if context:
        _log.info("Using this program's Spark context, on %s.", context.master)
        yield context
    elif own:
        try:
            yield own.context
        finally:
            with _turn:
                own.leave()


class _Own:
    """A context that Howdah has started, and the JVM behind it."""

    current: ClassVar[_Own | None] = None
    context: SparkContext

    def __init__(self, cluster: SparkCluster) -> None:
        self._cluster = cluster
        self._users = 0
        self._cleanup = ExitStack()
        self._jvm: subprocess.Popen[bytes] | None = None

    @classmethod
    def join(cls, cluster: SparkCluster, name: str, stop: threading.Event) -> _Own:
        own = cls.current or cls(cluster)
        if (own._cluster.master, own._cluster.conf) != (cluster.master, cluster.conf):
            raise HowdahError(
                f"Another run of this program has Spark set up for {own._cluster.id}, with other "
                "properties, and a program has only one Spark context. Wait for that run first."
            )
        own._users += 1
        if not cls.current:
            cls.current = own
            try:
                own._start(name, stop)
            except BaseException:
                own.leave()
                raise
        return own

    def leave(self) -> None:
        self._users -= 1
        if not self._users:
            try:
                self._cleanup.close()
            finally:
                _Own.current = None

    def _start(self, name: str, stop: threading.Event) -> None:
        cluster = self._cluster
        conf = {
            "spark.app.name": name,
            "spark.master": cluster.master,
            "spark.ui.showConsoleProgress": "false",
            **(_ON_ONE_MACHINE if is_local(cluster.master) else {}),
            **cluster.conf,
        }
        log = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            if not SparkContext._gateway:
                self._launch_jvm(conf, log)
            self._create_context(conf, stop)
        except (Py4JError, PySparkException, OSError) as error:
            if stop.is_set():
                raise Killed from None
            log.seek(0)
            cause = said(error) if isinstance(error, Py4JError) else ""
            text = without_traces(f"{log.read().decode(errors='replace')}\n{cause}") or str(error)
            raise HowdahError(
                f"Spark did not start for {cluster.id}. Check its `master` and `conf`, and that "
                f"Java is installed. Spark says:\n{cluster.redact(text)}"
            ) from None

    def _launch_jvm(self, conf: dict[str, str], log: IO[bytes]) -> None:
        # These go on a command line, which every user of the machine can read.
        secrets = self._cluster.secrets
        public = SparkConf().setAll([pair for pair in conf.items() if pair[0] not in secrets])
        options = {"stdout": log, "stderr": log, "start_new_session": True}
        gateway = launch_gateway(public, options)  # type: ignore[no-untyped-call]
        self._jvm = gateway.proc
        self._cleanup.callback(_end_jvm, gateway)
        SparkContext._ensure_initialized(gateway=gateway)

    def _create_context(self, conf: dict[str, str], stop: threading.Event) -> None:
        # This may wait for as long as a cluster's queue is full.
        starting = in_background(lambda: SparkContext(conf=SparkConf().setAll([*conf.items()])))
        while not wait([starting], _POLL_SECONDS).done:
            if stop.is_set() and self._jvm:
                self._jvm.terminate()
        self.context = context = starting.result()
        self._cleanup.callback(_stop_context, context)
        # If the JVM dies, the run reports that, and this server would add a traceback.
        vars(context._accumulatorServer)["handle_error"] = lambda *_: None
        sys.path.remove(SparkFiles.getRootDirectory())
        ours = sys.executable if is_local(context.master) else "python3"
        named = context.getConf().get("spark.pyspark.python")
        context.pythonExec = named or os.environ.get("PYSPARK_PYTHON", ours)


def _stop_context(context: SparkContext) -> None:
    with suppress(OSError):  # Its JVM is gone. PySpark has more to stop, which a second call does.
        context.stop()
    context.stop()


def _end_jvm(gateway: Any) -> None:
    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
    gateway.close()
    gateway.proc.stdin.close()  # Its signal to exit.
    try:
        gateway.proc.wait(_SECONDS_TO_EXIT)
    except subprocess.TimeoutExpired:
        gateway.proc.kill()
        gateway.proc.wait()
