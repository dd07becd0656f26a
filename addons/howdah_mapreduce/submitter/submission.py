"""Resolves and checks everything about a run, records it, and starts it."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from howdah.errors import HowdahError
from howdah.folders import state_dir
from howdah.packages import Platform
from howdah.runtime import Runtime
from howdah_mapreduce import clusters, component, hookspecs
from howdah_mapreduce.component import ask_planner
from howdah_mapreduce.engines.attempts import Journal
from howdah_mapreduce.engines.engine import Context, Engine
from howdah_mapreduce.engines.workers import Workers
from howdah_mapreduce.formats.compression import libraries
from howdah_mapreduce.jobs.defaults import default_inputs, default_queue, with_flags
from howdah_mapreduce.options import DEFAULT_MEMORY, Options
from howdah_mapreduce.planning.inputs import InputFile, assign, find_files, summarise
from howdah_mapreduce.planning.planner import Plan
from howdah_mapreduce.storage.tablenames import TableNames
from howdah_mapreduce.submitter.claims import Claim
from howdah_mapreduce.submitter.commit import OutputFolder
from howdah_mapreduce.submitter.driver import Driver
from howdah_mapreduce.submitter.records import STOP, TASKS, Checkpoint, RunRecord
from howdah_mapreduce.submitter.redaction import safe_properties, without_credentials
from howdah_mapreduce.submitter.run import Execution, Run

_OF_AN_ENDING = ("exit_status", "debugged")  # Details that a run sheds when it goes on.

_log = logging.getLogger("howdah")


class Request(NamedTuple):
    """What the user asks for."""

    component: str
    inputs: list[str]
    outputs: list[str]
    params: dict[str, Any]
    options: Options
    on: str | None
    overwrite: bool
    folder: str  # Where the relative paths of inputs and parameters start.


class Submission:
    """Creating one resolves the code and plans the job. A run that starts takes over `cleanup`."""

    def __init__(
        self,
        cleanup: ExitStack,
        workers: Workers,
        runtime: Runtime,
        request: Request,
        record: RunRecord | None = None,
    ) -> None:
        self._started = time.time()
        self._cleanup = cleanup
        self._workers = workers
        self._request = request
        self._record = record or RunRecord(Claim.new())
        self._unless_started = cleanup.enter_context(ExitStack())
        self._unless_started.callback(self._record.close)
        self._record.logs.mkdir(parents=True, exist_ok=True)
        self._cluster = clusters.find_cluster(runtime, request.on) if request.on else None
        standing = getattr(self._cluster, "workspace", None)
        self._runtime = runtime.fresh(standing) if standing else runtime
        self._files = clusters.file_systems(self._runtime, self._cluster)
        self._log = f"{self._record.logs}/planner.log"
        self._plan_job()
        self._plan_tables()

    def find_inputs(self) -> Checkpoint:
        """List the input, and return the point from which a new run starts."""
        files = self._files.starting_at(self._request.folder)
        inputs = {
            name: find_files(files, (it for it in found if isinstance(it, str)))
            for name, found in self._sources.items()
        }
        side_files = {}
        for param, name in self._plan.paths.items():
            entry = files[path := files.absolute(name)].stat(path)
            if entry is None or entry.is_folder:
                raise HowdahError(f"The parameter {param} must name a file, and {name} is none.")
            side_files[param] = InputFile(name, entry)
        return Checkpoint(inputs, side_files)

    def has_steps_of(self, state: Checkpoint) -> bool:
        """Tell whether the files of a checkpoint are still there, if only as the output."""
        return bool(self._files[state.folder].stat(state.folder)) or self._output().is_published()

    def start(self, state: Checkpoint, details: Mapping[str, Any] = {}) -> Run:
        """Claim the output, record the run, and hand over to a thread."""
        record, cleanup = self._record, self._cleanup
        secrets, mask = self._read_secrets() if self._plan.secrets else ({}, None)
        output = self._output()
        if not (is_published := state.folder and output.is_published()):
            output.check(file.entry.path for file in state.read)
        engine = self._create_engine(state, {**record.facts.get("details", {}), **details})
        if not record.facts:
            # First, so that `kill` can find the draft.
            record.update(status="running", **self._describe(state, output))
            self._begin_new(output, engine)
        else:
            if not is_published:
                output.begin(engine.outlives_submitter)
            (record.folder / STOP).unlink(missing_ok=True)
            record.update(status="running", failure=None, ended=None, **_this_process())
            cleanup.callback(engine.abandon, record.id, self._cluster, self._runtime, self._files)
        cleanup.callback(output.close)
        cleanup.callback(engine.close)
        cleanup.callback(self._workers.close)  # First, so that nothing writes any more.
        self._unless_started.pop_all()
        driver = Driver(engine, self._plan, self._params, secrets, output, record, state)
        execution = Execution(driver, engine.context, record, cleanup.pop_all(), mask)
        return Run(record.id, self._lock, execution, self._workers.stop)

    def _plan_job(self) -> None:
        runtime, workers = self._runtime, self._workers
        id, inputs, _, params, options = self._request[:5]
        defaults = component.job_defaults(runtime, id)
        options.check()
        lock, self._layout = runtime.provide(component.resolve_job(runtime, id))
        for name, module in lock.modules.items():
            _log.info("%s from %s", name, module.revision)
        workers.boot(lock, self._layout)
        known = component.offers(runtime)
        plan: Plan = ask_planner(workers, "plan", known, params, log=self._log)
        self._plan = plan._replace(steps=[with_flags(it, options) for it in plan.steps])
        queue = options.queue or (default_queue(plan.steps) if self._cluster else None)
        self._options = options._replace(queue=queue)
        self._params = {name: self._plan.params[name] for name in params}
        plugins = {"output format jsonl": known.formats["output format jsonl"]}  # For skipping.
        self._lock = lock._replace(plugins={**plugins, **self._plan.plugins})
        workers.add_plugins(self._lock)
        sources = (source for step in self._plan.steps for source in step.sources.values())
        names = {source for source in sources if isinstance(source, str)}
        arguments = inputs or defaults.inputs or default_inputs(plan.steps)
        self._patterns = assign(arguments, sorted(names))

    def _plan_tables(self) -> None:
        """Tell tables from paths, and check all tables with the job."""
        names = TableNames(self._runtime, self._cluster)
        self._sources = names.inputs(self._patterns)
        self._folder, self._tables = names.outputs(self._request.outputs)
        sources = (it for found in self._sources.values() for it in found)
        formats = {f"input format {scheme}" for scheme in names.schemes}
        names_tables = self._tables or not all(isinstance(it, str) for it in sources)
        if names_tables or formats & self._plan.plugins.keys():
            facts = self._params, self._sources, self._tables, self._folder is not None
            found = ask_planner(self._workers, "tables", *facts, log=self._log)
            steps = zip(self._plan.steps, found, strict=True)
            self._plan = self._plan._replace(steps=[s._replace(tables=t) for s, t in steps])

    def _read_secrets(self) -> tuple[dict[str, str], Any]:
        from howdah_mapreduce.jobs.mask import Mask
        from howdah_mapreduce.jobs.secret import Source

        sources, folder = self._plan.secrets, self._request.folder
        values = {name: Source(name, source).read(folder) for name, source in sources.items()}
        return values, Mask(values.values())

    def _output(self) -> OutputFolder:
        record, path = self._record, self._folder
        if path is None and self._tables:  # Steps and skipped records still need a folder.
            path = str(record.folder / "output")
        if not path:
            raise HowdahError("The output's name is empty. Name a new folder.")
        if path == "-":
            raise HowdahError(
                "Only `howdah run` prints records, and only if - is its one output. Name a folder."
            )
        return OutputFolder(self._files, path, record.id, self._request.overwrite)

    def _create_engine(self, state: Checkpoint, details: dict[str, Any]) -> Engine:
        record = self._record
        self._files.absolute(str(scratch := record.claim.temporary_folder()))
        inputs = (file for files in state.inputs.values() for file in files)
        needed = {*self._plan.libraries, *(n for file in inputs for n in libraries(file.name))}
        if self._options.skip_bad or any(step.skip_bad for step in self._plan.steps):
            needed.add("msgspec")
        memory = max(step.choices.memory or DEFAULT_MEMORY for step in self._plan.steps)
        context = Context(
            record.id,
            self._runtime,
            self._cluster,
            self._lock,
            sorted(needed),
            self._options._replace(memory=memory),
            self._files,
            scratch,
            record.logs,
            self._workers,
            self._workers.stop,
            {key: value for key, value in details.items() if key not in _OF_AN_ENDING},
            Journal(record.folder / TASKS),
        )
        kind = self._runtime.plugins.load(hookspecs.howdah_engines, "engine", self._engine_name)
        engine: Engine = kind(context)
        return engine

    def _begin_new(self, output: OutputFolder, engine: Engine) -> None:
        """Clear away what dead runs have left, keep the code for reruns, and create the draft."""
        try:
            for claim in Claim.overdue(output.path):
                from howdah_mapreduce.runs.leftovers import sweep

                sweep(claim)
            for name, module in self._lock.modules.items():
                try:
                    os.utime(state_dir("code") / module.tree)  # Which tells pruning of its use.
                except FileNotFoundError:
                    from howdah_mapreduce.runs.code import keep

                    keep(module, self._layout.modules[name])
            output.begin(engine.outlives_submitter)
        except BaseException:
            self._record.withdraw()
            with suppress(OSError):
                output.close()
            raise

    @property
    def _engine_name(self) -> str:
        return str(self._cluster.engine) if self._cluster else "local"

    def _describe(self, state: Checkpoint, output: OutputFolder) -> dict[str, Any]:
        """Return what the record says of a new run."""
        request, lock = self._request, self._lock.record()
        properties = safe_properties(self._options.properties)
        for module in lock["modules"].values():
            module["components"] = without_credentials(module["components"])
        return {
            "component": self._lock.component,
            "started": self._started,
            **_this_process(),
            "lock": lock,
            "platform": str(Platform.current()),
            "steps": [step.name for step in self._plan.steps],
            "params": without_credentials(self._plan.params),
            "given": list(self._params),
            "secrets": list(self._plan.secrets),
            "folder": request.folder,
            "inputs": self._record.brief_inputs(self._patterns),
            "input_files": summarise(state.read),
            "output": output.path,
            "tables": {name: str(table) for name, table in self._tables.items()},
            "overwrite": request.overwrite,
            "engine": self._engine_name,
            "on": request.on,
            "options": {**self._options._asdict(), "properties": properties},
            "lookup": clusters.whereabouts(self._runtime, request.on),
        }


def _this_process() -> dict[str, Any]:
    return {"host": os.uname().nodename, "pid": os.getpid()}
