"""The repository kinds "workspace" and "armed": uncommitted work, copied to the cache."""

import os
from collections.abc import Iterable, Iterator
from functools import cache as memoize
from pathlib import Path

from howdah import cache
from howdah.errors import HowdahError
from howdah.manifest import MANIFEST
from howdah.repository import Checkout, RepositorySpec
from howdah_repos.files import parents, submodule, tree_id
from howdah_repos.folder import Folder, is_module, subfolders
from howdah_repos.worktree import WorkTree, is_checkout

MARKER = "LOCAL"
_DEEPEST = 3


class Workspace(Folder):
    """Every module in a folder, less what Git ignores and what is private to this machine."""

    def __init__(self, spec: RepositorySpec, offline: bool) -> None:
        # Modules that were asked for although the checkout around them ignores them.
        self._outsiders: dict[Path, WorkTree] = {}
        super().__init__(spec, offline)

    def checkout(self, module: str) -> Checkout:
        files = self._files(module)
        tree = tree_id(files)

        def write(draft: Path) -> None:
            from howdah_repos.writing import write_module

            write_module(module, files, draft)

        folder = cache.entry("modules", tree, write)
        commit = self._worktree(self._folders[module]).committed()
        return Checkout(folder, tree, commit, dirty=True)

    def _find_modules(self) -> dict[str, Path]:
        found = super()._find_modules()
        if not found or is_module(self._root):
            return {name: self._admit(folder) for name, folder in found.items()}
        asked = {
            f"{name}/{MANIFEST}": name
            for name, folder in found.items()
            if not (folder.is_symlink() or is_checkout(folder))
        }
        for name in found.keys() - asked.values():
            self._admit(found[name])
        ignored = self._worktree(self._root).ignored(["", *asked])
        if "" in ignored:
            root = self._root.resolve()
            ignored = WorkTree(root, root).ignored(asked)
            self._outsiders |= {found[name]: WorkTree(root / name, root) for name in asked.values()}
        for manifest in ignored:
            del found[asked[manifest]]
        return found

    def _admit(self, folder: Path) -> Path:
        """Take a module that the user named, even from a place that Git ignores."""
        if self._worktree(folder).ignored([MANIFEST]):
            self._outsiders[folder] = WorkTree(folder.resolve(), folder.resolve())
        return folder

    def _worktree(self, folder: Path) -> WorkTree:
        return self._outsiders.get(folder) or WorkTree.at(folder, self._root)

    def _paths(self, folder: Path) -> Iterable[str]:
        worktree = self._worktree(folder)
        tracked, untracked = worktree.files()
        if MARKER in tracked and not _has_committed_marker(worktree):
            tracked.remove(MARKER)
        is_link = memoize(lambda path: os.path.islink(folder / path))
        is_private = memoize(lambda path: _is_private(folder / path))
        for path in sorted(tracked | (untracked - {MARKER}) | {MANIFEST}):
            if path not in tracked and any(map(is_private, [*parents(path), path])):
                continue
            if path.endswith("/"):
                raise submodule(folder.name, path.rstrip("/"))
            if not any(map(is_link, parents(path))):  # The index may predate the link.
                yield path


class StandingWorkspace(Workspace):
    """The modules that are armed with an uncommitted marker, up to three folders deep."""

    def _find_modules(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for folder in _marked(self._root, _DEEPEST):
            if _has_committed_marker(self._worktree(folder)):
                continue
            if not found.setdefault(folder.name, self._admit(folder)).samefile(folder):
                raise HowdahError(
                    f"The module {folder.name!r} is armed in both {found[folder.name]} and "
                    f"{folder}. Remove the file {MARKER} from one."
                )
        return found


def _marked(folder: Path, depth: int) -> Iterator[Path]:
    if is_module(folder):
        if os.path.isfile(folder / MARKER):
            yield folder
    elif depth:
        for child in subfolders(folder):
            yield from _marked(child, depth - 1)


def _has_committed_marker(worktree: WorkTree) -> bool:
    return worktree.committed(f"HEAD:./{MARKER}") is not None


def _is_private(path: Path) -> bool:
    """Tell a dot-file, bytecode or a virtual environment."""
    return (
        path.name.startswith(".")
        or path.name == "__pycache__"
        or any(os.path.exists(path / sign) for sign in ("pyvenv.cfg", "conda-meta"))
    )
