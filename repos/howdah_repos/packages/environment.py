"""What is installed beside Howdah, according to the distributions' own metadata."""

import csv
import importlib.util
import json
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from howdah.packages import Platform
from howdah_repos.packages.platforms import applies
from howdah_repos.packages.requirements import Demand, bare, normalized
from howdah_repos.packages.store import search_path

HOWDAH = "howdah"
# What Howdah imports in a task, where a job's packages come first on the path.
_TASK_LIBRARIES = {"backports-zstd", "hdfs", "msgspec", "pluggy", "pyarrow", "requests"}


class Environment:
    """The installed distributions, by their standard names."""

    def __init__(self) -> None:
        self.installed: dict[str, Distribution] = {}
        for found in distributions(path=search_path()):
            # An interrupted install leaves a folder with no metadata.
            if found.read_text("METADATA") or found.read_text("PKG-INFO"):
                self.installed.setdefault(canonicalize_name(found.name), found)

    def task_limits(self, platform: Platform) -> list[Demand]:
        """Return the versions that Howdah's task code, and the libraries under it, can use."""
        own = [each for each in self.howdah_requires(platform) if each.name in _TASK_LIBRARIES]
        limits = [Demand("Howdah", bare(each), is_limit=True) for each in own]
        for name, requirements in self.closure(own, platform).items():
            who = f"{name} {self.installed[name].version}, which Howdah uses in tasks,"
            limits += [Demand(who, bare(each), is_limit=True) for each in requirements]
        return [limit for limit in limits if limit.requirement.specifier]

    def howdah_requires(self, platform: Platform) -> list[Requirement]:
        """Return what Howdah requires on a platform, with any of its extras."""
        if HOWDAH not in self.installed:
            return []
        extras = self.installed[HOWDAH].metadata.get_all("Provides-Extra") or ()
        return self.requires(HOWDAH, extras, platform)

    def howdah_may_require(self) -> set[str]:
        """Name what Howdah requires on any platform."""
        lines = self.installed[HOWDAH].requires if HOWDAH in self.installed else None
        return {normalized(line).name for line in lines or ()}

    def requires(self, name: str, extras: Iterable[str], platform: Platform) -> list[Requirement]:
        """Return what an installed distribution requires on a platform, apart from Howdah."""
        found = []
        for each in map(normalized, self.installed[name].requires or ()):
            if each.name != HOWDAH and any(applies(each, platform, e) for e in ("", *extras)):
                each.marker = None
                found.append(each)
        return found

    def closure(
        self, roots: Iterable[Requirement], platform: Platform
    ) -> dict[str, list[Requirement]]:
        """Return the installed distributions that some requirements lead to, each with its own."""
        found: dict[str, list[Requirement]] = {}
        extras: dict[str, set[str]] = {}
        pending = list(roots)
        while pending:
            wanted = pending.pop()
            name = wanted.name
            if name in self.installed and not (name in found and wanted.extras <= extras[name]):
                extras[name] = extras.get(name, set()) | wanted.extras
                found[name] = self.requires(name, extras[name], platform)
                pending += found[name]
        return found

    def providers(self, package: str) -> list[str]:
        """Return the distributions that an import name belongs to."""
        path = package.replace(".", "/")
        if owners := [
            name
            for name, distribution in self.installed.items()
            if any(file.startswith((f"{path}/", f"{path}.")) for file in recorded(distribution))
            or (not recorded(distribution) and package in top_level(distribution))
        ]:
            return owners
        projects = [
            (project, name)
            for name, distribution in self.installed.items()
            if (project := editable_project(distribution))
            and any(source.resolve().is_relative_to(project) for source in locate(package))
        ]
        return [max(projects)[1]] if projects else []  # Of nested projects, the innermost.


def recorded(distribution: Distribution) -> list[str]:
    """List the files that were installed. A system's package manager leaves no such list."""
    return [
        row[0] for row in csv.reader((distribution.read_text("RECORD") or "").splitlines()) if row
    ]


def top_level(distribution: Distribution) -> list[str]:
    """List a distribution's import names, if it states them."""
    return (distribution.read_text("top_level.txt") or "").split()


def editable_project(distribution: Distribution) -> Path | None:
    """Return the source folder of an editable install."""
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if not origin.get("dir_info", {}).get("editable"):
        return None
    return Path(unquote(urlsplit(origin["url"]).path)).resolve()


def locate(package: str) -> Iterator[Path]:
    """Yield the folders, or the one file, that an import name stands for."""
    try:
        spec = importlib.util.find_spec(package)
    except ImportError:
        return
    if spec:
        yield from map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))
