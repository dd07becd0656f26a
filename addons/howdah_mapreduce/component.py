"""The component type `mapreduce.job`, and how a job is resolved and inspected."""

import os
from collections.abc import Mapping
from typing import Any

from howdah.component import Component, ComponentType
from howdah.errors import HowdahError
from howdah.lock import Lock
from howdah.runtime import Runtime
from howdah_mapreduce import hookspecs
from howdah_mapreduce.engines.workers import WorkerDied, Workers
from howdah_mapreduce.jobs.defaults import RunDefaults, class_job_defaults
from howdah_mapreduce.jobs.pipeline import find_job
from howdah_mapreduce.planning.planner import Offers


class JobType(ComponentType):
    """A subclass of `MapReduceJob`. It is inspected in a child process."""

    def defaults(self, component: Component) -> RunDefaults:
        """Check a component's keys, and return those that are defaults."""
        return class_job_defaults(component)

    def build(self, component: Component, runtime: Runtime) -> object:
        return find_job(runtime.boot(component.id), component.id).job

    def describe(self, component: Component, runtime: Runtime) -> Mapping[str, object]:
        self.defaults(component)
        workers = Workers()
        try:
            workers.boot(*runtime.provide(runtime.resolve(component.id)))
            details = ask_planner(workers, "describe", offers(runtime), log=os.devnull)
        finally:
            workers.close()
        declared = {key: value for key, value in component.table.items() if key != "params"}
        return {**declared, **details}


def job_defaults(runtime: Runtime, id: str) -> RunDefaults:
    """Return the defaults of a job of any type."""
    component = runtime.component(id)
    kind = runtime.component_type(component)
    if not isinstance(kind, JobType):
        raise HowdahError(f"{id} is a {component.type}, and not a job. `howdah list` shows all.")
    return kind.defaults(component)


def resolve_job(runtime: Runtime, id: str) -> Lock:
    """Return a job's lock without clusters' settings, as it goes to tasks and into records."""
    lock, modules = runtime.resolve(id), {}
    for name, module in lock.modules.items():
        tables = {
            key: {"type": table["type"]} if table["type"].endswith(".configuration") else table
            for key, table in module.components.items()
        }
        modules[name] = module._replace(components=tables)
    return lock._replace(modules=modules)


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
    """Call a function of `howdah_mapreduce.planning.planner` in a worker."""
    try:
        return workers.call(f"{__package__}.planning.planner:{question}", *arguments, log=log)
    except WorkerDied as death:
        raise HowdahError(
            f"The job could not be planned: {death}. Look for code that ends or crashes Python."
        ) from None
