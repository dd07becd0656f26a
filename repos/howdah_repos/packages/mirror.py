"""Reproduces some of this environment's libraries in a folder, for nodes that lack them."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import Distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from howdah.errors import HowdahError
from howdah.packages import Packages, Platform
from howdah_repos.packages import environment
from howdah_repos.packages.environment import HOWDAH, Environment
from howdah_repos.packages.folder import build
from howdah_repos.packages.requirements import bare
from howdah_repos.packages.uv import NoSolution, Uv, is_pure, log

_FOR_COMPILERS = {".a", ".c", ".cc", ".cpp", ".h", ".hpp", ".pxd", ".pxi", ".pyx"}


def mirror(imports: Sequence[str], uv: Uv) -> tuple[Packages, dict[str, int]]:
    """Return the folder, and when each file that can change without an install last did."""
    here = Environment()
    owners = {package: here.providers(package) for package in imports}
    roots = _roots(here, owners, uv.platform)
    closure = here.closure(roots, uv.platform)
    if uv.platform == Platform.current():
        _check_complete(here, closure)
        copied, fetched = list(closure), []
    else:
        copied = [name for name in closure if _must_copy(here.installed[name], uv.platform)]
        wanted = [*roots, *(each for name in copied for each in closure[name])]
        fetched = _nearest(here, [each for each in wanted if each.name not in copied], closure, uv)
    sources: dict[str, int] = {}

    def fill(folder: Path) -> None:
        uv.install(fetched, folder)
        if copied:
            log.info("Packing %s", ", ".join(sorted(copied)))
        for name in copied:
            packages = [package for package in imports if name in owners[package]]
            sources.update(_copy(here.installed[name], packages, folder))
        for file in list(folder.rglob("*")):
            if file.suffix in _FOR_COMPILERS and file.is_file():
                file.unlink()

    pins = sorted([*fetched, *(f"{name}=={here.installed[name].version}" for name in copied)])
    return Packages(pins, build(uv.platform, fill)), sources


def _roots(here: Environment, owners: dict[str, list[str]], target: Platform) -> list[Requirement]:
    local, there = (
        {each.name for each in here.howdah_requires(platform)}
        for platform in (Platform.current(), target)
    )
    anywhere, names = here.howdah_may_require(), set()
    for package, found in owners.items():
        # Howdah needs a backport only on some Pythons, and so it may be missing here or there.
        if not found and canonicalize_name(package) not in anywhere - local:
            raise HowdahError(
                f"Can't ship {package!r} to the nodes, since no installed distribution provides "
                "it. Install it beside Howdah with pip or uv."
            )
        names.update(found or [canonicalize_name(package)])
    return [Requirement(name) for name in sorted(names - {HOWDAH} - (anywhere - there))]


def _check_complete(here: Environment, closure: dict[str, list[Requirement]]) -> None:
    for name, requirements in closure.items():
        if missing := [str(each) for each in requirements if each.name not in here.installed]:
            raise HowdahError(f"{name} requires {', '.join(missing)}. Install it beside Howdah.")


def _is_pure(distribution: Distribution) -> bool:
    return is_pure(distribution.read_text("WHEEL") or "", distribution.read_text("RECORD") or "")


def _must_copy(distribution: Distribution, platform: Platform) -> bool:
    """Tell whether it came from a folder or a URL. An index may hold other code by that name."""
    if distribution.read_text("direct_url.json") is None:
        return False
    if not _is_pure(distribution):
        if distribution.read_text("INSTALLER") == "conda":  # Conda builds releases in a folder.
            return False
        raise HowdahError(
            f"Can't ship {distribution.name} for {platform}: it has compiled code, and was not "
            "installed from an index. Put its wheels in your index, and install it from there."
        )
    return True


def _nearest(
    here: Environment, wanted: list[Requirement], closure: dict[str, list[Requirement]], uv: Uv
) -> list[str]:
    """Pin the installed versions, or else the next older ones, or else the next newer ones."""
    if not wanted:
        return []
    versions = {name: here.installed[name].version.partition("+")[0] for name in closure}
    same = [f"{name}=={version}" for name, version in versions.items()]
    allowed = [str(bare(each)) for each in here.howdah_requires(uv.platform)]
    wheels = [f"--only-binary={name}" for name in closure if not _is_pure(here.installed[name])]

    def attempt(bounds: list[str], strategy: str) -> list[str]:
        pins = uv.compile(wanted, allowed + bounds, same, [*wheels, f"--resolution={strategy}"])
        return list(dict.fromkeys(str(bare(pin)) for pin, _ in pins))

    for operator, strategy in (("<=", "highest"), (">=", "lowest-direct")):
        with suppress(NoSolution):
            return attempt([pin.replace("==", operator) for pin in same], strategy)
    return attempt([], "highest")


def _copy(distribution: Distribution, packages: list[str], folder: Path) -> dict[str, int]:
    """Copy a distribution's files. Return the times of those that are edited in place."""
    files = environment.recorded(distribution)
    editable = environment.editable_project(distribution)
    for file in files:
        # What lies outside site-packages is scripts and manuals.
        if not file.startswith(("../", "/")) and (not editable or ".dist-info/" in file):
            _copy_file(Path(str(distribution.locate_file(file))), folder / file)
    if files and not editable:
        return {}
    times = {}
    for source, name in _sources(distribution, packages):
        times[str(source)] = source.stat().st_ctime_ns
        _copy_file(source, folder / name)
    return times


def _sources(distribution: Distribution, packages: list[str]) -> Iterator[tuple[Path, Path]]:
    """Yield the files and folders that no RECORD lists, each with its place on the path."""
    guess = canonicalize_name(distribution.name).replace("-", "_")
    named = {*environment.top_level(distribution), *(p.partition(".")[0] for p in packages)}
    roots = [root for package in sorted(named or {guess}) for root in environment.locate(package)]
    if not roots:
        raise HowdahError(
            f"Can't tell which files belong to {distribution.name}. "
            "Install it again with pip or uv, and not as editable."
        )
    for root in roots:
        yield root, Path(root.name)
        for parent, folders, files in os.walk(root, followlinks=True):
            folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
            for name in (*folders, *(name for name in files if name[0] != ".")):  # Not .env.
                yield Path(parent, name), Path(parent, name).relative_to(root.parent)


def _copy_file(source: Path, target: Path) -> None:
    if source.is_file() and "__pycache__" not in target.parts[-2:]:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
