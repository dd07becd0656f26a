"""Resolves and checks everything about a run, then starts it."""

from __future__ import annotations

import logging
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from howdah.errors import HowdahError
from howdah.lock import Lock
from howdah.runtime import Runtime
from howdah_mapreduce import hookspecs
from howdah_mapreduce.commit import OutputFolder
from howdah_mapreduce.component import JobType, RunDefaults, ask_planner, offers
from howdah_mapreduce.driver import Driver
from howdah_mapreduce.engine import Context, Engine, Killed, Progress
from howdah_mapreduce.files import Files, root_of
from howdah_mapreduce.formats.compression import libraries
from howdah_mapreduce.inputs import InputFile, assign, find_files
from howdah_mapreduce.options import Options, parse_size
from howdah_mapreduce.planner import Plan
from howdah_mapreduce.records import RunRecord
from howdah_mapreduce.run import Result, Run
from howdah_mapreduce.tablenames import TableNames
from howdah_mapreduce.workers import Workers

_log = logging.getLogger("howdah")


class Submission:
    """Collects what a run needs. If the run starts, it takes over the cleaning up."""

    def __init__(
        self, cleanup: ExitStack, workers: Workers, runtime: Runtime, on: str | None
    ) -> None:
        self._started = time.time()
        self._cleanup = cleanup
        self._workers = workers
        self._record = RunRecord()
        cleanup.callback(self._record.discard_if_unused)
        self._on = on
        self._cluster = _cluster(runtime, on) if on else None
        standing = getattr(self._cluster, "workspace", None)
        self._runtime = runtime.fresh(standing) if standing else runtime
        self._files = Files(self._connect)
        self._table_names = TableNames(self._runtime, self._cluster)
        self._log = f"{self._record.logs}/planner.log"

    def plan(self, id: str, inputs: list[str], params: dict[str, Any], options: Options) -> None:
        """Resolve the code, have it check itself and its parameters, and find the input."""
        runtime, workers = self._runtime, self._workers
        defaults = _defaults(runtime, id)
        self._options = options._replace(
            reducers=defaults.reducers if options.reducers is None else options.reducers,
            memory=parse_size(defaults.memory, f"`memory` of {id}")
            if options.memory is None
            else options.memory,
            queue=options.queue or (defaults.queue if self._cluster else None),
        )
        self._options.check()
        lock, layout = runtime.provide(_without_cluster_settings(runtime.resolve(id)))
        for name, module in lock.modules.items():
            _log.info("%s from %s", name, module.revision)
        workers.boot(lock, layout)
        known = offers(runtime)
        self._plan: Plan = ask_planner(workers, "plan", known, params, log=self._log)
        self._params = {name: self._plan.params[name] for name in params}
        plugins = {"output format jsonl": known.formats["output format jsonl"]}  # For skipping.
        self._lock = lock._replace(plugins={**plugins, **self._plan.plugins})
        workers.add_plugins(self._lock)
        sources = (source for step in self._plan.steps for source in step.sources.values())
        names = {source for source in sources if isinstance(source, str)}
        self._patterns = assign(inputs or defaults.inputs, sorted(names))
        self._sources = self._table_names.inputs(self._patterns)
        self._inputs = {
            name: find_files(self._files, (it for it in found if isinstance(it, str)))
            for name, found in self._sources.items()
        }
        self._side_files = {n: self._side_file(n, path) for n, path in self._plan.paths.items()}

    def plan_tables(self, outputs: list[str]) -> None:
        """Tell the output's folder from its tables, and check all tables with the job."""
        self._folder, self._tables = self._table_names.outputs(outputs)
        sources = (it for found in self._sources.values() for it in found)
        formats = {f"input format {scheme}" for scheme in self._table_names.schemes}
        names_tables = self._tables or not all(isinstance(it, str) for it in sources)
        if names_tables or formats & self._plan.plugins.keys():
            facts = self._params, self._sources, self._tables, self._folder is not None
            found = ask_planner(self._workers, "tables", *facts, log=self._log)
            steps = zip(self._plan.steps, found, strict=True)
            self._plan = self._plan._replace(steps=[s._replace(tables=t) for s, t in steps])

    def start(self, overwrite: bool) -> Run:
        """Claim the output, and hand over to a thread."""
        output = self._folder
        if output is None and self._tables:  # Steps and skipped records still need a folder.
            output = str(self._record.folder / "output")
        if not output:
            raise HowdahError("The output's name is empty. Name a new folder.")
        inputs = [file for files in self._inputs.values() for file in files]
        read = (file.entry.path for file in [*inputs, *self._side_files.values()])
        self._output = OutputFolder(self._files, output, self._record.id, overwrite, read)
        self._engine = self._create_engine(inputs)
        self._cleanup.callback(self._output.close)
        self._cleanup.callback(self._engine.close)
        self._cleanup.callback(self._workers.close)  # First, so that nothing writes any more.
        self._output.begin()
        self._record.update(
            status="running",
            started=self._started,
            lock=self._lock.record(),
            params=self._plan.params,
            inputs=self._patterns,
            output=self._output.path,
            tables={name: str(table) for name, table in self._tables.items()},
            on=self._on,
        )
        self._cleanup = self._cleanup.pop_all()
        return Run(self._record.id, self._lock, self._execute, self._workers.stop)

    def _create_engine(self, inputs: list[InputFile]) -> Engine:
        scratch = tempfile.TemporaryDirectory(prefix="howdah-", ignore_cleanup_errors=True)
        self._files.absolute(folder := self._cleanup.enter_context(scratch))
        needed = {*self._plan.libraries, *(n for file in inputs for n in libraries(file.name))}
        if self._options.skip_bad or any(step.skip_bad for step in self._plan.steps):
            needed.add("msgspec")
        context = Context(
            self._record.id,
            self._runtime,
            self._cluster,
            self._lock,
            sorted(needed),
            self._options,
            self._files,
            Path(folder),
            self._record.logs,
            self._workers,
            self._workers.stop,
            details={},
        )
        name = self._cluster.engine if self._cluster else "local"
        engine: Engine = self._runtime.plugins.load(hookspecs.howdah_engines, "engine", name)(
            context
        )
        return engine

    def _execute(self, report: Callable[[Progress], None]) -> Result:
        driver = Driver(
            self._engine, self._plan, self._params, self._inputs, self._side_files, self._output
        )
        details = self._engine.context.details
        result = Result(
            self._record.id, "killed", self._lock, self._output.path, 0, details=details
        )
        result = result._replace(tables={name: str(it) for name, it in self._tables.items()})
        try:
            driver.execute(report)
            result = _succeeded(result, driver)
        except Killed:
            pass
        except (HowdahError, OSError) as error:
            details["exit_status"] = getattr(error, "exit_status", 1)
            result = result._replace(status="failed", failure=str(error))
        finally:
            self._clean_up()
        seconds = round(time.time() - self._started, 3)
        result = result._replace(seconds=seconds, logs=self._record.tidy_logs())
        self._record.update(**result.summary())
        return result

    def _clean_up(self) -> None:
        try:
            self._cleanup.close()
        except (HowdahError, OSError) as error:
            _log.warning("Not all could be cleaned up: %s", error)

    def _connect(self, url: str) -> Any:
        scheme = root_of(url).partition(":")[0] or "file"
        connect = self._runtime.plugins.load(hookspecs.howdah_file_systems, "file system", scheme)
        return connect(url, self._runtime, self._cluster)

    def _side_file(self, param: str, name: str) -> InputFile:
        path = self._files.absolute(name)
        entry = self._files[path].stat(path)
        if entry is None or entry.is_folder:
            raise HowdahError(f"The parameter {param} must name a file, and {name} is none.")
        return InputFile(name, entry)


