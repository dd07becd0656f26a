"""A user's folder in HDFS: `archives`, which never change, and a folder in `runs` for each run.

A run lists the archives that it uses before it looks for them, and pruning announces itself
before it reads those lists. So one of the two always sees the other.
"""

from __future__ import annotations

import logging
import os
import posixpath
import tempfile
import time
from collections.abc import Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from howdah.errors import HowdahError
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.hdfs import Status
from howdah_mapreduce.engines.archives import Archive
from howdah_mapreduce.engines.engine import PARALLEL_CALLS

FOLDER_KEY = "howdah.folder"

_LEASE = "uses-"
_PRUNING_SECONDS = 120
_ABANDONED_SECONDS = 24 * 3600
_STICKY = 0o1000

_log = logging.getLogger("howdah")


class Store:
    """Creates nothing until it is written to."""

    def __init__(self, cluster: HadoopCluster) -> None:
        self.hdfs = cluster.file_system()
        self._chosen = cluster.configuration.text(FOLDER_KEY)
        self.uploaded: list[str] = []

    @cached_property
    def root(self) -> str:
        """The folder, which only its owner can enter, replace or rename."""
        root = self.hdfs.absolute(self._chosen or f"{self.hdfs.home()}/.howdah")
        try:
            for folder in (root, f"{root}/archives", f"{root}/runs"):
                self.hdfs.make_folder(folder, private=True)
        except PermissionError as error:
            raise HowdahError(
                f"Howdah can't keep its files in {root}: {error.strerror}. Have a home folder "
                f"made for you in HDFS, or set {FOLDER_KEY} in core-site.xml to a folder of yours."
            ) from None
        self._check_parent(posixpath.dirname(root))
        return root

    def run_folder(self, run: str) -> str:
        return f"{self.root}/runs/{run}"

    def provide(self, run: str, archives: Sequence[Archive]) -> list[Status]:
        """Upload the archives that are missing, and keep all from pruning while the run lasts."""
        names = "\n".join(archive.name for archive in archives).encode()
        self.hdfs.write(f"{self.run_folder(run)}/{_LEASE}{os.urandom(4).hex()}", names)
        while self._is_being_pruned():
            time.sleep(0.5)
        return self.put(f"{self.root}/archives", archives)

    def put(self, folder: str, archives: Sequence[Archive]) -> list[Status]:
        """Make sure that archives are in a folder. Each appears whole or not at all."""
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            return list(pool.map(lambda archive: self._put(folder, archive), archives))

    def archives(self) -> list[Status]:
        """List the archives, without those that are on their way."""
        found = self.hdfs.statuses(f"{self.root}/archives")
        return [status for status in found if not name_of(status).startswith(".")]

    def in_use(self) -> set[str]:
        """Return the names of the archives that runs use."""
        names: set[str] = set()
        for run in self.hdfs.statuses(f"{self.root}/runs"):
            with suppress(FileNotFoundError):  # The run has just ended.
                for file in self.hdfs.statuses(run.path):
                    if name_of(file).startswith(_LEASE):
                        with self.hdfs.open(file.path) as lease:
                            names.update(lease.read().decode().split())
        return names

    def prune(self, keep: Set[str], running: Set[str]) -> list[Status]:
        """Remove the archives that are neither kept nor in use, and return them.

        A run that is not `running`, and has been still for a day, has lost its submitter.
        """
        for run in self.hdfs.statuses(f"{self.root}/runs"):
            if _age(run) > _ABANDONED_SECONDS and name_of(run).lower() not in running:
                self.hdfs.remove(run.path)
        removed = []
        with self._pruning() as deadline:
            spared = {*keep, *self.in_use()}
            for archive in self.hdfs.statuses(f"{self.root}/archives"):
                is_arriving = (
                    name_of(archive).startswith(".") and _age(archive) < _ABANDONED_SECONDS
                )
                if name_of(archive) not in spared and not is_arriving:
                    if time.monotonic() > deadline:
                        _log.warning("Runs may be waiting, so the rest is left for another prune.")
                        break
                    self.hdfs.remove(archive.path)
                    removed.append(archive)
        return removed

    @contextmanager
    def _pruning(self) -> Iterator[float]:
        notice = f"{self.root}/pruning-{os.urandom(4).hex()}"
        deadline = time.monotonic() + _PRUNING_SECONDS / 2
        self.hdfs.make_folder(notice)
        try:
            yield deadline
        finally:
            self.hdfs.remove(notice)

    def _is_being_pruned(self) -> bool:
        notices = (it for it in self.hdfs.statuses(self.root) if name_of(it).startswith("pruning-"))
        return any(_age(notice) < _PRUNING_SECONDS for notice in notices)

    def _put(self, folder: str, archive: Archive) -> Status:
        path = f"{folder}/{archive.name}"
        if not (status := self.hdfs.status(path)):
            with tempfile.TemporaryDirectory(prefix="howdah-") as scratch:
                file = archive.build(Path(scratch))
                _log.info("Uploading %s (%s)", archive.name, megabytes(file.stat().st_size))
                with file.open("rb") as content:
                    status = self.hdfs.publish(path, content)
            self.uploaded.append(archive.name)
        if status.owner != self.hdfs.user or status.permission & 0o022:
            raise HowdahError(
                f"{path} may hold another user's code: its owner is {status.owner}, and its mode "
                f"is {status.permission:o}. Delete it, and run again."
            )
        return status

    def _check_parent(self, folder: str) -> None:
        parent, top = self.hdfs.status(folder), self.hdfs.status("/")
        assert parent and top
        is_open = parent.permission & 0o022 and not parent.permission & _STICKY
        if is_open or parent.owner not in (self.hdfs.user, top.owner):
            raise HowdahError(
                f"Other users could replace the code that Howdah keeps under {folder}: its owner "
                f"is {parent.owner}, and its mode is {parent.permission:o}. Make it yours with "
                f"mode 755, or set {FOLDER_KEY} in core-site.xml to a folder in one that is."
            )


def name_of(status: Status) -> str:
    return posixpath.basename(status.path)


def megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"


def _age(status: Status) -> float:
    return time.time() - status.modified_ms / 1000
