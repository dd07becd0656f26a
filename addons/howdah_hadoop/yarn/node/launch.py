"""Starts a task, if this is the Python that its archives were built for.

A script is compiled at each start, so this one does no more than that.
"""

import os
import sys

if "{}.{}".format(*sys.version_info) == os.environ["howdah_python_version"]:  # noqa: SIM112
    sys.path[:0] = map(os.path.abspath, ["howdah-runtime", "howdah-libraries"])
    from howdah_hadoop.yarn.node.main import main

    main()
