"""What jobs ask of a file system. A path is absolute: `/a/b` locally, or `SCHEME://HOST/a/b`.

Paths are never percent-encoded. Faults are `OSError`s of the fitting kind, whose text names the
path, or `HowdahError`s if the configuration must change.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO, NamedTuple, Protocol


class Entry(NamedTuple):
    """A file or a folder."""

    path: str
    is_folder: bool
    size: int
    modified: float
    link: str = ""  # The real path, if this is a symbolic link.
    version: object = None  # Differs once a file has been replaced, even by one of the same time.


class Extent(NamedTuple):
    """A range of a file, and the hosts that store it."""

    start: int
    end: int
    hosts: Sequence[str]


class FileSystem(Protocol):
    """One file system. It travels to tasks by pickle, so its state is plain and holds no secret.

    The hook `howdah_file_systems` names, for a scheme, a function `(url, runtime, cluster)` that
    returns one. `cluster` is what `--on` built, or None.
    """

    def absolute(self, path: str) -> str:
        """Return the one spelling of a path, with no `..`, links or trailing slash."""

    def stat(self, path: str) -> Entry | None:
        """Describe a path, or return None if nothing is there."""

    def children(self, folder: str) -> list[Entry]:
        """List a folder, in name order."""

    def extents(self, file: Entry) -> list[Extent]:
        """Say where a file's bytes are. Empty if that makes no difference."""

    def open(self, path: str) -> BinaryIO:
        """Open a file for buffered reading. It can seek, and reads no more than it is asked to."""

    def write(self, path: str, content: bytes | BinaryIO, private: bool = False) -> None:
        """Create or replace a file, and any folders above it. A private one is for its owner."""

    def make_folder(self, path: str, private: bool = False) -> None:
        """Create a folder and any above it. A private one is for its owner alone."""

    def rename(self, source: str, target: str) -> None:
        """Move atomically to exactly `target`, replacing at most a file or an empty folder."""

    def remove(self, path: str) -> None:
        """Delete a file or a whole folder, if it is there."""
