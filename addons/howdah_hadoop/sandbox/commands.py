"""`howdah sandbox`."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import click

from howdah.cli.options import echo_json, json_option, runtime_options
from howdah.errors import HowdahError, counted
from howdah.plugins import Plugins
from howdah_hadoop import hookspecs
from howdah_hadoop.sandbox.layout import DEFAULT_NAME, MAX_NODES

if TYPE_CHECKING:
    from howdah.runtime import Runtime
    from howdah_hadoop.sandbox.control import Cluster, Sandbox

_NOT_UP = 1

name_option = click.option(
    "--name",
    metavar="NAME",
    default=DEFAULT_NAME,
    show_default=True,
    help="Which sandbox. It is the component sandbox/NAME.",
)


class _WithServices(click.Command):
    """Has a flag for each service that an installed add-on offers."""

    @cached_property
    def _flags(self) -> list[click.Parameter]:
        return [
            click.Option([f"--{name}"], is_flag=True, help=f"Start the {name} add-on's server too.")
            for name in Plugins().offers(hookspecs.howdah_sandbox_services)
        ]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self._flags, *super().get_params(ctx)]


@click.group()
def sandbox() -> None:
    """Run a real Hadoop cluster on this machine, for trying and testing. It needs only Java.

    \b
    Example:
      howdah sandbox up
      howdah run wordcount/count -i notes.txt -o counts --on sandbox/hadoop
      howdah sandbox down
    """


@sandbox.command(cls=_WithServices)
@click.option(
    "--hadoop",
    metavar="VERSION",
    help="A line of the map that `howdah addons` prints.  [default: 3.4]",
)
@click.option(
    "--nodes",
    type=click.IntRange(1, MAX_NODES),
    metavar="N",
    default=1,
    show_default=True,
    help="The number of DataNodes, and of NodeManagers.",
)
@name_option
@click.option(
    "-D", "settings", multiple=True, metavar="KEY=VALUE", help="Set a property in the site files."
)
@runtime_options
def up(
    runtime: Runtime,
    hadoop: str | None,
    nodes: int,
    name: str,
    settings: tuple[str, ...],
    **flags: bool,
) -> None:
    """Start HDFS, YARN and the history server on loopback, unless they are up.

    The first start downloads Hadoop's jars. A sandbox that has lost a server is started afresh,
    with an empty HDFS.

    \b
    Examples:
      howdah sandbox up
      howdah sandbox up --hadoop 3.3 --nodes 2 -D yarn.log-aggregation-enable=true
    """
    from howdah_hadoop.versions import DEFAULT_LINE, find_line

    chosen, extra = _sandbox(name), dict(map(_setting, settings))
    line = find_line(hadoop or DEFAULT_LINE, runtime)
    if hadoop not in (None, line.name, line.version):
        raise HowdahError(
            f"The sandbox of line {line.name} runs Hadoop {line.version}, not {hadoop}. Use "
            f"--hadoop {line.name}, or `howdah cluster support {hadoop} MODULE --sandbox`."
        )
    hook, wanted = hookspecs.howdah_sandbox_services, [flag for flag in flags if flags[flag]]
    services = [runtime.plugins.load(hook, "sandbox service", flag)() for flag in wanted]
    if not chosen.status().is_up:
        click.echo(f"Starting Hadoop {line.version}...", err=True)
    _show(chosen.up(line, nodes, extra, services=services, offline=runtime.offline), "is up")


@sandbox.command()
@click.option("--name", metavar="NAME", help="Only this sandbox.  [default: all]")
@json_option
@click.pass_context
def status(ctx: click.Context, name: str | None, as_json: bool) -> None:
    """Show addresses, folders and servers. The exit status is 1 unless all is up.

    Example: howdah sandbox status --json
    """
    import msgspec

    from howdah_hadoop.sandbox.control import sandboxes

    chosen = [_sandbox(name)] if name else sandboxes() or [_sandbox(DEFAULT_NAME)]
    found = {each.name: each.status() for each in chosen}
    if as_json:
        echo_json({key: {"up": it.is_up, **msgspec.to_builtins(it)} for key, it in found.items()})
    else:
        for key, it in found.items():
            if it.cluster and it.servers:
                _show(it.cluster, "is up" if it.is_up else f"has lost {', '.join(it.stopped)}")
            else:
                click.echo(f"sandbox/{key} is {'not ready' if it.servers else 'down'}.")
    ctx.exit(0 if all(it.is_up for it in found.values()) else _NOT_UP)


@sandbox.command()
@name_option
def down(name: str) -> None:
    """End a sandbox's servers and jobs, and delete its files, with all that is in its HDFS.

    Example: howdah sandbox down
    """
    click.echo(f"sandbox/{name} {'is down' if _sandbox(name).down() else 'was not up'}.")


def _sandbox(name: str) -> Sandbox:
    from howdah_hadoop.sandbox.control import Sandbox

    return Sandbox(name)


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise HowdahError(f"-D {text} is not a setting. Write -D KEY=VALUE.")
    return key.strip(), value


def _show(cluster: Cluster, state: str) -> None:
    nodes = counted(cluster.nodes, "node")
    click.echo(f"{cluster.component} {state}: Hadoop {cluster.version}, {nodes}.")
    rows = {
        "HDFS": cluster.hdfs,
        "WebHDFS": f"{cluster.namenode}/webhdfs/v1",
        "YARN": cluster.resourcemanager,
        "History": cluster.historyserver,
        **cluster.services,
        "Site files": cluster.configuration,
        "Logs": cluster.logs,
    }
    for label, value in rows.items():
        click.echo(f"  {label:12}{value}")
