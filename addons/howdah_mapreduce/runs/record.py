"""Reads run records, of this release and of every earlier one."""

from __future__ import annotations

import fcntl
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from howdah.errors import HowdahError
from howdah.folders import state_dir
from howdah.lock import Lock, LockedModule
from howdah_mapreduce.engines.attempts import attempt_of
from howdah_mapreduce.engines.engine import Progress
from howdah_mapreduce.submitter.records import (
    CHECKPOINT,
    INPUTS,
    LOGS,
    PROGRESS,
    RECORD,
    RECORD_FORMAT,
    TASKS,
)
from howdah_mapreduce.submitter.run import Result

Status = Literal["running", "succeeded", "failed", "killed", "lost"]

_ESSENTIAL = {"id", "status", "started", "component", "lock", "output", "engine", "input_files"}


class Task(NamedTuple):
    """One attempt at a task. Steps and attempts count from 1, and tasks from 0."""

    step: int
    phase: str
    number: int
    attempt: int
    status: Literal["succeeded", "failed"]
    started: float
    ended: float
    host: str
    records_read: int = 0
    records_written: int = 0
    bytes: int = 0
    local: bool | None = None  # Whether its host stores its input, where that means something.

    @property
    def name(self) -> str:
        return f"step{self.step}-{self.phase}{self.number}"


class Log(NamedTuple):
    """What one attempt printed. The tasks "planner" and "submitter" are not the job's own."""

    task: str  # Such as "step1-map0".
    attempt: int | None
    failed: bool
    path: Path

    def read(self) -> str:
        return self.path.read_text(errors="replace")


class Record:
    """A run as it was when it was read. `facts` is its record, as docs/operating.md describes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.facts = _read(folder / RECORD)
        self.status: Status = self.facts["status"]
        if self.status == "running" and not _is_claimed(self.id):
            self.facts = _read(folder / RECORD)  # It may have ended just now.
            self.status = "lost" if self.facts["status"] == "running" else self.facts["status"]
        if self.facts["status"] == "running":
            with suppress(FileNotFoundError):
                self.facts |= json.loads((folder / PROGRESS).read_bytes())

    def __repr__(self) -> str:
        return f"<Record {self.id} of {self.facts['component']}: {self.status}>"

    @property
    def lock(self) -> Lock:
        found = self.facts["lock"]
        modules = {name: _known(LockedModule, it) for name, it in found["modules"].items()}
        lock: Lock = _known(Lock, {**found, "modules": modules})
        return lock

    @property
    def progress(self) -> Progress:
        """How far a run is that has not ended."""
        return Progress(**self.facts.get("progress", {"phase": "starting", "fraction": 0}))

    @property
    def seconds(self) -> float | None:
        """How long it took, or has been running. Of a lost run, that is not known."""
        if self.status == "running":
            return round(time.time() - float(self.facts["started"]), 3)
        return None if self.status == "lost" else self.facts.get("seconds")

    @property
    def can_go_on(self) -> bool:
        """Whether `attach`, for a lost run, or `resume`, for a failed one, has a start."""
        return self.status in ("lost", "failed") and (self.folder / CHECKPOINT).exists()

    def refreshed(self) -> Record:
        """Read the run again."""
        return Record(self.folder)

    def result(self) -> Result:
        """Return how the run ended, or how far it is, under its status."""
        live = {"counters": self.progress.counters} if "progress" in self.facts else {}
        facts = {**self.facts, **live, "status": self.status, "seconds": self.seconds}
        result: Result = _known(Result, {**facts, "lock": self.lock})
        return result

    def summary(self) -> dict[str, Any]:
        """Return the record as `--json` prints it, with all that `howdah run --json` has."""
        facts = {key: value for key, value in self.facts.items() if key != "progress"}
        live = {"progress": self.progress._asdict()} if self.status == "running" else {}
        return {**facts, **self.result().summary(), **live}

    def inputs(self) -> list[str]:
        """List the inputs as `-i` took them."""
        file = self.folder / INPUTS
        named = json.loads(file.read_bytes()) if file.exists() else self.facts["inputs"]
        return [f"{name}={it}" if name else it for name in named for it in named[name]]

    def tasks(self) -> list[Task]:
        """List the attempts of the steps that have ended."""
        with suppress(FileNotFoundError), (self.folder / TASKS).open() as lines:
            return [_known(Task, json.loads(line)) for line in lines if line.endswith("}\n")]
        return []

    def logs(self, task: str | None = None) -> list[Log]:
        """List the logs, of failed attempts first. `task` is such as "map3" or "step2-map3"."""
        failed = {it[:4] for it in self.tasks() if it.status == "failed"}
        found = []
        for path in (self.folder / LOGS).glob("*.log"):
            attempt = attempt_of(path.name)
            name = "step{}-{}{}".format(*attempt) if attempt else path.stem
            log = Log(name, attempt[3] or None if attempt else None, attempt in failed, path)
            if task in (None, name, name.partition("-")[2]) and path.stat().st_size:
                found.append((not log.failed, attempt or (), log))
        return [log for *_, log in sorted(found, key=lambda it: (*it[:2], it[2].path))]


def find(id: str) -> Record:
    """Return the run whose id starts or ends with this. "last" is the latest run."""
    if id == "last" and (latest := history(limit=1)):
        return latest[0]
    found = [it for it in _folders() if id and (it.name.startswith(id) or it.name.endswith(id))]
    if len(found) > 1:
        names = ", ".join(it.name for it in found[:5])
        raise HowdahError(f"{len(found)} runs match {id!r}, such as {names}. Give more of the id.")
    if not found:
        raise HowdahError(f"No run matches {id!r} in {state_dir('runs')}. `howdah runs` lists all.")
    return Record(found[0])


def history(
    limit: int | None = None, component: str | None = None, status: Status | None = None
) -> list[Record]:
    """List runs, the latest first. Records that this release can't read are left out."""
    found: list[Record] = []
    for record in _readable(_folders()):
        # Ids order runs only to the second.
        if limit and len(found) >= limit and record.id[:15] != found[-1].id[:15]:
            break
        if component in (None, record.facts["component"]) and status in (None, record.status):
            found.append(record)
    return sorted(found, key=lambda record: record.facts["started"], reverse=True)[:limit]


def _folders() -> list[Path]:
    return sorted((file.parent for file in state_dir("runs").glob(f"*/{RECORD}")), reverse=True)


def _readable(folders: list[Path]) -> Iterator[Record]:
    for folder in folders:
        with suppress(HowdahError, FileNotFoundError):
            yield Record(folder)


def _read(file: Path) -> dict[str, Any]:
    try:
        facts = dict(json.loads(file.read_bytes()))
        if facts["format"] > RECORD_FORMAT:
            raise HowdahError(
                f"The record of {file.parent.name} has format {facts['format']}, and this release "
                f"of Howdah reads up to format {RECORD_FORMAT}. Upgrade Howdah."
            )
        if facts.keys() >= _ESSENTIAL:
            return facts
    except (ValueError, KeyError, TypeError):
        pass
    raise HowdahError(f"The record {file} is damaged. Delete its folder.")


def _known(kind: Any, facts: dict[str, Any]) -> Any:
    """Build a named tuple from those facts that it has a field for."""
    return kind(**{name: facts[name] for name in kind._fields if name in facts})


def _is_claimed(id: str) -> bool:
    try:
        with (state_dir("claims") / id).open() as claim:
            fcntl.flock(claim, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
