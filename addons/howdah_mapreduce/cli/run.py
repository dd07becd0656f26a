"""`howdah run`."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NoReturn

import click

from howdah.cli.options import component_ids, echo_json, json_option, runtime_options
from howdah.errors import HowdahError, counted
from howdah.runtime import Runtime
from howdah_mapreduce.cli.progress import follow, show_messages
from howdah_mapreduce.submitter.api import submit
from howdah_mapreduce.submitter.records import KEPT_DAYS, Claim
from howdah_mapreduce.submitter.run import Result

_EXIT_STATUS = {"succeeded": 0, "failed": 1, "killed": 130}
_COUNTERS_SHOWN = 40


@click.command()
@click.argument("id", shell_complete=component_ids(".job"))
@click.option(
    "-i",
    "--input",
    "inputs",
    multiple=True,
    metavar="[NAME=]PATH",
    help="A file, folder, glob, hdfs:// URL or table. Repeat it for more.",
)
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FOLDER|[NAME=]TABLE",
    help="Without it, the records are printed.",
)
@click.option("-p", "--param", "params", multiple=True, metavar="NAME=VALUE", help="A parameter.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier output, after success.")
@click.option(
    "--on",
    metavar="CLUSTER",
    shell_complete=component_ids(".configuration"),
    help="Run on this cluster.",
)
@click.option("--detach", is_flag=True, help="Print the run's id, and go on in the background.")
@click.option("--workers", type=int, help="Tasks at once. Locally, one for each core.")
@click.option("--reducers", type=int, help="Reduce tasks, and so part files.")
@click.option("--memory", metavar="SIZE", help="For each worker. The default is 512M.")
@click.option("--split-size", metavar="SIZE", help="Input for each map task.")
@click.option("--encoding", metavar="NAME", help="Of text input. The default is UTF-8.")
@click.option("--skip-bad", type=int, metavar="N", help="Skip and save up to N bad records.")
@click.option("--limit", type=int, metavar="N", help="Try the first N records of each input.")
@click.option("--debug", is_flag=True, help="Give the job the terminal, and debug its failure.")
@click.option("--profile", is_flag=True, help="Show where the tasks spend their time.")
@click.option("--queue", metavar="NAME", help="The cluster's queue.")
@click.option("--priority", metavar="LEVEL", help="A number, or from VERY_LOW to VERY_HIGH.")
@click.option("-D", "properties", multiple=True, metavar="KEY=VALUE", help="A cluster property.")
@json_option
@runtime_options
def run(
    id: str,
    runtime: Runtime,
    outputs: tuple[str, ...],
    params: tuple[str, ...],
    properties: tuple[str, ...],
    detach: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Run a job.

    Example: howdah run wordcount/count --repo URL --ref v1 -i books/ -o counts
    """
    show_messages()
    options |= {"params": assignments("-p", params), "properties": assignments("-D", properties)}
    if detach:
        _detach(id, outputs, as_json, runtime=runtime, **options)
    if outputs:
        started = submit(id, output=outputs, runtime=runtime, **options)
        conclude(follow(started, quiet=options["debug"]), outputs, as_json)
    with ExitStack() as cleanup:
        cleanup.callback((claim := Claim.new()).remove)
        folder = claim.temporary_folder() / "out"
        result = follow(submit(id, output=folder, runtime=runtime, **options), options["debug"])
        parts = [f"{folder}/{name}" for name in result.files if "/" not in name]
        content = _joined(parts, result.details.get("header", "").encode())
        records = _lines(b"".join(content)) if as_json else None
        sys.stdout.buffer.writelines(content)
        sys.stdout.flush()
        if result.kept:  # There is no output to resume it for.
            from howdah_mapreduce.runs import kill

            result = kill(result.id).result()._replace(failure=result.failure)
    conclude(result, outputs, as_json, output=None, files=[], records=records)


def conclude(result: Result, outputs: Sequence[str], as_json: bool, **changes: Any) -> NoReturn:
    """Say how a run ended, and exit with its status."""
    click.echo("\n".join(_closing_lines(result, outputs)), err=True)
    if as_json:
        echo_json(result.summary() | changes)
    sys.exit(result.details.get("exit_status", _EXIT_STATUS[result.status]))


def assignments(flag: str, arguments: Iterable[str]) -> dict[str, str]:
    """Read the `NAME=VALUE` arguments of a flag."""
    assigned: dict[str, str] = {}
    for argument in arguments:
        name, has_value, value = argument.partition("=")
        if not has_value:
            raise HowdahError(f"{flag} {argument} has no value. Write {flag} {argument}=VALUE.")
        if name in assigned:
            raise HowdahError(f"{flag} {name} is given twice. For a list, write {name}=a,b.")
        assigned[name] = value
    return assigned


def _detach(id: str, outputs: Sequence[str], as_json: bool, **options: Any) -> NoReturn:
    from howdah_mapreduce.runs import detach

    if not outputs:
        raise HowdahError("A detached run can't print its records. Pass -o FOLDER.")
    record = detach(id, output=outputs, **options)
    click.echo(f"Started. Follow it with: howdah attach {record.id}", err=True)
    if as_json:
        echo_json(record.summary())
    else:
        click.echo(record.id)
    sys.exit(0)


def _joined(parts: list[str], header: bytes) -> Iterator[bytes]:
    """Yield the parts as one file, with one header."""
    from howdah_mapreduce.formats.compression import contents

    if parts and ".parquet" in os.path.basename(parts[0]):
        raise HowdahError("Parquet can't be printed. Run again with -o FOLDER.")
    has_header = False
    for part in parts:
        with open(part, "rb") as file:
            blocks, start = contents(file, part), b""
            while len(start) < len(header) and (block := next(blocks, None)) is not None:
                start += block
            yield start.removeprefix(header) if has_header else start
            has_header = has_header or start.startswith(header)
            yield from blocks


def _lines(content: bytes) -> list[str]:
    return content.decode(errors="backslashreplace").split("\n")[:-1]


def _closing_lines(result: Result, outputs: Sequence[str]) -> Iterator[str]:
    folder = result.output if result.tables else "".join(outputs)
    output = result.tables.get("", folder)
    yield from result.details.get("profile", ())
    if result.status == "succeeded":
        counters = list(result.counters.items())
        yield from (f"  {name}: {value}" for name, value in counters[:_COUNTERS_SHOWN])
        if len(counters) > _COUNTERS_SHOWN:
            yield f"  and {len(counters) - _COUNTERS_SHOWN} more, which --json shows"
        if result.skipped:
            saved = f", saved in {os.path.join(folder, '_skipped')}" if folder else ""
            yield f"Skipped {counted(result.skipped, 'bad record')}{saved}."
        if not outputs and any("/" in name for name in result.files):
            yield "Named outputs and skipped records are kept only with -o."
        yield (
            f"Read {counted(result.records_read, 'record')} and wrote {result.records_written:,}"
            f"{f' to {output}' if output else ''} in {result.seconds:.2f} s (run {result.id})."
        )
    else:
        yield result.failure or "Interrupted."
        yield f"The run {result.id} ended without an output."
        if result.tables:
            yield f"What it wrote to {', '.join(result.tables.values())} stays there."
    if result.kept:
        yield f"Its finished steps are kept in {result.kept} for up to {KEPT_DAYS} days."
        yield f"`howdah resume {result.id}` goes on from there, and `howdah kill` discards them."
    if result.logs:
        yield f"What the job printed is in {result.logs}"
