"""The embedded runtime: what a task boots from a lock. It needs only the standard library."""

import importlib
from types import ModuleType
from typing import Any

from howdah.component import Component, follow_links
from howdah.errors import HowdahError, unknown
from howdah.importer import IMPORTER
from howdah.lock import Layout, Lock


class EmbeddedRuntime:
    """Looks up components in a lock. Creating one makes the lock's modules importable."""

    def __init__(self, lock: Lock, layout: Layout) -> None:
        self.lock = lock
        self.layout = layout
        IMPORTER.install(lock.modules, layout)

    def components(self, type: str | None = None) -> list[Component]:
        """List the components of the locked modules."""
        return [
            Component(module, name, table)
            for module, locked in self.lock.modules.items()
            for name, table in locked.components.items()
            if type in (None, table["type"])
        ]

    def component(self, id: str, type: str | None = None) -> Component:
        """Find a component by id, through any links."""
        return follow_links(id, type, self._find)

    def load(self, component: Component, key: str) -> Any:
        """Import what a key names within the component's module: `file` or `file:attribute`."""
        file, _, attribute = str(component.table[key]).partition(":")
        loaded = self._import(component, file)
        if not attribute:
            return loaded
        if not hasattr(loaded, attribute):
            public = (name for name in vars(loaded) if not name.startswith("_"))
            raise unknown(key, attribute, public, f"{component.module}/{file}.py")
        return getattr(loaded, attribute)

    def unload(self) -> None:
        """Forget the modules' code and state, so that the next `load` imports them anew."""
        IMPORTER.evict(self.lock.modules)
        IMPORTER.install(self.lock.modules, self.layout)

    def _import(self, component: Component, file: str) -> ModuleType:
        name = f"{component.module}.{file}"
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not error.name or not f"{name}.".startswith(f"{error.name}."):
                raise
        import pkgutil

        files = pkgutil.iter_modules([self.layout.modules[component.module]])
        raise unknown("Python file", file, (found.name for found in files), component.where)

    def _find(self, id: str) -> Component:
        known = {component.id: component for component in self.components()}
        if id in known:
            return known[id]
        module = id.partition("/")[0]
        if module in self.lock.modules:
            raise unknown("component", id, known)
        owner = self.lock.component.partition("/")[0]
        raise HowdahError(f"To use {id}, add {module!r} to `requires` in {owner}/module.toml.")
