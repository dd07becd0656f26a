"""The files that travel to the nodes, each named after its content."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Callable, Container, Iterable, Iterator, Set
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from howdah.packages import Platform
from howdah_mapreduce.engines.nodes import LIBRARIES, MODULE, PACKAGES, RUNTIME

if TYPE_CHECKING:
    from howdah.lock import Layout, Lock, LockedModule
    from howdah.runtime import Runtime
    from howdah_mapreduce.engines.engine import Context
    from howdah_mapreduce.work import Stage


class Archive(NamedTuple):
    """A file for a cluster's nodes. It is built only if the cluster lacks it."""

    link: str  # What tasks call it.
    name: str  # Its file's name on the cluster.
    build: Callable[[Path], Path]  # Returns the file, which it may make in the given folder.


def runtime_archive(platform: Platform) -> Archive:
    """Howdah's own packages, with bytecode."""
    from importlib_metadata import distribution

    from howdah.version import __version__

    plugins = distribution("howdah").entry_points.select(group="howdah")
    sources = dict(_sources({plugin.module.partition(".")[0] for plugin in plugins}))

    def build(scratch: Path) -> Path:
        for name, content in sources.items():
            (scratch / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / "files" / name).write_bytes(content)
        _compile(scratch / "files", platform)
        return pack(scratch / "files", scratch)

    content = _digest(part for name in sorted(sources) for part in (name.encode(), sources[name]))
    name = f"runtime-{__version__}-py{platform.python}-{content}.tar.gz"
    return Archive(RUNTIME, name, build)


def stage_libraries(context: Context, stage: Stage) -> frozenset[str]:
    """Return the import names that a stage's formats and file systems need."""
    systems = stage.files.systems.values()
    of_systems = (name for system in systems for name in getattr(system, "libraries", ()))
    return frozenset([*context.libraries, *of_systems])


def libraries_archive(runtime: Runtime, imports: Iterable[str], platform: Platform) -> Archive:
    """Libraries of Howdah's own environment, at the versions that are installed there."""
    folder = runtime.installer().like_installed(sorted(imports), platform).folder
    return _packages_archive(LIBRARIES, folder, platform)


def job_archives(
    lock: Lock, layout: Layout, platform: Platform, without: Container[str] = ()
) -> list[Archive]:
    """Return the job's modules, other than those named, and the packages that they need."""
    wanted = [
        module_archive(name, locked, Path(layout.modules[name]))
        for name, locked in lock.modules.items()
        if name not in without
    ]
    if layout.packages:
        wanted.append(_packages_archive(PACKAGES, Path(layout.packages), platform))
    return wanted


def _packages_archive(link: str, folder: Path, platform: Platform) -> Archive:
    """A folder from the installer, whose name is its content id."""

    def build(scratch: Path) -> Path:
        if platform.python == Platform.current().python:  # Then it has its bytecode.
            return pack(folder, scratch)
        _compile(shutil.copytree(folder, scratch / "files", symlinks=True), platform)
        return pack(scratch / "files", scratch)

    name = f"{link.removeprefix('howdah-')}-py{platform.python}-{folder.name[:32]}.tar.gz"
    return Archive(link, name, build)


def module_archive(name: str, locked: LockedModule, folder: Path) -> Archive:
    """A module's files, without the settings of its clusters, which may hold secrets."""

    def build(scratch: Path) -> Path:
        return pack(root := folder.resolve(), scratch, cluster_settings(locked, root))

    return Archive(MODULE.format(name), f"module-{name}-{locked.tree}.tar.gz", build)


def cluster_settings(locked: LockedModule, root: Path) -> set[Path]:
    """Return the paths in a module's real folder that describe clusters."""
    private = set()
    for component, table in locked.components.items():
        if table["type"].endswith(".configuration"):
            site = root / component
            private |= {manifest := root / "module.toml", manifest.resolve()}
            private |= {site, *(path.resolve() for path in [site, *site.rglob("*")])}
            private |= _included(site, root)
    return private


def _included(site: Path, root: Path) -> set[Path]:
    """Find the files of a module that site files include, which is where keys are often kept."""
    found: set[Path] = set()
    pending = list(site.rglob("*.xml"))
    while pending:
        file = pending.pop()
        hrefs = re.findall(
            rb"href\s*=\s*['\"]([^'\"\0]+)", file.read_bytes() if file.is_file() else b""
        )
        for href in map(os.fsdecode, hrefs):
            targets = {(base / href).resolve() for base in (site, file.parent)} - found
            pending += [target for target in targets if target.is_relative_to(root)]
            found |= targets
    return {target for target in found if target.is_file()}


def side_archive(link: str, path: Path) -> Archive:
    """A side file in an archive of its own, which keeps its name whatever that is."""

    def build(scratch: Path) -> Path:
        with _tar(scratch, dereference=True) as tar:
            tar.add(path, path.name, filter=_anonymous)
        return Path(str(tar.name))

    content = _digest([os.fsencode(path.name), file_digest(path).encode()])
    return Archive(link, f"{link}-{content}.tar.gz", build)


def file_digest(file: Path) -> str:
    """Return a name for a file's content."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:32]


def pack(folder: Path, scratch: Path, without: Set[Path] = frozenset()) -> Path:
    """Make a tar file, since YARN keeps neither symbolic links nor modes of a zip file."""

    def keep(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if folder / entry.name in without else _anonymous(entry)

    with _tar(scratch) as tar:
        tar.add(folder, ".", filter=keep)
    return Path(str(tar.name))


_open_tar = partial(tarfile.TarFile.gzopen, mode="w", compresslevel=1, format=tarfile.GNU_FORMAT)


def _tar(scratch: Path, dereference: bool = False) -> tarfile.TarFile:
    return _open_tar(scratch / "archive.tar.gz", dereference=dereference)


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = 1_000_000_000  # tar warns of 0, and of a clock that is ahead of the node's.
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry


def _sources(packages: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    from importlib.util import find_spec

    for package in packages:
        spec = find_spec(package)
        assert spec and spec.origin
        root = Path(spec.origin).parent
        for parent, folders, files in os.walk(root):
            folders[:] = [name for name in folders if name != "__pycache__" and name[0] != "."]
            for path in (Path(parent, name) for name in files if name[0] != "."):
                yield str(path.relative_to(root.parent)), path.read_bytes()


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8) + part)
    return digest.hexdigest()[:32]


def _compile(folder: Path, platform: Platform) -> None:
    """Add bytecode if this machine has the nodes' Python. Without it, tasks only start slower."""
    is_ours = platform.python == Platform.current().python
    if python := sys.executable if is_ours else shutil.which(f"python{platform.python}"):
        # Unchecked, since archives never change, and tasks can't write to them.
        options = ["-qq", "--invalidation-mode=unchecked-hash", "-s", str(folder), str(folder)]
        subprocess.run(
            [python, "-I", "-S", "-m", "compileall", *options],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
