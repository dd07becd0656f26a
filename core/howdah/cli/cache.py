"""`howdah cache`."""

from collections import Counter

import click

from howdah import cache as store
from howdah.errors import counted
from howdah.folders import cache_dir


@click.group(invoke_without_command=True)
@click.pass_context
def cache(ctx: click.Context) -> None:
    """Measure or prune the cache of repositories, modules, packages and jars.

    With no command, it does what `size` does.

    Example: howdah cache prune --days 7
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(size)


@cache.command()
def size() -> None:
    """Show how much each part of the cache holds.

    Example: howdah cache size
    """
    sizes: Counter[str] = Counter()
    for entry in store.entries():
        sizes[entry.parent.name] += store.size(entry)
    for area, total in [*sizes.items(), (f"in all, in {cache_dir()}", sizes.total())]:
        click.echo(f"{total / 1e6:9.1f} MB  {area}")


@cache.command()
@click.option(
    "--days",
    type=click.FloatRange(min=0),
    metavar="N",
    default=30,
    show_default=True,
    help="Remove what has gone unused for this long. 0 removes all that is not in use.",
)
def prune(days: float) -> None:
    """Remove old entries. What a running job uses is left alone.

    Example: howdah cache prune --days 0
    """
    count, freed = store.prune(days * 86_400)
    click.echo(f"Removed {counted(count, 'entry', 'entries')}, {freed / 1e6:.1f} MB.")
