"""What the core asks of a repository kind. Revisions and content ids are opaque strings."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

DEFAULT_PRIORITY = 500


class RepositorySpec(NamedTuple):
    """Where to look for modules. The URL may hold a token, so it is never shown or stored."""

    name: str
    url: str
    ref: str | None = None
    path: str = ""
    priority: float = DEFAULT_PRIORITY
    kind: str = "git"


class Checkout(NamedTuple):
    """One module's files, in a folder that will not change."""

    folder: Path
    tree: str
    commit: str | None
    dirty: bool


class Snapshot(Protocol):
    """A repository at one revision."""

    @property
    def location(self) -> str:
        """Say where the repository is, without credentials."""

    def manifests(self) -> Mapping[str, bytes]:
        """Return each module's `module.toml`, by module name."""

    def tree(self, module: str) -> str:
        """Return an id of a module's content, without judging whether it can be checked out."""

    def checkout(self, module: str) -> Checkout:
        """Return a module's files."""


RepositoryKind = Callable[[RepositorySpec, bool], Snapshot]
"""Opens a repository. The second argument forbids the network."""
