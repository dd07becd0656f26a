"""Takes a planned job through its steps on an engine, and commits its output."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from howdah_mapreduce.commit import OutputFolder
from howdah_mapreduce.component import ask_planner
from howdah_mapreduce.engine import Engine, Killed, Progress
from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.inputs import InputFile
from howdah_mapreduce.options import DEFAULT_MEMORY
from howdah_mapreduce.planner import Plan, StepPlan
from howdah_mapreduce.splits import Source, count_buckets, count_reducers, plan_splits, workload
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
    """One run's progress through its steps."""

    def __init__(
        self,
        engine: Engine,
        plan: Plan,
        params: Mapping[str, Any],
        inputs: Mapping[str, Sequence[InputFile]],
        side_files: Mapping[str, InputFile],
        output: OutputFolder,
    ) -> None:
        self._engine = engine
        self._context = engine.context
        self._files = engine.context.files
        self._plan = plan
        self._params = params
        self._inputs = inputs
        self._side_files = side_files
        self._output = output
        self._totals = b""
        self.counters: dict[str, Any] = {}
        self.results: list[list[TaskResult]] = []

    @property
    def files(self) -> list[str]:
        """The output's files, relative to its folder."""
        names = (name for step in self.results for result in step for name in result.files)
        return sorted(name for name in names if not name.startswith(f"{STEPS_FOLDER}/"))

    @property
    def skipped(self) -> int:
        return sum(result.skipped for step in self.results for result in step)

    def execute(self, report: Callable[[Progress], None]) -> None:
        """Run every step, and commit."""
        engine, new = self._engine, self._output.new
        self._folder = new if engine.reaches(new) else f"{engine.staging()}/output"
        self._files[self._folder].make_folder(self._folder)
        self._inputs = {name: list(self._staged(name, report)) for name in self._inputs}
        for index, step in enumerate(self._plan.steps):
            self._run_step(index, step, report)
        if self._folder != new:
            for number, name in enumerate(names := self.files):
                report(Progress("fetch output", number / len(names), self.counters))
                self._copy(f"{self._folder}/{name}", f"{new}/{name}")
        self._files[new].remove(f"{new}/{STEPS_FOLDER}")
        self._check_stop()
        facts: dict[str, Any] = {"run": self._context.run, "lock": self._context.lock.record()}
        if limit := self._context.options.limit:
            facts["limit"] = limit
        self._output.commit(self.files, facts)

    def _run_step(self, index: int, step: StepPlan, report: Callable[[Progress], None]) -> None:
        sources = {
            function: Source(self._inputs[source], shards=step.tables.splits.get(function, ()))
            if isinstance(source, str)
            else Source(self._records_of(source), splittable=False)
            for function, source in step.sources.items()
        }
        splits = plan_splits(sources, self._engine)
        stage = self._stage(index, step, workload(sources))
        if step.ordered and stage.reducers * stage.buckets > 1:
            stage = stage._replace(boundaries=self._sample(stage, splits))
        steps, earlier = len(self._plan.steps), self.counters
        prefix = f"step {index + 1}/{steps} " if steps > 1 else ""

        def report_step(progress: Progress) -> None:
            counters = {**{k: v for k, v in earlier.items() if v}, **progress.counters}
            report(Progress(prefix + progress.phase, progress.fraction, counters))

        self.results.append(results := self._engine.run(stage, splits, report_step))
        shares = [self._totals, *(result.accumulators for result in results)]
        self._totals, self.counters = self._ask("total", shares)
        if stage.skip_limit and self.skipped > stage.skip_limit:
            raise JobFailed(self._too_many_skipped(stage.skip_limit))

    def _stage(self, index: int, step: StepPlan, work: int) -> Stage:
        options = self._context.options
        reducers, buckets = 0, 1
        if step.one_reducer:
            reducers = 1
        elif step.shuffles:
            reducers = options.reducers or (
                1 if options.limit else count_reducers(work, self._engine)
            )
            buckets = 1 if step.sorted_parts or options.limit else count_buckets(work, reducers)
        side_files = {name: self._local_copy(name, file) for name, file in self._side_files.items()}
        side_files |= {f"step-{n}": self._gather(n) for n in step.broadcasts}
        return Stage(
            self._context.run,
            index,
            self._params,
            self._files,
            self._folder,
            options.memory or DEFAULT_MEMORY,
            side_files,
            self._totals,
            reducers,
            buckets,
            encoding=options.encoding,
            skip_limit=step.skip_bad if options.skip_bad is None else options.skip_bad,
            record_limit=options.limit,
            profile=options.profile,
            tables=step.tables.outputs,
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
        files = self._inputs[input]
        for number, file in enumerate(files):
            if not self._engine.reaches(file.entry.path):
                report(Progress("stage input", number / len(files)))
                path = f"{self._engine.staging()}/input-{input}/{number}"
                self._copy(file.entry.path, path)
                file = file._replace(entry=self._files[path].stat(path) or file.entry)
            yield file

    def _records_of(self, step: int) -> list[InputFile]:
        folder = f"{self._folder}/{STEPS_FOLDER}/{step}"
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
            self._copy(file.entry.path, str(path))
        return str(path)

    def _copy(self, source: str, target: str) -> None:
        self._check_stop()
        self._files.copy(source, target, self._check_stop)

    def _check_stop(self) -> None:
        if self._context.stop.is_set():
            raise Killed

    def _too_many_skipped(self, limit: int) -> str:
        name = next(name for name in self.files if name.startswith(f"{SKIPPED_FOLDER}/"))
        with self._files[self._folder].open(f"{self._folder}/{name}") as file:
            first = file.readline(2000).decode(errors="replace").rstrip()
        return (
            f"{self.skipped} records were bad, and this run may skip {limit}. "
            f"Mend the input, or raise --skip-bad. One of them:\n{first}"
        )
