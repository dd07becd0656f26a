"""HDFS as a file system for jobs. Tasks unpickle it, so the libraries are imported on first use."""

from __future__ import annotations

import errno
import io
import os
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from howdah.errors import HowdahError
from howdah_hadoop.security import UNSECURED, Security
from howdah_mapreduce.storage.filesystem import Entry, Extent

if TYPE_CHECKING:
    from howdah_hadoop.webhdfs import WebHdfs

_READ_BUFFER = 64 << 10


class Status(NamedTuple):
    """All that HDFS says of a file or folder."""

    path: str
    is_folder: bool
    size: int
    modified_ms: int
    owner: str
    group: str
    permission: int
    file_id: int | None
    is_encrypted: bool = False

    @property
    def entry(self) -> Entry:
        return Entry(
            self.path, self.is_folder, self.size, self.modified_ms / 1000, "", self.file_id
        )


class Hdfs:
    """A `FileSystem` over WebHDFS. Methods take `hdfs://AUTHORITY/a`, `hdfs:///a` or `/a`.

    `aliases` are other spellings of the authority. `timeouts` are the seconds allowed to connect,
    and then for each answer. `pauses` are the seconds before each attempt at a transfer.
    """

    libraries = ("hdfs",)

    def __init__(
        self,
        authority: str,
        urls: Sequence[str],
        user: str,
        umask: int = 0o022,
        aliases: Sequence[str] = (),
        timeouts: tuple[float, float] = (3, 30),
        pauses: Sequence[float] = (0, 0, 0.2, 1, 3),
        security: Security = UNSECURED,
    ) -> None:
        self.authority = authority
        self.urls = tuple(urls)
        self.user = user
        self.umask = umask
        self.aliases = tuple(aliases)
        self.timeouts = timeouts
        self.pauses = tuple(pauses)
        self.security = security
        self._connections: dict[int, WebHdfs] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_connections": {}}

    def absolute(self, path: str) -> str:
        return f"hdfs://{self.authority}{self._inner(path)}"

    def home(self) -> str:
        """Return the user's home folder, which may not exist."""
        return self.absolute(self._web.json("GET", "GETHOMEDIRECTORY", "/")["Path"])

    def delegation_token(self, renewer: str, service: str) -> str:
        """Return a new token with which Hadoop's own clients act as the user. Keep it secret."""
        params = {"renewer": renewer, "service": service, "kind": "HDFS_DELEGATION_TOKEN"}
        if not (token := self._web.json("GET", "GETDELEGATIONTOKEN", "/", **params)["Token"]):
            raise HowdahError(
                f"hdfs://{self.authority} issues no tokens, so it is not secured with Kerberos. "
                "Correct hadoop.security.authentication in the site files."
            )
        return str(token["urlString"])

    def status(self, path: str) -> Status | None:
        """Describe a path in full, or return None if nothing is there."""
        try:
            return self._existing(path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def stat(self, path: str) -> Entry | None:
        status = self.status(path)
        return status.entry if status else None

    def children(self, folder: str) -> list[Entry]:
        return [status.entry for status in self.statuses(folder)]

    def statuses(self, folder: str) -> list[Status]:
        """List a folder in full, in name order."""
        found, above = [], self.absolute(folder).rstrip("/")
        for fields in self._web.listing(self._inner(folder)):
            if not fields["pathSuffix"]:
                raise self._error(errno.ENOTDIR, folder)
            found.append(_status(f"{above}/{fields['pathSuffix']}", fields))
        return sorted(found)

    def extents(self, file: Entry) -> list[Extent]:
        return [
            Extent(start, start + length, tuple(hosts))
            for start, length, hosts in self._web.blocks(self._inner(file.path))
            if length
        ]

    def open(self, path: str) -> BinaryIO:
        from howdah_hadoop.transfer import Reader

        status = self._existing(path)
        if status.is_folder:
            raise self._error(errno.EISDIR, path)
        return io.BufferedReader(Reader(self, self._web, self._inner(path), status), _READ_BUFFER)

    def write(self, path: str, content: bytes | BinaryIO, private: bool = False) -> None:
        """Readers see the old file or the whole new one. Content that can seek is retried."""
        self._put(path, content, 0o600 if private else 0o666 & ~self.umask, replace=True)

    def publish(self, path: str, content: bytes | BinaryIO, permission: int = 0o600) -> Status:
        """Create a file whole, unless it exists. Return the status of whichever is there."""
        with suppress(FileExistsError):
            self._put(path, content, permission, replace=False)
        return self._existing(path)

    def make_folder(self, path: str, private: bool = False) -> None:
        """A private folder that exists is closed to others, or refused if it is another user's."""
        inner = self._inner(path)
        if not private:
            self._web.json("PUT", "MKDIRS", inner, permission=f"{0o777 & ~self.umask:o}")
            return
        if not (status := self.status(path)):
            # Or else the folders above would be private too.
            self.make_folder(posixpath.dirname(inner))
            self._web.json("PUT", "MKDIRS", inner, permission="700")
            status = self._existing(path)
        if not status.is_folder:
            raise self._error(errno.EEXIST, path)
        if status.owner != self.user:
            text = f"The folder must be private to {self.user}, but belongs to {status.owner}"
            raise self._error(errno.EACCES, path, text)
        if status.permission & 0o077:
            self.set_permission(path, 0o700)

    def rename(self, source: str, target: str, replace: bool = True) -> None:
        """Without `replace`, anything at `target` raises `FileExistsError`."""
        moved = self._existing(source)
        # With no option, HDFS would move the source inside a folder, and report faults as `false`.
        params = {
            "destination": self._inner(target),
            "renameoptions": "OVERWRITE" if replace else "NONE",
        }
        try:
            if self._web.json("PUT", "RENAME", self._inner(source), **params) is None:
                return
            failure = self._error(errno.EIO, source, "This gateway can't rename onto what exists")
        except ConnectionError:
            raise
        except OSError as error:
            failure = error
        there = self.status(target)
        # If an answer was lost, the request was sent again and failed after it had succeeded.
        if there and there.file_id and there.file_id == moved.file_id:
            return
        if there and there.is_folder != moved.is_folder:
            clash = errno.EISDIR if there.is_folder else errno.ENOTDIR
            failure = self._error(clash if replace else errno.EEXIST, source)
        raise OSError(failure.errno, failure.strerror, moved.path, None, self.absolute(target))

    def remove(self, path: str) -> None:
        with suppress(NotADirectoryError):
            self._web.json("DELETE", "DELETE", self._inner(path), recursive="true")

    def set_permission(self, path: str, permission: int) -> None:
        """Set the mode bits, such as `0o700`."""
        self._web.json("PUT", "SETPERMISSION", self._inner(path), permission=f"{permission:o}")

    @property
    def _web(self) -> WebHdfs:
        # A forked process must not talk over its parent's sockets.
        if (process := os.getpid()) not in self._connections:
            try:
                from howdah_hadoop.webhdfs import WebHdfs
            except ModuleNotFoundError as error:
                raise HowdahError(
                    f"hdfs:// needs the package {error.name}. Run: pip install 'howdah[hadoop]'"
                ) from None
            root = f"hdfs://{self.authority}"
            web = WebHdfs(root, self.urls, self.user, self.timeouts, self.security)
            self._connections.setdefault(process, web)  # Threads that race end up with one login.
        return self._connections[process]

    def _existing(self, path: str) -> Status:
        answer = self._web.json("GET", "GETFILESTATUS", self._inner(path))
        return _status(self.absolute(path), answer["FileStatus"])

    def _put(self, path: str, content: bytes | BinaryIO, permission: int, replace: bool) -> None:
        from howdah_hadoop.transfer import put

        source = io.BytesIO(content) if isinstance(content, bytes) else content
        put(self, self._web, self._inner(path), source, permission, replace)

    def _error(self, code: int, path: str, text: str = "") -> OSError:
        return OSError(code, text or os.strerror(code), self.absolute(path))

    def _inner(self, url: str) -> str:
        """Return a URL's path, normalised. `?`, `#` and `%` are characters like any other."""
        authority, _, path = (url[7:] if url[:7].lower() == "hdfs://" else url).partition("/")
        if authority.lower() not in ("", self.authority.lower(), *self.aliases):
            raise OSError(errno.EXDEV, f"This is not a path on hdfs://{self.authority}", url)
        return posixpath.normpath("/" + path.lstrip("/"))


def _status(path: str, fields: Mapping[str, Any]) -> Status:
    return Status(
        path,
        fields["type"] == "DIRECTORY",
        fields["length"],
        fields["modificationTime"],
        fields["owner"],
        fields["group"],
        int(fields["permission"], 8),
        fields.get("fileId"),
        fields.get("encBit", False),
    )
