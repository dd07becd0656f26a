"""Takes a planned job through its steps on an engine, and commits its output."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from howdah.errors import HowdahError
from howdah_mapreduce.component import ask_planner
from howdah_mapreduce.engines.engine import Engine, Progress, Report
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.options import DEFAULT_MEMORY
from howdah_mapreduce.planning.inputs import check_unchanged
from howdah_mapreduce.planning.planner import Plan, StepPlan
from howdah_mapreduce.planning.splits import Source, plan_shuffle, plan_splits
from howdah_mapreduce.submitter.commit import OutputFolder
from howdah_mapreduce.submitter.records import Checkpoint, RunRecord
from howdah_mapreduce.submitter.transfers import Transfers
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
        self._transfers = Transfers(engine, plan, state)

    def execute(self, report: Report) -> None:
        """Run the steps that are left, and commit."""
        engine, state, new = self._engine, self.state, self._output.new
        if state.folder and self._output.is_published():
            return
        self._open_folder(new if engine.reaches(new) else f"{engine.staging()}/output")
        self._secrets_file = self._transfers.store_secrets(self._secrets) if self._secrets else ""
        for index in range(len(state.results), len(self._plan.steps)):
            self._run_step(index, self._plan.steps[index], report)
        if state.folder != new:
            self._transfers.fetch_output(new, report)
        self._files[new].remove(f"{new}/{STEPS_FOLDER}")
        self._context.check_stop()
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

    def _run_step(self, index: int, step: StepPlan, report: Report) -> None:
        state, steps = self.state, len(self._plan.steps)
        prefix = f"step {index + 1}/{steps} " if steps > 1 else ""
        earlier = {name: value for name, value in state.counters.items() if value}

        def report_step(progress: Progress) -> None:
            counters = {**earlier, **progress.counters}
            report(Progress(prefix + progress.phase, progress.fraction, counters))

        names = {source for source in step.sources.values() if isinstance(source, str)}
        for name in sorted(names - state.staged.keys()):
            state.staged[name] = self._transfers.stage_input(name, report)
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

    def _run_tasks(self, index: int, step: StepPlan, report: Report) -> list[TaskResult]:
        sources = {
            function: Source(self.state.staged[source], shards=step.tables.splits.get(function, ()))
            if isinstance(source, str)
            else Source(self._transfers.records_of(source), splittable=False)
            for function, source in step.sources.items()
        }
        splits = plan_splits(sources, self._engine)
        stage = self._stage(index, step, *plan_shuffle(step, sources, self._engine))
        stage = stage._replace(side_files=self._transfers.side_files(step))
        if step.ordered and stage.reducers * stage.buckets > 1:
            stage = stage._replace(boundaries=self._sample(stage, splits))
        if self._engine.outlives_submitter:
            self.state.running = splits, stage.reducers, stage.buckets
            self._record.save(self.state)
        return self._noted(stage, splits, self._engine.run(stage, splits, report))

    def _rejoin(self, index: int, step: StepPlan, report: Report) -> list[TaskResult] | None:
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

    def _stage(self, index: int, step: StepPlan, reducers: int, buckets: int) -> Stage:
        options = self._context.options
        return Stage(
            self._context.run,
            index,
            self._params,
            self._files,
            self.state.folder,
            step.choices.memory or DEFAULT_MEMORY,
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

    def _too_many_skipped(self, skipped: int, limit: int, files: Sequence[str]) -> str:
        name = min(name for name in files if name.startswith(f"{SKIPPED_FOLDER}/"))
        with self._files[self.state.folder].open(f"{self.state.folder}/{name}") as file:
            first = file.readline(2000).decode(errors="replace").rstrip()
        return (
            f"{skipped} records were bad, and this run may skip {limit}. "
            f"Mend the input, or raise --skip-bad. One of them:\n{first}"
        )
