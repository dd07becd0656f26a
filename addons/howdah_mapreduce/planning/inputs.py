"""From what the user names as input to a list of files, and whether those have changed."""

import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from howdah.errors import HowdahError, counted, unknown
from howdah_mapreduce.errors import InputChanged
from howdah_mapreduce.storage.files import Files, root_of
from howdah_mapreduce.storage.filesystem import Entry

_WILDCARDS = frozenset("*?[")
_FILES_LISTED = 100
_FILES_WORTH_A_LISTING = 20


class InputFile(NamedTuple):
    """A file under the name by which the user knows it."""

    name: str
    entry: Entry


def assign(arguments: Iterable[str], names: Collection[str]) -> dict[str, list[str]]:
    """Share `[NAME=]PATH` arguments among a job's inputs. The unnamed input is ""."""
    assigned: dict[str, list[str]] = {name: [] for name in names}
    named = sorted(filter(None, names))
    for argument in arguments:
        name, has_name, path = argument.partition("=")
        if has_name and name in named:
            assigned[name].append(path)
        elif "" in names:
            assigned[""].append(argument)
        elif has_name:
            raise unknown("input", name, named)
        else:
            raise HowdahError(
                f"This job has only named inputs: {', '.join(named)}. "
                f"Write -i {named[0]}={argument}."
            )
    for name, paths in assigned.items():
        if not paths:
            what = f"its input {name}. Pass -i {name}=PATH" if name else "input. Pass -i PATH"
            raise HowdahError(f"The job needs {what}.")
    return assigned


def find_files(files: Files, patterns: Iterable[str]) -> list[InputFile]:
    """Expand files, folders and globs. A file that is matched twice is listed once."""
    found: dict[str, InputFile] = {}
    for pattern in patterns:
        matches = list(_expand(files, pattern)) if pattern else []
        if not matches:
            raise HowdahError(
                f"The input {pattern!r} matches no file. Check the path; in folders and globs, "
                "names that start with _ or . are skipped."
            )
        for match in matches:
            if match.entry.size < 0:
                raise HowdahError(
                    f"The input {match.name} is a pipe, a device or a broken link. "
                    "Save its content in a file, or move it away."
                )
            found.setdefault(match.entry.path, match)
    return list(found.values())


def summarise(found: Sequence[InputFile]) -> dict[str, Any]:
    """Describe files for a record, in the same small space however many they are."""
    rows = [[entry.path, entry.size, entry.modified] for _, entry in found]
    text = b"".join(
        b"%b %d %.6f\n" % (os.fsencode(it.path), it.size, it.modified) for _, it in found
    )
    return {
        "files": len(found),
        "bytes": sum(entry.size for _, entry in found),
        "fingerprint": f"{zlib.crc32(text):08x}{zlib.adler32(text):08x}",
        "first": rows[:_FILES_LISTED],
    }


def check_unchanged(files: Files, found: Iterable[InputFile]) -> None:
    """Raise `InputChanged` unless each file is as it was found. Appending is a change too."""
    by_folder: defaultdict[str, list[InputFile]] = defaultdict(list)
    for file in found:
        by_folder[file.entry.path.rpartition("/")[0]].append(file)
    for folder, its_files in by_folder.items():
        system = files[folder]
        look: Callable[[str], Entry | None] = system.stat
        if root_of(folder) and len(its_files) > _FILES_WORTH_A_LISTING and system.stat(folder):
            look = {entry.path: entry for entry in system.children(f"{folder}/")}.get
        for name, was in its_files:
            if change := _change(was, look(was.path)):
                raise InputChanged(
                    f"The input {name} {change} after the run began, so its answer could mix two "
                    "versions. Run again once the file is complete, or on a copy of it."
                )


def _change(was: Entry, now: Entry | None) -> str | None:
    if now is None:
        return "was removed"
    if now.size != was.size:
        return f"went from {was.size:,} to {counted(now.size, 'byte')}"
    return None if (now.modified, now.version) == (was.modified, was.version) else "was changed"


def _expand(files: Files, pattern: str) -> Iterator[InputFile]:
    if pattern == "-" or pattern.startswith(("/dev/stdin", "/dev/fd/")):
        yield InputFile(pattern, Entry(pattern, False, -1, 0))
        return
    path = files.absolute(pattern)
    if entry := files[path].stat(path):  # A name such as g[1] is taken as it is, if it exists.
        yield from _below(files, InputFile(pattern, entry), set())
        return
    root = root_of(pattern)
    segments = pattern[len(root) :].split("/")
    first = next((n for n, part in enumerate(segments) if _WILDCARDS & set(part)), None)
    if first is not None:
        base = root + "".join(f"{segment}/" for segment in segments[:first])
        path = files.absolute(base or ".")
        if entry := files[path].stat(path):
            rest = [segment for segment in segments[first:] if segment]
            for match in _matching(files, InputFile(base, entry), rest, set()):
                yield from _below(files, match, set())


def _matching(
    files: Files, at: InputFile, segments: list[str], seen: set[tuple[str, int]]
) -> Iterator[InputFile]:
    if not segments:
        yield at
    elif at.entry.is_folder and (at.entry.path, len(segments)) not in seen:
        seen.add((at.entry.path, len(segments)))
        segment, *rest = segments
        if segment == "**":
            yield from _matching(files, at, rest, seen)
        for name, child in _children(files, at):
            if name == segment or (not _is_hidden(name) and fnmatchcase(name, segment)):
                yield from _matching(files, child, segments if segment == "**" else rest, seen)


def _below(files: Files, at: InputFile, seen: set[str]) -> Iterator[InputFile]:
    if not at.entry.is_folder:
        yield at
    elif at.entry.path not in seen:  # Links may form a loop.
        seen.add(at.entry.path)
        for name, child in _children(files, at):
            if not _is_hidden(name):
                yield from _below(files, child, seen)


def _children(files: Files, folder: InputFile) -> Iterator[tuple[str, InputFile]]:
    prefix = folder.name if folder.name[-1:] in ("", "/") else f"{folder.name}/"
    for entry in files[folder.entry.path].children(folder.entry.path):
        name = entry.path.rpartition("/")[2]
        yield (
            name,
            InputFile(prefix + name, entry._replace(path=entry.link) if entry.link else entry),
        )


def _is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))
