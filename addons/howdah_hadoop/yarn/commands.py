"""`howdah cluster deploy`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from howdah.cli.options import component_ids, runtime_options
from howdah.errors import counted

if TYPE_CHECKING:
    from howdah.runtime import Runtime
    from howdah_hadoop.yarn.connection import Connection

_TYPE = "hadoop.configuration"


@click.command()
@click.argument("cluster", shell_complete=component_ids(_TYPE))
@click.option("--list", "only_list", is_flag=True, help="Show what is there, and deploy nothing.")
@click.option("--prune", is_flag=True, help="Then remove all else, unless a run is using it.")
@runtime_options
def deploy(runtime: Runtime, cluster: str, only_list: bool, prune: bool) -> None:
    """Put this Howdah on a cluster, beside other versions. `run` does so when it must.

    CLUSTER is the id of a `hadoop.configuration` component.

    Example: howdah cluster deploy sandbox/hadoop --prune
    """
    from howdah_hadoop.yarn.connection import Connection
    from howdah_hadoop.yarn.store import megabytes

    if only_list and prune:
        raise click.UsageError("Give --list or --prune, not both.")
    connection = Connection(runtime.lookup(cluster, _TYPE), runtime)
    if only_list:
        _list(connection)
        return
    deployed = _deploy(connection)
    if prune:
        removed = connection.store.prune(deployed, connection.running())
        size = megabytes(sum(archive.size for archive in removed))
        click.echo(f"Removed {counted(len(removed), 'archive')} ({size}).")


def _deploy(connection: Connection) -> set[str]:
    from howdah.version import __version__
    from howdah_hadoop.yarn import deployment, probe

    platform = connection.known_platform or probe.learn_platform(connection)
    with probe.temporary_run(connection) as run:
        archives = deployment.howdah_archives(connection, platform)
        shipment = deployment.ship(connection, run, archives)
    click.echo(
        f"Howdah {__version__} for Hadoop {connection.line.name} and {platform} "
        f"{'is now' if connection.store.uploaded else 'was already'} on {connection.cluster.id}."
    )
    return set(shipment.names)


def _list(connection: Connection) -> None:
    import time

    from howdah_hadoop.yarn.store import megabytes, name_of

    in_use = connection.store.in_use()
    for archive in connection.store.archives():
        day = time.strftime("%Y-%m-%d %H:%M", time.localtime(archive.modified_ms / 1000))
        use = "  (in use)" if name_of(archive) in in_use else ""
        click.echo(f"{day}  {megabytes(archive.size):>9}  {name_of(archive)}{use}")
