"""The installer. Every run comes here, so whatever a warm call can do without is imported late."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from howdah.packages import Need, Packages, Platform
from howdah_repos.packages import store
from howdah_repos.packages.memory import Memory


class UvInstaller:
    """Builds package folders in the cache, with uv."""

    def __init__(self, *, offline: bool, upgrade: bool) -> None:
        self._offline = offline
        self._upgrade = upgrade
        self._upgraded: set[Path] = set()

    def for_modules(self, needs: Mapping[str, Need], platform: Platform) -> Packages:
        """Resolve the modules' requirements together, and install them for a platform."""
        memory = Memory(needs)
        # Only once, so that the cluster's pins follow the ones just chosen for this machine.
        upgrade = self._upgrade and memory.own not in self._upgraded
        # The pins must be checked anew if this environment, and so Howdah's ranges, have changed.
        context = [memory.lock_files, platform, store.environment_stamp()]
        known = memory.recall()
        found = store.find([known.get(str(platform)), *context])
        if found and not upgrade:
            memory.keep(known)
            return found
        with store.exclusive(memory.key):
            known = {} if upgrade else memory.recall()
            packages = self._provide(needs, memory.lock_files, platform, known, upgrade)
            store.label([packages.pins, *context], packages)
            memory.keep({**known, str(platform): list(packages.pins)}, newest=upgrade)
        self._upgraded.add(memory.own)
        return packages

    def like_installed(self, imports: Sequence[str], platform: Platform) -> Packages:
        """Provide libraries of this environment, with all that they require, for a platform."""
        recipe = [sorted(set(imports)), platform, store.environment_stamp()]
        if found := store.find(recipe):
            return found
        from howdah_repos.packages.mirror import mirror
        from howdah_repos.packages.uv import Uv

        with store.exclusive(recipe):
            if found := store.find(recipe):
                return found
            packages, sources = mirror(imports, Uv(platform, offline=self._offline))
            store.label(recipe, packages, sources)
        return packages

    def _provide(
        self,
        needs: Mapping[str, Need],
        lock_files: Mapping[str, str],
        platform: Platform,
        known: Mapping[str, Sequence[str]],
        upgrade: bool,
    ) -> Packages:
        from howdah_repos.packages.folder import build
        from howdah_repos.packages.resolution import Resolution
        from howdah_repos.packages.uv import Uv

        uv = Uv(platform, offline=self._offline, refresh=upgrade)
        resolution = Resolution({m: need.requirements for m, need in needs.items()}, lock_files, uv)
        pins = resolution.pins(known)
        lines = resolution.with_hashes(pins)
        if not upgrade and (found := store.find([lines, platform])):
            return found
        packages = Packages(pins, build(platform, lambda folder: uv.install(lines, folder)))
        store.label([lines, platform], packages)
        return packages
