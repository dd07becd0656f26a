"""The runtime of a test, which uses no cache and no lock."""

from __future__ import annotations

import sys
from pathlib import Path

from howdah.component import Component
from howdah.embedded import EmbeddedRuntime
from howdah.errors import unknown
from howdah.lock import Layout, Lock, LockedModule
from howdah.manifest import MANIFEST, parse_manifest


class InPlace(EmbeddedRuntime):
    """Modules that are imported where they are, so that breakpoints in them hold."""

    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self._modules: dict[str, LockedModule] = {}
        self._folders: dict[str, str] = {}
        self.lock = Lock("", self._modules)
        self.layout = Layout(self._folders)

    def unload(self) -> None:
        """Leave the modules, which the test may have patched."""

    def _find(self, id: str) -> Component:
        module = id.partition("/")[0]
        if module not in self._modules:
            if not (file := self._repository / module / MANIFEST).is_file():
                known = (file.parent.name for file in self._repository.glob(f"*/{MANIFEST}"))
                raise unknown("module", module, known, str(self._repository))
            found = parse_manifest(module, file.read_bytes())
            self._modules[module] = LockedModule(
                str(self._repository), "", None, "", True, found.requires, [], found.components
            )
            self._folders[module] = str(file.parent)
            if str(self._repository) not in sys.path:
                sys.path.insert(0, str(self._repository))
        return super()._find(id)
