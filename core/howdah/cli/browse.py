"""`howdah list`, `show` and `check`."""

from collections.abc import Iterator, Mapping

import click

from howdah import hookspecs
from howdah.cli.options import component_ids, echo_json, json_option, runtime_options
from howdah.errors import HowdahError, counted
from howdah.runtime import Runtime


@click.command("list")
@click.option("--type", metavar="TYPE", help="List only components of this type.")
@json_option
@runtime_options
def list_components(runtime: Runtime, type: str | None, as_json: bool) -> None:
    """List components, without running any of their code.

    Example: howdah list --type mapreduce.job
    """
    found = runtime.components(type, lambda error: click.echo(f"Skipped: {error}", err=True))
    if type and not found:
        runtime.plugins.target(hookspecs.howdah_component_types, "type", type)
    if as_json:
        echo_json([{"id": c.id, "type": c.type, "description": c.description} for c in found])
    elif found:
        ids, types = max(len(c.id) for c in found), max(len(c.type) for c in found)
        rows = (f"{c.id:{ids}}  {c.type:{types}}  {c.description}".rstrip() for c in found)
        click.echo("\n".join(rows))
    else:
        click.echo("No components found. `howdah new MODULE` makes one.", err=True)
        click.echo(runtime.catalog.searched(), err=True)


@click.command()
@click.argument("id", shell_complete=component_ids())
@json_option
@runtime_options
def show(runtime: Runtime, id: str, as_json: bool) -> None:
    """Show a component: its parameters, its source, and what it shadows.

    ID is the component's MODULE/NAME, as `howdah list` shows it.

    Example: howdah show wordcount/count
    """
    component = runtime.catalog.find(id)
    module = runtime.catalog.lock(component.module)
    _, *shadowed = runtime.catalog.suppliers(component.module)
    details = {
        "id": component.id,
        "type": component.type,
        "description": component.description,
        "source": module.revision,
        "shadows": [source.snapshot.location for source in shadowed],
        "requires": module.requires,
        "dependencies": module.dependencies,
        **runtime.component_type(component).describe(component, runtime),
    }
    if as_json:
        echo_json(details)
    else:
        click.echo("\n".join(_outline(details)))


@click.command()
@runtime_options
def check(runtime: Runtime) -> None:
    """Validate every manifest and load every class. Made for a job repository's CI.

    Example: howdah check --workspace .
    """
    faults: list[HowdahError] = []
    components = runtime.components(on_error=faults.append)
    modules = runtime.catalog.module_names()
    if not modules:
        raise HowdahError(f"There is no module to check.\n{runtime.catalog.searched()}")
    for module in modules:
        try:
            runtime.catalog.closure([module])
            runtime.catalog.lock(module)
        except HowdahError as error:
            faults.append(error)
    for component in components:
        try:
            runtime.component_type(component).describe(component, runtime)
        except HowdahError as error:
            faults.append(error)
    if messages := dict.fromkeys(map(str, faults)):
        raise HowdahError("\n\n".join([f"{len(messages)} to fix:", *messages]))
    click.echo(
        f"All is sound: {counted(len(modules), 'module')}, {counted(len(components), 'component')}."
    )


def _outline(details: Mapping[str, object], indent: str = "") -> Iterator[str]:
    for key, value in details.items():
        if value in (None, "", [], {}):
            continue
        if isinstance(value, Mapping):
            yield f"{indent}{key}:"
            yield from _outline(value, indent + "  ")
        else:
            text = ", ".join(map(str, value)) if isinstance(value, list) else value
            yield f"{indent}{key}: {text}"
