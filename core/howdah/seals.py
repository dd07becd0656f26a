"""Tells whether a folder in the cache still holds what it was published with."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from howdah.folders import cache_dir

_CONTENT_BYTES = 2 << 20  # Each use reads at most this much. Further files are judged by size.


def seal(folder: Path, entry: Path) -> None:
    """Note the content of a folder that is about to be renamed to `entry`."""
    _seal_of(folder, entry).write_text(_fingerprint(folder))


def is_intact(entry: Path) -> bool:
    """Check an entry. One with no seal, as in a copied cache, is sealed as it is."""
    note = _seal_of(entry, entry)
    with suppress(FileNotFoundError):
        if sealed := note.read_text(errors="replace"):
            return sealed == _fingerprint(entry)
    seal(entry, entry)
    return True


def forget_unused(held: set[str]) -> None:
    """Remove the seals of entries that are gone, and that no process is building."""
    for note in cache_dir(".seals").iterdir():
        area, _, key = note.name.rpartition("+")[0].partition("+")
        if f"{area}/{key}" not in held and not (cache_dir() / area / key).exists():
            note.unlink(missing_ok=True)


def _seal_of(folder: Path, entry: Path) -> Path:
    # The inode survives the rename, and tells apart processes that build the same entry at once.
    return cache_dir(".seals") / f"{entry.parent.name}+{entry.name}+{folder.stat().st_ino}"


def _fingerprint(folder: Path) -> str:
    checksum, unread, pending = 0, _CONTENT_BYTES, [str(folder)]
    while pending:
        for found in sorted(os.scandir(pending.pop()), key=lambda found: found.name):
            if found.is_dir(follow_symlinks=False):
                pending += [] if found.name == "__pycache__" else [found.path]
                continue
            size = found.stat(follow_symlinks=False).st_size
            checksum = zlib.crc32(os.fsencode(f"{found.name} {size}"), checksum)
            if size <= unread and not found.is_symlink():
                unread -= size
                with open(found.path, "rb", buffering=0) as file:
                    checksum = zlib.crc32(file.readall(), checksum)
    return f"{checksum:08x}"
