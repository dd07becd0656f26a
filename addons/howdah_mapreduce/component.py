"""The component type `mapreduce.job`."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from howdah.component import Component, ComponentType
from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_mapreduce import hookspecs
from howdah_mapreduce.options import Options, parse_size
from howdah_mapreduce.planner import Offers
from howdah_mapreduce.workers import WorkerDied, Workers


class RunDefaults(msgspec.Struct, kw_only=True):
    """The keys with which any kind of job versions the defaults of its runs."""

    params: dict[str, Any] = {}
    inputs: list[str] = []
    reducers: Annotated[int, msgspec.Meta(ge=1)] | None = None
    memory: str | None = None
    queue: str | None = None


class _JobSettings(RunDefaults):
    job_class: str = msgspec.field(name="class")


class JobType(ComponentType):
    """A subclass of `MapReduceJob`. It is inspected in a child process."""

    def defaults(self, component: Component) -> RunDefaults:
        """Check a component's keys, and return those that are defaults."""
        settings = component.settings(_JobSettings)
        file, _, name = settings.job_class.partition(":")
        if not all(part.isidentifier() for part in [*file.split("."), name]) or file[-3:] == ".py":
            raise HowdahError(
                f'{component.where}: write `class` as "FILE:CLASS", such as "job:WordCount" '
                f"for the class WordCount in {component.module}/job.py."
            )
        return settings

    def build(self, component: Component, runtime: Runtime) -> object:
        from howdah_mapreduce.pipeline import find_job

        self.defaults(component)
        return find_job(runtime.boot(component.id), component.id).job

    def describe(self, component: Component, runtime: Runtime) -> Mapping[str, object]:
        defaults = self.defaults(component)
        Options(None, defaults.reducers, parse_size(defaults.memory, component.where)).check()
        workers = Workers()
        try:
            workers.boot(*runtime.provide(runtime.resolve(component.id)))
            details = ask_planner(workers, "describe", offers(runtime), log=os.devnull)
        finally:
            workers.close()
        declared = {key: value for key, value in component.table.items() if key != "params"}
        return {**declared, **details}


def offers(runtime: Runtime) -> Offers:
    """Tell a planner about the installed formats. One that two add-ons claim is left to it."""
    hooks = {
        "input format": hookspecs.howdah_input_formats,
        "output format": hookspecs.howdah_output_formats,
    }
    formats = {
        f"{what} {name}": next(iter(targets.values()))
        for what, hook in hooks.items()
        for name, targets in runtime.plugins.offers(hook).items()
        if len(targets) == 1
    }
    return Offers(runtime.plugins.installed, formats)


def ask_planner(workers: Workers, question: str, *arguments: Any, log: str) -> Any:
    """Call a function of `howdah_mapreduce.planner` in a worker."""
    try:
        return workers.call(f"{__package__}.planner:{question}", *arguments, log=log)
    except WorkerDied as death:
        raise HowdahError(
            f"The job could not be planned: {death}. Look for code that ends or crashes Python."
        ) from None
