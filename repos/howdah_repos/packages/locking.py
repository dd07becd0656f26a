"""Writes lock files into the user's working copy."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from howdah.errors import HowdahError
from howdah.home import find_home
from howdah.manifest import MANIFEST
from howdah.packages import Need, Platform
from howdah.runtime import Runtime
from howdah_repos.packages import lockfile
from howdah_repos.packages.lockfile import Pin
from howdah_repos.packages.memory import LOCK_FILE, Memory, read_lock_file
from howdah_repos.packages.resolution import Resolution, preferences
from howdah_repos.packages.uv import NoSolution, Uv

_OLDEST_PYTHON = 11  # The oldest Python 3 that Howdah, and so a node, can run.


def find_working_copy(module: str, workspace: Path | None) -> Path:
    """Return the folder of a module, given its name or its path."""
    home = None if workspace else find_home()
    roots = [workspace or Path.cwd(), *([Path(home.workspace)] if home and home.workspace else [])]
    if (roots[0] / module / MANIFEST).is_file():
        return (roots[0] / module).resolve()
    if roots[0].name == module and (roots[0] / MANIFEST).is_file():
        return roots[0].resolve()
    for root in roots if module.isidentifier() else ():
        patterns = (f"{'[!.]*/' * depth}{module}/{MANIFEST}" for depth in range(3))
        found = sorted({file.parent.resolve() for each in patterns for file in root.glob(each)})
        if len(found) > 1:
            raise HowdahError(f"Say which to lock: {' or '.join(map(str, found))}.")
        if found:
            return found[0]
    raise HowdahError(
        f"There is no working copy of the module {module!r} in {' or '.join(map(str, roots))}. "
        f"Give the path of the folder that holds its {MANIFEST}."
    )


def write_locks(folders: Sequence[Path], *, offline: bool, upgrade: bool) -> dict[Path, int]:
    """Lock modules so that they agree with each other and with the modules that they require."""
    needs = _needs(folders, offline)
    names = [folder.name for folder in folders]
    dependencies = {name: need.requirements for name, need in needs.items()}
    memory = Memory({name: need for name, need in needs.items() if need.requirements})
    others = {name: text for name, text in memory.lock_files.items() if name not in names}
    # Locking freezes what has been running. Only --upgrade moves on.
    preferred = [] if upgrade else _locked(folders) or preferences(None, memory.recall())
    uv = Uv(Platform.current(), offline=offline, refresh=upgrade)
    agreed, options = _universal(Resolution(dependencies, others, uv), preferred)
    locks = {}
    for folder in folders:
        alone = Resolution({folder.name: dependencies[folder.name]}, {}, uv)
        locks[folder] = uv.add_hashes(alone.solve(agreed, options), options)
    for folder, pins in locks.items():
        (folder / LOCK_FILE).write_text(lockfile.render(folder.name, pins), encoding="utf-8")
    return {folder / LOCK_FILE: len({p.name for p, _ in pins}) for folder, pins in locks.items()}


def _needs(folders: Sequence[Path], offline: bool) -> Mapping[str, Need]:
    required: dict[str, Need] = {}
    own: dict[str, Need] = {}
    for folder in folders:
        catalog = Runtime(workspace=folder.parent, offline=offline).catalog
        for name in catalog.closure([folder.name]):
            locked = catalog.lock(name)
            required[name] = Need(locked.dependencies, catalog.checkouts[name].folder, locked.tree)
        own[folder.name] = required[folder.name]
    return required | own


def _locked(folders: Sequence[Path]) -> list[str]:
    pins = []
    for folder in folders:
        with suppress(HowdahError):  # After a merge conflict, say. It is about to be replaced.
            pins += lockfile.read_lock(folder.name, read_lock_file(folder) or "")
    return [str(pin.requirement) for pin in pins]


def _universal(resolution: Resolution, preferred: Sequence[str]) -> tuple[list[Pin], list[str]]:
    """Resolve for every platform, from the oldest Python that the dependencies allow."""
    minors = range(_OLDEST_PYTHON, sys.version_info.minor + 1)
    # One version for all Pythons is best, but not at the price of one that is already in use.
    common = ["--universal", f"--fork-strategy={'requires-python' if preferred else 'fewest'}"]
    *older, this = ([*common, f"--python-version=3.{minor}"] for minor in minors)
    for options in older:
        with suppress(NoSolution):
            return resolution.solve(preferred, options), options
    return resolution.solve(preferred, this), this
