"""Finds add-ons and asks them for things by name. A broken one spoils only what needs it."""

import importlib
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import pluggy

from howdah import hookspecs
from howdah.errors import CODE_FAULTS, HowdahError, unknown
from howdah.importer import load

Hook = Callable[..., Any]


class Plugins:
    """The registered add-ons. Methods take a hook as its specification, from any layer."""

    def __init__(self, installed: Mapping[str, list[str]] | None = None) -> None:
        self.installed = installed_plugins() if installed is None else installed
        self.broken: dict[str, str] = {}
        self.manager = pluggy.PluginManager("howdah")
        self.manager.add_hookspecs(hookspecs)
        for name, modules in self.installed.items():
            if len(modules) > 1:
                self.broken[name] = f"{' and '.join(modules)} both claim this name; uninstall one"
                continue
            try:
                self.register(name, importlib.import_module(modules[0]))
            except CODE_FAULTS as error:
                self.broken[name] = _describe(error)

    def register(self, name: str, hooks: ModuleType) -> None:
        """Add a module of hook implementations."""
        try:
            self.manager.register(hooks, name)
        except pluggy.PluginValidationError as error:
            self.manager.unregister(name=name)
            raise HowdahError(f"The add-on {name} is broken: {error}") from None

    def answers(self, hook: Hook, **arguments: Any) -> Iterator[tuple[str, Any]]:
        """Call each add-on that implements a hook, and yield its name and its answer."""
        caller = getattr(self.manager.hook, hook.__name__, None)
        for implementation in caller.get_hookimpls() if caller else ():
            try:
                answer = implementation.function(*(arguments[a] for a in implementation.argnames))
            except CODE_FAULTS as error:
                self.broken[implementation.plugin_name] = f"{hook.__name__}: {_describe(error)}"
            else:
                yield implementation.plugin_name, answer or ()

    def offers(self, hook: Hook) -> dict[str, dict[str, str]]:
        """Return, for each offered name, the target that each add-on gives for it."""
        offers: dict[str, dict[str, str]] = {}
        for plugin, answer in self.answers(hook):
            if answer and not isinstance(answer, Mapping):
                self.broken[plugin] = f"{hook.__name__} must return a dict"
                continue
            for name in answer:
                offers.setdefault(name, {})[plugin] = answer[name]
        return offers

    def target(self, hook: Hook, what: str, name: str, where: str = "") -> tuple[str, str]:
        """Return the one add-on that offers a name, and its `package.module:attribute`."""
        offers = self.offers(hook)
        if name not in offers:
            faults = [f"\nThe add-on {p} is broken: {why}" for p, why in self.broken.items()]
            raise HowdahError(f"{unknown(what, name, offers, where)}{''.join(faults)}")
        if len(offers[name]) > 1:
            rivals = " and ".join(sorted(offers[name]))
            raise HowdahError(f"The add-ons {rivals} both offer the {what} {name!r}. Remove one.")
        return next(iter(offers[name].items()))

    def load(self, hook: Hook, what: str, name: str, where: str = "") -> Any:
        """Import the thing that is offered under a name."""
        plugin, target = self.target(hook, what, name, where)
        try:
            return load(target)
        except HowdahError:
            raise
        except CODE_FAULTS as error:
            raise HowdahError(
                f"The add-on {plugin} can't load its {what} {name!r}: {_describe(error)}. "
                "Install what it lacks, or another version of it."
            ) from error


def installed_plugins() -> dict[str, list[str]]:
    """Return the modules that the `howdah` entry points name."""
    from howdah.folders import cache_dir

    # Scanning would be a fifth of a small run. Installing anything changes a folder's time.
    folders = [folder for folder in sys.path if os.path.isdir(folder)]
    state = [[folder, os.stat(folder).st_mtime_ns] for folder in folders]
    memo = cache_dir("plugins") / f"{zlib.crc32(repr(folders).encode()):08x}.json"
    try:
        known_state, plugins = json.loads(memo.read_bytes())
    except (OSError, ValueError):
        known_state = None
    if known_state != state:
        import importlib_metadata

        plugins = {}
        for point in importlib_metadata.entry_points(group="howdah"):
            plugins.setdefault(point.name, []).append(point.value)
        memo.write_text(json.dumps([state, plugins]))  # A torn read only costs a scan.
    return dict(sorted(plugins.items()))


def _describe(error: BaseException) -> str:
    return str(error) if isinstance(error, HowdahError) else f"{type(error).__name__}: {error}"
