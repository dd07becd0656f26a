"""Makes locked modules importable, each seeing only itself and what it declares."""

from __future__ import annotations

import builtins
import importlib
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from howdah.errors import HowdahError
from howdah.ids import is_howdah
from howdah.lock import Layout, LockedModule


class UndeclaredImport(ModuleNotFoundError):
    """A module imports what its manifest does not ask for, and so a node would not have."""


class Importer:
    """The import hook. A process has one, since it holds one revision of a module."""

    def __init__(self) -> None:
        self.modules: dict[str, LockedModule] = {}
        self.folders: dict[str, str] = {}
        self._packages: dict[str, str | None] = {}

    def install(self, modules: Mapping[str, LockedModule], layout: Layout) -> None:
        """Serve these revisions from now on, in place of any others."""
        self.evict(n for n, m in self.modules.items() if modules.get(n, m).tree != m.tree)
        for name in modules.keys() - self.modules.keys():
            if name in sys.modules:
                raise HowdahError(
                    f"This program has already imported a package named {name!r} from elsewhere. "
                    "Get the module's classes from Runtime.lookup() instead of importing them."
                )
        self.modules.update(modules)
        self.folders.update(layout.modules)
        self._packages.update(dict.fromkeys(modules, layout.packages))
        if layout.packages and layout.packages not in sys.path:
            sys.path.insert(0, layout.packages)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def evict(self, names: Iterable[str]) -> set[str]:
        """Forget modules and all that depend on them. Return the names of both."""
        stale = set(names) & self.modules.keys()
        while more := {n for n, m in self.modules.items() if stale & set(m.requires)} - stale:
            stale |= more
        for name in stale:
            del self.modules[name], self.folders[name]
        for loaded in [name for name in sys.modules if name.partition(".")[0] in stale]:
            del sys.modules[loaded]
        return stale

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        module = name.partition(".")[0]
        if module not in self.modules:
            return None
        if path is None:
            source = os.path.join(self.folders[module], "__init__.py")
            spec = ModuleSpec(name, None, origin=source)
            spec.submodule_search_locations = [self.folders[module]]
            spec.has_location = True
        elif (found := PathFinder.find_spec(name, path)) is not None:
            spec = found
        else:
            return None
        if spec.origin and spec.origin.endswith(".py"):
            spec.loader = _GuardedLoader(name, spec.origin)
        return spec

    def check(self, module: str, package: str) -> None:
        """Refuse an import that a module has not declared."""
        locked = self.modules.get(module)
        if locked is None or package == module or package in locked.requires:
            return
        if package in sys.stdlib_module_names or package == "__main__" or is_howdah(package):
            return
        folder = self._packages[module]
        if folder and package not in self.modules and PathFinder.find_spec(package, [folder]):
            return
        fix = _line("requires", [*locked.requires, package])
        if PathFinder.find_spec(package, [self.folders[module]]):
            fix = f"Write `from {module} import {package}`, since a module is a package."
        elif package in self.modules:
            fix = f"Put this line in {module}/module.toml: {fix}"
        else:
            on_pypi = _line("dependencies", [*locked.dependencies, package])
            fix = (
                f"Put one of these lines in {module}/module.toml:\n"
                f"  {fix}  # if it is another module\n"
                f"  {on_pypi}  # if it is on PyPI, under its name there"
            )
        raise UndeclaredImport(
            f"The module {module} imports {package!r} without declaring it. {fix}", name=package
        )


IMPORTER = Importer()


class _GuardedLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # No bytecode is read or written: cache entries never change, and sources are what runs.
        optional = "." not in fullname and not os.path.exists(self.path)  # A module's __init__.py.
        return self.source_to_code(b"" if optional else self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        owner = self.name.partition(".")[0]

        def guarded_import(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> ModuleType:
            if not level:
                IMPORTER.check(owner, name.partition(".")[0])
            found = builtins.__import__(name, globals, locals, fromlist, level)
            return _guarded_importlib(owner) if found is importlib else found

        # Private builtins see every import statement, even of what is already in sys.modules.
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": guarded_import}
        super().exec_module(module)


def _guarded_importlib(owner: str) -> ModuleType:
    # import_module() goes round __import__, and round every finder for what is already loaded.
    def import_module(name: str, package: str | None = None) -> ModuleType:
        if top := name.partition(".")[0]:
            IMPORTER.check(owner, top)
        return importlib.import_module(name, package)

    view = ModuleType("importlib")
    vars(view).update(import_module=import_module, __getattr__=importlib.__getattribute__)
    return view


def load(target: str) -> Any:
    """Import what `package.module:attribute` names."""
    module, _, attribute = target.partition(":")
    return getattr(importlib.import_module(module), attribute)


def _line(key: str, names: Iterable[str]) -> str:
    import json

    return f"{key} = {json.dumps(list(names))}"
