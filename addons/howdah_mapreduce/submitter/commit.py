"""Makes an output folder appear whole, or not at all.

Tasks write to `new` in a hidden draft beside the output, which one rename publishes. To
overwrite, the old output is first renamed to `old` in the draft, from where it can be recovered.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from howdah.errors import HowdahError
from howdah_mapreduce.storage.files import Files

INVENTORY = "_howdah.json"
INVENTORY_FORMAT = 1

_SUCCESS = "_SUCCESS"
_OWNER = "owner"


class OutputFolder:
    """One run's claim on an output path. Creating it changes nothing."""

    def __init__(self, files: Files, path: str, run: str, overwrite: bool = False) -> None:
        self._run = run
        self.path = files.absolute(path)
        self._shown = path
        self._files = files
        self._system = files[self.path]
        self._overwrite = overwrite
        parent, _, name = self.path.rpartition("/")
        self._parent = f"{parent}/"
        tag = name if len(name) < 50 else f"{zlib.crc32(os.fsencode(name)):08x}"
        self._prefix = f"{parent}/.{tag}.howdah-"
        self._draft = self._prefix + run
        self.new = f"{self._draft}/new"
        self.shelf = f"{parent}/.{tag}.kept-{run}"

    def check(self, inputs: Iterable[str]) -> None:
        """Recover what earlier runs left, and refuse a path that can't be used."""
        self._recover()
        if self._check_existing() and (inside := self._first_inside(inputs)):
            raise HowdahError(
                f"The output {self._shown} holds the input {inside}. Choose another output."
            )

    def is_published(self) -> bool:
        """Tell whether this run's output is in place."""
        return self._inventory().get("run") == self._run

    def begin(self, outlives_process: bool = False) -> None:
        """Create the draft. Other runs clear it away once this process is dead, unless told."""
        try:
            self._system.make_folder(self._parent)
            self._system.make_folder(self._draft, private=True)
        except OSError as error:
            raise HowdahError(
                f"Can't create the output {self._shown}: {error}. Choose another place for it."
            ) from error
        owner = f"{_host()} {'cluster' if outlives_process else os.getpid()}"
        self._system.write(f"{self._draft}/{_OWNER}", owner.encode())
        self._system.make_folder(self.new)

    def commit(self, names: Iterable[str], facts: Mapping[str, Any]) -> None:
        """Publish the draft, which holds the named files."""
        inventory = {"format": INVENTORY_FORMAT, "run": self._run, **facts, "files": sorted(names)}
        content = json.dumps(inventory, indent=2, default=str).encode()
        self._system.write(f"{self.new}/{INVENTORY}", content)
        self._system.write(f"{self.new}/{_SUCCESS}", b"")
        if self._check_existing():
            self._system.rename(self.path, f"{self._draft}/old")
        try:
            self._system.rename(self.new, self.path)
        except OSError as error:
            if self._system.stat(self.path):
                self._system.remove(f"{self._draft}/old")
                raise HowdahError(
                    f"Another run finished the output {self._shown} first, and it was kept."
                ) from error
            raise

    def close(self) -> None:
        """Remove the draft, having put back an old output that was not replaced."""
        self._settle(self._draft)

    def _settle(self, draft: str) -> None:
        self._undo_swap(draft)
        self._system.remove(draft)

    def _undo_swap(self, draft: str) -> None:
        old, system = f"{draft}/old", self._system
        if system.stat(old) and system.stat(f"{draft}/new"):
            if system.stat(self.path):
                raise HowdahError(
                    f"An interrupted run left the earlier {self._shown} in {old}, and something "
                    f"else has taken its place. Keep what you need, and remove {draft}."
                )
            system.rename(old, self.path)

    def _recover(self) -> None:
        parent = self._system.stat(self._parent)
        for entry in self._system.children(self._parent) if parent and parent.is_folder else ():
            if entry.path == self._draft:  # This run is being taken over.
                self._undo_swap(self._draft)
            elif entry.path.startswith(self._prefix) and not entry.link:
                with suppress(PermissionError, FileNotFoundError):  # Another user's, or just gone.
                    if self._is_abandoned(entry.path):
                        self._settle(entry.path)

    def _is_abandoned(self, draft: str) -> bool:
        with self._system.open(f"{draft}/{_OWNER}") as file:
            host, _, pid = file.read().decode(errors="replace").rpartition(" ")
        if host == _host() and pid.isdigit():
            try:
                os.kill(int(pid), 0)
            except ProcessLookupError:
                return True
        # Of a run elsewhere we know only this: a swap that is caught halfway has stopped.
        return bool(self._system.stat(f"{draft}/old") and not self._system.stat(self.path))

    def _check_existing(self) -> bool:
        """Tell whether there is an output to replace. Raise if there is one that must stay."""
        existing = self._system.stat(self.path)
        if existing is None:
            return False
        if not self._overwrite:
            raise HowdahError(
                f"The output {self._shown} exists. Choose another, or pass --overwrite."
            )
        stranger = next(self._strangers(), None) if existing.is_folder else self._shown
        if stranger:
            raise HowdahError(
                f"Can't overwrite {self._shown}: Howdah did not write {stranger}. "
                "Move that away, or choose another output."
            )
        return True

    def _inventory(self) -> dict[str, Any]:
        try:
            with self._system.open(f"{self.path}/{INVENTORY}") as file:
                found = dict(json.load(file))
            return {"run": found.get("run"), "files": {INVENTORY, _SUCCESS, *found["files"]}}
        except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
            return {}

    def _strangers(self) -> Iterator[str]:
        known = self._inventory().get("files", ())
        for entry in self._files.walk(self.path):
            if entry.link or entry.path[len(self.path) + 1 :] not in known:
                yield entry.path

    def _first_inside(self, paths: Iterable[str]) -> str | None:
        return next((path for path in paths if path.startswith(f"{self.path}/")), None)


def _host() -> str:
    # Process ids mean nothing across containers, which may share a host name.
    namespace = "/proc/self/ns/pid"
    return f"{os.uname().nodename}/{os.stat(namespace).st_ino if os.path.exists(namespace) else ''}"
