"""MapReduce jobs: the API for writing them, and `submit` for running them."""

from typing import TYPE_CHECKING

from howdah.lazy import lazy_exports
from howdah_mapreduce.errors import BadRecord, DataError, JobFailed, TransientError
from howdah_mapreduce.jobs.accumulators import Accumulator, Counter, Counters, Maximum, Minimum
from howdah_mapreduce.jobs.declarations import Output, broadcast, named_input
from howdah_mapreduce.jobs.job import CountJob, MapReduceJob, Step
from howdah_mapreduce.jobs.join import JoinJob

if TYPE_CHECKING:
    from howdah_mapreduce.jobs.secret import Secret
    from howdah_mapreduce.submitter.api import submit
    from howdah_mapreduce.submitter.run import Result, Run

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
__getattr__ = lazy_exports(
    __name__,
    {"jobs.secret": ["Secret"], "submitter.api": ["submit"], "submitter.run": ["Result", "Run"]},
)
