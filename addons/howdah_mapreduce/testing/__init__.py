"""Runs a job on records in memory, in this process, to test it.

The job goes through the real task code three times, under conditions that an engine is free to
choose. If the answers differ, the job is right only by luck.
"""

from __future__ import annotations

import math
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from howdah.component import Component
from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError, unknown
from howdah.lock import Layout, Lock, LockedModule
from howdah.manifest import MANIFEST, parse_manifest
from howdah_mapreduce.jobs.job import MapReduceJob
from howdah_mapreduce.jobs.pipeline import Pipeline, find_job
from howdah_mapreduce.jobs.secret import Secret, Source
from howdah_mapreduce.task.failure import excerpt
from howdah_mapreduce.testing.trial import CONDITIONS, Rehearsal, Trial
from howdah_mapreduce.work import TaskFailure

__all__ = ["Trial", "run_job"]


def run_job(
    job: type[MapReduceJob] | str,
    records: Iterable[Any] | Mapping[str, Iterable[Any]],
    /,
    *,
    repository: str | os.PathLike[str] = ".",
    disturb: bool = True,
    **params: Any,
) -> Trial:
    """Run a job class, or a component of the modules in the folder `repository`.

    `records` are what `map` gets, or a mapping of them by named input. The job's own exceptions
    come through as they are. `disturb=False` runs it once, in one map task and one reducer.
    A secret parameter takes `Secret("text")`, or a source as on the command line.
    """
    __tracebackhide__ = True
    runtime = _InPlace(Path(repository).absolute())
    pipeline = Pipeline(job, lambda id: find_job(runtime, id))
    pipeline.check_given(params)
    for name, parameter in pipeline.parameters().items():
        if parameter.kind == "secret":
            params[name] = _secret(parameter.parse(params.get(name, parameter.default)))
    if isinstance(records, str | bytes):
        raise HowdahError("Pass run_job a list of records, such as text.splitlines().")
    named = records if isinstance(records, Mapping) else {"": records}
    inputs = {name: list(found) for name, found in named.items()}
    trials = []
    for conditions in CONDITIONS if disturb else CONDITIONS[:1]:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                trials.append(Rehearsal(runtime, pipeline, params, conditions, scratch).run(inputs))
            except TaskFailure as failure:
                error = failure.__cause__ or failure
                error.add_note(f"With {conditions}.")
                for line in failure.report.splitlines():
                    if line.startswith(("  input:", "  record:", "  key:")):
                        error.add_note(line)
                raise error from error.__cause__
        if difference := _difference(trials[0], trials[-1]):
            raise AssertionError(
                "The job's answer depends on how it is run.\n"
                f"With {CONDITIONS[0]}, {difference[0]}\nWith {conditions}, {difference[1]}"
            )
    return trials[0]


class _InPlace(EmbeddedRuntime):
    """Modules that are imported where they are, so that breakpoints in them hold."""

    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self._modules: dict[str, LockedModule] = {}
        self._folders: dict[str, str] = {}
        self.lock = Lock("", self._modules)
        self.layout = Layout(self._folders)

    def unload(self) -> None:
        """Leave the modules, which the test may have patched."""

    def _find(self, id: str) -> Component:
        module = id.partition("/")[0]
        if module not in self._modules:
            if not (file := self._repository / module / MANIFEST).is_file():
                known = (file.parent.name for file in self._repository.glob(f"*/{MANIFEST}"))
                raise unknown("module", module, known, str(self._repository))
            found = parse_manifest(module, file.read_bytes())
            self._modules[module] = LockedModule(
                str(self._repository), "", None, "", True, found.requires, [], found.components
            )
            self._folders[module] = str(file.parent)
            if str(self._repository) not in sys.path:
                sys.path.insert(0, str(self._repository))
        return super()._find(id)


def _secret(given: Secret | None) -> Secret | None:
    return Secret(given.read()) if isinstance(given, Source) else given


def _difference(first: Trial, other: Trial) -> tuple[str, str] | None:
    if not _same(first.counters, other.counters):
        return f"it counts {first.counters}", f"it counts {other.counters}"
    ours, theirs = ({"": trial.records, **trial.outputs} for trial in (first, other))
    for name in sorted(ours.keys() | theirs.keys()):
        left, right = (sorted(found.get(name, []), key=_text) for found in (ours, theirs))
        writes = f"it writes to {name}" if name else "it writes"
        if len(left) != len(right):
            return f"{writes} {excerpt(left)}", f"{writes} {excerpt(right)}"
        for a, b in zip(left, right, strict=True):
            if not _same(a, b):
                return f"{writes} {excerpt(a)}", f"{writes} {excerpt(b)}"
    return None


def _text(value: Any) -> str:
    """Spell a record so that equal ones sort alike."""
    if isinstance(value, Mapping):
        return f"{{{_text(sorted(map(_text, value.items())))}}}"
    if isinstance(value, set | frozenset):
        return f"{{{_text(sorted(map(_text, value)))}}}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_text, value))})"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _same(a: Any, b: Any) -> bool:
    """Compare, allowing for the rounding of float sums."""
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, abs_tol=1e-12) or (a != a and b != b)
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return bool(a == b)
