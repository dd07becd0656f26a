"""The options, and the ways of printing, that commands share."""

from __future__ import annotations

import functools
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import click

from howdah.errors import HowdahError

if TYPE_CHECKING:
    from howdah.runtime import Runtime

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_RUNTIME_OPTIONS = [
    click.option(
        "--repo",
        metavar="URL",
        help="Take modules from this Git repository, before those of the home (howdah.toml).",
    ),
    click.option(
        "--ref",
        multiple=True,
        metavar="[NAME=]REF",
        help="A branch, tag or commit of --repo, or of the home's repository NAME.",
    ),
    click.option(
        "--workspace",
        type=click.Path(exists=True, file_okay=False),
        metavar="DIR",
        help="Take the modules in this folder as they are, committed or not.",
    ),
    click.option(
        "--no-workspace",
        is_flag=True,
        help="Ignore the standing workspaces of the home and the cluster.",
    ),
    click.option("--offline", is_flag=True, help="Use what was fetched last, and no network."),
    click.option(
        "--upgrade",
        is_flag=True,
        help="Take the newest allowed versions of the modules' dependencies.",
    ),
]


def runtime_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that choose repositories, and pass the command a `runtime` in their place."""

    @functools.wraps(command)
    def with_runtime(**options: Any) -> None:
        runtime = _runtime(options)
        command(runtime=runtime, **options)

    decorated: Callable[..., None] = with_runtime
    for option in reversed(_RUNTIME_OPTIONS):
        decorated = option(decorated)
    return decorated


def component_ids(suffix: str = "") -> Callable[[click.Context, Any, str], list[str]]:
    """Return a shell completer for the ids of components whose type ends so."""

    def complete(ctx: click.Context, parameter: Any, start: str) -> list[str]:
        try:
            runtime = _runtime({**ctx.params, "offline": True})
            found = runtime.components(on_error=lambda error: None)
        except HowdahError:
            return []
        fitting = [component for component in found if component.type.endswith((suffix, "link"))]
        return [component.id for component in fitting if component.id.startswith(start)]

    return complete


def echo_json(value: object) -> None:
    """Print a value as JSON."""
    with while_read(sys.stdout):
        click.echo(json.dumps(value, indent=2, default=str))


@contextmanager
def while_read(stream: IO[str]) -> Iterator[None]:
    """Print to a stream until its reader leaves, as `head` does. That is no fault of a command."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def _runtime(options: dict[str, Any]) -> Runtime:
    from howdah.runtime import Runtime

    refs = dict(ref.split("=", 1) if "=" in ref else ("", ref) for ref in options.pop("ref") or ())
    return Runtime(
        options.pop("repo"),
        refs,
        workspace=options.pop("workspace"),
        standing_workspaces=not options.pop("no_workspace"),
        offline=options.pop("offline"),
        upgrade=options.pop("upgrade"),
    )
