"""Chooses one version of each package for a set of modules, or says who disagrees."""

import re
from collections.abc import Iterable, Mapping, Sequence

from packaging.requirements import Requirement

from howdah.errors import HowdahError
from howdah.manifest import MANIFEST
from howdah_repos.packages import lockfile
from howdah_repos.packages.environment import Environment
from howdah_repos.packages.lockfile import Pin
from howdah_repos.packages.memory import LOCK_FILE
from howdah_repos.packages.platforms import applies
from howdah_repos.packages.requirements import Demand, bare, parse, satisfies
from howdah_repos.packages.uv import NoSolution, Uv, UvError, log


class Resolution:
    """What the modules, their lock files and Howdah's own task code ask for."""

    def __init__(
        self, dependencies: Mapping[str, Sequence[str]], lock_files: Mapping[str, str], uv: Uv
    ) -> None:
        self._uv = uv
        self._locks = {name: lockfile.read_lock(name, text) for name, text in lock_files.items()}
        self._all_locked = dependencies.keys() == lock_files.keys()
        self._demands = Environment().task_limits(uv.platform)
        for module, lines in dependencies.items():
            self._add(module, lines)

    def pins(self, known: Mapping[str, Sequence[str]]) -> list[str]:
        """Return the platform's known pins if they still fit, or else the closest that do."""
        platform = self._uv.platform
        own = known.get(str(platform))
        if own is not None and all(self._allows(Requirement(pin)) for pin in own):
            return list(own)
        log.info("Resolving dependencies for %s", platform)
        chosen = {pin.name: bare(pin) for pin, _ in self.solve(preferences(own, known))}
        if self._all_locked and (loose := sorted(chosen.keys() - self._locked().keys())):
            raise lockfile.out_of_date(list(self._locks), ", ".join(loose), platform)
        return [str(pin) for pin in chosen.values()]

    def with_hashes(self, pins: Sequence[str]) -> list[str]:
        """Add to pins the hashes that lock files give for them."""
        locked = self._locked()
        return [str(Pin(pin, locked.get(pin.name, []))) for pin in map(Requirement, pins)]

    def solve(self, preferred: Iterable[object], options: Sequence[str] = ()) -> list[Pin]:
        """Ask uv for versions that satisfy everyone."""
        try:
            return self._compile(self._demands, preferred, options)
        except NoSolution as error:
            raise self._explain(error, options) from None

    def _add(self, module: str, lines: Sequence[str]) -> None:
        where = f"{module}/{MANIFEST}"
        wanted = [parse(line, f"`dependencies` of {where}") for line in lines]
        wanted = [requirement for requirement in wanted if requirement.name != "howdah"]
        if module in self._locks:
            lockfile.check_current(module, self._locks[module], wanted, self._uv.platform)
            urls = {p.name: p.url for p, _ in self._locks[module] if applies(p, self._uv.platform)}
            for requirement in wanted:  # A Git branch stays at the commit that was locked.
                requirement.url = requirement.url and urls.get(requirement.name, requirement.url)
            for pin, _ in self._locks[module]:
                limit = bare(pin)
                limit.marker = pin.marker
                self._demands.append(Demand(f"{module}/{LOCK_FILE}", limit, is_limit=True))
        self._demands += [Demand(where, requirement) for requirement in wanted]

    def _locked(self) -> dict[str, list[str]]:
        pins = (pin for lock in self._locks.values() for pin in lock)
        return {pin.name: hashes for pin, hashes in pins if applies(pin, self._uv.platform)}

    def _allows(self, pin: Requirement) -> bool:
        return all(
            satisfies(pin, limit)
            for _, limit, is_limit in self._demands
            if is_limit and limit.name == pin.name and applies(limit, self._uv.platform)
        )

    def _compile(
        self, demands: list[Demand], preferred: Iterable[object], options: Sequence[str]
    ) -> list[Pin]:
        requirements = [demand.requirement for demand in demands if not demand.is_limit]
        limits = [demand.requirement for demand in demands if demand.is_limit]
        return self._uv.compile(requirements, limits, preferred, options)

    def _explain(self, error: NoSolution, options: Sequence[str]) -> HowdahError:
        """Name the fewest demands that can't be met: uv knows only that "you" made them."""
        mentioned = set(re.findall(r"[a-z0-9-]+", error.reason))
        culprits = [demand for demand in self._demands if demand.requirement.name in mentioned]
        for suspect in list(culprits):
            others = [demand for demand in culprits if demand is not suspect]
            try:
                self._compile(others, (), options)
            except NoSolution as smaller:
                culprits, error = others, smaller
            except UvError:
                pass  # Without it uv fails in another way, so it does matter.
        lines = [f"Can't satisfy these dependencies for {self._uv.platform}:"]
        lines += [f"  {demand}" for demand in culprits or self._demands]
        return NoSolution("\n".join([*lines, _advice(culprits)]), error.reason)


def preferences(own: Iterable[str] | None, known: Mapping[str, Sequence[str]]) -> list[str]:
    """Return one pin for each package: our own, or else the first that any platform got."""
    first: dict[str, str] = {}
    for pins in (own or (), *known.values()):
        for pin in pins:
            first.setdefault(Requirement(pin).name, pin)
    return list(first.values())


def _advice(culprits: list[Demand]) -> str:
    files = [demand.who.split("/") for demand in culprits if "/" in demand.who]
    if any(file == LOCK_FILE for _, file in files):
        modules = " ".join(dict.fromkeys(module for module, _ in files))
        return f"Run `howdah lock {modules}` to choose versions that agree. uv says:"
    if len(culprits) > 1:
        return "A run has one version of each package, so change a module's range. uv says:"
    return "Check its name and versions, and your index settings. uv says:"
