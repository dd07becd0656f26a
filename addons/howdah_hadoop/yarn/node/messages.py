"""What the submitter and its tasks tell each other, and the names that both must know."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from howdah.lock import Lock
    from howdah.packages import Platform
    from howdah_hadoop.hdfs import Hdfs
    from howdah_mapreduce.work import TaskResult

# In a container's working folder. launch.sh and launch.py spell out the names that they need.
INTERPRETER = "howdah-python"
ORDERS = "howdah-orders"
SCRATCH = "howdah-scratch"

LOG = "howdah.log"

# In `Orders.reports`. Each has files that are named after attempts.
OUTCOMES = "outcomes"
FAILURES = "failures"

# Groups of Hadoop counters.
JOB_COUNTERS = "howdah"
WORK_DONE = "howdah.progress"
UNFIT_NODES = "howdah.unfit"


class Orders(NamedTuple):
    """All that the tasks of one Hadoop job have in common."""

    lock: Lock
    platform: Platform
    has_packages: bool
    from_home: Mapping[str, str]  # The modules that nodes fetch, and their repositories' names.
    side_files: Mapping[str, str]  # From the container's working folder.
    hdfs: Hdfs  # Where `reports` is.
    reports: str
    timeout: float  # The seconds without progress after which Hadoop ends a task, or 0.
    stage: bytes  # Pickled apart, since it may name what only a booted task can import.


class Outcome(NamedTuple):
    """How an attempt succeeded. A map's travels with its blocks, and a reducer hands it in."""

    attempt: str  # Its id, which also names its folder in `Stage.attempts`.
    result: TaskResult
    log: bytes


class Failure(NamedTuple):
    """How an attempt failed."""

    report: str
    cause: str  # "job", "transient", or "node" for a node that is set up wrongly.
    log: bytes
