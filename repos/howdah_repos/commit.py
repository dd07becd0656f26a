"""The repository kind "git": the modules of one commit.

Three immutable cache entries stand behind a run: the commit's objects, an index of its modules,
and each module's files. When all three exist, only the ref is checked, and the store, which
brings in GitPython, is never imported.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from howdah import cache
from howdah.errors import HowdahError
from howdah.folders import cache_dir
from howdah.manifest import MANIFEST
from howdah.repository import Checkout, RepositorySpec
from howdah_repos.process import NO_GIT
from howdah_repos.remote import Remote, check_ref, check_subfolder

if TYPE_CHECKING:
    from howdah_repos.store import Store

Index = dict[str, tuple[str, bytes | None]]
"""Each module's tree id and manifest. A manifest that is a symbolic link is None."""

_FULL_ID = re.compile("[0-9a-f]{40}")
_SHORT_ID = re.compile("[0-9a-f]{4,39}")


class GitCommit:
    """What a ref stood for when this was made. It outlasts force-pushes and pruning."""

    def __init__(self, spec: RepositorySpec, offline: bool) -> None:
        self._remote = Remote(spec.url)
        self._offline = offline
        self._path = check_subfolder(spec.path)
        self.location = self._remote.location
        self._prefix = _key(self.location)
        self.commit = self._resolve(check_ref("HEAD" if spec.ref is None else spec.ref))
        index = cache.entry("indexes", f"{self.commit}-{_key(self._path)}", self._write_index)
        self._index = msgspec.msgpack.decode((index / "index").read_bytes(), type=Index)

    def manifests(self) -> Mapping[str, bytes]:
        return _Manifests(self._index)

    def tree(self, module: str) -> str:
        return self._index[module][0]

    def checkout(self, module: str) -> Checkout:
        tree = self.tree(module)
        folder = cache.entry("modules", tree, lambda draft: self._extract(module, draft))
        return Checkout(folder, tree, self.commit, dirty=False)

    def _resolve(self, ref: str) -> str:
        """Return the commit that a ref stands for, with its objects held in the cache."""
        if _FULL_ID.fullmatch(ref.lower()):
            return self._obtain(ref.lower(), ref)
        note = cache.hold("refs", f"{self._prefix}-{_key(ref)}")
        noted = note.read_text(errors="replace") if note.exists() else ""
        last = noted if _FULL_ID.fullmatch(noted) else None
        commit = last if self._offline else self._remote.find(ref)
        commit = self._obtain(commit or self._expand(ref), ref)
        if commit != last:
            with cache.scratch("refs") as folder:
                (folder / "note").write_text(commit)
                (folder / "note").replace(note)
        return commit

    def _expand(self, ref: str) -> str:
        """Take a ref that is no branch or tag as the start of a commit's id."""
        if not _SHORT_ID.fullmatch(short := ref.lower()):
            raise self._not_cached(ref) if self._offline else self._remote.missing(ref)
        if len(cached := self._cached(short)) == 1:
            return cached[0].name.partition("-")[2]
        if self._offline:
            raise self._not_cached(ref)
        if commit := self._remote.expand(short):
            return commit
        with cache.scratch("git") as folder, _store(folder) as store:
            return store.search(self._remote, short)

    def _obtain(self, commit: str, ref: str) -> str:
        if not _FULL_ID.fullmatch(commit):
            raise HowdahError(f"{self.location} uses SHA-256 ids. Use a SHA-1 repository.")
        key = f"{self._prefix}-{commit}"
        if not cache.hold("git", key).exists():
            if self._offline:
                raise self._not_cached(ref)
            with cache.exclusive("refs", key):
                cache.entry("git", key, lambda draft: self._fetch(commit, draft))
        return commit

    def _intact_store(self) -> Store:
        """Open the commit's objects, having fetched them again if they are damaged."""
        key = f"{self._prefix}-{self.commit}"
        if not cache.find("git", key):
            self._obtain(self.commit, self.commit)
        return _store(cache.hold("git", key))

    def _fetch(self, commit: str, draft: Path) -> None:
        with _store(draft) as store:
            earlier = [cache.find("git", path.name) for path in self._cached()[-1:]]
            store.fetch(self._remote, commit, next(iter(earlier), None))

    def _cached(self, start: str = "") -> list[Path]:
        """List this remote's commits in the cache, the last used at the end."""
        with cache.steady():
            return sorted(cache_dir("git").glob(f"{self._prefix}-{start}*"), key=os.path.getmtime)

    def _write_index(self, draft: Path) -> None:
        with self._intact_store() as store:
            index = store.index(self.commit, self._path, self.location)
        (draft / "index").write_bytes(msgspec.msgpack.encode(index))

    def _extract(self, module: str, draft: Path) -> None:
        from howdah_repos.writing import write_module

        with self._intact_store() as store:
            write_module(module, store.files(module, self.tree(module)), draft)

    def _not_cached(self, ref: str) -> HowdahError:
        return HowdahError(
            f"{ref} of {self.location} is not in the cache. Run once without --offline."
        )


class _Manifests(Mapping[str, bytes]):
    """Refuses a linked manifest only when it is read, so that it spoils no other module."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def __getitem__(self, module: str) -> bytes:
        if (manifest := self._index[module][1]) is None:
            raise HowdahError(f"{module}/{MANIFEST} is a symbolic link. Make it a plain file.")
        return manifest

    def __contains__(self, module: object) -> bool:
        return module in self._index

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)


def _store(folder: Path) -> Store:
    try:
        from howdah_repos.store import Store
    except ImportError as error:  # GitPython looks for Git as it is imported.
        raise HowdahError(NO_GIT) from error
    return Store(folder)


def _key(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
