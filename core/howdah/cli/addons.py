"""`howdah addons`."""

import click

from howdah import hookspecs
from howdah.cli.options import runtime_options
from howdah.runtime import Runtime

_OFFERING = (
    hookspecs.howdah_commands,
    hookspecs.howdah_component_types,
    hookspecs.howdah_installers,
    hookspecs.howdah_repository_kinds,
)


@click.command()
@runtime_options
def addons(runtime: Runtime) -> None:
    """List the add-ons, what each offers, and any that are broken.

    Example: howdah addons
    """
    plugins = runtime.plugins
    details = dict(plugins.answers(hookspecs.howdah_details, runtime=runtime))
    for offering in _OFFERING:
        plugins.offers(offering)  # Finds out answers of the wrong shape.
    for name, plugin in plugins.manager.list_name_plugin():
        click.echo(name)
        for caller in plugins.manager.get_hookcallers(plugin) or ():
            hook = getattr(plugin, caller.name, None)
            if hook is None or hook.__code__.co_argcount:
                continue
            if isinstance(offered := dict(plugins.answers(hook)).get(name), dict):
                topic = caller.name.removeprefix("howdah_").replace("_", " ")
                click.echo(f"  {topic}: {', '.join(sorted(offered))}")
        for line in details.get(name, ()):
            click.echo(f"  {line}")
    for name, why in plugins.broken.items():
        click.echo(f"{name}\n  BROKEN: {why}")
