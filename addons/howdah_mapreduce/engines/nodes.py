"""What a task on a cluster's node needs, whichever engine put it there."""

import os

from howdah.packages import Platform

# What tasks call their archives.
RUNTIME = "howdah-runtime"
LIBRARIES = "howdah-libraries"
PACKAGES = "howdah-packages"
MODULE = "howdah-module-{}"
SIDE_FILE = "howdah-side-{}"

_LOG_BYTES_AT_EACH_END = 2 << 20


def fits(built_for: Platform, node: Platform) -> bool:
    """Tell whether a node can load what was built for a platform. A newer glibc can."""
    if built_for[:3] != node[:3] or bool(built_for.libc) != bool(node.libc):
        return False
    return _numbers(built_for.libc) <= _numbers(node.libc)


def _numbers(libc: str) -> list[int]:
    return [int(part) for part in libc.partition(" ")[2].split(".") if part.isdigit()]


def read_log(path: str, gap: str) -> bytes:
    """Return a log, or the start and the end of a long one. `gap` says where the rest is."""
    with open(path, "rb") as log:
        start = log.read(_LOG_BYTES_AT_EACH_END)
        left_out = os.path.getsize(path) - len(start) - _LOG_BYTES_AT_EACH_END
        if left_out > 0:
            log.seek(left_out, os.SEEK_CUR)
            start += f"\n[{left_out} bytes are {gap}]\n".encode()
        return start + log.read(_LOG_BYTES_AT_EACH_END)
