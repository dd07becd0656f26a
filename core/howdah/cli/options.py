"""Options that commands share."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from howdah.errors import HowdahError

if TYPE_CHECKING:
    from howdah.runtime import Runtime

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_RUNTIME_OPTIONS = [
    click.option("--repo", metavar="URL", help="A Git repository that outranks the home's."),
    click.option(
        "--ref",
        multiple=True,
        metavar="[NAME=]REF",
        help="A branch, tag or commit of --repo, or of the home's repository NAME.",
    ),
    click.option(
        "--workspace",
        type=click.Path(exists=True, file_okay=False),
        help="Take the modules in this folder as they are, committed or not.",
    ),
    click.option("--no-workspace", is_flag=True, help="Ignore standing workspaces."),
    click.option("--offline", is_flag=True, help="Use what was fetched last, and no network."),
    click.option("--upgrade", is_flag=True, help="Resolve the modules' dependencies anew."),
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
    click.echo(json.dumps(value, indent=2, default=str))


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
