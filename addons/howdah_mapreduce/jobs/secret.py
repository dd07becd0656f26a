"""Secret parameters: where their values come from, and how they reach tasks.

A run holds only a secret's source, `env:NAME` or `file:PATH`. The submitter reads the values, and
writes them to one owner-only file, from which each task takes them.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn

from howdah.errors import HowdahError
from howdah_mapreduce.jobs.mask import MASK

if TYPE_CHECKING:
    from howdah_mapreduce.storage.files import Files

MAX_BYTES = 1 << 20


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


def store(files: Files, path: str, values: Mapping[str, str]) -> None:
    """Write the file for a run's tasks."""
    files[path].write(path, json.dumps(values).encode(), private=True)


def load(files: Files, path: str) -> dict[str, Secret]:
    """Read that file."""
    with files[path].open(path) as file:
        return {name: Secret(value) for name, value in json.load(file).items()}


def _read(folder: str, path: str) -> str:
    with open(os.path.join(folder, os.path.expanduser(path)), "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError
    return content.decode("utf-8-sig").rstrip("\r\n")
