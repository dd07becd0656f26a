"""One view over many repositories: which of them supplies each module, and what it requires."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from howdah.component import Component
from howdah.errors import HowdahError, unknown
from howdah.lock import LockedModule
from howdah.manifest import MANIFEST, Manifest, parse_manifest
from howdah.repository import Checkout, RepositorySpec, Snapshot


class Source(NamedTuple):
    """An opened repository."""

    spec: RepositorySpec
    snapshot: Snapshot
    manifests: Mapping[str, bytes]


class Catalog:
    """Modules as they were when first asked for. A repository is opened only if it is needed."""

    def __init__(
        self, specs: Iterable[RepositorySpec], open: Callable[[RepositorySpec], Snapshot]
    ) -> None:
        self._specs = sorted(specs, key=lambda spec: -spec.priority)
        self._open = open
        self._sources: dict[RepositorySpec, Source] = {}
        self._manifests: dict[str, Manifest] = {}
        self.checkouts: dict[str, Checkout] = {}

    def module_names(self) -> list[str]:
        """List the modules of every repository."""
        return sorted({name for spec in self._specs for name in self._source(spec).manifests})

    def suppliers(self, module: str) -> Iterator[Source]:
        """Yield the repository that supplies a module, and then those that it shadows."""
        supplied = False
        for priority, specs in groupby(self._specs, key=lambda spec: spec.priority):
            level = [source for source in map(self._source, specs) if module in source.manifests]
            if len(level) > 1 and not supplied:
                raise HowdahError(
                    f"The repositories {' and '.join(source.spec.name for source in level)} "
                    f"both hold the module {module!r} at priority {priority}. "
                    "Give one a higher `priority` in howdah.toml."
                )
            supplied = supplied or bool(level)
            yield from level

    def manifest(self, module: str, where: str = "") -> Manifest:
        """Return the manifest of the module that wins."""
        if module not in self._manifests:
            source = next(self.suppliers(module), None)
            if source is None:
                raise self._missing("module", module, self.module_names(), where)
            self._manifests[module] = parse_manifest(module, source.manifests[module])
        return self._manifests[module]

    def components(self, on_error: Callable[[HowdahError], object]) -> Iterator[Component]:
        """Yield every component. A bad module is reported, and hides no other."""
        for module in self.module_names():
            try:
                tables = self.manifest(module).components
            except HowdahError as error:
                on_error(error)
            else:
                yield from (Component(module, name, tables[name]) for name in sorted(tables))

    def find(self, id: str) -> Component:
        """Return the declaration with this id."""
        module, _, name = id.partition("/")
        if any(self.suppliers(module)) and name in (tables := self.manifest(module).components):
            return Component(module, name, tables[name])
        ids = [component.id for component in self.components(on_error=lambda error: None)]
        siblings = [other for other in ids if other.startswith(f"{module}/")]
        raise self._missing("component", id, siblings or ids)

    def closure(self, modules: Iterable[str]) -> list[str]:
        """Return modules and all that they require, each after its requirements."""
        done: dict[str, None] = {}
        trail: list[str] = []
        pending = [iter(modules)]
        while pending:
            module = next(pending[-1], None)
            if module is None:
                pending.pop()
                if trail:
                    done[trail.pop()] = None
            elif module in trail:
                cycle = " -> ".join([*trail[trail.index(module) :], module])
                raise HowdahError(
                    f"Modules require each other in a cycle: {cycle}. "
                    "Move what they share into a module of its own."
                )
            elif module not in done:
                where = f"`requires` of {trail[-1]}/{MANIFEST}" if trail else ""
                pending.append(iter(self.manifest(module, where).requires))
                trail.append(module)
        return list(done)

    def lock(self, module: str) -> LockedModule:
        """Pin a module to its content, which is then in `checkouts`."""
        manifest = self.manifest(module)
        source = next(self.suppliers(module))
        if module not in self.checkouts:
            self.checkouts[module] = source.snapshot.checkout(module)
        _, tree, commit, dirty = self.checkouts[module]
        return LockedModule(
            source.snapshot.location,
            source.spec.path,
            commit,
            tree,
            dirty,
            manifest.requires,
            manifest.dependencies,
            manifest.components,
        )

    def searched(self) -> str:
        """Say where modules were looked for, to a user who misses one."""
        places = ", ".join(source.snapshot.location for source in self._sources.values())
        return (
            f"Searched: {places or 'no repository'}. A module is a folder with a {MANIFEST}, at "
            "the top of a repository; --repo and --workspace say where to look."
        )

    def _source(self, spec: RepositorySpec) -> Source:
        if spec not in self._sources:
            snapshot = self._open(spec)
            self._sources[spec] = Source(spec, snapshot, snapshot.manifests())
        return self._sources[spec]

    def _missing(self, what: str, name: str, known: list[str], where: str = "") -> HowdahError:
        return HowdahError(f"{unknown(what, name, known, where)}\n{self.searched()}")
