"""`node_home`: has the node's own Howdah fetch the locked commits, in a process of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping

from howdah.errors import HowdahError
from howdah.lock import Lock

# Each one holds its modules in the node's cache until this process ends.
_FETCHERS: list[subprocess.Popen[str]] = []


def fetch_modules(lock: Lock, repositories: Mapping[str, str]) -> dict[str, str]:
    """Return the folders of modules, which are given with the names of their repositories."""
    if not (home := os.environ.get("HOWDAH_HOME")):
        raise HowdahError(
            "HOWDAH_HOME is not set in containers, and `node_home` needs it. Set it for the "
            "NodeManager and add it to yarn.nodemanager.env-whitelist, or remove `node_home`."
        )
    # A container's HOME is not the user's own.
    cache = os.path.join(home, f"cache-{os.geteuid()}")
    fetcher = subprocess.Popen(
        [sys.executable, "-P", os.path.join(os.path.dirname(__file__), "fetch.py")],
        env={"HOWDAH_CACHE": cache, "HOWDAH_STATE": cache, **os.environ},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    _FETCHERS.append(fetcher)
    assert fetcher.stdin and fetcher.stdout
    wanted = {
        name: {**lock.modules[name]._asdict(), "components": None, "name": repository}
        for name, repository in repositories.items()
    }
    print(json.dumps({"howdah": lock.howdah, "modules": wanted}), file=fetcher.stdin, flush=True)
    if not (line := fetcher.stdout.readline()):
        raise HowdahError("Its Howdah failed to fetch the job's modules. See the task's log.")
    answer = json.loads(line)
    if "error" in answer:
        raise (ConnectionError if answer["transient"] else HowdahError)(answer["error"])
    return dict(answer["folders"])
