"""Recorded runs: find them, follow or kill them, finish or repeat them, and report on them.

Wherever a function takes a run's id, a unique start or end of it will do, and so will "last".
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from howdah_mapreduce.runs.control import attach, kill, rerun, resume, watch
    from howdah_mapreduce.runs.detached import detach
    from howdah_mapreduce.runs.leftovers import prune
    from howdah_mapreduce.runs.page import report
    from howdah_mapreduce.runs.record import Log, Record, Task, find, history

__all__ = [
    "Log",
    "Record",
    "Task",
    "attach",
    "detach",
    "find",
    "history",
    "kill",
    "prune",
    "report",
    "rerun",
    "resume",
    "watch",
]

# A submitter uses single parts of this package, and must not pay for the others.
_LAZY = {
    **dict.fromkeys(["attach", "kill", "rerun", "resume", "watch"], "control"),
    **dict.fromkeys(["Log", "Record", "Task", "find", "history"], "record"),
    "detach": "detached",
    "prune": "leftovers",
    "report": "page",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
