"""Jars pinned by SHA-256: downloaded once, checked, and kept in the cache under their checksum."""

import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import TypeVar

from howdah import cache
from howdah.errors import HowdahError, counted
from howdah_hadoop.versions.maven import Remote, artifact_path, download, user_remote

_AREA = "jars"
_PARALLEL_DOWNLOADS = 8
_T = TypeVar("_T")


def fetch_jars(jars: Mapping[str, str], *, offline: bool = False) -> list[Path]:
    """Return the local paths, in order, of jars given as Maven coordinates and SHA-256."""
    missing = {name: sha for name, sha in jars.items() if not cache.find(_AREA, sha)}
    if missing and offline:
        others = f" and {counted(len(missing) - 1, 'more jar')} are" if len(missing) > 1 else " is"
        raise HowdahError(
            f"{next(iter(missing))}{others} not in the cache. Run once without --offline."
        )
    if missing:
        _fetch_all(missing)
    return [next(cache.hold(_AREA, sha256).iterdir()) for sha256 in jars.values()]


def checksum_of(coordinates: str) -> str:
    """Download a jar that is not pinned yet, and return its SHA-256."""
    digest = hashlib.sha256()
    for block in download(user_remote(), coordinates):
        digest.update(block)
    return digest.hexdigest()


def _fetch_all(jars: Mapping[str, str]) -> None:
    from concurrent.futures import ThreadPoolExecutor, as_completed

    remote = user_remote()
    title = f"Fetching {counted(len(jars), 'jar')} from {remote.url}"
    pool = ThreadPoolExecutor(_PARALLEL_DOWNLOADS)
    try:
        fetches = [pool.submit(_fetch, remote, name, sha256) for name, sha256 in jars.items()]
        for fetch in _with_progress(as_completed(fetches), title, len(jars)):
            fetch.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _with_progress(steps: Iterable[_T], title: str, total: int) -> Iterator[_T]:
    print(title, file=sys.stderr)
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(steps, "", total, console=Console(stderr=True), transient=True)
    else:
        for done, step in enumerate(steps, 1):
            yield step
            if done % 50 == 0:
                print(f"  {done} of {total}", file=sys.stderr)


def _fetch(remote: Remote, coordinates: str, sha256: str) -> None:
    def build(folder: Path) -> None:
        digest = hashlib.sha256()
        with (folder / PurePosixPath(artifact_path(coordinates)).name).open("wb") as file:
            for block in download(remote, coordinates):
                digest.update(block)
                file.write(block)
        if digest.hexdigest() != sha256:
            raise HowdahError(
                f"{coordinates} from {remote.url} has the SHA-256 {digest.hexdigest()}, but "
                f"{sha256} is pinned. It was discarded. Check the repository, and any proxy "
                "on the way to it."
            )

    cache.entry(_AREA, sha256, build)
