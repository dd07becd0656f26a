"""Hides the values of secrets in messages, records and logs."""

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
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, quote_plus

if TYPE_CHECKING:
    from pathlib import Path


MASK = "[secret]"

_SECONDS_FOR_CHILDREN = 2  # One that the job has left running keeps the filter's pipe open.
_SHORTEST_CUT = 4
_SHORTEST_LINE = 8  # Of a secret of several lines. Shorter ones, such as "{", give nothing away.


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


def _print_to(out: int, err: int, crashes: int) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os.dup2(out, 1)
    os.dup2(err, 2)
    faulthandler.enable(crashes)  # A crash would end the filter before it had passed this on.


def _spellings(value: str) -> Iterator[str]:
    lines = [line.strip() for line in value.splitlines() if len(line.strip()) >= _SHORTEST_LINE]
    for text in (value, *lines):
        raw = os.fsencode(text)
        yield from (text, repr(text)[1:-1], repr(raw)[2:-1], json.dumps(text)[1:-1])
        yield from (quote(raw), quote(raw, safe=""), quote_plus(raw))
