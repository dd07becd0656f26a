"""Keeps each module's content once, by tree id, for reruns."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from howdah.folders import state_dir
from howdah.lock import LockedModule
from howdah_mapreduce.engines.archives import cluster_settings


def keep(module: LockedModule, folder: str) -> None:
    """Copy a module to the state folder, without the settings of clusters."""
    root, kept = Path(folder).resolve(), state_dir("code") / module.tree
    private = cluster_settings(module, root)

    def left_out(parent: str, names: list[str]) -> list[str]:
        return [it for it in names if it in (".git", "__pycache__") or Path(parent, it) in private]

    with TemporaryDirectory(prefix=".", dir=kept.parent) as scratch:
        draft = shutil.copytree(root, Path(scratch, "files"), symlinks=True, ignore=left_out)
        os.utime(draft)
        try:
            draft.rename(kept)
        except OSError:
            if not kept.exists():  # Otherwise another run has kept the same content.
                raise
