"""`howdah cluster`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from howdah.cli.options import component_ids, echo_json, json_option, runtime_options
from howdah_hadoop.versions.commands import support
from howdah_hadoop.yarn.commands import deploy

if TYPE_CHECKING:
    from howdah.runtime import Runtime

_TYPE = "hadoop.configuration"


@click.group()
def cluster() -> None:
    """Work with Hadoop clusters.

    Example: howdah cluster check clusters/prod
    """


@cluster.command()
@click.argument("id", metavar="CLUSTER", shell_complete=component_ids(_TYPE))
@click.option("--queue", metavar="NAME", help="The queue to try, if not the configuration's.")
@json_option
@runtime_options
def check(runtime: Runtime, id: str, queue: str | None, as_json: bool) -> None:
    """Try all that a job needs of a cluster, and say what to change.

    CLUSTER is the id of a `hadoop.configuration` component.

    Example: howdah cluster check sandbox/hadoop
    """
    from howdah.errors import HowdahError
    from howdah_hadoop.check import Subject, check_cluster

    findings = []
    for found in check_cluster(Subject(runtime.lookup(id, _TYPE), runtime, queue)):
        findings.append(found)
        if not as_json:
            click.echo(f"{found.status:9}{found.check:15}{found.text}".replace("\n", f"\n{'':24}"))
    if as_json:
        echo_json({it.check: {"status": it.status, "text": it.text} for it in findings})
    if failed := [it.check for it in findings if it.status == "failed"]:
        raise HowdahError(f"{id} failed these checks: {', '.join(failed)}.")


cluster.add_command(deploy)
cluster.add_command(support)
