"""The REST services of YARN and MapReduce."""

from __future__ import annotations

import time
from typing import Any
from urllib.parse import urlsplit
from xml.etree import ElementTree

import requests

from howdah.errors import HowdahError
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.security.kerberos import KerberosError
from howdah_hadoop.security.sessions import direct_session
from howdah_hadoop.webhdfs import reason

_TIMEOUTS = (3, 30)
_SIDE_TIMEOUTS = (2, 5)
_FAILOVER_SECONDS = 60
_STANDBY = "it is on standby"
_SWITCH = "yarn.webapp.enable-rest-app-submissions"


class Refused(HowdahError):
    """The ResourceManager answered with an error."""


class _NoneActive(HowdahError):
    """No ResourceManager is active. If one is on standby, it may be about to be."""

    has_standby = False


class Yarn:
    """Talks to whichever of a cluster's ResourceManagers is active."""

    def __init__(self, cluster: HadoopCluster) -> None:
        self.cluster = cluster
        self.url = ""
        self._session = direct_session(cluster.security)
        self._session.params = {"user.name": cluster.user}
        self._session.headers.update({"Accept": "application/json", "X-XSRF-HEADER": "howdah"})
        self.version = self._await_active()

    def get(self, path: str) -> Any:
        """Return what is at a path below /ws/v1/cluster."""
        return self.call("GET", path).json()

    def call(
        self, method: str, path: str, body: ElementTree.Element | None = None
    ) -> requests.Response:
        """Send a request, which may arrive more than once, and wait out a failover."""
        # Bodies are XML, because the JSON for maps and lists differs between Hadoop's lines.
        data = None if body is None else ElementTree.tostring(body, "utf-8")
        deadline = time.monotonic() + _FAILOVER_SECONDS
        while True:
            try:
                response = self._session.request(
                    method,
                    f"{self.url}/ws/v1/cluster/{path}",
                    data=data,
                    headers={"Content-Type": "application/xml"},
                    timeout=_TIMEOUTS,
                    allow_redirects=False,
                )
                if not response.ok:
                    raise self._refusal(response)
                if response.status_code != 307 and "Refresh" not in response.headers:
                    return response
                problem = _STANDBY
            except requests.RequestException as error:
                problem = reason(error)
            if time.monotonic() > deadline:
                raise self._unreachable({self.url: problem})
            time.sleep(1)
            try:
                self._await_active()
            except _NoneActive:
                continue

    def glance(self, url: str) -> Any:
        """Ask a service that may not be up, such as an application master. None is no answer."""
        try:
            response = self._session.get(url, timeout=_SIDE_TIMEOUTS)
            return response.json() if response.ok else None
        except (requests.RequestException, KerberosError):
            return None

    def container_log(self, node: str, container: str, name: str, size: int) -> bytes:
        """Return the end of a container's log, or nothing if it can't be had."""
        url = f"{urlsplit(self.url).scheme}://{node}/ws/v1/node/containerlogs/{container}/{name}"
        try:
            response = self._session.get(
                url, params={"size": -size}, headers={"Accept": "text/plain"}, timeout=_TIMEOUTS
            )
        except (requests.RequestException, KerberosError):
            return b""
        content = response.content.partition(b"LogContents:\n")[2] if response.ok else b""
        return content.rpartition(b"End of LogType:")[0].strip()

    def close(self) -> None:
        self._session.close()

    def _await_active(self) -> str:
        deadline = time.monotonic() + _FAILOVER_SECONDS
        while True:
            try:
                return self._find_active()
            except _NoneActive as error:
                if not error.has_standby or time.monotonic() > deadline:
                    raise
            time.sleep(1)

    def _find_active(self) -> str:
        """Turn to the active ResourceManager, and return its version of Hadoop."""
        problems = {}
        for url in self.cluster.resource_managers:
            try:
                response = self._session.get(f"{url}/ws/v1/cluster/info", timeout=_TIMEOUTS)
                if response.status_code == 401:
                    raise self._refusal(response)
                info = response.json()["clusterInfo"]
            except (ValueError, LookupError, TypeError):
                problems[url] = "that is no ResourceManager"
            except requests.RequestException as error:
                problems[url] = reason(error)
            else:
                if info.get("haState", "ACTIVE") == "ACTIVE":
                    self.url = url
                    return str(info["hadoopVersion"])
                problems[url] = _STANDBY
        raise self._unreachable(problems)

    def _unreachable(self, problems: dict[str, str]) -> _NoneActive:
        tried = "; ".join(f"{url}: {problem}" for url, problem in problems.items())
        error = _NoneActive(
            f"No active ResourceManager of {self.cluster.id} answers ({tried}). "
            "Is YARN up, and is yarn.resourcemanager.webapp.address right?"
        )
        error.has_standby = _STANDBY in problems.values()
        return error

    def _refusal(self, response: requests.Response) -> Refused:
        try:
            message = str(response.json()["RemoteException"]["message"])
        except (ValueError, LookupError, TypeError):
            is_page = "html" in response.headers.get("Content-Type", "")
            message = "" if is_page else response.text[:500]
        if "via REST is disabled" in message:
            return Refused(
                f"{self.cluster.id} has turned off submission over REST, which Howdah needs. "
                f"Ask its operator to set {_SWITCH} to true."
            )
        if response.status_code == 401 or "user name" in message or "static user" in message:
            proof, kind = ("a plain user name", "simple")
            if self.cluster.kerberos:
                proof, kind = ("a Kerberos ticket", "kerberos")
            return Refused(
                f"The ResourceManager of {self.cluster.id} does not accept {proof} over "
                f"REST, which Howdah needs. Its hadoop.http.authentication.type must be {kind}, "
                "and hadoop.http.filter.initializers must be unset or name "
                "AuthenticationFilterInitializer."
            )
        message = message.partition("\n\tat ")[0] or f"HTTP {response.status_code}"
        return Refused(f"The ResourceManager of {self.cluster.id} refused: {message}")


def listed(value: Any) -> list[Any]:
    """Read a JSON list. Some lines of Hadoop send null for none, and the bare item for one."""
    return value if isinstance(value, list) else [value] if value else []
