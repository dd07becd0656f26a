"""A run's place in the state folder, as the process that drives it writes it.

`runs/ID` holds the record, and `claims/ID` is locked by that process for as long as it lives.
A claim that nobody holds stands for something that is still to be cleared away.
Reading all this, and acting on it, is left to `howdah_mapreduce.runs`.
"""

from __future__ import annotations

import fcntl
import json
import os
import pickle
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from howdah.folders import state_dir
from howdah_mapreduce.work import STEPS_FOLDER, Split, TaskResult

if TYPE_CHECKING:
    from howdah_mapreduce.planning.inputs import InputFile

RECORD_FORMAT = 1
RECORD, INPUTS, TASKS, LOGS = "run.json", "inputs.json", "tasks.jsonl", "logs"
PROGRESS, STOP, CHECKPOINT = "progress.json", "stop", "checkpoint"
HIDDEN = "[hidden]"
KEPT_DAYS = 7

_PATTERNS_RECORDED = 100
# Narrower than for a cluster's properties, since a job's parameter `key` is seldom a secret.
_CREDENTIAL = (
    r"secret|passw|passphrase|credential|token$|(^|_)(pass|pwd)$"
    r"|(access|account|api|encryption|master|private|session)_?key"
)


class Claim:
    """A lock that ends with its process. Its notes say what that would leave behind."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self.name = path.name
        self.notes = _notes(path)
        self._path = path
        self._descriptor = descriptor

    @classmethod
    def take(cls, name: str, wait: bool = False) -> Claim | None:
        """Return the claim, or None if it is held."""
        path = state_dir("claims") / name
        while True:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                os.close(descriptor)
                return None
            if os.fstat(descriptor).st_nlink:  # Otherwise its last holder has just removed it.
                return cls(path, descriptor)
            os.close(descriptor)

    @classmethod
    def new(cls) -> Claim:
        """Take a claim under a new id."""
        id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        claim = cls.take(id, wait=True)
        assert claim
        return claim

    @classmethod
    def overdue(cls, output: str | None = None) -> Iterator[Claim]:
        """Take the claims whose time is up, and those that keep steps for this output."""
        for path in state_dir("claims").iterdir():
            notes = _notes(path)
            is_due = notes.get("until", 0) < time.time() or notes.get("output", "") == output
            if is_due and (claim := cls.take(path.name)):
                yield claim

    def note(self, **notes: Any) -> None:
        """Replace the notes."""
        self.notes = notes
        os.ftruncate(self._descriptor, os.pwrite(self._descriptor, json.dumps(notes).encode(), 0))

    def temporary_folder(self) -> Path:
        """Create a private folder that goes with the claim."""
        self.remove_temporary_folder()
        folder = Path(tempfile.gettempdir(), f"howdah-{os.urandom(8).hex()}")
        self.note(temporary=str(folder))
        folder.mkdir(0o700)
        return folder

    def remove_temporary_folder(self) -> None:
        if folder := self.notes.get("temporary"):
            shutil.rmtree(folder, ignore_errors=True)

    def release(self) -> None:
        """Let go, and leave the claim for a later process."""
        os.close(self._descriptor)

    def remove(self) -> None:
        """Let go of a claim that stands for nothing more."""
        self.remove_temporary_folder()
        self._path.unlink(missing_ok=True)
        self.release()


class Checkpoint:
    """How far a run has come: all that another process needs, beside the record, to go on."""

    def __init__(
        self, inputs: Mapping[str, Sequence[InputFile]], side_files: Mapping[str, InputFile]
    ) -> None:
        self.inputs = inputs
        self.side_files = side_files
        self.staged: dict[str, list[InputFile]] = {}  # The inputs, where tasks find them.
        self.folder = ""  # Where the finished steps' files are.
        self.shelf: str | None = None  # What holds that folder while the run stands still.
        self.results: list[list[TaskResult]] = []
        self.totals = b""
        self.counters: dict[str, Any] = {}
        self.running: tuple[list[Split], int, int] | None = None  # With reducers and buckets.

    @property
    def read(self) -> list[InputFile]:
        """Every file that the run reads."""
        inputs = (file for files in self.inputs.values() for file in files)
        return [*inputs, *self.side_files.values()]

    @property
    def written(self) -> list[str]:
        """The finished steps' files, relative to their folder."""
        return sorted(name for step in self.results for result in step for name in result.files)

    @property
    def files(self) -> list[str]:
        """Those of them that belong to the output."""
        return [name for name in self.written if not name.startswith(f"{STEPS_FOLDER}/")]

    @property
    def skipped(self) -> int:
        return sum(result.skipped for step in self.results for result in step)


