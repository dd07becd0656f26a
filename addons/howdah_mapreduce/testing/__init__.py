"""Runs a job on records in memory, in this process, to test it.

The job goes through the real task code three times, under conditions that an engine is free to
choose. If the answers differ, the job is right only by luck.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from howdah.errors import HowdahError
from howdah_mapreduce.jobs.job import MapReduceJob
from howdah_mapreduce.jobs.pipeline import Pipeline, find_job
from howdah_mapreduce.jobs.secret import Secret, Source
from howdah_mapreduce.testing.compare import difference
from howdah_mapreduce.testing.inplace import InPlace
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
    runtime = InPlace(Path(repository).absolute())
    pipeline = Pipeline(job, lambda id: find_job(runtime, id))
    pipeline.check_given(params)
    for name, parameter in pipeline.parameters().items():
        if parameter.kind == "secret":
            params[name] = _secret(parameter.parse(params.get(name, parameter.default)))
    if isinstance(records, str | bytes):
        raise HowdahError("Pass run_job a list of records, such as text.splitlines().")
    named = records if isinstance(records, Mapping) else {"": records}
    inputs = {name: list(given) for name, given in named.items()}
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
        if found := difference(trials[0], trials[-1]):
            raise AssertionError(
                "The job's answer depends on how it is run.\n"
                f"With {CONDITIONS[0]}, {found[0]}\nWith {conditions}, {found[1]}"
            )
    return trials[0]


def _secret(given: Secret | None) -> Secret | None:
    return Secret(given.read()) if isinstance(given, Source) else given
