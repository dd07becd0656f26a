"""`submit`, which starts a job."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from howdah.errors import HowdahError
from howdah_mapreduce.engines.workers import Workers
from howdah_mapreduce.options import Options, parse_size

if TYPE_CHECKING:
    from howdah.runtime import Runtime
    from howdah_mapreduce.submitter.run import Run

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]


def submit(
    id: str,
    inputs: Paths | Mapping[str, Paths] = (),
    *,
    output: Paths | Mapping[str, Paths],
    params: Mapping[str, Any] | None = None,
    runtime: Runtime | None = None,
    on: str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    reducers: int | None = None,
    memory: str | int | None = None,
    split_size: str | int | None = None,
    encoding: str | None = None,
    queue: str | None = None,
    priority: str | int | None = None,
    properties: Mapping[str, str] | None = None,
    skip_bad: int | None = None,
    limit: int | None = None,
    debug: bool = False,
    profile: bool = False,
) -> Run:
    """Start a job. The arguments are those of `howdah run`, and `runtime` says where the code is.

    The repositories are read anew for each run. Whatever can be refused before any task starts
    raises `HowdahError` here.
    """
    options = Options(
        workers,
        reducers,
        parse_size(memory, "--memory"),
        parse_size(split_size, "--split-size"),
        encoding,
        queue,
        None if priority is None else str(priority),
        properties or {},
        skip_bad,
        limit,
        debug,
        profile,
    )
    on = None if on == "local" else on
    if debug and on:
        raise HowdahError("--debug needs the job on this machine. Leave out --on.")
    with ExitStack() as cleanup:
        # A worker starts up on another core while this process imports the rest, and resolves.
        cleanup.callback((pool := Workers(on_terminal=debug)).close)
        from howdah.runtime import Runtime
        from howdah_mapreduce.submitter.submission import Request, Submission

        paths = arguments(inputs), arguments(output)
        request = Request(id, *paths, dict(params or {}), options, on, overwrite, os.getcwd())
        submission = Submission(cleanup, pool, (runtime or Runtime()).fresh(), request)
        return submission.start(submission.find_inputs())


def arguments(inputs: Paths | Mapping[str, Paths]) -> list[str]:
    """Spell paths as `-i` and `-o` take them."""
    if isinstance(inputs, Mapping):
        return [
            f"{name}={path}" if name else path
            for name, paths in inputs.items()
            for path in arguments(paths)
        ]
    return [os.fspath(p) for p in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
