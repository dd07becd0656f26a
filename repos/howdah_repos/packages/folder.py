"""Turns installed files into a cache entry that is the same on any machine and at any path."""

import csv
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from howdah import cache
from howdah.packages import Platform
from howdah_repos.packages.store import FOLDERS, digest

# Scripts name this machine's interpreter, and installers' notes say where the files came from.
_LOCAL = ("bin", ".lock", "**/__pycache__")
_NOTES = ("INSTALLER", "REQUESTED", "direct_url.json", "uv_*.json")


def build(platform: Platform, fill: Callable[[Path], object]) -> Path:
    """Have `fill` install packages in an empty folder, and publish it under its content id."""
    compiled = platform.python == Platform.current().python
    with cache.scratch(FOLDERS) as folder:
        fill(folder)
        _strip(folder)

        def publish(draft: Path) -> None:
            if compiled:
                _compile(folder)
            folder.replace(draft)

        bytecode = sys.implementation.cache_tag if compiled else None
        return cache.entry(FOLDERS, digest([bytecode, _contents(folder)]), publish)


def _strip(folder: Path) -> None:
    for pattern in (*_LOCAL, *(f"*.dist-info/{note}" for note in _NOTES)):
        for path in list(folder.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
    for record in folder.glob("*.dist-info/RECORD"):
        rows = sorted(filter(None, csv.reader(record.read_text(encoding="utf-8").splitlines())))
        with record.open("w", encoding="utf-8", newline="") as file:
            kept = (row for row in rows if not row[0].startswith(("../", "/")))
            csv.writer(file).writerows(row for row in kept if (folder / row[0]).exists())


def _contents(folder: Path) -> dict[str, tuple[str, bool]]:
    contents = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        contents[str(path.relative_to(folder))] = content, os.access(path, os.X_OK)
    return contents


def _compile(folder: Path) -> None:
    # Unchecked, since unpacking an archive changes files' times, and these files never change.
    # A file that does not compile is no fault until it is imported, and then Python says why.
    options = ["-qq", "-j0", "--invalidation-mode=unchecked-hash", "-s", str(folder)]
    subprocess.run(
        [sys.executable, "-I", "-S", "-m", "compileall", *options, str(folder)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
