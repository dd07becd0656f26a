"""One line of Hadoop releases, and the lines that Howdah comes with."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec

from howdah.errors import HowdahError

DEFAULT_LINE = "3.4"
_BUILT_IN = Path(__file__).with_name("lines")

Jars = dict[str, Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]]
"""SHA-256 checksums by Maven coordinates, `group:artifact:version[:classifier]`."""


class Line(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All that Howdah knows of one Hadoop line, such as 3.4."""

    version: Annotated[str, msgspec.Meta(pattern=r"^\d+\.\d+")]
    """The release that stands for the line, and that the sandbox runs."""
    java: tuple[int, int]
    """The oldest and newest Java that the servers run on."""
    hbase: str | None = None
    """The HBase release that goes with it."""
    settings: dict[str, str] = {}
    """Hadoop properties that this line needs, in the sandbox and in every job."""
    client: Annotated[Jars, msgspec.Meta(min_length=1, max_length=1)]
    """The Streaming jar that is shipped as the job jar."""
    servers: Jars = {}
    """The sandbox's class path."""

    @property
    def name(self) -> str:
        return line_name(self.version)

    @property
    def java_range(self) -> str:
        return " to ".join(map(str, sorted(set(self.java))))


def line_name(version: str) -> str:
    """The line of a version, whatever a vendor has added: 3.3.6.7.1.9.0-387 is of line 3.3."""
    match = re.match(r"(\d{1,4})\.(\d{1,4})(?!\d)", version.strip())
    if not match:
        raise HowdahError(f"{version!r} is not a Hadoop version. Write it like 3.4 or 3.4.2.")
    return f"{int(match[1])}.{int(match[2])}"


def java_version(output: str) -> int | None:
    """The major version in what `java -version` prints. Java 8 calls itself 1.8."""
    match = re.search(r'version "(?:1\.)?(\d+)', output)
    return int(match[1]) if match else None


def line_order(name: str) -> list[int]:
    return [int(number) for number in name.split(".")]


@cache
def built_in_lines() -> Mapping[str, Line]:
    lines = (msgspec.toml.decode(path.read_bytes(), type=Line) for path in _BUILT_IN.glob("*.toml"))
    return {line.name: line for line in sorted(lines, key=lambda line: line_order(line.name))}


def as_toml(line: Line, table: str = "") -> str:
    """The line as TOML, with its subtables under `table`."""
    fields = {name: value for name, value in msgspec.structs.asdict(line).items() if value}
    rows = []
    for name, value in fields.items():
        if isinstance(value, dict):
            rows += ["", f"[{table}.{name}]" if table else f"[{name}]"]
            rows += [f"{_toml(key)} = {_toml(item)}" for key, item in value.items()]
        else:
            rows.append(f"{name} = {_toml(value)}")
    return "\n".join(rows) + "\n"


def _toml(value: object) -> str:
    # JSON's strings and arrays of numbers are TOML too.
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
