"""`claims/ID` in the state folder, which a run's process keeps locked for as long as it lives.

A claim that nobody holds stands for something that is still to be cleared away.
"""

from __future__ import annotations

import fcntl
import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from howdah.folders import remove_tree, state_dir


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
            with suppress(OSError):
                remove_tree(folder)

    def release(self) -> None:
        """Let go, and leave the claim for a later process."""
        os.close(self._descriptor)

    def remove(self) -> None:
        """Let go of a claim that stands for nothing more."""
        self.remove_temporary_folder()
        self._path.unlink(missing_ok=True)
        self.release()


def _notes(claim: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(claim.read_bytes()))
    except (FileNotFoundError, ValueError):  # It has just been made, or removed.
        return {}
