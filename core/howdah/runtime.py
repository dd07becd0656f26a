"""The submitter's runtime: looks up components, resolves them to locks, and follows changes."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from howdah import hookspecs
from howdah.addons import check_version, register_addons
from howdah.catalog import Catalog
from howdah.component import Component, ComponentType, follow_links
from howdah.embedded import EmbeddedRuntime
from howdah.errors import CODE_FAULTS, HowdahError
from howdah.home import find_home
from howdah.importer import IMPORTER
from howdah.lock import Layout, Lock
from howdah.packages import Installer, Need, Platform
from howdah.plugins import Plugins
from howdah.repository import RepositoryKind, RepositorySpec, Snapshot
from howdah.selection import Selection, absolute

StrPath = str | os.PathLike[str]


class Changes(NamedTuple):
    """What `Runtime.sync` found, as module names. It is false if nothing changed."""

    added: list[str]
    removed: list[str]
    changed: list[str]
    reloaded: list[str]

    def __bool__(self) -> bool:
        return any(self)


class Runtime:
    """Components from a home, a repository and a workspace, as they were at the last sync.

    `ref` is one ref, or a mapping from the names of the home's repositories to refs. With no
    home, `repo` or `workspace`, the working folder is the workspace.
    """

    def __init__(
        self,
        repo: StrPath | None = None,
        ref: str | Mapping[str, str] | None = None,
        *,
        workspace: StrPath | None = None,
        standing_workspaces: bool = True,
        home: StrPath | None = None,
        offline: bool = False,
        upgrade: bool = False,
    ) -> None:
        self.home = find_home(home)
        self.offline = offline
        self.upgrade = upgrade
        if standing_workspaces and not (self.home or repo or workspace):
            workspace = "."
        refs = {"": ref} if isinstance(ref, str) else dict(ref or {})
        self._selection = Selection(
            self.home, absolute(repo), refs, absolute(workspace), standing_workspaces
        )

    @cached_property
    def catalog(self) -> Catalog:
        """The modules, and the repositories that supply them."""
        extra = self._installed.answers(hookspecs.howdah_repositories)
        specs = [*self._selection.repositories(), *(s for _, found in extra for s in found)]
        return Catalog(specs, self._open)

    @cached_property
    def plugins(self) -> Plugins:
        """The installed add-ons, and those that the home asks for."""
        if not (self.home and self.home.addons):
            return self._installed
        plugins = Plugins(self._installed.installed)
        for id in self.home.addons:
            try:
                register_addons(plugins, self.boot(id), [self.component(id, "addon")])
            except CODE_FAULTS as error:
                plugins.broken[id] = str(error)
        return plugins

    def components(
        self, type: str | None = None, on_error: Callable[[HowdahError], object] | None = None
    ) -> list[Component]:
        """List declarations, importing no code. Bad modules go to `on_error`, or else raise."""
        found = self.catalog.components(on_error or _raise)
        return [component for component in found if type in (None, component.type)]

    def component(self, id: str, type: str | None = None) -> Component:
        """Find a declaration by id, through any links."""
        return follow_links(id, type, self.catalog.find)

    def component_type(self, component: Component) -> ComponentType:
        """Return the builder of a component's type."""
        hook = hookspecs.howdah_component_types
        builder: ComponentType = self.plugins.load(hook, "type", component.type, component.where)()
        return builder

    def lookup(self, id: str, type: str | None = None) -> Any:
        """Build a component in this process: a job gives its class."""
        component = self.component(id, type)
        return self.component_type(component).build(component, self)

    def folder(self, module: str) -> Path:
        """Return a folder with a module's files, which must not be changed."""
        self.catalog.lock(module)
        return self.catalog.checkouts[module].folder

    def resolve(self, id: str) -> Lock:
        """Pin a component's module, the home's add-ons, and all that they require."""
        component = self.component(id)
        addons = [self.component(addon, "addon") for addon in self.home.addons] if self.home else []
        names = self.catalog.closure(found.module for found in [component, *addons])
        lock = Lock(component.id, {name: self.catalog.lock(name) for name in names})
        for module, locked in lock.modules.items():
            for name, table in locked.components.items():
                if table["type"] == "addon":
                    check_version(Component(module, name, table))
        return lock

    def provide(self, lock: Lock, platform: Platform | None = None) -> tuple[Lock, Layout]:
        """Pin and install a lock's dependencies for a platform, by default this one."""
        return self._install(lock, {name: self.folder(name) for name in lock.modules}, platform)

    def installer(self) -> Installer:
        """Return the installer of PyPI packages. It is kept, so that it upgrades only once."""
        return self._installer

    def boot(self, id: str) -> EmbeddedRuntime:
        """Make a component's modules importable in this process."""
        return EmbeddedRuntime(*self.provide(self.resolve(id)))

    def fresh(self, cluster_workspace: str | None = None) -> Runtime:
        """Return a runtime with the same choices, which reads the repositories anew."""
        other = copy.copy(self)
        other._forget()
        if cluster_workspace:
            other._selection = self._selection._replace(
                cluster_workspace=absolute(cluster_workspace)
            )
        return other

    def sync(self) -> Changes:
        """Pick up new commits and edits. Later lookups load changed modules and their dependants.

        If a repository can't be read, this raises and the runtime stays as it was.
        """
        old, new = self.catalog, self.fresh().catalog
        before, after = set(old.module_names()), set(new.module_names())
        changed = [name for name in sorted(before & after) if _differs(name, old, new)]
        reloaded = IMPORTER.evict([*changed, *(before - after)]) & after
        self._forget()
        self.catalog = new
        return Changes(sorted(after - before), sorted(before - after), changed, sorted(reloaded))

    @cached_property
    def _installed(self) -> Plugins:
        return Plugins()

    @cached_property
    def _installer(self) -> Installer:
        kind = self._installed.load(hookspecs.howdah_installers, "installer", "pypi")
        installer: Installer = kind(offline=self.offline, upgrade=self.upgrade)
        return installer

    def _install(
        self, lock: Lock, folders: Mapping[str, Path], platform: Platform | None
    ) -> tuple[Lock, Layout]:
        layout = Layout({name: str(folder) for name, folder in folders.items()})
        needs = {
            name: Need(module.dependencies, folders[name], module.tree)
            for name, module in lock.modules.items()
            if module.dependencies
        }
        if not needs:
            return lock, layout
        pins, folder = self.installer().for_modules(needs, platform or Platform.current())
        return lock._replace(packages=pins), layout._replace(packages=str(folder))

    def _forget(self) -> None:
        for name in ("catalog", "plugins", "_installer"):
            vars(self).pop(name, None)

    def _open(self, spec: RepositorySpec) -> Snapshot:
        hook = hookspecs.howdah_repository_kinds
        kind: RepositoryKind = self._installed.load(hook, "repository kind", spec.kind)
        return kind(spec, self.offline)


def _differs(module: str, old: Catalog, new: Catalog) -> bool:
    was, now = (next(catalog.suppliers(module)).snapshot for catalog in (old, new))
    if module in old.checkouts:
        return old.checkouts[module].tree != now.tree(module)
    return was.tree(module) != now.tree(module)


def _raise(error: HowdahError) -> None:
    raise error
