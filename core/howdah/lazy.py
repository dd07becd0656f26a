"""Lets a package offer names without importing the files that define them."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any


def lazy_exports(package: str, files: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """Return a package's `__getattr__`, given the names that each of its files defines."""

    def find(name: str) -> Any:
        for file, names in files.items():
            if name in names:
                return getattr(importlib.import_module(f"{package}.{file}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
