"""Recorded runs: find them, follow or kill them, finish or repeat them, and report on them.

Wherever a function takes a run's id, a unique start or end of it will do, and so will "last".
"""

from typing import TYPE_CHECKING

from howdah.lazy import lazy_exports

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
__getattr__ = lazy_exports(
    __name__,
    {
        "control": ["attach", "kill", "rerun", "resume", "watch"],
        "detached": ["detach"],
        "leftovers": ["prune"],
        "page": ["report"],
        "record": ["Log", "Record", "Task", "find", "history"],
    },
)
