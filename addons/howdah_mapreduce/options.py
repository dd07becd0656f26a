"""The choices for one run, beyond the job, its inputs and its output."""

import codecs
import re
from collections.abc import Mapping
from typing import NamedTuple

from howdah.errors import HowdahError

DEFAULT_MEMORY = 512 << 20
MIN_MEMORY = 1 << 20
MAX_REDUCERS = 20_000
_MAX_WORKERS = 1024


class Options(NamedTuple):
    """None leaves a choice to the job's manifest, and then to the engine."""

    workers: int | None = None
    reducers: int | None = None
    memory: int | None = None
    split_size: int | None = None
    encoding: str | None = None
    queue: str | None = None
    priority: str | None = None
    properties: Mapping[str, str] = {}
    skip_bad: int | None = None
    limit: int | None = None
    debug: bool = False
    profile: bool = False

    def check(self) -> None:
        """Refuse values that can't work."""
        bounds = {
            "workers": (1, _MAX_WORKERS),
            "reducers": (1, MAX_REDUCERS),
            "memory": (MIN_MEMORY, None),
            "split_size": (1, None),
            "skip_bad": (0, None),
            "limit": (1, None),
        }
        for name, (least, most) in bounds.items():
            value = getattr(self, name)
            if value is not None and not least <= value <= (most or value):
                allowed = f"from {least} to {most}" if most else f"at least {least}"
                hint = " bytes; write a size such as 512M" if name == "memory" else ""
                raise HowdahError(f"--{name.replace('_', '-')} is {value}. Use {allowed}{hint}.")
        try:
            codecs.lookup(self.encoding or "utf-8")
            "".encode(self.encoding or "utf-8")  # Refuses codecs that are not for text.
        except LookupError:
            raise HowdahError(
                f"Unknown encoding {self.encoding!r}. Use a name such as cp1252 or utf-16."
            ) from None


def parse_size(size: str | int | None, what: str) -> int | None:
    """Read a number of bytes, such as 4096, "64K", "512M" or "1.5G"."""
    if not isinstance(size, str):
        return size
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?", size.strip(), re.IGNORECASE)
    if not match:
        raise HowdahError(f"{what} is {size!r}, which is no size. Write one such as 512M or 2G.")
    return int(float(match[1]) * 1024 ** " KMGT".index((match[2] or " ").upper()))
