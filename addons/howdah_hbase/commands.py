"""`howdah hbase`."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

import click

from howdah.cli.options import component_ids, runtime_options
from howdah.errors import HowdahError

if TYPE_CHECKING:
    from howdah.runtime import Runtime

_TYPE = "hadoop.configuration"

_on_option = click.option(
    "--on",
    metavar="CLUSTER",
    shell_complete=component_ids(_TYPE),
    help="The id of a Hadoop configuration. The default is the first that has HBase.",
)


@click.group()
def hbase() -> None:
    """Create and look at HBase tables.

    Example: howdah hbase create mail m
    """


@hbase.command()
@click.argument("table")
@click.argument("families", metavar="FAMILY...", nargs=-1, required=True)
@click.option(
    "--split",
    "splits",
    multiple=True,
    metavar="KEY",
    help=r"Start a region at this key. Write a byte as \xNN.",
)
@_on_option
@runtime_options
def create(
    runtime: Runtime, table: str, families: tuple[str, ...], splits: tuple[str, ...], on: str | None
) -> None:
    """Create a table with HBase's default settings, unless it is there.

    TABLE is a table's name, with its namespace if it has one, as in `ns:mail`. Each FAMILY names
    a column family.

    Example: howdah hbase create mail m --split g --split p
    """
    from howdah_hbase.client import admin
    from howdah_hbase.connect import access_to, find_cluster, table_name
    from howdah_hbase.store import brief_session

    for family in families:
        if not re.fullmatch(r"\w[\w.-]{0,126}", family):
            raise HowdahError(
                f"{family!r} can't name a family. Use letters, digits, _, - and dots."
            )
    if "" in splits:
        raise HowdahError("--split needs a key, and one is empty.")
    name, cluster = table_name(table), find_cluster(runtime, on and runtime.lookup(on, _TYPE))
    with brief_session(access_to(cluster)) as session:
        if not (existing := admin.families_by_table(session, name).get(name)):
            admin.create_table(session, name, families, [*map(_key, splits)])
        elif lacking := [family for family in families if family.encode() not in existing]:
            raise HowdahError(
                f"The table {name} exists without the family {lacking[0]}. "
                "Add that in HBase's shell, or choose another name."
            )
    click.echo(f"hbase:{name} {'was already' if existing else 'is now'} on {cluster.id}.")


@hbase.command()
@click.argument("table")
@click.option(
    "--prefix", default="", metavar="KEY", help=r"Only keys that start so. Write a byte as \xNN."
)
@click.option(
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    default=20,
    show_default=True,
    help="Rows to show.",
)
@_on_option
@runtime_options
def scan(runtime: Runtime, table: str, prefix: str, limit: int, on: str | None) -> None:
    """Print a table's first rows.

    TABLE is a table's name, with its namespace if it has one, as in `ns:mail`.

    Example: howdah hbase scan mail --limit 3
    """
    from contextlib import closing
    from itertools import islice

    from howdah_hbase.client.scan import Span, scan_span
    from howdah_hbase.connect import connect
    from howdah_hbase.output import as_line
    from howdah_hbase.store import brief_session

    found = connect(table, runtime, on and runtime.lookup(on, _TYPE))
    span = Span.of_prefix(_key(prefix))
    with (
        brief_session(found.store.access) as session,
        closing(scan_span(session, found.name, span, {}, None)) as pages,
    ):
        for row in islice((row for page in pages for row in page.rows), limit):
            click.echo(as_line(row))


def _key(text: str) -> bytes:
    escape = re.compile(rb"\\x([0-9A-Fa-f]{2})")
    return escape.sub(lambda match: bytes([int(match[1], 16)]), os.fsencode(text))
