"""Brings a run's files within its tasks' reach, and its output back."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from typing import TYPE_CHECKING

from howdah_mapreduce.engines.engine import Engine, Progress, Report
from howdah_mapreduce.planning.inputs import InputFile, check_unchanged
from howdah_mapreduce.work import STEPS_FOLDER

if TYPE_CHECKING:
    from howdah_mapreduce.planning.planner import Plan, StepPlan
    from howdah_mapreduce.submitter.records import Checkpoint


class Transfers:
    """The copies that one run makes. Each ends early if the run is asked to stop."""

    def __init__(self, engine: Engine, plan: Plan, state: Checkpoint) -> None:
        self._engine = engine
        self._context = engine.context
        self._files = engine.context.files
        self._plan = plan
        self._state = state

    def stage_input(self, input: str, report: Report) -> list[InputFile]:
        """Return an input's files, having copied those that tasks can't reach."""
        files = list(self._state.inputs[input])
        for number, file in enumerate(files):
            if not self._engine.reaches(file.entry.path):
                report(Progress("stage input", number / len(files)))
                path = f"{self._engine.staging()}/input-{input}/{number}"
                self._copy_input(file, path)
                files[number] = file._replace(entry=self._files[path].stat(path) or file.entry)
        return files

    def records_of(self, step: int) -> list[InputFile]:
        """List the files in which an earlier step has left its records."""
        folder = f"{self._state.folder}/{STEPS_FOLDER}/{step}"
        name = f"the records of step {step + 1} ({self._plan.steps[step].name})"
        entries = self._files[folder].children(folder)
        return [InputFile(f"{name}, part {n}", entry) for n, entry in enumerate(entries)]

    def side_files(self, step: StepPlan) -> dict[str, str]:
        """Return `Stage.side_files`."""
        given = {name: self._local_copy(name, it) for name, it in self._state.side_files.items()}
        return given | {f"step-{n}": self._gather(n) for n in step.broadcasts}

    def store_secrets(self, secrets: Mapping[str, str]) -> str:
        """Return `Stage.secrets`."""
        from howdah_mapreduce.jobs import secret

        # Each of these is private, within the tasks' reach, and removed when the run ends.
        beside_output = self._state.folder.rpartition("/")[0]
        path = f"{beside_output if self._context.cluster else self._context.scratch}/secrets"
        secret.store(self._files, path, secrets)
        return path

    def fetch_output(self, target: str, report: Report) -> None:
        """Copy the output's files to a folder that tasks can't reach."""
        state = self._state
        for number, name in enumerate(names := state.files):
            report(Progress("fetch output", number / len(names), state.counters))
            self._copy(f"{state.folder}/{name}", f"{target}/{name}")

    def _gather(self, step: int) -> str:
        """Join an earlier step's records in one local file."""
        path = self._context.scratch / f"step-{step}"
        if not path.exists():
            with path.open("wb") as target:
                for _, entry in self.records_of(step):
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
        self._context.check_stop()
        self._files.copy(source, target, self._context.check_stop)
