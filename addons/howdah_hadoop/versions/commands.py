"""`howdah cluster support`."""

import re
from pathlib import Path

import click

from howdah.errors import HowdahError
from howdah.manifest import MANIFEST, parse_manifest
from howdah_hadoop.versions.jars import checksum_of
from howdah_hadoop.versions.line import Line, as_toml, built_in_lines, line_name, line_order
from howdah_hadoop.versions.map import TYPE
from howdah_hadoop.versions.resolve import resolve_servers


@click.command()
@click.argument("version")
@click.argument("module", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--streaming",
    metavar="VERSION",
    help="Take the Streaming jar of this release, as Maven names it, in place of VERSION's.",
)
@click.option("--sandbox", is_flag=True, help="List the servers' jars too. This needs `mvn`.")
def support(version: str, module: Path, streaming: str | None, sandbox: bool) -> None:
    """Add a Hadoop version to the map, as a component in the folder MODULE.

    VERSION is what the cluster reports. Jars are taken from the Apache release of its first three
    numbers, and pinned by checksum. The module is made if it does not exist.

    Example: howdah cluster support 3.2.4 clusters
    """
    name = "hadoop-" + line_name(version).replace(".", "-")
    if not (release := re.match(r"\d+\.\d+\.\d+", version)):
        raise HowdahError(f"Give the whole version, such as {line_name(version)}.0.")
    manifest, module_name = module / MANIFEST, module.resolve().name
    before = manifest.read_bytes() if manifest.exists() else b""
    if name in parse_manifest(module_name, before).components:
        raise HowdahError(f"{manifest} already has [components.{name}]. Edit or remove it.")
    line = _new_line(release[0], streaming or release[0], sandbox)
    table = f'[components.{name}]\ntype = "{TYPE}"\n{as_toml(line, f"components.{name}")}'
    addition = (b"\n" if before else b"") + table.encode()
    parse_manifest(module_name, before + addition)  # An inline `components` table can't grow.
    module.mkdir(parents=True, exist_ok=True)
    with manifest.open("ab") as file:
        file.write(addition)
    click.echo(f"Added {module_name}/{name} to {manifest}. Check its `java` range, and commit it.")


def _new_line(release: str, streaming: str, with_servers: bool) -> Line:
    lines, order = list(built_in_lines().values()), line_order(line_name(release))
    nearest = next((line for line in lines if line_order(line.name) >= order), lines[-1])
    jar = f"org.apache.hadoop:hadoop-streaming:{streaming}"
    try:
        client = {jar: checksum_of(jar)}
    except HowdahError as error:
        raise HowdahError(f"{error}\n--streaming takes the jar of another release.") from None
    servers = resolve_servers(release) if with_servers else {}
    return Line(version=release, java=nearest.java, client=client, servers=servers)
