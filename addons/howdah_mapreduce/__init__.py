"""MapReduce jobs: the API for writing them, and `submit` for running them."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from howdah_mapreduce.accumulators import Accumulator, Counter, Counters, Maximum, Minimum
from howdah_mapreduce.declarations import Output, broadcast, named_input
from howdah_mapreduce.errors import BadRecord, DataError, JobFailed, TransientError
from howdah_mapreduce.job import CountJob, MapReduceJob, Step
from howdah_mapreduce.join import JoinJob

if TYPE_CHECKING:
    from howdah_mapreduce.api import submit
    from howdah_mapreduce.run import Result, Run
    from howdah_mapreduce.secret import Secret

__all__ = [
    "Accumulator",
    "BadRecord",
    "CountJob",
    "Counter",
    "Counters",
    "DataError",
    "JobFailed",
    "JoinJob",
    "MapReduceJob",
    "Maximum",
    "Minimum",
    "Output",
    "Result",
    "Run",
    "Secret",
    "Step",
    "TransientError",
    "broadcast",
    "named_input",
    "submit",
]

# Tasks import this package too, and must not pay for what they don't use.
_LAZY = {"Result": "run", "Run": "run", "Secret": "secret", "submit": "api"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
