"""Puts a failed run's finished steps aside, and takes them up again."""

from collections.abc import Sequence

from howdah_mapreduce.errors import JobFailed
from howdah_mapreduce.storage.files import Files, root_of
from howdah_mapreduce.submitter.records import Checkpoint


def put(files: Files, state: Checkpoint, places: Sequence[str]) -> None:
    """Move the steps' files to the first of the places that takes them without a copy."""
    system = files[state.folder]
    keep_only(files, state.folder, state.written)
    for place in (it for it in places if root_of(it) == root_of(state.folder)):
        system.make_folder(place, private=True)
        try:
            system.rename(state.folder, folder := f"{place}/steps")
        except OSError:
            system.remove(place)
            if place == places[-1]:
                raise
        else:
            state.shelf, state.folder, state.staged, state.running = place, folder, {}, None
            return


def take(files: Files, state: Checkpoint, folder: str) -> None:
    """Move them back to where tasks work."""
    assert state.shelf
    files[folder].rename(state.folder, folder)
    files[folder].remove(state.shelf)
    state.shelf, state.folder = None, folder


def keep_only(files: Files, folder: str, names: Sequence[str]) -> None:
    """Remove what an unfinished step has left beside these files, which must all be there."""
    system, missing = files[folder], {f"{folder}/{name}" for name in names}
    folders = {path[:at] for path in missing for at, sign in enumerate(path) if sign == "/"}
    unseen = [folder]
    while unseen:
        for entry in system.children(unseen.pop()):
            if entry.path in folders:
                unseen.append(entry.path)
            elif entry.path in missing:
                missing.remove(entry.path)
            else:
                system.remove(entry.path)
    if missing:
        raise JobFailed(f"{min(missing)}, of a finished step, is gone. Use `howdah rerun`.")
