"""Which repositories a runtime uses, given the home and the caller's choices."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from howdah.errors import HowdahError, unknown
from howdah.home import Home, locate
from howdah.repository import RepositorySpec

# Above every priority in a home, since TOML's integers end at 2**63.
_REPO, _CLUSTER_WORKSPACE, _HOME_WORKSPACE, _WORKSPACE = (2.0**n for n in range(64, 68))


class Selection(NamedTuple):
    """The caller's choices. A ref under the name "" is for `repo`, or the only repository."""

    home: Home | None
    repo: str | None
    refs: Mapping[str, str]
    workspace: str | None
    standing_workspaces: bool
    cluster_workspace: str | None = None

    def repositories(self) -> list[RepositorySpec]:
        """List the repositories, with their refs and ranks."""
        specs = self._versioned()
        if self.workspace:
            specs.append(_workspace(self.workspace, _WORKSPACE, "workspace"))
        # A forgotten marker must never beat a pinned run.
        if self.standing_workspaces and not self.refs:
            if self.home and self.home.workspace:
                specs.append(_workspace(self.home.workspace, _HOME_WORKSPACE, "armed"))
            if self.cluster_workspace:
                specs.append(_workspace(self.cluster_workspace, _CLUSTER_WORKSPACE, "armed"))
        return specs

    def _versioned(self) -> list[RepositorySpec]:
        specs = {spec.name: spec for spec in (self.home.repositories if self.home else ())}
        if self.repo:
            specs[""] = RepositorySpec("--repo", self.repo, priority=_REPO)
        for name, ref in self.refs.items():
            if not name and not self.repo:
                if len(specs) != 1:
                    names = " or ".join(f"--ref {other}={ref}" for other in specs)
                    raise HowdahError(f"Say whose ref {ref!r} is, with {names or '--repo URL'}.")
                name = next(iter(specs))
            if name not in specs:
                raise unknown("repository", name, filter(None, specs), "--ref")
            specs[name] = specs[name]._replace(ref=ref)
        return list(specs.values())


def absolute(url: str | os.PathLike[str] | None) -> str | None:
    """Anchor a caller's path now, so that a later change of folder can't move it."""
    return None if url is None else locate(url, Path.cwd())


def _workspace(folder: str, priority: float, kind: str) -> RepositorySpec:
    return RepositorySpec("workspace", folder, priority=priority, kind=kind)
