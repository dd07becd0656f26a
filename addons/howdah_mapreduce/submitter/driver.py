"""Takes a planned job through its steps on an engine, and commits its output."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from howdah.errors import HowdahError
from howdah_mapreduce.component import ask_planner
from howdah_mapreduce.engines.engine import Engine, Killed, Progress
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.options import DEFAULT_MEMORY
from howdah_mapreduce.planning.inputs import InputFile, check_unchanged
from howdah_mapreduce.planning.planner import Plan, StepPlan
from howdah_mapreduce.planning.splits import Source, plan_shuffle, plan_splits
from howdah_mapreduce.submitter.commit import OutputFolder
from howdah_mapreduce.submitter.records import Checkpoint, RunRecord
from howdah_mapreduce.work import (
    SKIPPED_FOLDER,
    STEPS_FOLDER,
    Site,
    Split,
    Stage,
    TaskFailure,
    TaskResult,
)


class Driver:
    """Takes a run on from its checkpoint, which it keeps up to date."""

    def __init__(
        self,
        engine: Engine,
        plan: Plan,
        params: Mapping[str, Any],
        secrets: Mapping[str, str],
        output: OutputFolder,
        record: RunRecord,
        state: Checkpoint,
    ) -> None:
        self.state = state
        self._context = engine.context
        self._engine = engine
        self._files = engine.context.files
        self._plan = plan
        self._params = params
        self._secrets = secrets
        self._output = output
        self._record = record

    def execute(self, report: Callable[[Progress], None]) -> None:
        """Run the steps that are left, and commit."""
        engine, state, new = self._engine, self.state, self._output.new
        if state.folder and self._output.is_published():
            return
        self._open_folder(new if engine.reaches(new) else f"{engine.staging()}/output")
        self._secrets_file = self._store_secrets() if self._secrets else ""
        for index in range(len(state.results), len(self._plan.steps)):
            self._run_step(index, self._plan.steps[index], report)
        if state.folder != new:
            for number, name in enumerate(names := state.files):
                report(Progress("fetch output", number / len(names), state.counters))
                self._copy(f"{state.folder}/{name}", f"{new}/{name}")
        self._files[new].remove(f"{new}/{STEPS_FOLDER}")
        self._check_stop()
        facts: dict[str, Any] = {"lock": self._record.facts["lock"]}
        if limit := self._context.options.limit:
            facts["limit"] = limit
        self._output.commit(state.files, facts)

    def shelve(self) -> None:
        """Keep the finished steps of a run that has failed, if there are others to resume."""
        state = self.state
        if 0 < len(state.results) < len(self._plan.steps) and not state.shelf:
            from howdah_mapreduce.runs import shelf

            own = [f"{self._record.folder}/kept", self._output.shelf]
            places = own if state.folder == self._output.new else [self._engine.shelf()]
            shelf.put(self._files, state, places)
            self._record.save(self.state)

    def _open_folder(self, folder: str) -> None:
        state = self.state
        self._files[folder].make_folder(folder)
        if state.shelf:
            from howdah_mapreduce.runs import shelf

            shelf.take(self._files, state, folder)
            self._record.save(self.state)
        is_taken_over, state.folder = bool(state.folder), folder
        if is_taken_over and not state.running:
            self._clear_unfinished()

    def _clear_unfinished(self) -> None:
        from howdah_mapreduce.runs import shelf

        state = self.state
        is_complete = len(state.results) == len(self._plan.steps)
        shelf.keep_only(self._files, state.folder, state.files if is_complete else state.written)

    def _store_secrets(self) -> str:
        from howdah_mapreduce.jobs import secret

        # Each of these is private, within the tasks' reach, and removed when the run ends.
        beside_output = self.state.folder.rpartition("/")[0]
        path = f"{beside_output if self._context.cluster else self._context.scratch}/secrets"
        secret.store(self._files, path, self._secrets)
        return path

    def _run_step(self, index: int, step: StepPlan, report: Callable[[Progress], None]) -> None:
        state, steps = self.state, len(self._plan.steps)
        prefix = f"step {index + 1}/{steps} " if steps > 1 else ""
        earlier = {name: value for name, value in state.counters.items() if value}

        def report_step(progress: Progress) -> None:
            counters = {**earlier, **progress.counters}
            report(Progress(prefix + progress.phase, progress.fraction, counters))

        names = {source for source in step.sources.values() if isinstance(source, str)}
        for name in sorted(names - state.staged.keys()):
            state.staged[name] = list(self._staged(name, report))
        read = [file for name in names for file in state.staged[name]]
        try:
            results = self._rejoin(index, step, report_step)
            if results is None:
                results = self._run_tasks(index, step, report_step)
        except (HowdahError, OSError):
            check_unchanged(self._files, read)  # If one has changed, that is the likelier cause.
            raise
        check_unchanged(self._files, read)
        self._finish_step(step, results)

    def _run_tasks(
        self, index: int, step: StepPlan, report: Callable[[Progress], None]
    ) -> list[TaskResult]:
        sources = {
            function: Source(self.state.staged[source], shards=step.tables.splits.get(function, ()))
            if isinstance(source, str)
            else Source(self._records_of(source), splittable=False)
            for function, source in step.sources.items()
        }
        splits = plan_splits(sources, self._engine)
        stage = self._stage(index, step, *plan_shuffle(step, sources, self._engine))
        stage = stage._replace(side_files=self._side_files(step))
        if step.ordered and stage.reducers * stage.buckets > 1:
            stage = stage._replace(boundaries=self._sample(stage, splits))
        if self._engine.outlives_submitter:
            self.state.running = splits, stage.reducers, stage.buckets
            self._record.save(self.state)
        return self._noted(stage, splits, self._engine.run(stage, splits, report))

    def _rejoin(
        self, index: int, step: StepPlan, report: Callable[[Progress], None]
    ) -> list[TaskResult] | None:
        if not self.state.running:
            return None
        splits, reducers, buckets = self.state.running
        stage = self._stage(index, step, reducers, buckets)
        if (results := self._engine.rejoin(stage, splits, report)) is None:
            self._clear_unfinished()
            return None
        return self._noted(stage, splits, results)

    def _noted(
        self, stage: Stage, splits: Sequence[Split], results: list[TaskResult]
    ) -> list[TaskResult]:
        journal = self._context.journal
        for number, split in enumerate(splits):
            journal.succeeded(stage, "map", number, results[number], split.hosts)
        for number, result in enumerate(results[len(splits) :]):
            journal.succeeded(stage, "reduce", number, result)
        journal.save()
        return results

    def _finish_step(self, step: StepPlan, results: list[TaskResult]) -> None:
        state, limit = self.state, self._skip_limit(step)
        if limit and (skipped := state.skipped + sum(it.skipped for it in results)) > limit:
            names = [*state.files, *(name for result in results for name in result.files)]
            raise JobFailed(self._too_many_skipped(skipped, limit, names))
        shares = [state.totals, *(result.accumulators for result in results)]
        state.totals, state.counters = self._ask("total", shares)
        state.results.append(results)
        state.running = None
        if self._engine.outlives_submitter or len(self._plan.steps) > 1:
            self._record.save(self.state)

    def _skip_limit(self, step: StepPlan) -> int:
        chosen = self._context.options.skip_bad
        return step.skip_bad if chosen is None else chosen

    def _side_files(self, step: StepPlan) -> dict[str, str]:
        given = {name: self._local_copy(name, it) for name, it in self.state.side_files.items()}
        return given | {f"step-{n}": self._gather(n) for n in step.broadcasts}

    def _stage(self, index: int, step: StepPlan, reducers: int, buckets: int) -> Stage:
        options = self._context.options
        return Stage(
            self._context.run,
            index,
            self._params,
            self._files,
            self.state.folder,
            options.memory or DEFAULT_MEMORY,
            totals=self.state.totals,
            reducers=reducers,
            buckets=buckets,
            encoding=options.encoding,
            skip_limit=self._skip_limit(step),
            record_limit=options.limit,
            profile=options.profile,
            tables=step.tables.outputs,
            secrets=self._secrets_file,
        )

    def _sample(self, stage: Stage, splits: Sequence[Split]) -> bytes:
        folder = self._context.scratch / f"sample-{stage.step}"
        folder.mkdir()
        site = Site(f"{folder}/output", str(folder), stage.side_files, attempt=0)
        try:
            boundaries: bytes = self._ask("sample", stage._replace(tables={}), splits, site)
        except TaskFailure as failure:
            raise JobFailed(failure.report) from None
        return boundaries

    def _ask(self, question: str, *arguments: Any) -> Any:
        log = f"{self._context.logs}/planner.log"
        return ask_planner(self._context.workers, question, *arguments, log=log)

    def _staged(self, input: str, report: Callable[[Progress], None]) -> Iterator[InputFile]:
        """Yield an input's files, having copied those that tasks can't reach."""
        files = self.state.inputs[input]
        for number, file in enumerate(files):
            if not self._engine.reaches(file.entry.path):
                report(Progress("stage input", number / len(files)))
                path = f"{self._engine.staging()}/input-{input}/{number}"
                self._copy_input(file, path)
                file = file._replace(entry=self._files[path].stat(path) or file.entry)
            yield file

    def _records_of(self, step: int) -> list[InputFile]:
        folder = f"{self.state.folder}/{STEPS_FOLDER}/{step}"
        name = f"the records of step {step + 1} ({self._plan.steps[step].name})"
        entries = self._files[folder].children(folder)
        return [InputFile(f"{name}, part {n}", entry) for n, entry in enumerate(entries)]

    def _gather(self, step: int) -> str:
        """Join an earlier step's records in one local file."""
        import shutil

        path = self._context.scratch / f"step-{step}"
        if not path.exists():
            with path.open("wb") as target:
                for _, entry in self._records_of(step):
                    with self._files[entry.path].open(entry.path) as source:
                        shutil.copyfileobj(source, target)
        return str(path)

    def _local_copy(self, param: str, file: InputFile) -> str:
        """Fix a side file's content for the whole run, under the name that the user gave it."""
        path = self._context.scratch / f"param-{param}" / file.name.rpartition("/")[2]
        if not path.exists():
            self._copy_input(file, str(path))
        return str(path)

    def _copy_input(self, file: InputFile, target: str) -> None:
        try:
            self._copy(file.entry.path, target)
        finally:
            check_unchanged(self._files, [file])

    def _copy(self, source: str, target: str) -> None:
        self._check_stop()
        self._files.copy(source, target, self._check_stop)

    def _check_stop(self) -> None:
        if self._context.stop.is_set():
            raise Killed

    def _too_many_skipped(self, skipped: int, limit: int, files: Sequence[str]) -> str:
        name = min(name for name in files if name.startswith(f"{SKIPPED_FOLDER}/"))
        with self._files[self.state.folder].open(f"{self.state.folder}/{name}") as file:
            first = file.readline(2000).decode(errors="replace").rstrip()
        return (
            f"{skipped} records were bad, and this run may skip {limit}. "
            f"Mend the input, or raise --skip-bad. One of them:\n{first}"
        )
