"""What the submitter and its tasks tell each other, and the names that both must know."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from howdah.lock import Lock
    from howdah.packages import Platform
    from howdah_hadoop.hdfs import Hdfs
    from howdah_mapreduce.work import TaskResult

# Links in a container's working folder. launch.sh and launch.py spell out those that they need.
RUNTIME = "howdah-runtime"
LIBRARIES = "howdah-libraries"
PACKAGES = "howdah-packages"
INTERPRETER = "howdah-python"
MODULE = "howdah-module-{}"
SIDE_FILE = "howdah-side-{}"
ORDERS = "howdah-orders"
SCRATCH = "howdah-scratch"

LOG = "howdah.log"
OUTCOMES = "_howdah-outcomes"  # In the output folder, from the commit until they are read.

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
    hdfs: Hdfs  # Where `failures` is.
    failures: str
    timeout: float  # The seconds without progress after which Hadoop ends a task, or 0.
    stage: bytes  # Pickled apart, since it may name what only a booted task can import.


class Outcome(NamedTuple):
    """What a successful attempt commits beside its part files."""

    result: TaskResult
    host: str
    log: bytes


class Failure(NamedTuple):
    """What a failed attempt leaves in `Orders.failures`, under its id."""

    report: str
    cause: str  # "job", "transient", or "node" for a node that is set up wrongly.
    log: bytes
