"""WebHDFS requests through the `hdfs` package: time-outs, failover, and errors by their cause."""

from __future__ import annotations

import errno
import os
import ssl
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from hdfs.client import Client, _Request

from howdah.errors import HowdahError
from howdah_hadoop.refusals import Refusal
from howdah_hadoop.security import Security
from howdah_hadoop.security.sessions import certificate_advice, direct_session, without_tokens
from howdah_hadoop.security.tokens import container_token

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0
# A failover waits for ZooKeeper's session to end and for the old NameNode to be fenced.
_TIMEOUTS_FOR_A_FAILOVER = 4
_LOGINS = (
    "For Kerberos, set hadoop.security.authentication to kerberos in core-site.xml. Howdah does "
    "not support gateways that ask for a password or for single sign-on, such as Knox."
)


class DataNodeError(OSError):
    """A transfer failed in a way that another attempt may not."""


class _Client(Client):  # type: ignore[misc]
    """One NameNode. The package would expand `#LATEST`, and lose the causes of errors."""

    def resolve(self, hdfs_path: str) -> str:
        return hdfs_path

    def _request(self, method: str, url: str, **options: Any) -> requests.Response:
        response: requests.Response = super()._request(method, url, **options)
        if not response.ok:
            raise Refusal(response)
        return response


