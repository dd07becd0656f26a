"""Finds package folders by recipe. A folder is named by its content, and labels point at it."""

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from howdah import cache
from howdah.folders import cache_dir
from howdah.packages import Packages
from howdah.version import __version__

FOLDERS = "packages"
_LABELS = "package-labels"


def find(recipe: object) -> Packages | None:
    """Return what a recipe gave, unless it has been pruned or its sources have been edited."""
    with suppress(FileNotFoundError, ValueError):
        pins, name, sources = json.loads(_label_file(recipe).read_bytes())
        folder = cache.find(FOLDERS, name)
        if folder and all(os.stat(p).st_ctime_ns == t for p, t in sources.items()):
            return Packages(pins, folder)
    return None


def label(recipe: object, packages: Packages, sources: Mapping[str, int] | None = None) -> None:
    """Note what a recipe gave. It holds while the `sources` keep these times of change."""
    write_json(_label_file(recipe), [packages.pins, packages.folder.name, sources or {}])


def exclusive(recipe: object) -> AbstractContextManager[None]:
    """Make processes with the same recipe take turns, so that only the first does the work."""
    return cache.exclusive(_LABELS, digest(recipe))


def search_path() -> list[str]:
    """Return `sys.path` without the packages of jobs that this process has loaded."""
    jobs = str(cache_dir(FOLDERS))
    return [folder for folder in sys.path if os.path.dirname(folder) != jobs]


def environment_stamp() -> list[tuple[str, int]]:
    """Return a value that changes whenever a distribution is installed or removed here."""
    stamp = []
    for folder in map(os.path.abspath, search_path()):
        with suppress(OSError):
            if any(name.endswith((".dist-info", ".egg-info")) for name in os.listdir(folder)):
                stamp.append((folder, os.stat(folder).st_mtime_ns))
    return stamp


def digest(value: object) -> str:
    """Name a piece of plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:40]


def write_json(file: Path, value: object) -> None:
    """Replace a file, so that a reader sees all of the old one or all of the new."""
    draft = file.with_name(f"{file.name}.{os.urandom(8).hex()}")
    draft.write_text(json.dumps(value))
    draft.replace(file)


def _label_file(recipe: object) -> Path:
    return cache.hold(_LABELS, digest([__version__, recipe]))
