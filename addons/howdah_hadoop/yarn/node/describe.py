"""Prints this interpreter's platform. Any Python 3 can run it, so that an old one can be named."""

import os
import sys

libc = None
try:  # noqa: SIM105
    libc = os.confstr("CS_GNU_LIBC_VERSION")
except (ValueError, OSError):
    pass
print("{}.{}".format(*sys.version_info), sys.platform, os.uname()[4], libc or "")
