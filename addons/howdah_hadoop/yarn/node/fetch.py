"""A script for the Howdah that is installed on a node, which may be any version, or none."""

import json
import sys
from collections.abc import Mapping
from typing import Any


class Unfit(Exception):
    """The node is not set up for this job, so another attempt would fail too."""


def main() -> None:
    """Answer one request, and then keep the modules from being pruned until the task ends."""
    request = json.loads(sys.stdin.readline())
    answer: dict[str, object]
    try:
        _check_version(request["howdah"])
        modules = request["modules"].items()
        answer = {"folders": {name: _fetch(name, locked) for name, locked in modules}}
    except Exception as error:
        answer = {"error": str(error), "transient": not isinstance(error, Unfit)}
    print(json.dumps(answer), flush=True)
    sys.stdin.read()


def _check_version(wanted: str) -> None:
    try:
        from howdah import __version__ as version
    except ImportError:
        found = "no Howdah"
    else:
        if version == wanted:
            return
        found = f"Howdah {version}"
    raise Unfit(
        f"{sys.executable} has {found}, but `node_home` needs the submitter's version, {wanted}. "
        "Install that on the nodes, or remove `node_home`."
    )


def _fetch(module: str, locked: Mapping[str, Any]) -> str:
    from howdah import HowdahError, Runtime, hookspecs
    from howdah.plugins import Plugins

    try:
        runtime = Runtime(standing_workspaces=False)
    except HowdahError as error:
        raise Unfit(error) from None
    assert runtime.home
    # A node may know a repository by another address, such as that of a mirror.
    specs = [spec for spec in runtime.home.repositories if spec.url == locked["repository"]]
    specs += [spec for spec in runtime.home.repositories if spec.name == locked["name"]]
    if not specs:
        raise Unfit(
            f"The home {runtime.home.file} lacks the repository of the module {module}. "
            f"Add {locked['repository']} to it."
        )
    kind = Plugins().load(hookspecs.howdah_repository_kinds, "repository kind", specs[0].kind)
    pinned = specs[0]._replace(ref=locked["commit"], path=locked["path"])
    checkout = kind(pinned, False).checkout(module)
    if checkout.tree != locked["tree"]:
        raise Unfit(
            f"The repository {pinned.name} of {runtime.home.file} holds other code for the module "
            f"{module}. Point it at {locked['repository']}."
        )
    return str(checkout.folder)


if __name__ == "__main__":
    main()
