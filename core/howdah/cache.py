"""Cache entries: keyed by content, published by rename, and never changed afterwards.

An entry is `CACHE/AREA/KEY`. A process lists the entries that it uses in a lease file, which it
keeps locked for as long as it lives, and pruning spares whatever a locked lease lists.
"""

import atexit
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TextIO

from howdah import seals
from howdah.folders import cache_dir

_GUARD = ".guard"
_LEASES = ".leases"


def entry(area: str, key: str, build: Callable[[Path], object]) -> Path:
    """Return an entry. If it is missing, `build` first fills an empty folder that becomes it."""
    if path := find(area, key):
        return path
    path = cache_dir(area) / key
    with scratch(area) as draft:
        build(draft)
        seals.seal(draft, path)
        try:
            draft.rename(path)
        except OSError:
            if not path.exists():  # Otherwise another process published the same content.
                raise
    return path


def find(area: str, key: str) -> Path | None:
    """Return an entry if it is there and intact. A damaged one is removed."""
    path = hold(area, key)
    with suppress(FileNotFoundError):
        if seals.is_intact(path):
            return path
        with scratch("trash") as trash:
            path.rename(trash / key)
    return None


def hold(area: str, key: str) -> Path:
    """Return an entry's path, safe from pruning until this process ends. It may not exist yet."""
    path = cache_dir(area) / key
    with steady():
        print(f"{area}/{key}", file=_lease(cache_dir(_LEASES), os.getpid()), flush=True)
        with suppress(FileNotFoundError):
            os.utime(path)
    return path


def steady() -> AbstractContextManager[None]:
    """Keep pruning out for a moment, to look over entries that are not held."""
    return _locked(cache_dir() / _GUARD, fcntl.LOCK_SH)


def exclusive(area: str, key: str) -> AbstractContextManager[None]:
    """Make processes take turns at some work, so that only the first of them need do it."""
    return _locked(hold(area, f"{key}.lock"), fcntl.LOCK_EX)


@contextmanager
def scratch(area: str) -> Iterator[Path]:
    """Lend an empty folder beside an area's entries. If this process dies, pruning removes it."""
    folder = hold(area, f".draft-{os.urandom(8).hex()}")
    folder.mkdir()
    try:
        yield folder
    finally:
        _remove(folder)


def entries() -> list[Path]:
    """List every entry of every area."""
    return sorted(cache_dir().glob("[!.]*/*"))


def size(path: Path) -> int:
    """Count the bytes in an entry. Hard links to one file share its bytes."""
    total = 0
    for file in [path, *path.rglob("*")]:
        with suppress(FileNotFoundError):
            status = file.lstat()
            total += status.st_size // max(status.st_nlink, 1)
    return total


def prune(unused_seconds: float) -> tuple[int, int]:
    """Remove entries that have gone unused for so long. Return their number and bytes."""
    with scratch("trash") as trash:
        with _locked(cache_dir() / _GUARD, fcntl.LOCK_EX):
            held, now = _held(), time.time()
            for path in entries():
                if f"{path.parent.name}/{path.name}" in held:
                    continue
                with suppress(FileNotFoundError):
                    if path.name.startswith(".") or now - path.lstat().st_mtime >= unused_seconds:
                        path.rename(trash / f"{path.parent.name}-{path.name}")
            seals.forget_unused(held)
        removed = list(trash.iterdir())
        return len(removed), sum(map(size, removed))


def _held() -> set[str]:
    held: set[str] = set()
    for path in cache_dir(_LEASES).iterdir():
        with suppress(FileNotFoundError), path.open() as lease:
            try:
                fcntl.flock(lease, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                held.update(lease.read().splitlines())
            else:
                path.unlink()
    return held


@cache
def _lease(folder: Path, pid: int) -> TextIO:
    path = folder / f"{pid}-{os.urandom(4).hex()}"
    lease = path.open("w")
    fcntl.flock(lease, fcntl.LOCK_EX)

    @atexit.register
    def release() -> None:
        if os.getpid() == pid:  # Not in a forked child.
            path.unlink(missing_ok=True)
        lease.close()

    return lease


@contextmanager
def _locked(path: Path, mode: int) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield


def _remove(folder: Path) -> None:
    if folder.exists():
        import shutil

        shutil.rmtree(folder, ignore_errors=True)
