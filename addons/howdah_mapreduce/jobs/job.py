"""The classes that jobs extend."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from howdah_mapreduce.errors import DataError


class TaskInfo(NamedTuple):
    """Which task a job object is working for."""

    run: str = ""
    phase: str = "map"
    number: int = 0
    attempt: int = 1
    reducers: int = 0


class MapReduceJob:
    """A job. An annotated class attribute is a parameter, and each task gets a new instance.

    Besides `map`, a subclass may define:

    - `reduce(key, values)`, which yields records. `values` is a read-only sequence.
    - `combine(key, values)`, which returns one value that stands for some of a key's values.
    - `sort_by(value)`, which returns what to order a key's values by.
    - `partition(key, reducers)`, which returns the number of a key's reducer.
    """

    input_format: str = "text"
    input_options: Mapping[str, Any] = {}
    output_format: str = "text"
    output_options: Mapping[str, Any] = {}
    compression: str | None = None

    fold: Any = None
    """`sum`, `min` or `max`. It replaces `combine`, and `reduce` if there is none."""
    ordered: bool = False
    """The part files, read in name order, are sorted by key."""
    sorted_parts: bool = False
    """Each reducer gets all its keys in order, as in Hadoop. It costs time on large inputs."""
    descending: bool = False
    """Reverses the order of the keys."""
    top: int | None = None
    """Write only this many pairs: the first in key order."""
    sort_values: bool | str = False
    """True or "descending": the order in which `reduce` gets its values."""
    skip_bad: int = 0
    """How many bad input records the whole run may skip."""
    steps: Sequence["Step | type[MapReduceJob] | str"] = ()
    """Jobs, or ids of job components, of which each reads what the one before yields."""

    input_name: str = ""
    """The file that the current record comes from."""
    task: TaskInfo = TaskInfo()
    totals: Mapping[str, Any] = {}
    """The accumulators of earlier steps, by name."""

    def map(self, record: Any, /) -> Iterable[Any] | None:
        """Yield `(key, value)` pairs or, if the job is map only, output records."""
        return [record]

    def setup_map(self) -> None:
        """Prepare a map task."""

    def finish_map(self) -> Iterable[Any] | None:
        """End a map task. It may yield, as `map` does."""
        return None

    def setup_reduce(self) -> None:
        """Prepare a reduce task."""

    def finish_reduce(self) -> Iterable[Any] | None:
        """End a reduce task. It may yield, as `reduce` does."""
        return None


class CountJob(MapReduceJob):
    """Counts how often each key occurs."""

    fold = sum

    def keys(self, record: Any, /) -> Iterable[Any] | None:
        """Return or yield a record's keys."""
        raise NotImplementedError

    def map(self, record: Any, /) -> Iterable[Any]:
        for key in several(self.keys(record), "keys"):
            yield key, 1


class Step(NamedTuple):
    """An entry of `steps` with settings of its own."""

    job: type[MapReduceJob] | str
    params: Mapping[str, Any] = {}
    """Fixed values, which the run's parameters don't change."""
    reread: bool = False
    """Read the run's input again, in place of the previous step's records."""


def several(returned: Any, method: str) -> Iterable[Any]:
    """Check what a method returned, where it could have yielded."""
    if returned is None:
        return ()
    if type(returned) is list or hasattr(returned, "__next__"):
        return returned  # type: ignore[no-any-return]
    # These can be iterated, but whoever returns one nearly always means it as a single item.
    single = str | bytes | bytearray if method == "keys" else str | bytes | bytearray | tuple | dict
    if isinstance(returned, single) or not hasattr(returned, "__iter__"):
        raise DataError(
            f"{method}() returned a bare {type(returned).__name__}, {returned!r:.80}. "
            "Write `yield` in place of `return`, or return a list."
        )
    return returned  # type: ignore[no-any-return]