def _cluster(runtime: Runtime, id: str) -> Any:
    component = runtime.component(id)
    cluster = runtime.lookup(id) if component.type.endswith(".configuration") else None
    if not hasattr(cluster, "engine"):
        raise HowdahError(f"--on needs a cluster's configuration, but {id} is a {component.type}.")
    return cluster


def _without_cluster_settings(lock: Lock) -> Lock:
    """They may hold secrets, and the lock goes to tasks, the run's record and the output."""
    modules = {}
    for name, module in lock.modules.items():
        tables = {
            key: {"type": table["type"]} if table["type"].endswith(".configuration") else table
            for key, table in module.components.items()
        }
        modules[name] = module._replace(components=tables)
    return lock._replace(modules=modules)


def _defaults(runtime: Runtime, id: str) -> RunDefaults:
    component = runtime.component(id)
    kind = runtime.component_type(component)
    if not isinstance(kind, JobType):
        raise HowdahError(f"{id} is a {component.type}, and not a job. `howdah list` shows all.")
    return kind.defaults(component)


def _succeeded(result: Result, driver: Driver) -> Result:
    if profiles := [task.profile for step in driver.results for task in step if task.profile]:
        from howdah_mapreduce.profiles import summarise

        result = result._replace(details={**result.details, "profile": summarise(profiles)})
    return result._replace(
        status="succeeded",
        counters=driver.counters,
        files=driver.files,
        records_read=sum(task.records_read for task in driver.results[0]),
        records_written=sum(task.records_written for task in driver.results[-1]),
        skipped=driver.skipped,
    )
