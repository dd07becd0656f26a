"""What is kept of each run, in the state folder: `runs/ID/run.json`, and tasks' logs."""

import json
import os
import time
from contextlib import suppress
from typing import Any

from howdah.folders import state_dir

RECORD_FORMAT = 1


class RunRecord:
    """The folder of a new run."""

    def __init__(self) -> None:
        self.id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        self.folder = state_dir("runs") / self.id
        self.logs = self.folder / "logs"
        self.logs.mkdir(parents=True)
        self._facts: dict[str, Any] = {"format": RECORD_FORMAT, "id": self.id}

    def update(self, **facts: Any) -> None:
        """Add facts, and replace the file atomically."""
        self._facts.update(facts)
        draft = self.folder / ".run.json"
        draft.write_text(json.dumps(self._facts, default=str))
        draft.replace(self.folder / "run.json")

    def tidy_logs(self) -> str | None:
        """Remove empty logs. Return their folder if any is left."""
        for log in self.logs.iterdir():
            if not log.stat().st_size:
                log.unlink()
        with suppress(OSError):
            self.logs.rmdir()
            return None
        return str(self.logs)

    def discard_if_unused(self) -> None:
        """Leave no trace of a run that was refused."""
        if not (self.folder / "run.json").exists():
            import shutil

            shutil.rmtree(self.folder)
