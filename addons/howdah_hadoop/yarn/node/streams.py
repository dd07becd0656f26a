"""Takes Streaming's three pipes away from job code, which gets a log file in their place."""

import faulthandler
import os
import sys

from howdah_hadoop.yarn.node.messages import LOG
from howdah_mapreduce.engines.nodes import read_log

_BUFFER_BYTES = 1 << 17


class Streams:
    """The pipes to the JVM. Creating this moves them off the standard descriptors."""

    def __init__(self) -> None:
        self.input = os.fdopen(os.dup(0), "rb", _BUFFER_BYTES)
        self.output = os.fdopen(os.dup(1), "wb", _BUFFER_BYTES)
        self.reporter = os.fdopen(os.dup(2), "wb", 0)
        # Among the container's own logs, where YARN shows and aggregates it.
        self._log = os.path.join(os.environ["LOG_DIRS"].partition(",")[0], LOG)
        with open(os.devnull) as nothing, open(self._log, "ab") as log:
            os.dup2(nothing.fileno(), 0)
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        sys.stdout = sys.stderr
        faulthandler.enable()

    def log(self) -> bytes:
        """Return what has been printed. Of a long log, that is its start and its end."""
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
        return read_log(self._log, f"only in YARN's copy of {LOG}")
