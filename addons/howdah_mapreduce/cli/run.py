"""`howdah run`."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any, NoReturn

import click

from howdah.cli.options import component_ids, echo_json, json_option, runtime_options, while_read
from howdah.errors import HowdahError, counted
from howdah.runtime import Runtime
from howdah_mapreduce.cli.progress import follow, say, show_messages
from howdah_mapreduce.submitter.api import submit
from howdah_mapreduce.submitter.claims import Claim
from howdah_mapreduce.submitter.records import KEPT_DAYS
from howdah_mapreduce.submitter.run import Result

PRINTED = "standard-output"  # Names the temporary output of a run that prints its records.

_EXIT_STATUS = {"succeeded": 0, "failed": 1, "killed": 130}
_COUNTERS_SHOWN = 40
_INPUT_FLAGS = ("-i", "--input")


class _ListingInputs(click.Command):
    """A command with one argument, after which `-i a b` stands for `-i a -i b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # The shell is completing a word.
            return super().parse_args(ctx, args)
        options = (it for it in self.params if isinstance(it, click.Option) and not it.is_flag)
        take_values = {flag for option in options for flag in option.opts}
        words, has_argument = iter(args), False
        groups: list[list[str]] = []  # Each option with its values.
        for word in words:
            if word.startswith("-") and word != "-":
                groups.append([word, *islice(words, word in take_values)])
            elif not has_argument:
                groups.append([word])
                has_argument = True
            elif groups[-1][0].startswith(_INPUT_FLAGS):
                groups[-1].append(word)
            else:
                ctx.fail(
                    f"{word} belongs to no option. For an input, write -i {word}. "
                    "Other options take one value each time."
                )
        spelled = [word for group in groups for word in _one_path_a_flag(group)]
        return super().parse_args(ctx, spelled)


@click.command(cls=_ListingInputs)
@click.argument("id", shell_complete=component_ids(".job"))
@click.option(
    "-i",
    "--input",
    "inputs",
    multiple=True,
    metavar="[NAME=]PATH...",
    help="Files, folders, globs, hdfs:// URLs or hbase:TABLE. NAME picks a named input.",
)
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="FOLDER|[NAME=]TABLE",
    help="A new folder, or hbase:TABLE. Without it, or with -, the records are printed.",
)
@click.option(
    "-p",
    "--param",
    "params",
    multiple=True,
    metavar="NAME=VALUE",
    help="One of the job's parameters, which `howdah show ID` lists.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier output, after success.")
@click.option(
    "--on",
    metavar="CLUSTER",
    shell_complete=component_ids(".configuration"),
    help="The id of a Hadoop or Spark configuration. The default is `local`.",
)
@click.option("--detach", is_flag=True, help="Print the run's id, and go on in the background.")
@click.option(
    "--workers",
    type=int,
    metavar="N",
    help="Tasks at once, though not on Spark. Locally, one for each core.",
)
@click.option(
    "--reducers",
    type=int,
    metavar="N",
    help="Reduce tasks, and so part files. The default follows the input's size.",
)
@click.option(
    "--memory", metavar="SIZE", help="Memory for each worker, such as 2G. The default is 512M."
)
@click.option("--split-size", metavar="SIZE", help="Input for each map task, such as 64M.")
@click.option(
    "--encoding", metavar="NAME", help="The input's encoding, such as cp1252. The default is UTF-8."
)
@click.option("--skip-bad", type=int, metavar="N", help="Skip and save up to N bad records.")
@click.option("--limit", type=int, metavar="N", help="Try the first N records of each input.")
@click.option("--debug", is_flag=True, help="Give the job the terminal, and debug its failure.")
@click.option("--profile", is_flag=True, help="Show where the tasks spend their time.")
@click.option("--queue", metavar="NAME", help="The cluster's queue.")
@click.option(
    "--priority",
    metavar="LEVEL",
    help="The priority on YARN: a number, or from VERY_LOW to VERY_HIGH.",
)
@click.option(
    "-D", "properties", multiple=True, metavar="KEY=VALUE", help="A Hadoop or Spark property."
)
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

    ID is the job's MODULE/NAME, as `howdah list` shows it. The options -i, -o, -p, -D and --ref
    may be repeated.

    \b
    Examples:
      howdah run wordcount/fold -i a.txt b.txt -p min_length=3
      howdah run wordcount/count --repo git@example.com:jobs.git --ref v1 -i books/ -o counts
      howdah run wordcount/count --on clusters/prod -i hdfs:///books -o hdfs:///counts
    """
    show_messages()
    options |= {"params": assignments("-p", params), "properties": assignments("-D", properties)}
    if outputs == ("-",):
        outputs = ()
    if detach:
        _detach(id, outputs, as_json, runtime=runtime, **options)
    if outputs:
        started = submit(id, output=outputs, runtime=runtime, **options)
        conclude(follow(started, quiet=options["debug"]), outputs, as_json)
    with ExitStack() as cleanup:
        cleanup.callback((claim := Claim.new()).remove)
        folder = claim.temporary_folder() / PRINTED
        result = follow(submit(id, output=folder, runtime=runtime, **options), options["debug"])
        parts = [f"{folder}/{name}" for name in result.files if "/" not in name]
        content = _joined(parts, result.details.get("header", "").encode())
        records = _lines(b"".join(content)) if as_json else None
        with while_read(sys.stdout):
            sys.stdout.buffer.writelines(content)
        if result.kept:  # There is no output to resume it for.
            from howdah_mapreduce.runs import kill

            result = kill(result.id).result()._replace(failure=result.failure)
    conclude(result, outputs, as_json, output=None, files=[], records=records)


def conclude(result: Result, outputs: Sequence[str], as_json: bool, **changes: Any) -> NoReturn:
    """Say how a run ended, and exit with its status."""
    say("\n".join(_closing_lines(result, outputs)))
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


def _one_path_a_flag(group: list[str]) -> list[str]:
    if len(group) < 2 or not group[0].startswith(_INPUT_FLAGS):
        return group
    flag, *paths = group
    if flag not in _INPUT_FLAGS:
        paths.insert(0, flag.removeprefix("--input=" if flag.startswith("--") else "-i"))
    # A shell's `counts/*` includes _SUCCESS and _howdah.json, which a quoted glob would skip.
    hidden = [path for path in paths if _is_hidden(path)]
    if 0 < len(hidden) < len(paths):
        paths = [path for path in paths if not _is_hidden(path)]
        say(
            f"Left out {counted(len(hidden), 'name')} starting with _, such as {hidden[0]}. "
            "To read one, give it its own -i."
        )
    return [word for path in paths for word in ("-i", path)]


def _is_hidden(path: str) -> bool:
    return os.path.basename(path.rstrip("/")).startswith("_")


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
        if not result.details.get("debugged"):  # Then it was shown above the debugger.
            yield result.failure or "Interrupted."
        yield f"The run {result.id} ended without an output."
        if result.tables:
            yield f"What it wrote to {', '.join(result.tables.values())} stays there."
    if result.kept:
        yield f"Its finished steps are kept in {result.kept} for up to {KEPT_DAYS} days."
        yield f"`howdah resume {result.id}` goes on from there, and `howdah kill` discards them."
    if result.logs:
        yield f"What the job printed is in {result.logs}"
