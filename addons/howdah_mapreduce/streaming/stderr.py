"""What a command says on stderr: counters, its status, and its log."""

import re
import sys
from collections import deque
from collections.abc import Iterator
from typing import Any

from howdah_mapreduce.jobs.accumulators import Counters

_COUNTER = re.compile(r"reporter:counter:([^,]*),(.*),\s*([-+]?[0-9]{1,19})\s*")
_STATUS = "reporter:status:"
_UPDATES = "reporter.status"
_TAIL_LINES = 20
_TAIL_WIDTH = 400


class Reported(Counters):
    """Counters that are shown under their own names, `GROUP.NAME`."""

    def entries(self) -> Iterator[tuple[str, Any]]:
        # Only the first few are watched for signs of life, so the status comes first.
        return iter(sorted(self.value.copy().items(), key=lambda e: (e[0] != _UPDATES, e[0])))


class Stderr:
    """Sorts one process's lines, and remembers the last of its log."""

    def __init__(self, counters: Reported) -> None:
        self._counters = counters
        self.tail: deque[str] = deque(maxlen=_TAIL_LINES)

    def take(self, lines: list[bytes]) -> None:
        """Count or log each line."""
        for data in lines:
            line = data.decode(errors="backslashreplace")
            if counter := _COUNTER.fullmatch(line):
                self._counters.add(f"{counter[1]}.{counter[2]}", int(counter[3]))
            elif line.startswith(_STATUS):
                self._counters.add(_UPDATES)
                self._log(f"Status: {line.removeprefix(_STATUS)}")
            elif line.startswith("reporter:"):
                self._counters.add("reporter.malformed")
                self._log(f"Not understood: {line}")
            else:
                self._log(line)
        sys.stderr.flush()

    def _log(self, line: str) -> None:
        sys.stderr.write(f"{line}\n")
        self.tail.append(line[:_TAIL_WIDTH])
