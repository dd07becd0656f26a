"""Howdah's core: components, looked up by id and type in versioned repositories."""

from typing import TYPE_CHECKING

from howdah.errors import HowdahError
from howdah.lazy import lazy_exports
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
__getattr__ = lazy_exports(
    __name__,
    {
        "component": ["Component", "ComponentType"],
        "hookspecs": ["hookimpl"],
        "runtime": ["Changes", "Runtime"],
    },
)
