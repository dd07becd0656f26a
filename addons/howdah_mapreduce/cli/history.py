"""`howdah runs`, `status`, `logs` and `report`."""

import inspect
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from howdah.cli.options import echo_json, json_option
from howdah.errors import HowdahError, counted
from howdah_mapreduce import runs as recorded
from howdah_mapreduce.cli.run import PRINTED
from howdah_mapreduce.runs import wording
from howdah_mapreduce.runs.record import Log, Record, Status

_LISTED = ("id", "status", "component", "engine", "on", "started", "seconds", "output")


def _complete(ctx: click.Context, parameter: Any, start: str) -> list[str]:
    return [record.id for record in recorded.history(100) if record.id.startswith(start)]


def run_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Add the argument RUN, and explain it below the first line of the command's help."""
    summary, _, rest = inspect.cleandoc(command.__doc__ or "").partition("\n\n")
    command.__doc__ = (
        f"{summary}\n\nRUN is a run's id, a unique start or end of it, or `last`.\n\n{rest}"
    )
    return click.argument("run", shell_complete=_complete)(command)


@click.group(invoke_without_command=True)
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    default=20,
    show_default=True,
    help="How many to list. 0 lists all.",
)
@click.option("--component", metavar="ID", help="Only runs of this job.")
@click.option("--status", type=click.Choice(get_args(Status)), help="Only runs with this status.")
@json_option
@click.pass_context
def runs(ctx: click.Context, /, as_json: bool, **filters: Any) -> None:
    """List runs, the latest first.

    Example: howdah runs --status failed
    """
    if ctx.invoked_subcommand:
        return
    found = recorded.history(**filters)
    if as_json:
        echo_json([{key: it[key] for key in _LISTED} for it in map(Record.summary, found)])
    elif found:
        _table([("RUN", "STATUS", "JOB", "ON", "TIME", "OUTPUT"), *map(_row, found)])
    else:
        click.echo("There are no such runs.", err=True)


@runs.command()
@click.option(
    "--days",
    type=click.FloatRange(min=0),
    metavar="N",
    default=90,
    show_default=True,
    help="Remove runs that began longer ago than this.",
)
@json_option
def prune(days: float, as_json: bool) -> None:
    """Remove old records with their logs, and the kept code that no other needs.

    Example: howdah runs prune --days 30
    """
    pruned = recorded.prune(days)
    if as_json:
        echo_json(pruned._asdict())
    else:
        modules = counted(pruned.modules, "kept module")
        click.echo(f"Removed {counted(pruned.runs, 'run')} and {modules}.")


@click.command()
@run_argument
@json_option
def status(run: str, as_json: bool) -> None:
    """Show how far a run is, or how it ended.

    Example: howdah status last
    """
    record = recorded.find(run)
    if as_json:
        echo_json(record.summary())
        return
    rows = wording.overview(record)
    rows += [("Module", f"{name} from {it.revision}") for name, it in record.lock.modules.items()]
    rows += [("Parameter", f"{name}={it}") for name, it in record.facts["params"].items()]
    rows += [("Counter", f"{name}={it}") for name, it in record.result().counters.items()]
    _table(rows)
    for text in filter(None, [record.facts.get("failure"), wording.advice(record)]):
        click.echo(f"\n{text}".encode(errors="backslashreplace"))


@click.command()
@run_argument
@click.argument("task", required=False)
@click.option("--failed", is_flag=True, help="Only the logs of attempts that failed.")
@json_option
def logs(run: str, task: str | None, failed: bool, as_json: bool) -> None:
    """Show what a run's tasks printed, failed ones first.

    TASK picks one log, such as map3, step2-reduce0, planner or submitter.

    Example: howdah logs last map3
    """
    record = recorded.find(run)
    found = [log for log in record.logs(task) if log.failed or not failed]
    if task and not record.logs(task) and (others := record.logs()):
        names = ", ".join(list(dict.fromkeys(log.task for log in others))[:10])
        raise HowdahError(f"The run {record.id} has no log of {task}. It has those of {names}.")
    if as_json:
        echo_json([{**log._asdict(), "text": log.read()} for log in found])
    elif not found:
        click.echo(f"The run {record.id} has no such logs.", err=True)
    else:
        for log in found:
            _print_log(log)


@click.command()
@run_argument
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="The file to write, or - for stdout. The default is RUN.html.",
)
@json_option
def report(run: str, output: str | None, as_json: bool) -> None:
    """Write one HTML page on a run's tasks, skew, locality, counters, code and failure.

    Example: howdah report last -o report.html
    """
    id = recorded.find(run).id
    page = recorded.report(id)
    if output == "-":
        click.echo(page)
        return
    (file := Path(output or f"{id}.html").absolute()).write_text(page, encoding="utf-8")
    if as_json:
        echo_json({"id": id, "report": file})
    else:
        click.echo(file)


def _row(record: Record) -> tuple[str, ...]:
    facts = record.facts
    output = facts["tables"].get("", facts["output"]).removeprefix(f"{os.getcwd()}/")
    if os.path.basename(output) == PRINTED:
        output = "(printed)"
    place = facts["on"] or "local"
    return record.id, record.status, facts["component"], place, wording.span(record.seconds), output


def _table(rows: list[Any]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        line = "  ".join(map(str.ljust, row, widths)).rstrip()
        click.echo(line.encode(errors="backslashreplace"))


def _print_log(log: Log) -> None:
    attempt = f", attempt {log.attempt}" if log.attempt else ""
    click.echo(f"==> {log.task}{attempt}{' (failed)' if log.failed else ''} <==")
    with log.path.open("rb") as file:
        shutil.copyfileobj(file, sys.stdout.buffer)
    click.echo()
