"""`howdah kill`, `attach`, `resume` and `rerun`."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn

import click

from howdah.cli.options import component_ids, echo_json, json_option
from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_mapreduce import runs
from howdah_mapreduce.cli.history import run_argument
from howdah_mapreduce.cli.progress import follow, show, show_messages
from howdah_mapreduce.cli.run import assignments, conclude
from howdah_mapreduce.submitter.run import Run

Command = Callable[..., None]


def _cluster_options(command: Command) -> Command:
    """Pass a `runtime`, if the user says that the run's cluster is now declared elsewhere."""

    @click.option(
        "--repo", metavar="URL", help="The repository that declares the cluster, if that has moved."
    )
    @click.option(
        "--workspace",
        type=click.Path(exists=True, file_okay=False),
        metavar="DIR",
        help="The folder that declares the cluster, if that has moved.",
    )
    @functools.wraps(command)
    def with_runtime(repo: str | None, workspace: str | None, **options: Any) -> None:
        show_messages()
        command(
            runtime=Runtime(repo, workspace=workspace) if repo or workspace else None, **options
        )

    return with_runtime


def _hidden_options(command: Command) -> Command:
    """Pass the `params` and `properties` that a record must not hold."""

    @click.option(
        "-p",
        "--param",
        "params",
        multiple=True,
        metavar="NAME=VALUE",
        help="Another source for a secret, or a parameter that the record hides.",
    )
    @click.option(
        "-D",
        "properties",
        multiple=True,
        metavar="KEY=VALUE",
        help="A cluster property that the record hides.",
    )
    @functools.wraps(command)
    def with_values(params: tuple[str, ...], properties: tuple[str, ...], **options: Any) -> None:
        command(
            params=assignments("-p", params), properties=assignments("-D", properties), **options
        )

    return with_values


@click.command()
@run_argument
@json_option
@_cluster_options
def kill(run: str, as_json: bool, runtime: Runtime | None) -> None:
    """Stop a run, or clear away what a lost or failed one has left.

    Example: howdah kill last
    """
    before = runs.find(run)
    after = runs.kill(before.id, runtime=runtime)
    if before.facts.get("kept") and before.status == "failed":
        click.echo(f"Discarded the kept steps of {after.id}.", err=True)
    elif after.status == "killed" and before.status != "killed":
        click.echo(f"Killed {after.id}.", err=True)
    else:
        click.echo(f"The run {after.id} had ended, with the status {after.status}.", err=True)
    if as_json:
        echo_json(after.summary())


@click.command()
@run_argument
@json_option
@_hidden_options
@_cluster_options
def attach(run: str, as_json: bool, **options: Any) -> None:
    """Wait for a run to end, and finish it if its submitter has died.

    Ctrl-C kills the run only once this process has taken it over.

    Example: howdah attach last
    """
    record = runs.find(run)
    if record.status == "running":
        show(runs.watch(record.id))
    _see_through(runs.attach(record.id, **options), as_json)


@click.command()
@run_argument
@click.option("--memory", metavar="SIZE", help="Memory for each worker from here on, such as 2G.")
@click.option("--workers", type=int, metavar="N", help="Tasks at once, from here on.")
@json_option
@_hidden_options
@_cluster_options
def resume(run: str, as_json: bool, **options: Any) -> None:
    """Go on with a failed run of several steps, after its last finished one.

    Example: howdah resume last --memory 2G
    """
    _see_through(runs.resume(run, **options), as_json)


@click.command()
@run_argument
@click.option(
    "-o",
    "--output",
    multiple=True,
    metavar="FOLDER|[NAME=]TABLE",
    help="The new run's output. It is required.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier output, after success.")
@click.option(
    "--on",
    metavar="CLUSTER",
    shell_complete=component_ids(".configuration"),
    help="Another cluster than the run's, or `local`.",
)
@json_option
@_hidden_options
@_cluster_options
def rerun(run: str, as_json: bool, **options: Any) -> None:
    """Run exactly the recorded code, dependencies and parameters again.

    Example: howdah rerun 20270102-0300 -o again
    """
    if not options["output"]:
        raise HowdahError("A rerun needs an output. Pass -o FOLDER.")
    _see_through(runs.rerun(run, **options), as_json)


def _see_through(run: Run, as_json: bool) -> NoReturn:
    result = follow(run, quiet=False)
    conclude(result, [result.output], as_json)
