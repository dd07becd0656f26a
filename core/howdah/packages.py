"""What the core asks of an installer: the PyPI packages of locked modules, in one folder."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from pathlib import Path


class Platform(NamedTuple):
    """What decides which wheels an interpreter can load."""

    python: str  # "3.11"
    system: str  # "linux" or "darwin"
    machine: str  # "x86_64"
    libc: str  # "glibc 2.36", or empty where it is another

    @classmethod
    def current(cls) -> Platform:
        try:
            libc = os.confstr("CS_GNU_LIBC_VERSION")
        except (ValueError, OSError):  # macOS lacks the name, and musl has it but refuses it.
            libc = None
        return cls("{}.{}".format(*sys.version_info), sys.platform, os.uname().machine, libc or "")

    def __str__(self) -> str:
        return f"Python {self.python} on {self.system} {self.machine} {self.libc}".strip()


class Need(NamedTuple):
    """One module's `dependencies`, and its files, which may include a committed lock file."""

    requirements: Sequence[str]
    folder: Path
    tree: str


class Packages(NamedTuple):
    """Installed packages. The folder goes on `sys.path`, and its name is a content id."""

    pins: Sequence[str]
    folder: Path


class Installer(Protocol):
    """Builds package folders in the cache. It never touches the user's environment."""

    def __init__(self, *, offline: bool, upgrade: bool) -> None: ...

    def for_modules(self, needs: Mapping[str, Need], platform: Platform) -> Packages:
        """Resolve the modules' requirements together, and install them for a platform."""

    def like_installed(self, imports: Sequence[str], platform: Platform) -> Packages:
        """Provide libraries of this environment, with all that they require, for a platform."""
