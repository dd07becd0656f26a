"""A module's files, wherever they come from: their limits and their Git ids."""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah.manifest import MANIFEST

MAX_FILES = 20_000
MAX_BYTES = 512 << 20
MAX_PATH = 1024
MAX_NAME = 255
CHUNK = 1 << 20

PLAIN, EXECUTABLE, LINK, FOLDER, SUBMODULE = "100644", "100755", "120000", "40000", "160000"


class File(NamedTuple):
    """A file or a symbolic link, with its mode and blob id as Git has them."""

    path: str
    mode: str
    size: int
    chunks: Callable[[], Iterable[bytes]]
    id: str


class Limits:
    """Counts a module's entries as they are found, and refuses at the first one too many."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._files = self._bytes = 0

    def add(self, path: str, size: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > MAX_FILES:
            limit = f"{MAX_FILES:,} files and folders"
        elif self._bytes > MAX_BYTES:
            limit = f"{MAX_BYTES >> 20} MiB"
        elif len(raw := os.fsencode(path)) > MAX_PATH or len(os.path.basename(raw)) > MAX_NAME:
            limit, path = f"{MAX_NAME} bytes a name and {MAX_PATH:,} a path", f"{path[:60]}..."
        else:
            return
        raise refusal(
            self._module,
            path,
            f"takes the module past the limit of {limit}. Keep data outside it, or in .gitignore",
        )


def refusal(module: str, path: str, why: str) -> HowdahError:
    """Build the error for a file that can't be part of a module."""
    return HowdahError(f"{f'{module}/{path}'!r} {why}.")


def submodule(module: str, path: str) -> HowdahError:
    """Build the error for a repository within a module."""
    return refusal(
        module, path, "is a Git submodule. Commit its files, or make it a module in `requires`"
    )


def read_files(module: str, folder: Path, paths: Iterable[str], manifest: bytes) -> list[File]:
    """Hash files on disk. The manifest is given, as it must be the one that was resolved."""
    limits, found = Limits(module), []
    for path in paths:
        try:
            status = (folder / path).lstat()
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            limits.add(path, status.st_size)
            found.append((path, status))
    files = []
    for path, status in found:
        mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else PLAIN
        if stat.S_ISLNK(status.st_mode):
            files.append(_in_memory(path, LINK, os.fsencode(os.readlink(folder / path))))
        elif path == MANIFEST:
            files.append(_in_memory(path, mode, manifest))
        else:
            chunks = partial(_read, module, folder, path)
            id = object_id("blob", status.st_size, chunks())
            files.append(File(path, mode, status.st_size, chunks, id))
    return files


def tree_id(files: Iterable[File]) -> str:
    """Return the id that Git gives to a tree of these files."""
    # Git sorts a folder as if its name ended with a slash.
    entries: dict[str, list[tuple[bytes, str, str]]] = defaultdict(list)
    folders: set[str] = set()
    for file in files:
        folder, _, name = file.path.rpartition("/")
        entries[folder].append((os.fsencode(name), file.mode, file.id))
        folders.update(parents(file.path))
    for path in sorted(folders, key=len, reverse=True):
        folder, _, name = path.rpartition("/")
        entries[folder].append((os.fsencode(f"{name}/"), FOLDER, _hash_tree(entries[path])))
    return _hash_tree(entries[""])


def object_id(kind: str, size: int, chunks: Iterable[bytes]) -> str:
    """Return the id that Git gives to an object."""
    digest = hashlib.sha1(f"{kind} {size}\0".encode(), usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def parents(path: str) -> Iterator[str]:
    """Yield the folders above a relative path, from the nearest."""
    while path := path.rpartition("/")[0]:
        yield path


def _read(module: str, folder: Path, path: str) -> Iterator[bytes]:
    try:
        with (folder / path).open("rb") as file:
            yield from iter(partial(file.read, CHUNK), b"")
    except OSError as error:
        why = f"can't be read ({error.strerror}). Fix that, or list it in .gitignore"
        raise refusal(module, path, why) from None


def _in_memory(path: str, mode: str, content: bytes) -> File:
    id = object_id("blob", len(content), [content])
    return File(path, mode, len(content), lambda: [content], id)


def _hash_tree(entries: Iterable[tuple[bytes, str, str]]) -> str:
    content = b"".join(
        b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(id))
        for name, mode, id in sorted(entries)
    )
    return object_id("tree", len(content), [content])
