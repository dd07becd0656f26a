"""The repository kind "folder", and what workspaces share with it: modules on a local disk."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from howdah.errors import HowdahError
from howdah.manifest import MANIFEST
from howdah.repository import Checkout, RepositorySpec
from howdah.schema import MAX_TOML_BYTES
from howdah_repos.files import File, read_files, tree_id
from howdah_repos.remote import Remote, check_subfolder


class Folder:
    """The modules in a plain folder, used where they are."""

    def __init__(self, spec: RepositorySpec, offline: bool) -> None:
        self.location = Remote(spec.url).location
        if spec.ref is not None:
            raise HowdahError(f"{self.location} is a {spec.kind}, with no refs. Drop {spec.ref!r}.")
        self._root = Path(self.location, check_subfolder(spec.path))
        self._folders = self._find_modules()
        self._manifests = {name: _read_manifest(path) for name, path in self._folders.items()}
        self._trees: dict[str, str] = {}

    def manifests(self) -> Mapping[str, bytes]:
        return self._manifests

    def tree(self, module: str) -> str:
        if module not in self._trees:
            try:
                self._trees[module] = tree_id(self._files(module))
            except HowdahError as refusal:
                self._trees[module] = str(refusal)  # It changes when the fault is mended.
        return self._trees[module]

    def checkout(self, module: str) -> Checkout:
        return Checkout(self._folders[module], tree_id(self._files(module)), None, dirty=False)

    def _find_modules(self) -> dict[str, Path]:
        if not self._root.is_dir():
            raise HowdahError(f"{self._root} is not a folder. Name one that holds modules.")
        found = [self._root] if is_module(self._root) else filter(is_module, subfolders(self._root))
        return {folder.name: folder for folder in found}

    def _paths(self, folder: Path) -> Iterable[str]:
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
            yield from (os.path.relpath(f"{parent}/{name}", folder) for name in names + folders)

    def _files(self, module: str) -> list[File]:
        folder = self._folders[module]
        return read_files(module, folder, self._paths(folder), self._manifests[module])


def is_module(folder: Path) -> bool:
    return os.path.isfile(f"{folder}/{MANIFEST}")


def subfolders(folder: Path) -> Iterator[Path]:
    """Yield the folders that are not hidden. One that is missing or closed to us has none."""
    _, names, _ = next(os.walk(folder), ("", [], []))
    return (folder / name for name in sorted(names) if not name.startswith("."))


def _read_manifest(folder: Path) -> bytes:
    with open(f"{folder}/{MANIFEST}", "rb") as file:
        return file.read(min(os.fstat(file.fileno()).st_size, MAX_TOML_BYTES + 1))