class RunRecord:
    """The folder of a run whose claim this process holds."""

    def __init__(self, claim: Claim, facts: Mapping[str, Any] | None = None) -> None:
        self.claim = claim
        self.id = claim.name
        self.folder = state_dir("runs") / self.id
        self.logs = self.folder / LOGS
        self.facts: dict[str, Any] = dict(facts or {})

    def update(self, **facts: Any) -> None:
        """Add facts to the record."""
        self.facts = {"format": RECORD_FORMAT, "id": self.id, **self.facts, **facts}
        self.write(RECORD, json.dumps(self.facts, default=str).encode())

    def brief_inputs(self, patterns: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """Return the first of each input's patterns. A longer list gets a file of its own."""
        whole = {
            name: [without_credentials(it) if "@" in it else it for it in patterns[name]]
            for name in patterns
        }
        first = {name: whole[name][:_PATTERNS_RECORDED] for name in whole}
        if first != whole:
            self.write(INPUTS, json.dumps(whole).encode())
        return first

    def save(self, state: Checkpoint) -> None:
        """Replace the checkpoint."""
        self.write(CHECKPOINT, pickle.dumps(state, 5))

    def withdraw(self) -> None:
        """Take back the record of a run that could not start after all."""
        (self.folder / RECORD).unlink()

    def write(self, name: str, content: bytes) -> None:
        """Replace one of the run's files atomically."""
        draft = self.folder / f".{name}"
        draft.write_bytes(content)
        draft.replace(self.folder / name)

    def tidy(self) -> str | None:
        """Remove what only a running run needs. Return the logs' folder, if any is not empty."""
        for name in (PROGRESS, STOP, *(() if self.facts.get("kept") else [CHECKPOINT])):
            (self.folder / name).unlink(missing_ok=True)
        for log in self.logs.iterdir() if self.logs.exists() else ():
            if not log.stat().st_size:
                log.unlink()
        with suppress(OSError):
            self.logs.rmdir()
        return str(self.logs) if self.logs.exists() else None

    def close(self) -> None:
        """Give up the claim. A run that was refused leaves no trace."""
        if not (self.folder / RECORD).exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.claim.remove()
        elif self.facts["status"] == "running" or self.facts.get("kept"):
            self.claim.remove_temporary_folder()
            self.claim.release()
        else:
            self.claim.remove()


def without_credentials(value: Any, name: str = "") -> Any:
    """Return plain data without the text that, by its name or its look, is a password or a key."""
    if isinstance(value, Mapping):
        return {key: without_credentials(item, key.lower()) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_credentials(item, name) for item in value]
    if not isinstance(value, str) or not value or value.startswith(("env:", "file:")):
        return value
    if re.search(_CREDENTIAL, name):
        return HIDDEN
    if "=" in value or "@" in value:  # Most runs have no such text, and are spared the patterns.
        from howdah_mapreduce.sensitive import SECRET_VALUE

        return SECRET_VALUE.sub(HIDDEN, value)
    return value


def safe_properties(given: Mapping[str, str]) -> dict[str, str]:
    """Return a cluster's properties without credentials, which have many more names there."""
    if not given:
        return {}
    from howdah_mapreduce.sensitive import SECRET_NAME

    return {
        **without_credentials(given),
        **{key: HIDDEN for key in given if SECRET_NAME.search(key)},
    }


def _notes(claim: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(claim.read_bytes()))
    except (FileNotFoundError, ValueError):  # It has just been made, or removed.
        return {}
