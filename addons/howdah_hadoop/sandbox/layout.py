"""Where sandboxes keep their files. Every command imports this, so it imports next to nothing."""

from pathlib import Path

from howdah.folders import state_dir
from howdah.repository import RepositorySpec

MODULE = "sandbox"
DEFAULT_NAME = "hadoop"
MAX_NODES = 8


def clusters_folder() -> Path:
    """Holds a folder for each sandbox, with its servers' data and logs."""
    return state_dir("sandbox") / "clusters"


def module_folder() -> Path:
    """The module whose components are the sandboxes that are up."""
    return state_dir("sandbox") / "repository" / MODULE


def repositories() -> list[RepositorySpec]:
    """Offer that module while it exists, below the user's own modules."""
    module = module_folder()
    if not (module / "module.toml").exists():
        return []
    return [RepositorySpec(MODULE, str(module.parent), priority=float("-inf"), kind="folder")]
