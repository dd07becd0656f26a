"""The per-user cache and state folders, which only their owner may enter."""

import os
from contextlib import suppress
from pathlib import Path

from howdah.errors import HowdahError


def cache_dir(area: str = "") -> Path:
    """Return a folder of the cache: things that can be fetched or built again."""
    return _private("HOWDAH_CACHE", "user_cache_dir", area)


def state_dir(area: str = "") -> Path:
    """Return a folder for things that can't be built again, such as run records."""
    return _private("HOWDAH_STATE", "user_state_dir", area)


def remove_tree(folder: str | os.PathLike[str]) -> None:
    """Remove a folder, though a job or YARN has made folders in it read-only."""
    import shutil

    try:
        shutil.rmtree(folder)
    except PermissionError:
        for parent, children, _ in os.walk(folder):
            for child in children:
                if not Path(parent, child).is_symlink():
                    Path(parent, child).chmod(0o700)
        shutil.rmtree(folder)


def _private(variable: str, default: str, area: str) -> Path:
    if not (location := (chosen := os.environ.get(variable))):
        import platformdirs

        location = getattr(platformdirs, default)("howdah")
    root = Path(location).expanduser().absolute()
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _claim(root, variable) and chosen:  # The default is marked too, as it may be moved.
            (root := root / variable.lower().replace("_", "-")).mkdir(mode=0o700, exist_ok=True)
        status = root.stat()
        if status.st_uid != os.geteuid():
            raise PermissionError("it belongs to another user")
        if status.st_mode & 0o077:
            root.chmod(0o700)
        (root / area).mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HowdahError(
            f"Can't use {root} ({error}). Set {variable} to a folder of your own."
        ) from error
    return root / area


def _claim(folder: Path, purpose: str) -> bool:
    """Mark an empty folder as ours. One that holds anything else must never be pruned."""
    mark = folder / ".howdah"  # A link, since that appears at once with its content.
    if not mark.is_symlink() and not os.listdir(folder):
        with suppress(FileExistsError):
            mark.symlink_to(purpose)
    return mark.is_symlink() and os.readlink(mark) == purpose
