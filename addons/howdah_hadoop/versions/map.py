"""Choose a line for a cluster, from Howdah's own lines and users' `hadoop.version` components."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from howdah.component import Component, ComponentType
from howdah.errors import HowdahError
from howdah_hadoop.versions.line import Line, built_in_lines, line_name, line_order
from howdah_hadoop.versions.maven import artifact_path

if TYPE_CHECKING:
    from howdah.runtime import Runtime

TYPE = "hadoop.version"


class Version(ComponentType):
    """Adds a line to the map, or replaces one."""

    def build(self, component: Component, runtime: Runtime) -> Line:
        line = component.settings(Line)
        try:
            for coordinates in line.client | line.servers:
                artifact_path(coordinates)
        except HowdahError as error:
            raise HowdahError(f"{component.where}: {error}") from None
        return line

    def describe(self, component: Component, runtime: Runtime) -> Mapping[str, object]:
        line = self.build(component, runtime)
        return {"line": line.name, "summary": _summary(line)}


def match_line(cluster_version: str, pin: str | None, runtime: Runtime) -> Line:
    """Return the line for the version that a cluster reports, which must be of the pin's line."""
    name = line_name(cluster_version)
    if pin is not None and line_name(pin) != name:
        raise HowdahError(
            f"The cluster runs Hadoop {cluster_version}, but its configuration pins {pin}. "
            f"Change the pin to {name} or remove it, or point the configuration at a "
            f"{line_name(pin)} cluster."
        )
    return find_line(cluster_version, runtime)


def find_line(version: str, runtime: Runtime) -> Line:
    """Return the line of a version. A declared one wins over Howdah's own."""
    name = line_name(version)
    declared, built_in = _declarations(runtime), built_in_lines()
    if len(rivals := declared.get(name, [])) > 1:
        ids = " and ".join(component.id for component in rivals)
        raise HowdahError(f"{ids} both declare Hadoop {name}. Remove one.")
    if rivals:
        return Version().build(rivals[0], runtime)
    if name not in built_in:
        known = ", ".join(sorted({*built_in, *declared}, key=line_order))
        raise HowdahError(
            f"Hadoop {version} is not in the version map, which has {known}. "
            f"Add it with `howdah cluster support {version} MODULE`."
        )
    return built_in[name]


def describe_map(runtime: Runtime) -> list[str]:
    """Return a row of text for each line."""
    declared = _declarations(runtime)
    rows = []
    for name in sorted({*built_in_lines(), *declared}, key=line_order):
        try:
            origin = f", from {declared[name][0].id}" if name in declared else ""
            text = _summary(find_line(name, runtime)) + origin
        except HowdahError as error:
            text = f"BROKEN: {error}"
        rows.append(f"Hadoop {name + ':':5} {text}")
    return rows


def _declarations(runtime: Runtime) -> dict[str, list[Component]]:
    declared: dict[str, list[Component]] = {}
    # A module that can't be read is reported by `list` and `check`, and must not stop other jobs.
    for component in runtime.components(TYPE, on_error=lambda error: None):
        version = component.table.get("version")
        try:
            # As a TOML number, 2.10 would be 2.1.
            name = line_name(version if isinstance(version, str) else "")
        except HowdahError:
            raise HowdahError(
                f'{component.where} needs a version in quotes, such as `version = "3.2.4"`.'
            ) from None
        declared.setdefault(name, []).append(component)
    return declared


def _summary(line: Line) -> str:
    servers = f"servers {line.version} ({len(line.servers)} jars)" if line.servers else "no sandbox"
    client = " ".join(next(iter(line.client)).split(":")[1:])
    hbase = f", HBase {line.hbase}" if line.hbase else ""
    return f"{servers}, {client}, Java {line.java_range}{hbase}"
