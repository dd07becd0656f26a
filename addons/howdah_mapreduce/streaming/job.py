"""The job classes that pipe records through commands, a block at a time."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from howdah.component import Component
from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah_mapreduce.formats.base import BLOCK_BYTES
from howdah_mapreduce.formats.text import TextOutput
from howdah_mapreduce.jobs.job import MapReduceJob
from howdah_mapreduce.streaming.command import Command, Workplace
from howdah_mapreduce.streaming.process import Lines
from howdah_mapreduce.streaming.spec import Spec
from howdah_mapreduce.streaming.stderr import Reported

_COMBINED_BYTES = 16 << 20
_BYTES_PER_KEY = 200


class _MapOnly(MapReduceJob):
    """Starts the mapper once for each file of the split, so that it can be told the file."""

    input_format = output_format = "bytes"
    reporter = Reported()

    _runtime: EmbeddedRuntime
    _module: str
    _spec: Spec
    _file: str | None = None

    def setup_map(self) -> None:
        self._setup()

    def map(self, record: Any, /) -> Iterator[Any]:
        if self._file != self.input_name:
            yield from self._mapped(self._next_file())
        unsent = self._unsent
        unsent += record if type(record) is bytes else _as_line(record)
        unsent += b"\n"
        if len(unsent) >= BLOCK_BYTES:
            yield from self._mapped(self._send())

    def finish_map(self) -> Iterator[Any]:
        if self._file is None:
            yield from self._mapped(self._next_file())  # A mapper runs on empty input too.
        yield from self._mapped(self._finish())
        yield from self._held_back()
        self._place.close()

    def _mapped(self, blocks: Iterable[Lines]) -> Iterator[Any]:
        """Turn the mapper's lines into what `map` yields."""
        return chain.from_iterable(blocks)

    def _held_back(self) -> Iterable[Any]:
        return ()

    def _setup(self) -> None:
        params = {name: getattr(self, name) for name in self._spec.defaults.params}
        variables = {**self._spec.env, **params}
        self._place = Workplace(self._runtime, self._module, self.task, variables, self.reporter)
        self._unsent = bytearray()
        self._command: Command | None = None

    def _start(self, role: str, file: str = "") -> Command:
        return Command(self._place, role, self._spec.commands[role], file)

    def _next_file(self) -> Iterator[Lines]:
        yield from self._finish()
        self._file = self.input_name
        if "mapper" in self._spec.commands:
            self._command = self._start("mapper", self._file)

    def _send(self) -> Iterable[Lines]:
        data = bytes(self._unsent)
        self._unsent.clear()
        return self._command.send(data) if self._command else [data.splitlines()]

    def _finish(self) -> Iterator[Lines]:
        yield from self._send()
        if self._command:
            yield from self._command.finish()


class _Reducing(_MapOnly):
    """Keys lines by their first field, and gives each reducer's to one process, in key order."""

    sorted_parts = True

    def setup_reduce(self) -> None:
        self._setup()

    def reduce(self, key: bytes, values: Iterable[bytes]) -> Iterator[bytes]:
        if not self._command:  # Streaming keeps nothing from a reducer that has no input.
            self._command = self._start("reducer")
        unsent = self._unsent
        for value in values:
            unsent += b"%b\t%b\n" % (key, value)
            if len(unsent) >= BLOCK_BYTES:
                yield from chain.from_iterable(self._send())

    def finish_reduce(self) -> Iterator[bytes]:
        yield from chain.from_iterable(self._finish())
        self._place.close()

    def _mapped(self, blocks: Iterable[Lines]) -> Iterator[Any]:
        return _pairs(blocks)


class _Combining(_Reducing):
    """Groups the mapper's lines until they fill a buffer, and then runs the combiner on them."""

    def setup_map(self) -> None:
        super().setup_map()
        self._groups: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._bytes = 0

    def _mapped(self, blocks: Iterable[Lines]) -> Iterator[Any]:
        groups = self._groups
        for lines in blocks:
            for line in lines:
                key, tab, _ = line.partition(b"\t")
                groups[key] += line + (b"\n" if tab else b"\t\n")
            self._bytes += sum(map(len, lines)) + 2 * len(lines)
            if 2 * self._bytes + len(groups) * _BYTES_PER_KEY > _COMBINED_BYTES:
                yield from self._held_back()

    def _held_back(self) -> Iterator[Any]:
        if groups := self._groups:
            data, self._bytes = b"".join(map(groups.pop, sorted(groups))), 0
            combiner = self._start("combiner", self._file or "")
            yield from _pairs(chain(combiner.send(data), combiner.finish()))


def streaming_job(runtime: EmbeddedRuntime, component: Component, spec: Spec) -> type[MapReduceJob]:
    """Make the job class for a `streaming.job`."""
    base: type[_MapOnly] = _MapOnly
    if "reducer" in spec.commands:
        base = _Combining if "combiner" in spec.commands else _Reducing
    for name in spec.defaults.params:
        if name[0] == "_" or hasattr(_Combining, name):
            raise HowdahError(
                f"{component.where}: a parameter can't be named {name}. Start with a capital."
            )
    attributes = {"_runtime": runtime, "_module": component.module, "_spec": spec}
    annotations = {name: type(default) for name, default in spec.defaults.params.items()}
    return type(component.id, (base,), {**attributes, "__annotations__": annotations})


def _pairs(blocks: Iterable[Lines]) -> Iterator[tuple[bytes, ...]]:
    return chain.from_iterable([line.partition(b"\t")[::2] for line in lines] for lines in blocks)


def _as_line(record: object) -> bytes:
    """Spell an earlier step's record as text output would."""
    TextOutput(line := io.BytesIO()).write([record])
    return line.getvalue()[:-1]
