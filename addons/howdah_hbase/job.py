"""The class that jobs over a table extend."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from howdah.errors import HowdahError
from howdah_mapreduce import MapReduceJob

_SCAN = "columns row_start row_stop row_prefix time_range row_filter keys_only"
_UNSET: Any = None


class HBaseMapReduceJob(MapReduceJob):
    """`map` gets each `Row` of a table, and the job yields `Put` and `Delete` for another.

    Annotate any of these settings to make it a parameter, or make it a property that uses some.
    """

    input_format = "hbase"
    output_format = "hbase"

    columns = _UNSET
    """The `family` and `family:qualifier` names to read. By default, all."""
    row_start = _UNSET
    row_stop = _UNSET
    """The first key that is not read."""
    row_prefix = _UNSET
    time_range = _UNSET
    """Read only cells that were written from the first time up to the second."""
    row_filter = _UNSET
    keys_only = _UNSET
    """Leave the values empty."""
    families = _UNSET
    """Those that the job writes, so that their lack shows before it starts."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.steps:
            raise HowdahError(
                f"{cls.__name__} has `steps`, so let it extend MapReduceJob, and let the steps "
                "that read or write tables extend HBaseMapReduceJob."
            )

    @cached_property
    def input_options(self) -> Mapping[str, Any]:  # type: ignore[override]
        return self._settings(_SCAN.split())

    @cached_property
    def output_options(self) -> Mapping[str, Any]:  # type: ignore[override]
        return self._settings(["families"])

    def _settings(self, names: list[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}
