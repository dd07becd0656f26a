"""Remembers pins. They can't be worked out again tomorrow, so they are state and not cache.

There are two records. One belongs to the exact code, and so upgrading a branch never moves a tag.
The other belongs to the requirements, and new code starts from it, so an edit costs no resolution.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from howdah.errors import HowdahError
from howdah.folders import state_dir
from howdah.packages import Need
from howdah_repos.packages.store import digest, write_json

LOCK_FILE = "module.lock"

PinsByPlatform = dict[str, list[str]]


class Memory:
    """The pins that were chosen for a set of modules."""

    def __init__(self, needs: Mapping[str, Need]) -> None:
        self.lock_files = {
            module: text
            for module, need in needs.items()
            if (text := read_lock_file(need.folder)) is not None
        }
        requirements = sorted({line for need in needs.values() for line in need.requirements})
        self.key = digest([requirements, self.lock_files])
        folder = state_dir("pins")
        self._shared = folder / self.key
        self.own = folder / digest([self.key, {name: need.tree for name, need in needs.items()}])

    def recall(self) -> PinsByPlatform:
        """Return the pins of each platform, the earliest choice first."""
        own, shared = _read(self.own), _read(self._shared)
        return shared if own.items() <= shared.items() else own

    def keep(self, pins: PinsByPlatform, *, newest: bool = False) -> None:
        """Bind pins to this code. New code gets them too, unless it has been given newer ones."""
        own, shared = _read(self.own), _read(self._shared)
        if pins != shared and (newest or own.items() <= shared.items()):
            write_json(self._shared, pins)
        if pins != own:
            write_json(self.own, pins)


def read_lock_file(folder: Path) -> str | None:
    """Return the text of a module's lock file, if it has one."""
    try:
        return (folder / LOCK_FILE).read_bytes().decode("utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None


def _read(file: Path) -> PinsByPlatform:
    try:
        pins: PinsByPlatform = json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        raise HowdahError(f"The pins in {file} are damaged. Delete it to resolve anew.") from None
    return pins
