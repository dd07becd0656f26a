"""Streams a file's bytes from and to DataNodes, and recovers when a transfer breaks off."""

from __future__ import annotations

import errno
import io
import os
import posixpath
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from typing import TYPE_CHECKING, BinaryIO, cast
from urllib.parse import urlsplit

from howdah.errors import HowdahError
from howdah_hadoop.webhdfs import DataNodeError, WebHdfs, reason

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer
    from requests import Response

    from howdah_hadoop.hdfs import Hdfs, Status

# Reading this much and dropping it takes about as long as a new request.
_LONGEST_SKIP = 1 << 20
_UPLOAD_CHUNK = 1 << 20


class Reader(io.RawIOBase):
    """The bytes that a file had when it was opened. It ends at that size, or raises."""

    def __init__(self, files: Hdfs, web: WebHdfs, path: str, status: Status) -> None:
        self.name = status.path
        self._files, self._web, self._path, self._status = files, web, path, status
        self._position = 0
        self._response: Response | None = None
        self._stream: io.BufferedIOBase
        self._stream_position = 0
        self._host = ""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._status.size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), self.name)
        self._position = position
        return position

    def readall(self) -> bytes:
        content = bytearray(max(0, self._status.size - self._position))
        rest = memoryview(content)
        while rest:
            rest = rest[self.readinto(rest) :]
        return bytes(content)

    def readinto(self, buffer: WriteableBuffer) -> int:
        if self._position >= self._status.size or not memoryview(buffer):
            return 0
        failed: set[str] = set()
        for pause in self._files.pauses:
            if pause:
                time.sleep(pause)
            try:
                self._reach_position(avoid=failed)
                count = self._receive(buffer)
            except DataNodeError as error:
                self._disconnect()
                failed.add(self._host)
                failure = error
            else:
                self._position += count
                return count
        raise failure

    def close(self) -> None:
        self._disconnect()
        super().close()

    def _reach_position(self, avoid: set[str]) -> None:
        if self._response is None or not (
            0 <= self._position - self._stream_position <= _LONGEST_SKIP
        ):
            self._disconnect()
            self._connect(avoid)
        while gap := self._position - self._stream_position:
            self._receive(bytearray(gap))

    def _connect(self, avoid: set[str]) -> None:
        span = {"offset": self._position, "length": self._status.size - self._position}
        try:
            redirect = self._web.locate("GET", "OPEN", self._path, avoid, **span)
        except (FileNotFoundError, DataNodeError):
            self._refuse_another_file()
            raise
        self._host = _host(redirect)
        response = self._web.follow(redirect, self._path)
        try:
            self._refuse_another_file()
        except BaseException:
            response.close()
            raise
        # urllib3 would copy each read. The response beneath it fills a buffer from the socket.
        self._response, self._stream = response, cast(io.BufferedIOBase, response.raw._fp)
        self._stream_position = self._position

    def _receive(self, buffer: WriteableBuffer) -> int:
        try:
            count, problem = self._stream.readinto(buffer), "the connection was closed"
        except (OSError, HTTPException) as error:
            count, problem = 0, reason(error)
        if not count:
            text = f"Reading from {self._host or 'HDFS'} broke off at byte {self._stream_position}"
            raise DataNodeError(errno.EIO, f"{text} of {self._status.size} ({problem})", self.name)
        self._stream_position += count
        return count

    def _refuse_another_file(self) -> None:
        now = self._files.status(self.name)
        if not now or now.file_id != self._status.file_id or now.size < self._status.size:
            text = "The file was replaced, cut or deleted while it was being read"
            raise OSError(errno.ESTALE, text, self.name)

    def _disconnect(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None


def put(
    files: Hdfs, web: WebHdfs, path: str, source: BinaryIO, permission: int, replace: bool
) -> None:
    """Make a file appear whole. A source that can seek is sent again if a DataNode fails."""
    start = source.tell() if source.seekable() else None
    failed_hosts: set[str] = set()
    for attempt, pause in enumerate(files.pauses, 1):
        time.sleep(pause)
        try:
            with _draft(files, path) as draft:
                _upload(web, draft, source, permission, failed_hosts)
                files.rename(draft, path, replace)
            return
        except DataNodeError:
            if start is None or attempt == len(files.pauses):
                raise
            source.seek(start)


@contextmanager
def _draft(files: Hdfs, path: str) -> Iterator[str]:
    """A file is visible while it is written, so each attempt has a hidden name of its own."""
    draft = posixpath.join(posixpath.dirname(path), f".howdah-{os.urandom(8).hex()}.tmp")
    try:
        yield draft
    except BaseException as error:
        if not isinstance(error, ConnectionError):
            with suppress(OSError, HowdahError):
                files.remove(draft)
        if isinstance(error, OSError) and error.filename == files.absolute(draft):
            raise type(error)(error.errno, error.strerror, files.absolute(path)) from None
        raise


def _upload(
    web: WebHdfs, path: str, source: BinaryIO, permission: int, failed_hosts: set[str]
) -> None:
    """Make one attempt to create a file. If it fails, the DataNode joins `failed_hosts`."""
    faults: list[OSError] = []

    def chunks() -> Iterator[bytes]:
        try:
            while chunk := source.read(_UPLOAD_CHUNK):
                yield chunk
        except OSError as error:
            # Raised from here, `requests` would blame it on the network.
            faults.append(error)

    redirect = web.locate("PUT", "CREATE", path, failed_hosts, permission=f"{permission:o}")
    try:
        web.follow(redirect, path, chunks())
    except DataNodeError:
        failed_hosts.add(_host(redirect))
        raise
    if faults:
        raise faults[0]


def _host(redirect: Response) -> str:
    return urlsplit(redirect.headers.get("Location", "")).hostname or ""
