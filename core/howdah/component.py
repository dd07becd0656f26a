"""Components, and what an add-on provides to give meaning to a type."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from howdah.errors import HowdahError

if TYPE_CHECKING:
    import msgspec

    from howdah.runtime import Runtime

_Struct = TypeVar("_Struct", bound="msgspec.Struct")


class Component(NamedTuple):
    """A declaration: one `[components.NAME]` table of a module's manifest."""

    module: str
    name: str
    table: Mapping[str, Any]

    @property
    def id(self) -> str:
        return f"{self.module}/{self.name}"

    @property
    def type(self) -> str:
        return str(self.table["type"])

    @property
    def description(self) -> str:
        return str(self.table.get("description", ""))

    @property
    def where(self) -> str:
        """Name the declaration, for messages."""
        return f"[components.{self.name}] of {self.module}/module.toml"

    def settings(self, schema: Callable[..., _Struct]) -> _Struct:
        """Check the keys that are particular to the type against a `msgspec.Struct`."""
        from howdah.schema import convert

        own = {k: v for k, v in self.table.items() if k not in ("type", "description")}
        return convert(own, schema, self.where)  # type: ignore[arg-type]


class ComponentType:
    """Builds the components of one type. Add-ons subclass it."""

    def build(self, component: Component, runtime: Runtime) -> object:
        """Return what `Runtime.lookup` gives for this component."""
        raise NotImplementedError

    def describe(self, component: Component, runtime: Runtime) -> Mapping[str, object]:
        """Validate the component, for `check`, and return JSON-like details for `show`."""
        self.build(component, runtime)
        return {}


def follow_links(id: str, type: str | None, find: Callable[[str], Component]) -> Component:
    """Return the component that an id stands for, which must be of the type if one is given."""
    trail = [id]
    while (component := find(trail[-1])).type == "link":
        target = component.table.get("target")
        if not isinstance(target, str):
            raise HowdahError(f'{component.where}: a link needs `target = "MODULE/NAME"`.')
        if target in trail:
            raise HowdahError(f"Links form a cycle: {' -> '.join([*trail, target])}. Repoint one.")
        trail.append(target)
    if type not in (None, component.type):
        raise HowdahError(
            f"{id} is a {component.type}, but a {type} is needed here. "
            f"`howdah list --type {type}` shows them."
        )
    return component
