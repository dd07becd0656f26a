"""The files that one task writes."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from howdah_mapreduce.errors import NO_RECORD, DataError
from howdah_mapreduce.formats import OutputFormat
from howdah_mapreduce.storage.files import Files, root_of
from howdah_mapreduce.task.stored import Chunk, Store
from howdah_mapreduce.task.values import snapshot, weigh
from howdah_mapreduce.work import Site

_UNSAFE_IN_FOLDERS = {code: f"%{code:02X}" for code in [*range(32), *b'/\\%:*?"<>|\x7f']}
_LONGEST_FOLDER_NAME = 255
_WEIGH_EVERY = 64


class Parts:
    """Opens part files in an attempt's folder. Remote ones are written locally, then uploaded."""

    def __init__(self, files: Files, site: Site) -> None:
        self._files = files
        self._site = site
        self.written: list[str] = []

    @contextmanager
    def open(
        self, stem: str, kind: type[OutputFormat], options: Any, compression: str | None
    ) -> Iterator[OutputFormat]:
        """Lend a writer for the file `stem`, which gains the suffixes that fit."""
        name = stem + kind.suffix
        if compression:
            from howdah_mapreduce.formats.compression import SUFFIXES, compressing

            name += SUFFIXES[compression]
        target = f"{self._site.output}/{name}"
        local = os.path.join(self._site.scratch, "parts", name) if root_of(target) else target
        os.makedirs(os.path.dirname(local), exist_ok=True)
        with ExitStack() as stack:
            file: BinaryIO = stack.enter_context(open(local, "wb"))
            if compression:
                file = stack.enter_context(compressing(file, compression))
            writer = kind(file, **options)
            yield writer
            writer.close()
        if local != target:
            with open(local, "rb") as content:
                self._files[target].write(target, content)
            os.unlink(local)
        self.written.append(name)


class NamedOutput:
    """What an `Output` attribute is during a task.

    There may be more folders than a process can open files, so their records wait on disk, and
    each folder's part is written in one go at the end.
    """

    def __init__(
        self, open_part: Callable[[str], Any], stack: ExitStack, scratch: str, budget: int
    ) -> None:
        self._open_part = open_part
        self._stack = stack
        self._scratch = scratch
        self._budget = budget
        self._writer: OutputFormat | None = None
        self._store: Store | None = None
        self._held: defaultdict[str, list[Any]] = defaultdict(list)
        self._chunks: defaultdict[str, list[Chunk]] = defaultdict(list)
        self._count = self._weight = 0

    def write(self, record: Any, folder: object = ()) -> None:
        if folder == ():
            self._writer = self._writer or self._stack.enter_context(self._open_part(""))
            self._writer.write((record,))
            return
        self._held[folder_name(folder)].append(snapshot(record))
        if self._count % _WEIGH_EVERY == 0:
            self._weight += weigh(record) * _WEIGH_EVERY
            if self._weight > self._budget:
                self._set_aside()
        self._count += 1

    def close(self) -> None:
        for folder in sorted(self._held):
            with self._open_part(f"{folder}/") as writer:
                if self._store:
                    for chunk in self._chunks[folder]:
                        write_settled(writer, self._store.get(chunk))
                write_settled(writer, self._held.pop(folder))

    def _set_aside(self) -> None:
        if not self._store:
            self._store = Store(self._scratch)
            self._stack.callback(self._store.close)
        for folder, records in self._held.items():
            if records:
                self._chunks[folder].append(self._store.put(records))
                records.clear()
        self._weight = 0


def write_settled(writer: OutputFormat, records: list[Any]) -> int:
    """Write records that job code is done with. A fault names the record, as it has no place."""
    try:
        return writer.write(records)
    except DataError as error:
        if error.record is NO_RECORD:
            error.record = next(_unwritable(writer, records), NO_RECORD)
        raise


def _unwritable(writer: OutputFormat, records: Iterable[Any]) -> Iterator[Any]:
    for record in records:
        try:
            writer.write((record,))
        except DataError:
            yield record


def folder_name(key: object) -> str:
    """Spell a key as a relative path that can't escape, hide, or clash with a part file."""
    if isinstance(key, tuple):
        return "/".join(map(folder_name, key)) or "%empty"
    name = str(key).translate(_UNSAFE_IN_FOLDERS) or "%empty"
    if name.startswith((".", "_", "part-")):
        name = f"%{ord(name[0]):02X}{name[1:]}"
    if len(name.encode()) > _LONGEST_FOLDER_NAME:
        raise DataError(f"The key {key!r:.60}... is too long for a folder. Shorten or hash it.")
    return name
