"""The file systems of one run, chosen by path."""

import os
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, cast

from howdah_mapreduce.storage.filesystem import Entry, FileSystem


class Files:
    """Connects on first use. A pickled copy, as tasks get it, knows those connected so far."""

    _start = ""

    def __init__(self, connect: Callable[[str], FileSystem]) -> None:
        self._connect = connect
        self.systems: dict[str, FileSystem] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"systems": self.systems}

    def __getitem__(self, path: str) -> FileSystem:
        root = root_of(path)
        if root not in self.systems:
            self.systems[root] = self._connect(path)
        return self.systems[root]

    def starting_at(self, folder: str) -> "Files":
        """Return the same file systems, with relative paths starting at a local folder."""
        other = Files(self._connect)
        other.systems, other._start = self.systems, folder
        return other

    def absolute(self, path: str) -> str:
        """Return the one spelling of a path that a user gave."""
        system = self[path]
        is_anchored = root_of(path) or path.startswith("~")
        path = system.absolute(path if is_anchored else os.path.join(self._start, path))
        self.systems.setdefault(root_of(path), system)
        return path

    def copy(self, source: str, target: str, check: Callable[[], None] = lambda: None) -> None:
        """Copy a file, from any file system to any other. `check` may raise to end it early."""
        with self[source].open(source) as content:
            self[target].write(target, cast("BinaryIO", _Checked(content, check)))

    def walk(self, folder: str) -> Iterator[Entry]:
        """Yield every file below a folder."""
        for entry in self[folder].children(folder):
            yield from self.walk(entry.path) if entry.is_folder and not entry.link else [entry]


class _Checked:
    """A file that calls a function before each read."""

    def __init__(self, file: BinaryIO, check: Callable[[], None]) -> None:
        self._file = file
        self._check = check

    def read(self, size: int = -1) -> bytes:
        self._check()
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def root_of(path: str) -> str:
    """Return a URL's `scheme://authority`, or "" for a plain path."""
    scheme, is_url, rest = path.partition("://")
    return f"{scheme}://{rest.partition('/')[0]}" if is_url and "/" not in scheme else ""
