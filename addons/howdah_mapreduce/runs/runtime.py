"""The runtime that gives a recorded run its code back."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from howdah.component import Component
from howdah.errors import HowdahError
from howdah.folders import state_dir
from howdah.home import HOME_FILE
from howdah.lock import Layout, Lock, LockedModule
from howdah.manifest import MANIFEST, parse_manifest
from howdah.packages import Need, Platform
from howdah.runtime import Runtime
from howdah_mapreduce.runs.record import Record
from howdah_mapreduce.submitter.redaction import HIDDEN


class RecordedRuntime(Runtime):
    """Takes a run's modules from the kept code. Only clusters are looked up in repositories.

    That is done where the run found them, unless `elsewhere` says where they are now.
    """

    def __init__(self, record: Record, elsewhere: Runtime | None = None) -> None:
        lookup = record.facts["lookup"]
        if elsewhere:
            vars(self).update(vars(elsewhere.fresh()))
        else:
            home = lookup.get("home")
            super().__init__(
                lookup.get("repo"),
                lookup.get("ref"),
                workspace=lookup.get("workspace"),
                standing_workspaces=False,
                home=home if home and Path(home, HOME_FILE).exists() else None,
            )
        if self.home:
            self.home = self.home._replace(addons=lookup.get("addons", []))
        self.upgrade = False
        self._record = record
        self._lock = record.lock

    def component(self, id: str, type: str | None = None) -> Component:
        if self._is_kept(id):
            module, _, name = id.partition("/")
            return Component(module, name, self._module(module).components[name])
        return super().component(id, type)

    def resolve(self, id: str) -> Lock:
        if not self._is_kept(id):
            return super().resolve(id)
        return Lock(id, {name: self._module(name) for name in self._lock.modules})

    def provide(self, lock: Lock, platform: Platform | None = None) -> tuple[Lock, Layout]:
        if not self._is_kept(lock.component):
            return super().provide(lock, platform)
        platform = platform or Platform.current()
        folders = {name: self._folder(name) for name in lock.modules}
        lock, layout = self._install(lock, folders, platform)
        # The installer remembers what it chose for this code, unless that was upgraded since.
        if not layout.packages or set(recorded := self._pins(platform)) <= set(lock.packages):
            return lock, layout
        exact = {lock.component.partition("/")[0]: Need(recorded, self._record.folder, "")}
        pins, folder = self.installer().for_modules(exact, platform)
        return lock._replace(packages=pins), layout._replace(packages=str(folder))

    def _is_kept(self, id: str) -> bool:
        module, _, name = id.partition("/")
        locked = self._lock.modules.get(module)
        is_wanted = id in (self._lock.component, *self._record.facts["lookup"].get("addons", ()))
        return bool(is_wanted and locked and name in locked.components)

    def _pins(self, platform: Platform) -> Sequence[str]:
        details = self._record.facts.get("details", {})
        is_of_nodes = details.get("node_platform") == str(platform)
        pins: Sequence[str] = details["node_packages"] if is_of_nodes else self._lock.packages
        return pins

    def _folder(self, module: str) -> Path:
        folder = state_dir("code") / self._lock.modules[module].tree
        if not folder.exists():
            raise HowdahError(
                f"The kept code of {module} is missing from {folder}. Run it from its "
                f"repository: {self._lock.modules[module].revision}."
            )
        return folder

    def _module(self, name: str) -> LockedModule:
        """Return a module with the values that the record hides, which its manifest still has."""
        module, manifest = self._lock.modules[name], self._folder(name) / MANIFEST
        if manifest.exists():
            return module._replace(
                components=parse_manifest(name, manifest.read_bytes()).components
            )
        if HIDDEN in repr(module.components):
            raise HowdahError(
                f"{name}/{MANIFEST} held what looks like a password, and was not kept. "
                f"Run it from its repository: {module.revision}."
            )
        return module