class WebHdfs:
    """A connection to whichever of a file system's NameNodes is active."""

    def __init__(
        self,
        root: str,
        urls: Sequence[str],
        user: str,
        timeouts: tuple[float, float],
        security: Security,
    ) -> None:
        self._root = root
        self._kerberos = security.kerberos
        # With neither, the session answers the NameNode's challenge with the user's ticket.
        self._identity = (
            {"delegation": container_token(root)} if security.kerberos else {"user.name": user}
        )
        self._timeouts = timeouts
        self._session = direct_session(security)
        self._clients = [_Client(url, timeout=timeouts, session=self._session) for url in urls]

    def json(self, method: str, operation: str, path: str, **params: object) -> Any:
        """Ask the active NameNode, and return its answer, or None if that is empty."""
        response = self.call(method, operation, path, **params)
        try:
            if response.status_code == 200:
                return response.json() if response.content else None
        except ValueError:
            pass
        raise self._not_webhdfs(response.url, response.status_code)

    def call(self, method: str, operation: str, path: str, **params: object) -> requests.Response:
        """Send a request to the active NameNode. It may arrive more than once."""
        send = _Request(method, allow_redirects=False, stream=operation == "OPEN")
        params |= self._identity
        started, pause = time.monotonic(), _FIRST_PAUSE
        while True:
            failures: dict[str, str] = {}
            patience, last_refusal = self._timeouts[0], None
            for client in self._clients:
                try:
                    response: requests.Response = send.to_method(operation)(client, path, **params)
                except requests.RequestException as error:
                    failures[client.url] = reason(error)
                except Refusal as refusal:
                    if not refusal.is_for_another_namenode:
                        raise self._error(refusal, client.url, path) from None
                    # A live NameNode that is not yet active is worth waiting for.
                    failures[client.url] = refusal.message
                    patience = max(patience, self._patience(refusal))
                    last_refusal = refusal if refusal.code(path) == errno.EROFS else last_refusal
                else:
                    self._clients = sorted(self._clients, key=lambda other: other is not client)
                    return response
            if time.monotonic() + pause > started + patience:
                if last_refusal:
                    raise self._error(last_refusal, "", path)
                raise self._unreachable(failures, path)
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def listing(self, path: str) -> Iterator[Mapping[str, Any]]:
        """Yield the fields of each entry of a folder, which come in batches."""
        after, remaining = None, True
        while remaining:
            answer = self.json("GET", "LISTSTATUS_BATCH", path, startafter=after)
            listing = answer["DirectoryListing"]
            batch = listing["partialListing"]["FileStatuses"]["FileStatus"]
            yield from batch
            remaining = listing["remainingEntries"] and batch
            after = batch[-1]["pathSuffix"] if batch else None

    def blocks(self, path: str) -> list[tuple[int, int, list[str]]]:
        """Return the offset, the length and the hosts of each block of a file."""
        try:
            answer = self.json("GET", "GETFILEBLOCKLOCATIONS", path)
            blocks = answer["BlockLocations"]["BlockLocation"]
            return [(block["offset"], block["length"], block["hosts"]) for block in blocks]
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
        try:
            answer = self.json("GET", "GET_BLOCK_LOCATIONS", path)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return []  # An old gateway knows neither operation.
        return [
            (at["startOffset"], at["block"]["numBytes"], [n["hostName"] for n in at["locations"]])
            for at in answer["LocatedBlocks"]["locatedBlocks"]
        ]

    def locate(
        self, method: str, operation: str, path: str, avoid: Set[str], **params: object
    ) -> requests.Response:
        """Ask the NameNode for a DataNode, if possible on none of the hosts to avoid."""
        # A NameNode goes on offering a dead DataNode for ten minutes.
        if avoid:
            with suppress(OSError):
                return self.call(
                    method, operation, path, excludedatanodes=",".join(avoid), **params
                )
        try:
            return self.call(method, operation, path, **params)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            raise DataNodeError(error.errno, error.strerror, error.filename) from None

    def follow(
        self, redirect: requests.Response, path: str, data: Iterable[bytes] | None = None
    ) -> requests.Response:
        """Go on to the DataNode that a NameNode named, to download, or with `data` to upload."""
        if not redirect.is_redirect:
            # A gateway serves a download itself.
            if data is None and "octet-stream" in redirect.headers.get("Content-Type", ""):
                return redirect
            raise self._not_webhdfs(redirect.url, redirect.status_code)
        url = redirect.headers["Location"]
        try:
            response = self._session.request(
                "GET" if data is None else "PUT",
                url,
                data=data,
                headers={"Content-Type": "application/octet-stream", "Accept-Encoding": "identity"},
                timeout=self._timeouts,
                stream=data is None,
                allow_redirects=False,
            )
            if response.status_code == (200 if data is None else 201):
                return response
            refusal = Refusal(response)
        except requests.RequestException as error:
            problem = reason(error)
        else:
            if refusal.code(path) != errno.EIO:
                raise self._error(refusal, url, path)
            problem = refusal.message
        text = f"The DataNode {urlsplit(url).netloc} failed ({problem}). Is it up, and in reach?"
        raise DataNodeError(errno.EIO, text, self._root + path)

    def _patience(self, refusal: Refusal) -> float:
        may_fail_over = len(self._clients) > 1 and "Retriable" not in refusal.kind
        return self._timeouts[1] * (_TIMEOUTS_FOR_A_FAILOVER if may_fail_over else 1)

    def _error(self, refusal: Refusal, url: str, path: str) -> Exception:
        if refusal.status == 401:
            return HowdahError(
                f"{urlsplit(url).netloc} asks for authentication, so {self._root}{path} can't be "
                f"reached. {_LOGINS}"
            )
        if not refusal.kind:
            return self._not_webhdfs(url, refusal.status)
        code = refusal.code(path)
        who = "`klist` shows" if self._kerberos else "HADOOP_USER_NAME sets"
        text = {
            errno.EROFS: "HDFS is in safe mode. Wait for it to start up, or tell its operator",
            errno.EACCES: f"{refusal.message}. {who} the user",
            errno.ENOENT: os.strerror(code),
        }.get(code, refusal.message)
        return OSError(code, text, self._root + path)

    def _not_webhdfs(self, url: str, status: int) -> HowdahError:
        return HowdahError(
            f"{urlsplit(url).netloc} does not answer as the WebHDFS of {self._root} (HTTP "
            f"{status}). Check dfs.namenode.http-address, dfs.http.policy and dfs.webhdfs.enabled."
        )

    def _unreachable(self, failures: dict[str, str], path: str) -> OSError:
        tried = "; ".join(f"{url}: {why}" for url, why in failures.items())
        text = f"No active NameNode answers ({tried}). Is HDFS up at that address?"
        return ConnectionError(errno.EHOSTUNREACH, text, self._root + path)


def reason(error: BaseException) -> str:
    """Return the root of a network error, without the layers that libraries wrap it in."""
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        if isinstance(error, OSError) and not isinstance(error, requests.RequestException):
            break
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError):
        return certificate_advice(error)
    return without_tokens(getattr(error, "strerror", None) or str(error) or type(error).__name__)
