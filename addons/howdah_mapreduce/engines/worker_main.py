"""A local worker: boots from a lock, then calls the functions that its submitter names."""

import _thread
import os
import pickle
import select
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah.importer import load
from howdah.lock import Lock
from howdah_mapreduce.work import TaskFailure

_HEADER_BYTES = 8
_STATUS_SECONDS = 0.2
_sending = _thread.allocate_lock()
_watched: list[Callable[[], object]] = []


def main(requests: int, replies: int, lifeline: int) -> None:
    """Serve until the submitter closes the pipes."""
    for pipe in (requests, replies, lifeline):
        os.set_inheritable(pipe, False)  # Or a job's subprocess would hide our death.
    _thread.start_new_thread(_watch, (lifeline, replies))
    # The submitter is still resolving, so this costs the run nothing.
    load("howdah_mapreduce.planning.planner:plan")
    load("howdah_mapreduce.local.tasks:run_map")
    with suppress(EOFError):
        runtime = EmbeddedRuntime(*receive(requests))
        while True:
            target, arguments, log = receive(requests)
            try:
                with _printing_to(log):
                    reply = "result", load(target)(runtime, *arguments)
            except (HowdahError, TaskFailure, OSError) as error:
                reply = "error", error
            with _sending:
                _watched.clear()
                send(replies, reply)


def relock(runtime: EmbeddedRuntime, lock: Lock) -> None:
    """Take a lock of the same modules, which now names the plugins."""
    runtime.lock = lock


def watch(status: Callable[[], object]) -> None:
    """Report a status now and then, until the current call ends."""
    _watched.append(status)


def send(pipe: int, message: object) -> None:
    """Write one message."""
    body = pickle.dumps(message, 5)
    unsent = memoryview(len(body).to_bytes(_HEADER_BYTES) + body)
    while unsent:
        unsent = unsent[os.write(pipe, unsent) :]


def receive(pipe: int) -> Any:
    """Read one message and no more, so that `select` on the pipe stays truthful."""
    return pickle.loads(_read(pipe, int.from_bytes(_read(pipe, _HEADER_BYTES))))


def _read(pipe: int, size: int) -> bytearray:
    content = bytearray()
    while len(content) < size:
        if not (more := os.read(pipe, size - len(content))):
            raise EOFError
        content += more
    return content


def _watch(lifeline: int, replies: int) -> None:
    watcher = select.poll()
    watcher.register(lifeline, select.POLLIN)
    while not watcher.poll(_STATUS_SECONDS * 1000):
        with _sending, suppress(OSError, RuntimeError):
            for status in _watched:
                send(replies, ("status", status()))
    # The submitter was killed. Take along whatever the job has started.
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


@contextmanager
def _printing_to(log: str | None) -> Iterator[None]:
    if log is not None:
        file = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.dup2(file, 1)
        os.dup2(file, 2)
        os.close(file)
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
