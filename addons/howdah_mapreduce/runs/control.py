"""What can be done with a recorded run: wait for it, kill it, finish it, or run it again."""

from __future__ import annotations

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from howdah.errors import HowdahError, counted
from howdah.runtime import Runtime
from howdah.version import __version__
from howdah_mapreduce.engines.engine import Progress
from howdah_mapreduce.engines.workers import Workers
from howdah_mapreduce.options import parse_size
from howdah_mapreduce.planning.inputs import summarise
from howdah_mapreduce.runs import leftovers
from howdah_mapreduce.runs.record import Record, find
from howdah_mapreduce.runs.replay import input_changes, request_of
from howdah_mapreduce.runs.runtime import RecordedRuntime
from howdah_mapreduce.submitter.api import Paths, arguments
from howdah_mapreduce.submitter.claims import Claim
from howdah_mapreduce.submitter.records import CHECKPOINT, STOP, Checkpoint, RunRecord
from howdah_mapreduce.submitter.run import Run
from howdah_mapreduce.submitter.submission import Request, Submission

_PAUSE_SECONDS = 0.1
_CLAIM_SECONDS = 3
_KILL_SECONDS = 120

_log = logging.getLogger("howdah")


def watch(id: str) -> Iterator[Progress]:
    """Yield a run's progress for as long as a process is driving it."""
    record = find(id)
    while record.status == "running":
        yield record.progress
        time.sleep(_PAUSE_SECONDS)
        record = record.refreshed()


def kill(id: str, *, runtime: Runtime | None = None) -> Record:
    """Stop a run and wait for its clean-up. Of a lost or failed one, clear away what is left."""
    record, deadline = find(id), time.monotonic() + _KILL_SECONDS
    for _ in watch(record.id):
        (record.folder / STOP).touch()
        if time.monotonic() > deadline:
            raise HowdahError(
                f"The run {record.id} has not stopped in {_KILL_SECONDS} s. End the process "
                f"{record.facts['pid']} on {record.facts['host']}, and kill the run again."
            )
    record = record.refreshed()
    if record.facts["status"] == "running" or record.facts.get("kept"):
        claim = _claim(record)
        try:
            leftovers.discard(claim, "killed", runtime)
        except BaseException:
            claim.release()
            raise
        claim.remove()
    return record.refreshed()


def rerun(
    id: str,
    *,
    output: Paths | Mapping[str, Paths],
    overwrite: bool = False,
    on: str | None = None,
    params: Mapping[str, Any] | None = None,
    properties: Mapping[str, str] | None = None,
    runtime: Runtime | None = None,
) -> Run:
    """Start a new run of exactly the recorded code, dependencies and parameters.

    `on` names another cluster, or is "local". `params` and `properties` supply secrets and what
    the record hides. `runtime` says where clusters are, if no longer where the run found them.
    """
    record = find(id)
    request = request_of(record, params, properties)
    request = request._replace(outputs=arguments(output), overwrite=overwrite)
    if on == "local":
        local = request.options._replace(queue=None, priority=None, properties={})
        request = request._replace(on=None, options=local)
    elif on:
        request = request._replace(on=on)
    if (release := record.lock.howdah) != __version__:
        _log.warning("That run was made by Howdah %s, and this is %s.", release, __version__)
    with _submission(record, request, runtime) as submission:
        state = submission.find_inputs()
        if changes := input_changes(record.facts["input_files"], summarise(state.read)):
            _log.warning("The inputs have changed since the run %s: %s", record.id, changes)
        return submission.start(state, {"rerun_of": record.id, "inputs_changed": bool(changes)})


def attach(
    id: str,
    *,
    params: Mapping[str, Any] | None = None,
    properties: Mapping[str, str] | None = None,
    runtime: Runtime | None = None,
) -> Run:
    """Wait while another process drives a run, and take over if that one is dead or dies."""
    record = find(id)
    for _ in watch(record.id):
        pass
    if (record := record.refreshed()).status != "lost":
        return Run(record.id, record.lock, lambda report: record.result(), threading.Event())
    return _take_over(record, request_of(record, params, properties), runtime)


def resume(
    id: str,
    *,
    memory: str | int | None = None,
    workers: int | None = None,
    params: Mapping[str, Any] | None = None,
    properties: Mapping[str, str] | None = None,
    runtime: Runtime | None = None,
) -> Run:
    """Go on with a failed run after its last finished step, perhaps with other resources."""
    record = find(id)
    if record.status not in ("failed", "lost"):
        raise HowdahError(
            f"The run {record.id} has the status {record.status}, and has not failed."
        )
    request = request_of(record, params, properties)
    chosen = {"memory": parse_size(memory, "--memory"), "workers": workers}
    changes: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    return _take_over(
        record, request._replace(options=request.options._replace(**changes)), runtime
    )


def _take_over(record: Record, request: Request, runtime: Runtime | None) -> Run:
    again = f"`howdah rerun {record.id} -o OUTPUT` runs it from the start."
    if not record.can_go_on:
        raise HowdahError(f"The run {record.id} has no finished step to go on from. {again}")
    if (release := record.lock.howdah) != __version__:
        raise HowdahError(f"Only Howdah {release} can go on with the run {record.id}. {again}")
    with _submission(record, request, runtime, lambda: _reopen(record)) as submission:
        state: Checkpoint = pickle.loads((record.folder / CHECKPOINT).read_bytes())
        if not submission.has_steps_of(state):
            raise HowdahError(f"The finished steps of the run {record.id} are gone. {again}")
        if record.status == "failed":
            _refuse_changes(state, submission.find_inputs(), again)
        _log.info(
            "Going on with %s, after %s.", record.id, counted(len(state.results), "finished step")
        )
        return submission.start(state)


def _refuse_changes(then: Checkpoint, now: Checkpoint, remedy: str) -> None:
    changes = input_changes(summarise(then.read), summarise(now.read))
    if not changes and then.read != now.read:
        changes = f"{next(it.name for it in now.read if it not in then.read)} has been replaced."
    if changes:
        raise HowdahError(f"The inputs have changed since the run began: {changes}\n{remedy}")


def _reopen(record: Record) -> RunRecord:
    claim = _claim(record)
    now = record.refreshed()
    if now.facts["status"] != record.facts["status"] or not (now.folder / CHECKPOINT).exists():
        claim.release()
        raise HowdahError(f"Another process has just seen to {record.id}. Ask for its status.")
    return RunRecord(claim, {key: it for key, it in now.facts.items() if key != "progress"})


def _claim(record: Record) -> Claim:
    deadline = time.monotonic() + _CLAIM_SECONDS  # Others hold it for a moment, to look at it.
    while not (claim := Claim.take(record.id)):
        if time.monotonic() > deadline:
            raise HowdahError(f"Another process has taken over the run {record.id}.")
        time.sleep(_PAUSE_SECONDS / 10)
    return claim


@contextmanager
def _submission(
    record: Record,
    request: Request,
    runtime: Runtime | None,
    own_record: Callable[[], RunRecord | None] = lambda: None,
) -> Iterator[Submission]:
    with ExitStack() as cleanup:
        cleanup.callback((workers := Workers()).close)
        yield Submission(cleanup, workers, RecordedRuntime(record, runtime), request, own_record())
