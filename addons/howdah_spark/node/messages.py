"""What the submitter and its tasks tell each other, and the names that both must know."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from howdah.errors import HowdahError
    from howdah.lock import Lock
    from howdah.packages import Platform
    from howdah_mapreduce.work import Split, Stage, TaskResult


class Orders(NamedTuple):
    """All that the tasks of one phase have in common."""

    phase: str
    cluster: str  # The id of its configuration.
    lock: Lock
    platform: Platform
    pause: float  # The seconds between a task's reports.
    stage: bytes  # Pickled apart, since it may name what only a booted task can import.


class MapInput(NamedTuple):
    """The one record in a map task's partition."""

    split: Split
    modified: Mapping[str, float]  # Of the local files that another machine may not share.


class Outcome(NamedTuple):
    """How a task ended. It travels with the task's data, and so describes exactly that."""

    number: int
    folder: str
    result: TaskResult | None = None
    failure: HowdahError | None = None
    maps: Sequence[Outcome] = ()  # Each map task's is brought back by one reducer.
    checksum: int = 0  # The sum of those of the blocks that it wrote, or read.


class News(NamedTuple):
    """What the submitter hears as soon as a task ends, perhaps more than once."""

    phase: str
    number: int
    counters: Mapping[str, int | float]
    failure: HowdahError | None
    warnings: Sequence[str]
    logs: Mapping[str, bytes]


def permit(stage: Stage) -> str:
    """Return the file that is there while the submitter wants a stage's tasks to run."""
    return f"{stage.attempts}/permit-{stage.step}"


def statuses(stage: Stage) -> str:
    """Return the folder in which running tasks keep their statuses, each as `PHASE-NUMBER`."""
    return f"{stage.attempts}/statuses"
