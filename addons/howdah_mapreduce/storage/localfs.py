"""The file system of the machine that a process runs on."""

import os
import stat
from typing import Any, BinaryIO

from howdah.errors import HowdahError
from howdah_mapreduce.storage.filesystem import Entry, Extent


class LocalFileSystem:
    """Local files, as a `FileSystem`."""

    def absolute(self, path: str) -> str:
        return os.path.realpath(os.path.expanduser(path.removeprefix("file://")))

    def stat(self, path: str) -> Entry | None:
        try:
            return _entry(path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def children(self, folder: str) -> list[Entry]:
        with os.scandir(folder) as found:
            return sorted(map(_child, found))

    def extents(self, file: Entry) -> list[Extent]:
        return []

    def open(self, path: str) -> BinaryIO:
        return open(path, "rb")

    def write(self, path: str, content: bytes | BinaryIO, private: bool = False) -> None:
        self.make_folder(os.path.dirname(path))
        with open(path, "wb") as file:
            if private:
                os.fchmod(file.fileno(), 0o600)
            if isinstance(content, bytes):
                file.write(content)
            else:
                import shutil

                shutil.copyfileobj(content, file, 1 << 20)

    def make_folder(self, path: str, private: bool = False) -> None:
        os.makedirs(path, 0o700 if private else 0o777, exist_ok=True)

    def rename(self, source: str, target: str) -> None:
        os.rename(source, target)

    def remove(self, path: str) -> None:
        if os.path.isdir(path) and not os.path.islink(path):
            from howdah.folders import remove_tree

            remove_tree(path)
        elif os.path.lexists(path):
            os.unlink(path)


def connect(url: str, runtime: Any, cluster: Any) -> LocalFileSystem:
    """Return the local file system, for plain paths and `file:///` URLs."""
    if url.startswith("file://") and not url.startswith("file:///"):
        raise HowdahError(f"{url} names a host. Write file:///PATH, or just the path.")
    return LocalFileSystem()


def _child(found: os.DirEntry[str]) -> Entry:
    try:
        entry = _entry(found.path)
    except OSError:  # Such as a dangling link. It is listed, so that it is not quietly left out.
        entry = Entry(found.path, False, -1, 0)
    return entry._replace(link=os.path.realpath(found.path)) if found.is_symlink() else entry


def _entry(path: str) -> Entry:
    status = os.stat(path)
    is_folder = stat.S_ISDIR(status.st_mode)
    # Pipes and devices report no size, and must not pass for empty files.
    size = status.st_size if is_folder or stat.S_ISREG(status.st_mode) else -1
    return Entry(path, is_folder, size, status.st_mtime, version=status.st_ctime_ns)
