"""The submitter's side of a `streaming.job`."""

from howdah.component import Component
from howdah_mapreduce.component import JobType, RunDefaults
from howdah_mapreduce.streaming.spec import OWN_KEYS, read_spec


class StreamingType(JobType):
    """Commands that read and write lines."""

    def defaults(self, component: Component) -> RunDefaults:
        read_spec(component)
        others = {key: value for key, value in component.table.items() if key not in OWN_KEYS}
        return component._replace(table=others).settings(RunDefaults)
