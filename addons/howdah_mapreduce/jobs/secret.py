"""Secret parameters: where their values come from, how they reach tasks, and how they are hidden.

A run holds only a secret's source, `env:NAME` or `file:PATH`. The submitter reads the values, and
writes them to one owner-only file, from which each task takes them.
"""

from __future__ import annotations

import faulthandler
import json
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import takewhile
from operator import eq
from typing import TYPE_CHECKING, Any, NoReturn
from urllib.parse import quote, quote_plus

from howdah.errors import HowdahError

if TYPE_CHECKING:
    from pathlib import Path

    from howdah_mapreduce.storage.files import Files

MASK = "[secret]"
MAX_BYTES = 1 << 20

_SECONDS_FOR_CHILDREN = 2  # One that the job has left running keeps the filter's pipe open.
_SHORTEST_CUT = 4
_SHORTEST_LINE = 8  # Of a secret of several lines. Shorter ones, such as "{", give nothing away.


class Secret:
    """The type of a parameter that is never recorded or shown. `reveal()` gives its text."""

    __module__ = "howdah_mapreduce"

    def __init__(self, value: str) -> None:
        self._value = value

    def reveal(self) -> str:
        """Return the text."""
        return self._value

    def __repr__(self) -> str:
        return MASK

    def __reduce__(self) -> NoReturn:
        raise HowdahError(
            "A Secret can't be stored or sent. Give `submit` its source, as env:VARIABLE or "
            "file:PATH, and in a job, use its reveal()."
        )


class Source(Secret):
    """A secret that has not been read, as a job has it while it is planned."""

    def __init__(self, name: str, source: object) -> None:
        if not (isinstance(source, str) and re.fullmatch(r"env:[A-Za-z_]\w*|file:.+", source)):
            raise HowdahError(
                f"The parameter {name} is a Secret, and its value must not be written out. "
                f"Say where it is: -p {name}=env:VARIABLE or -p {name}=file:PATH."
            )
        self.name = name
        self.source = source

    def reveal(self) -> NoReturn:
        raise HowdahError(
            f"The secret {self.name} is only there in tasks, as a parameter of the run. "
            "Read it in setup_map or setup_reduce, and don't fix it in a Step."
        )

    def read(self, folder: str = "") -> str:
        """Fetch the value. A relative path starts at the folder."""
        kind, _, place = self.source.partition(":")
        try:
            value = os.environ.get(place) if kind == "env" else _read(folder, place)
        except (OSError, ValueError) as error:
            fault = getattr(error, "strerror", None) or "it is not UTF-8 text of at most 1 MiB"
            raise HowdahError(f"Can't read the secret {self.name} in {place}: {fault}.") from None
        if not value:
            raise HowdahError(
                f"The secret {self.name} is missing: {self.source} is unset or empty. "
                f"Set it, or name another source with -p {self.name}=env:VARIABLE or file:PATH."
            )
        return value


class Mask:
    """Hides values in text, also as repr, JSON and URLs spell them."""

    def __init__(self, values: Iterable[str]) -> None:
        spellings = {spelling for value in values for spelling in _spellings(value)}
        self._spellings = sorted(filter(None, spellings), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, [MASK, *self._spellings])))

    def hide(self, value: Any) -> Any:
        """Return text, or plain data, without the secrets."""
        if isinstance(value, Mapping):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.hide(item) for item in value]
        if not isinstance(value, str):
            return value
        text = self._pattern.sub(MASK, value)
        for spelling in (it for it in self._spellings if len(it) >= _SHORTEST_LINE):
            text = _hide_cut(text, spelling)
        return text

    def hide_in(self, file: Path) -> None:
        """Rewrite a log, for what was printed between tasks, or comes from the cluster."""
        draft = file.with_name(f".{file.name}")
        self._copy(file, draft)
        draft.replace(file)

    @contextmanager
    def printing(self) -> Iterator[None]:
        """Filter what this process and its children print, before it reaches any log."""
        if os.isatty(2):  # A debugger's prompt must not wait for the end of its line.
            yield
            return
        (source, sink), out, err = os.pipe(), os.dup(1), os.dup(2)
        pump = threading.Thread(target=self._copy, args=(source, os.dup(err)), daemon=True)
        pump.start()
        _print_to(sink, sink, crashes=err)
        os.close(sink)
        try:
            yield
        finally:
            _print_to(out, err, crashes=2)
            os.close(out)
            os.close(err)
            pump.join(_SECONDS_FOR_CHILDREN)

    def _copy(self, source: Path | int, target: Path | int) -> None:
        with open(source, "rb") as lines, open(target, "wb") as file:
            for line in lines:
                file.write(os.fsencode(self._pattern.sub(MASK, os.fsdecode(line))))
                file.flush()


def _hide_cut(text: str, spelling: str) -> str:
    """Hide the start of a secret, which is what remains where a message shortens a value."""
    for length in range(_SHORTEST_CUT, _SHORTEST_LINE):
        text = text.replace(f"{spelling[:length]}...", f"{MASK}...")
    first, *others = text.split(spelling[:_SHORTEST_LINE])
    rest = spelling[_SHORTEST_LINE:]
    shared = [sum(takewhile(bool, map(eq, other, rest))) for other in others]
    return MASK.join([first, *(other[n:] for other, n in zip(others, shared, strict=True))])


def store(files: Files, path: str, values: Mapping[str, str]) -> None:
    """Write the file for a run's tasks."""
    files[path].write(path, json.dumps(values).encode(), private=True)


def load(files: Files, path: str) -> dict[str, Secret]:
    """Read that file."""
    with files[path].open(path) as file:
        return {name: Secret(value) for name, value in json.load(file).items()}


def _print_to(out: int, err: int, crashes: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os.dup2(out, 1)
    os.dup2(err, 2)
    faulthandler.enable(crashes)  # A crash would end the filter before it had passed this on.


def _read(folder: str, path: str) -> str:
    with open(os.path.join(folder, os.path.expanduser(path)), "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError
    return content.decode("utf-8-sig").rstrip("\r\n")


def _spellings(value: str) -> Iterator[str]:
    lines = [line.strip() for line in value.splitlines() if len(line.strip()) >= _SHORTEST_LINE]
    for text in (value, *lines):
        raw = os.fsencode(text)
        yield from (text, repr(text)[1:-1], repr(raw)[2:-1], json.dumps(text)[1:-1])
        yield from (quote(raw), quote(raw, safe=""), quote_plus(raw))
