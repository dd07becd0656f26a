"""A server that an add-on runs in a sandbox, beside Hadoop's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from howdah_hadoop.versions.line import Jars, Line


class Service:
    """One JVM with a class path of its own. The sandbox confines it to loopback, and ends it."""

    name: str
    """That of its flag and its log. Properties that start with `NAME.` go in `NAME-site.xml`."""
    main: Sequence[str]
    """Its main class, and the arguments for that."""

    def jars(self, line: Line) -> Jars:
        """Return its class path beside a line of Hadoop, or raise `HowdahError`."""
        raise NotImplementedError

    def java_options(self, java: int) -> Sequence[str]:
        """Return the options for a JVM of this version."""
        raise NotImplementedError

    def settings(self, data: Path) -> Mapping[str, str]:
        """Return its properties, for itself and for clients. It keeps its files in `data`."""
        raise NotImplementedError

    def address(self, settings: Mapping[str, str]) -> str:
        """Say where clients find it."""
        raise NotImplementedError

    def is_ready(self, settings: Mapping[str, str]) -> bool:
        """Tell whether it serves clients yet."""
        raise NotImplementedError
