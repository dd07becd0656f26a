"""Local processes that are booted from a lock. Job code runs in them, never in the submitter."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import howdah
import howdah_mapreduce
from howdah_mapreduce.engines.engine import Killed
from howdah_mapreduce.engines.worker_main import receive, send

if TYPE_CHECKING:
    from howdah.lock import Layout, Lock

_POLL_MILLISECONDS = 50
_BOOTSTRAP = (
    "import gc, sys; gc.set_threshold(20_000); sys.path[:] = sys.argv[4:]; "
    "pipes = sys.argv[1:4]; del sys.argv[1:];"
    "from howdah_mapreduce.engines.worker_main import main; main(*map(int, pipes))"
)


class WorkerDied(Exception):
    """A worker ended without answering."""


class Worker:
    """One process. Unless it has the terminal, it leads a group, which ends with it."""

    def __init__(self, on_terminal: bool) -> None:
        (requests, self._requests), (self.replies, replies) = os.pipe(), os.pipe()
        lifeline, self._lifeline = os.pipe()
        theirs = (requests, replies, lifeline)
        python = [sys.executable, "-I", "-X", "utf8", "-X", "faulthandler", "-c", _BOOTSTRAP]
        self._on_terminal = on_terminal
        self._process = subprocess.Popen(
            [*python, *map(str, theirs), *_import_path()],
            pass_fds=theirs,
            stdin=None if on_terminal else subprocess.DEVNULL,
            stdout=None if on_terminal else subprocess.DEVNULL,
            start_new_session=not on_terminal,
        )
        for pipe in theirs:
            os.close(pipe)

    def send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # The next `receive` reports it.
            send(self._requests, message)

    def start(self, target: str, *arguments: Any, log: str) -> None:
        """Have the worker call a function, with its runtime before the arguments."""
        self.send((target, arguments, None if self._on_terminal else log))

    def receive(self) -> tuple[str, Any]:
        """Return the next "status" or the "result", or raise the call's error."""
        try:
            kind, value = receive(self.replies)
        except EOFError:
            raise WorkerDied(_cause_of_death(self._process.wait())) from None
        if kind == "error":
            raise value
        return kind, value

    def kill(self) -> None:
        """End the process, and all that it started."""
        with suppress(ProcessLookupError, PermissionError):
            (os.kill if self._on_terminal else os.killpg)(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for pipe in (self._requests, self.replies, self._lifeline):
            os.close(pipe)


class Workers:
    """The workers of one run. The first starts at once, to be ready by the time the lock is."""

    def __init__(self, on_terminal: bool = False) -> None:
        self.stop = threading.Event()
        self._on_terminal = on_terminal
        self._boot: tuple[Lock, Layout] | None = None
        self._all = [Worker(on_terminal)]
        self._idle = list(self._all)

    def boot(self, lock: Lock, layout: Layout) -> None:
        """Give the lock to present and future workers."""
        self._boot = lock, layout
        for worker in self._all:
            worker.send(self._boot)

    def add_plugins(self, lock: Lock) -> None:
        """Replace the lock with one that differs only in naming the plugins that tasks need."""
        assert self._boot
        self._boot = lock, self._boot[1]
        self.call(f"{__package__}.worker_main:relock", lock, log=os.devnull)

    def take(self) -> Worker:
        """Return an idle worker, starting one if need be."""
        if self._idle:
            return self._idle.pop()
        self._all.append(worker := Worker(self._on_terminal))
        worker.send(self._boot)
        return worker

    def release(self, worker: Worker) -> None:
        """Take back a worker that has answered."""
        self._idle.append(worker)

    def discard(self, worker: Worker) -> None:
        """End a worker that has died or failed."""
        self._all.remove(worker)
        worker.kill()

    def ready(self, workers: Iterable[Worker]) -> list[Worker]:
        """Wait until some of these have something to say. Raise `Killed` if the run must stop."""
        by_pipe = {worker.replies: worker for worker in workers}
        poller = select.poll()
        for pipe in by_pipe:
            poller.register(pipe, select.POLLIN)
        while not self.stop.is_set():
            if events := poller.poll(_POLL_MILLISECONDS):
                return [by_pipe[pipe] for pipe, _ in events]
        raise Killed

    def call(self, target: str, *arguments: Any, log: str) -> Any:
        """Call a function in a worker, and wait for its result."""
        worker = self.take()
        worker.start(target, *arguments, log=log)
        while True:
            self.ready([worker])
            kind, value = worker.receive()
            if kind == "result":
                self.release(worker)
                return value

    def close(self) -> None:
        """End every worker."""
        self._idle.clear()
        while self._all:
            self._all.pop().kill()


def _import_path() -> list[str]:
    """Return our own path without the program's folder, which no node would have."""
    path = sys.path if sys.flags.safe_path else sys.path[1:]
    ours = [os.path.dirname(package.__path__[0]) for package in (howdah, howdah_mapreduce)]
    return list(dict.fromkeys([*(os.path.abspath(entry) for entry in path if entry), *ours]))


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    hint = ", perhaps for lack of memory" if status == -signal.SIGKILL else ""
    return f"its process was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
