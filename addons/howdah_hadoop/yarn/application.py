"""One MapReduce application on YARN."""

from __future__ import annotations

import logging
import time
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from howdah.errors import HowdahError
from howdah_hadoop.yarn.master import element
from howdah_hadoop.yarn.rest import Refused, Yarn, listed

_ENDED = ("FINISHED", "FAILED", "KILLED")
_KILL_SECONDS = 20
_SECONDS_TO_END_A_CONTAINER = 0.4
_HISTORY_SECONDS = 10

_log = logging.getLogger("howdah")


class Standing(NamedTuple):
    """What the ResourceManager says of an application."""

    state: str
    verdict: str | None  # SUCCEEDED, FAILED or KILLED, once it has ended.
    diagnostics: str


class FailedAttempt(NamedTuple):
    """What Hadoop says of an attempt at a task."""

    id: str
    diagnostics: str
    node: str
    container: str


class Application:
    """Starts, asks after and ends an application."""

    def __init__(self, yarn: Yarn, id: str) -> None:
        self.yarn = yarn
        self.id = id
        self.job = id.replace("application", "job")
        self.tracking_url = f"{yarn.url}/proxy/{id}/"
        """The page that follows the job, and leads to its history afterwards."""
        self._may_be_running = False

    def start(self, submission: Element, priority: int) -> None:
        """Submit it, and say so if the cluster has lowered its priority."""
        self._may_be_running = True
        try:
            self.yarn.call("POST", "apps", submission)
        except Refused:
            self._may_be_running = False
            raise
        while (app := self._describe())["state"] in ("NEW", "NEW_SAVING", "SUBMITTED"):
            time.sleep(0.02)
        cluster = self.yarn.cluster
        if app["state"] == "FAILED" and not app.get("amContainerLogs"):
            self._may_be_running = False
            raise HowdahError(f"{cluster.id} refused the job: {app['diagnostics'].strip()}")
        if app["user"] != cluster.user:
            raise HowdahError(
                f"{cluster.id} took the job for one of {app['user']}, not of {cluster.user}. "
                "Its hadoop.http.filter.initializers must name AuthenticationFilterInitializer."
            )
        if (granted := int(app.get("priority", priority))) < priority:
            _log.warning(
                "The cluster lowered the priority from %d to %d. Its limit is "
                "yarn.cluster.max-application-priority, or the queue's.",
                *(priority, granted),
            )

    def standing(self) -> Standing:
        app = self._describe()
        verdict = app["finalStatus"] if app["state"] in _ENDED else None
        self._may_be_running = verdict is None
        return Standing(app["state"], verdict, app.get("diagnostics", "").strip())

    def counters(self) -> dict[str, dict[str, int]] | None:
        """Return the live counters by group, or None if the master does not answer."""
        answer = self.yarn.glance(f"{self.tracking_url}ws/v1/mapreduce/jobs/{self.job}/counters")
        if not (isinstance(answer, dict) and "jobCounters" in answer):
            return None
        return {
            group["counterGroupName"]: {
                str(counter["name"]): int(counter["totalCounterValue"])
                for counter in listed(group.get("counter"))
            }
            for group in listed(answer["jobCounters"].get("counterGroup"))
        }

    def failed_attempts(self, task: str) -> list[FailedAttempt]:
        """Ask the history server about a task of the ended job. It may not know, or be down."""
        history = f"{self.yarn.cluster.history_server}/ws/v1/history"
        deadline = time.monotonic() + _HISTORY_SECONDS
        url = f"{history}/mapreduce/jobs/{self.job}/tasks/{task}/attempts"
        while not (answer := self.yarn.glance(url)):
            if time.monotonic() > deadline or not self.yarn.glance(f"{history}/info"):
                return []
            time.sleep(0.5)
        attempts = [
            FailedAttempt(
                it["id"],
                it.get("diagnostics", ""),
                it.get("nodeHttpAddress", ""),
                it.get("assignedContainerId", ""),
            )
            for it in listed((answer["taskAttempts"] or {}).get("taskAttempt"))
            if it["state"] == "FAILED"
        ]
        return sorted(attempts, key=lambda attempt: int(attempt.id.rpartition("_")[2]))

    def kill(self, node_heartbeat: float) -> None:
        """End it unless it has ended, and wait until its tasks can write no more."""
        if not self._may_be_running:
            return
        deadline = time.monotonic() + _KILL_SECONDS
        request = element("appstate", {"state": "KILLED"})
        with suppress(HowdahError):
            while self._may_be_running and time.monotonic() < deadline:
                answer = self.yarn.call("PUT", f"apps/{self.id}/state", request).json()
                self._may_be_running = answer["state"] not in _ENDED
                time.sleep(0.05)
        # Nodes hear of it with their next heartbeat.
        time.sleep(node_heartbeat + _SECONDS_TO_END_A_CONTAINER)
        if self._may_be_running:
            _log.warning("The job may still be running. Run: yarn application -kill %s", self.id)

    def _describe(self) -> Any:
        app = self.yarn.get(f"apps/{self.id}")["app"]
        # The proxy may be a server of its own, and moves with a failover.
        self.tracking_url = app.get("trackingUrl") or self.tracking_url
        return app
