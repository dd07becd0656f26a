"""The lock: all that a task needs to find exactly the code that was resolved."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from howdah.version import __version__


class LockedModule(NamedTuple):
    """A module at one revision, with its manifest, so that a task parses nothing."""

    repository: str
    path: str
    commit: str | None
    tree: str
    dirty: bool
    requires: Sequence[str]
    dependencies: Sequence[str]
    components: Mapping[str, Mapping[str, Any]]

    @property
    def revision(self) -> str:
        """Say for people where the module came from."""
        if self.dirty:
            return f"{self.repository} (uncommitted, tree {self.tree[:10]})"
        return f"{self.repository} at {(self.commit or self.tree)[:10]}"


class Lock(NamedTuple):
    """A component and the modules, packages and plugins that it runs with."""

    component: str
    modules: Mapping[str, LockedModule]
    packages: Sequence[str] = ()
    plugins: Mapping[str, str] = {}
    howdah: str = __version__

    def record(self) -> dict[str, Any]:
        """Return the lock as plain data, for run records and outputs."""
        modules = {name: module._asdict() for name, module in self.modules.items()}
        return {**self._asdict(), "modules": modules}


class Layout(NamedTuple):
    """Where a lock's modules and packages are on one machine."""

    modules: Mapping[str, str]
    packages: str | None = None
