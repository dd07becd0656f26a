"""A module's `module.toml`."""

from typing import Any

import msgspec

from howdah.errors import HowdahError, unknown
from howdah.ids import check_component_name, check_module_name
from howdah.schema import convert, read_toml

MANIFEST = "module.toml"


class Manifest(msgspec.Struct, frozen=True):
    """What a module declares. The keys of a component are left for its type to check."""

    requires: list[str] = []
    dependencies: list[str] = []
    components: dict[str, dict[str, Any]] = {}


def parse_manifest(module: str, content: bytes) -> Manifest:
    """Read a manifest, without importing any of the module's code."""
    check_module_name(module)
    where = f"{module}/{MANIFEST}"
    manifest = convert(read_toml(content, where), Manifest, where)
    for name, table in manifest.components.items():
        check_component_name(name, where)
        if "type" not in table:
            if misspelt := [key for key in table if sorted(key.lower()) == sorted("type")]:
                raise unknown("key", misspelt[0], ["type"], where)
            raise HowdahError(f'{where}: add a line `type = "..."` under [components.{name}].')
        for key in ("type", "description"):
            if not isinstance(table.get(key, ""), str):
                raise HowdahError(f"{where}: `{key}` of [components.{name}] must be a string.")
    return manifest
