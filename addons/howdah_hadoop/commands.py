"""`howdah cluster`."""

import click

from howdah_hadoop.versions.commands import support
from howdah_hadoop.yarn.commands import deploy


@click.group()
def cluster() -> None:
    """Work with Hadoop clusters.

    Example: howdah cluster support 3.2.4 clusters
    """


cluster.add_command(deploy)
cluster.add_command(support)
