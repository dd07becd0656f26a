"""A run's folder, `runs/ID` in the state folder, as the process that drives it writes it.

Reading it, and acting on it, is left to `howdah_mapreduce.runs`.
"""

from __future__ import annotations

import json
import pickle
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from howdah.folders import state_dir
from howdah_mapreduce.submitter.redaction import without_credentials
from howdah_mapreduce.work import STEPS_FOLDER, Split, TaskResult

if TYPE_CHECKING:
    from howdah_mapreduce.planning.inputs import InputFile
    from howdah_mapreduce.submitter.claims import Claim

RECORD_FORMAT = 1
RECORD, INPUTS, TASKS, LOGS = "run.json", "inputs.json", "tasks.jsonl", "logs"
PROGRESS, STOP, CHECKPOINT = "progress.json", "stop", "checkpoint"
KEPT_DAYS = 7

_PATTERNS_RECORDED = 100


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
