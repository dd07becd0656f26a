"""The plain data that passes between the submitter and tasks. It holds no job code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from howdah_mapreduce.storage.files import Files
    from howdah_mapreduce.storage.tables import Table

STEPS_FOLDER = "_steps"
SKIPPED_FOLDER = "_skipped"


class Range(NamedTuple):
    """Bytes of one file, or a shard of a table, for one of a step's inputs."""

    input: str  # The name of the map function.
    name: str  # The file as the user knows it.
    path: str  # Where tasks find it, which differs if it was staged.
    size: int
    start: int
    end: int
    shard: tuple[Table, Any] | None = None  # With `Shard.rows`. The numbers are then estimates.


class Split(NamedTuple):
    """The input of one map task, and the hosts that store most of it."""

    ranges: Sequence[Range]
    hosts: Sequence[str] = ()

    @property
    def size(self) -> int:
        return sum(part.end - part.start for part in self.ranges)


class StepTables(NamedTuple):
    """The tables that one step reads and writes."""

    splits: Mapping[str, Sequence[Split]] = {}  # By map function.
    outputs: Mapping[str, Table] = {}  # By named output. The main output is "".


class Stage(NamedTuple):
    """What all the tasks of one step have in common."""

    run: str
    step: int
    params: Mapping[str, Any]
    files: Files
    output: str
    memory: int  # Bytes for each task's Python process.
    side_files: Mapping[str, str] = {}  # Paths on the submitter, which the engine must ship.
    totals: bytes = b""  # The accumulators of earlier steps.
    reducers: int = 0  # 0 makes the step map only.
    buckets: int = 1  # For each reducer. Bucket b belongs to reducer b // buckets.
    boundaries: bytes = b""  # The keys that part the buckets of an ordered step.
    encoding: str | None = None
    skip_limit: int = 0
    record_limit: int | None = None
    profile: bool = False
    tables: Mapping[str, Table] = {}  # `StepTables.outputs`.
    secrets: str = ""  # The path of the file with the secret parameters, if there are any.

    @property
    def attempts(self) -> str:
        """The folder that holds each attempt's own."""
        return f"{self.output}/_attempts"

    @property
    def may_speculate(self) -> bool:
        """Whether two attempts at a task may run at once. No commit holds back a table's writes."""
        return not self.tables


class Site(NamedTuple):
    """What an engine gives to one attempt at a task."""

    output: str  # A folder for this attempt alone. The engine moves its files to `Stage.output`.
    scratch: str  # A local folder, which the engine removes.
    side_files: Mapping[str, str]  # `Stage.side_files` as local paths, with the same file names.
    attempt: int = 1


class Status(NamedTuple):
    """How far a running task is."""

    done: int  # Bytes of its split, or buckets of its reducer.
    pulse: object  # Changes with each record or key, and so tells a slow task from a hung one.
    counters: Mapping[str, int | float]


class TaskResult(NamedTuple):
    """What a successful attempt made."""

    task: str  # Such as "map 3".
    files: Sequence[str]  # Relative to the output folder.
    accumulators: bytes
    counters: Mapping[str, int | float]  # For display; totals come from `accumulators`.
    records_read: int
    records_written: int
    skipped: int
    profile: bytes = b""
    attempt: int = 1
    host: str = ""
    started: float = 0  # By the clock of its host.
    ended: float = 0
    bytes_read: int = 0  # Of its split, or of the blocks that were shuffled to it.
    header: bytes = b""  # Of its main part file.


class Finished(NamedTuple):
    """The attempt that counts for a task, and the folder that its files are in."""

    result: TaskResult
    folder: str


class TaskFailure(Exception):
    """An attempt failed. Engines retry it if it is transient, and otherwise fail the run."""

    debugged = False  # Whether the user has seen the report, and a debugger.

    def __init__(self, report: str, transient: bool = False) -> None:
        super().__init__(report, transient)
        self.report = report
        self.transient = transient
