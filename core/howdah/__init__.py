"""Howdah's core: components, looked up by id and type in versioned repositories."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from howdah.errors import HowdahError
from howdah.version import __version__

if TYPE_CHECKING:
    from howdah.component import Component, ComponentType
    from howdah.hookspecs import hookimpl
    from howdah.runtime import Changes, Runtime

__all__ = [
    "Changes",
    "Component",
    "ComponentType",
    "HowdahError",
    "Runtime",
    "__version__",
    "hookimpl",
]

# Tasks import this package too, and must not pay for what only a submitter uses.
_LAZY = {
    "Changes": "runtime",
    "Component": "component",
    "ComponentType": "component",
    "Runtime": "runtime",
    "hookimpl": "hookspecs",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'howdah' has no attribute {name!r}")
    return getattr(importlib.import_module(f"howdah.{_LAZY[name]}"), name)
