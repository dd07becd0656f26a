"""A module's lock file: pins for every platform, with hashes, in pip's requirements format."""

import re
from typing import NamedTuple

from packaging.requirements import Requirement

from howdah.errors import HowdahError
from howdah.packages import Platform
from howdah_repos.packages.memory import LOCK_FILE
from howdah_repos.packages.platforms import applies
from howdah_repos.packages.requirements import parse, satisfies

_HASH = re.compile(r"\s--hash=(\w+:[0-9a-f]+)")


class Pin(NamedTuple):
    """One version of a package, and the hashes of its files."""

    requirement: Requirement
    hashes: list[str]

    def __str__(self) -> str:
        return " \\\n    --hash=".join([str(self.requirement), *self.hashes])


def read_pins(text: str, where: str) -> list[Pin]:
    """Parse a lock file, or what uv wrote."""
    pins = []
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        if line := re.split(r"(?:^|\s)#", line)[0].strip():
            requirement = parse(_HASH.sub("", line), where)
            exact = [s.operator == "==" and "*" not in s.version for s in requirement.specifier]
            if not requirement.url and exact != [True]:
                raise HowdahError(f"{where}: {requirement} is not pinned to one version.")
            pins.append(Pin(requirement, _HASH.findall(line)))
    return pins


def read_lock(module: str, text: str) -> list[Pin]:
    """Parse a module's lock file."""
    try:
        return read_pins(text, f"{module}/{LOCK_FILE}")
    except HowdahError as error:
        raise HowdahError(f"{error}\nRun `howdah lock {module}` to write it anew.") from None


def render(module: str, pins: list[Pin]) -> str:
    """Return the text of a module's lock file."""
    header = f"# Written by `howdah lock {module}`. Commit it; add --upgrade for newer versions."
    return "".join(f"{line}\n" for line in [header, *pins])


def check_current(
    module: str, pins: list[Pin], requirements: list[Requirement], platform: Platform
) -> None:
    """Refuse a lock file that does not satisfy its module's dependencies on a platform."""
    for wanted in (each for each in requirements if applies(each, platform)):
        found = [p for p, _ in pins if p.name == wanted.name and applies(p, platform)]
        extras = {extra for pin in found for extra in pin.extras}
        if not (found and wanted.extras <= extras and all(satisfies(p, wanted) for p in found)):
            raise out_of_date([module], str(wanted), platform)


def out_of_date(modules: list[str], missing: str, platform: Platform) -> HowdahError:
    """Build the error for lock files that lack something."""
    files = " or ".join(f"{module}/{LOCK_FILE}" for module in modules)
    return HowdahError(
        f"{files} is out of date: it does not provide {missing} for {platform}. "
        f"Run `howdah lock {' '.join(modules)}` again, and commit the result."
    )
