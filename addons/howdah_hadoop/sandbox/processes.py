"""The processes of one sandbox.

They are known by a mark in their environment, which containers inherit, and never by a saved
process id. So none is missed after a crash, and no stranger that has been given an old id is hit.
"""

import contextlib
import hashlib
import ipaddress
import os
import time
from pathlib import Path

import psutil

from howdah.errors import HowdahError

MARK = "HOWDAH_SANDBOX"
SERVICE = "HOWDAH_SANDBOX_SERVICE"
_END_SECONDS = 20


def mark_of(folder: Path) -> str:
    return hashlib.sha256(bytes(folder.resolve())).hexdigest()[:32]


def processes(folder: Path) -> list[psutil.Process]:
    """The sandbox's live servers and containers, and all that they have started."""
    found: set[psutil.Process] = set()
    for process, _ in _marked(folder):
        with contextlib.suppress(psutil.Error):
            found.update([process, *process.children(recursive=True)])
    return list(found)


def running_services(folder: Path) -> dict[str, int]:
    """The process ids of the live servers, by name."""
    services: dict[str, int] = {}
    for process, service in _marked(folder):
        # A server's helpers inherit its name, but only the server leads a session.
        with contextlib.suppress(ProcessLookupError):
            if service and os.getsid(process.pid) == process.pid:
                services[service] = process.pid
    return services


def exposed_addresses(folder: Path) -> list[str]:
    """The addresses other than loopback on which the sandbox listens."""
    exposed = []
    for process in processes(folder):
        with contextlib.suppress(psutil.NoSuchProcess):
            exposed += [
                f"{socket.laddr.ip}:{socket.laddr.port}"
                for socket in process.net_connections("tcp")
                if socket.status == psutil.CONN_LISTEN
                and not ipaddress.ip_address(socket.laddr.ip).is_loopback
            ]
    return exposed


def end_processes(folder: Path) -> None:
    """Kill them all, again and again, since a NodeManager may just be starting a container."""
    deadline = time.monotonic() + _END_SECONDS
    dying: set[psutil.Process] = set()
    while dying := set(filter(_is_alive, dying.union(processes(folder)))):
        if time.monotonic() > deadline:
            ids = ", ".join(str(process.pid) for process in dying)
            raise HowdahError(f"The sandbox's processes {ids} do not end. Try again.")
        for process in dying:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.05)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _marked(folder: Path) -> list[tuple[psutil.Process, str | None]]:
    mark = mark_of(folder)
    marked = []
    for pid in psutil.pids():
        # Some systems report the environment of a process that has just ended as an OSError.
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            environment = process.environ()
            if environment.get(MARK) == mark:
                marked.append((process, environment.get(SERVICE)))
    return marked
