"""The submitter's side of a `streaming.job`."""

from howdah.component import Component
from howdah_mapreduce.component import JobType
from howdah_mapreduce.jobs.defaults import RunDefaults
from howdah_mapreduce.streaming.spec import read_spec


class StreamingType(JobType):
    """Commands that read and write lines."""

    def defaults(self, component: Component) -> RunDefaults:
        return read_spec(component).defaults
