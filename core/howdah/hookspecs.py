"""The core's hooks.

A hook that offers things by name returns `{name: "package.module:attribute"}`, so that nothing
is imported until it is used.
"""

# mypy: disable-error-code="empty-body"
from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from howdah.repository import RepositorySpec
    from howdah.runtime import Runtime

hookspec = pluggy.HookspecMarker("howdah")
hookimpl = pluggy.HookimplMarker("howdah")


@hookspec
def howdah_commands() -> Mapping[str, str]:
    """Offer click commands."""


@hookspec
def howdah_component_types() -> Mapping[str, str]:
    """Offer subclasses of `howdah.ComponentType`."""


@hookspec
def howdah_repository_kinds() -> Mapping[str, str]:
    """Offer implementations of `howdah.repository.RepositoryKind`."""


@hookspec
def howdah_installers() -> Mapping[str, str]:
    """Offer implementations of `howdah.packages.Installer`. The one named "pypi" is used."""


@hookspec
def howdah_repositories() -> Sequence[RepositorySpec]:
    """Add repositories to every runtime. This runs at each start, so it must be cheap."""


@hookspec
def howdah_details(runtime: Runtime) -> Sequence[str]:
    """Return lines that `howdah addons` prints under this add-on."""
