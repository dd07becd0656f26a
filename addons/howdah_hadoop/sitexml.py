"""The properties in Hadoop's XML files, in order, with their includes followed."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.parsers import expat

from howdah.errors import HowdahError

MAX_BYTES = 8 << 20
MAX_FILES = 256
MAX_DEPTH = 64
# XML has no place for these, or reads them back as something else.
NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

_FIELDS = ("name", "value", "final")


class Property(NamedTuple):
    """One `<property>`. Its value is None if it is missing or an empty element."""

    name: str
    value: str | None
    final: bool
    where: str


class SiteReader:
    """Reads files into `properties`. The limits hold for all that one reader is given."""

    def __init__(self, folder: Path, label: str) -> None:
        self.properties: list[Property] = []
        self.folder = folder
        self._label = label
        self._bytes = self._files = 0

    def read(self, path: Path, includers: tuple[Path, ...] = (), depth: int = 0) -> None:
        """Add a file's properties."""
        if not os.path.isfile(path):
            raise HowdahError(f"{self.name(path)} is not a file. Put the file itself there.")
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise HowdahError(f"Can't read {self.name(path)}: {error.strerror}.") from None
        self._bytes += len(content)
        self._files += 1
        if self._bytes > MAX_BYTES or self._files > MAX_FILES:
            raise HowdahError(
                f"{self.name(path)} takes the site files past the limit of {MAX_BYTES >> 20} MiB "
                f"in {MAX_FILES} files, counting includes. Keep only the cluster's settings there."
            )
        _Document(self, path, includers, depth).parse(content)

    def name(self, path: Path) -> str:
        """Name a file as its author knows it, which is not by its place in a cache."""
        if path.is_relative_to(self.folder):
            return f"{self._label}/{path.relative_to(self.folder)}"
        return str(path)


class _Document:
    def __init__(
        self, reader: SiteReader, path: Path, includers: tuple[Path, ...], depth: int
    ) -> None:
        self._reader = reader
        self._path = path
        self._trail = (*includers, path.resolve())
        self._depth = depth
        self._open: list[str] = []
        self._fields: dict[str, str] = {}
        self._text: list[str] = []
        self._property_at = ""
        self._missing: HowdahError | None = None
        self._skipping_below: int | None = None
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text.append
        self._parser.EntityDeclHandler = self._parser.SkippedEntityHandler = self._refuse_entity

    def parse(self, content: bytes) -> None:
        try:
            self._parser.Parse(content, True)
        except expat.ExpatError as error:
            raise HowdahError(
                f"{self._reader.name(self._path)}, line {error.lineno}: this is not well-formed "
                f"XML ({expat.ErrorString(error.code)}). Correct it; in text, & is written &amp;."
            ) from None
        except (LookupError, ValueError) as error:
            raise self._error(f"its encoding can't be read ({error}). Save it as UTF-8.") from None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if not self._open and tag != "configuration" and len(self._trail) == 1:
            raise self._error(f"the outermost element is <{tag}>. It must be <configuration>.")
        self._open.append(tag)
        if self._depth + len(self._open) > MAX_DEPTH:
            raise self._error(f"elements and includes nest over {MAX_DEPTH} deep. Flatten them.")
        if self._skipping_below is not None:
            return
        if tag == "property":
            self._fields = {key: attributes[key] for key in _FIELDS if key in attributes}
            self._property_at = self._where()
        elif tag in _FIELDS:
            self._text.clear()
        elif tag == "include":
            self._include(attributes.get("href", ""))
        elif tag == "fallback":
            self._missing = None

    def _end(self, _: str) -> None:
        tag = self._open.pop()
        if self._skipping_below is not None:
            if len(self._open) < self._skipping_below:
                self._skipping_below = None
        elif tag in _FIELDS and self._text:
            self._fields[tag] = "".join(self._text)
            self._text.clear()
        elif tag == "property" and (name := self._fields.get("name", "").strip()):
            final = self._fields.get("final") == "true"
            found = Property(name, self._fields.get("value"), final, self._property_at)
            self._reader.properties.append(found)
        elif tag == "include" and self._missing:
            raise self._missing

    def _include(self, href: str) -> None:
        if href.startswith("file:"):
            href = unquote(href.removeprefix("file:").removeprefix("//"))
        elif not href or re.match(r"\w+:", href):
            raise self._error("an include needs an `href` that names a file. Copy the file here.")
        # Hadoop looks on its class path first, where the folder of site files is.
        places = [self._reader.folder / href, self._path.parent / href]
        path = next(filter(os.path.isfile, places), None)
        if not path:
            self._missing = self._error(
                f"the included {self._reader.name(places[-1])} is not a file. "
                "Add it, or give the include an <xi:fallback/>."
            )
        elif path.resolve() in self._trail:
            raise self._error(f"including {href} forms a cycle. Remove one of the includes.")
        else:
            self._reader.read(path, self._trail, self._depth + len(self._open))
            self._skipping_below = len(self._open)

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise self._error(
            f"the XML entity {name!r} is not read, for safety. Use ${{variables}} or xi:include."
        )

    def _where(self) -> str:
        return f"{self._reader.name(self._path)}, line {self._parser.CurrentLineNumber}"

    def _error(self, problem: str) -> HowdahError:
        return HowdahError(f"{self._where()}: {problem}")
