"""Compares two trials of one job, whatever the order of their records."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from howdah_mapreduce.task.failure import excerpt
from howdah_mapreduce.testing.trial import Trial


def difference(first: Trial, other: Trial) -> tuple[str, str] | None:
    """Say what each of them did, at the first point where they differ."""
    if not _same(first.counters, other.counters):
        return f"it counts {first.counters}", f"it counts {other.counters}"
    ours, theirs = ({"": trial.records, **trial.outputs} for trial in (first, other))
    for name in sorted(ours.keys() | theirs.keys()):
        left, right = (sorted(found.get(name, []), key=_text) for found in (ours, theirs))
        writes = f"it writes to {name}" if name else "it writes"
        if len(left) != len(right):
            return f"{writes} {excerpt(left)}", f"{writes} {excerpt(right)}"
        for a, b in zip(left, right, strict=True):
            if not _same(a, b):
                return f"{writes} {excerpt(a)}", f"{writes} {excerpt(b)}"
    return None


def _text(value: Any) -> str:
    """Spell a record so that equal ones sort alike."""
    if isinstance(value, Mapping):
        return f"{{{_text(sorted(map(_text, value.items())))}}}"
    if isinstance(value, set | frozenset):
        return f"{{{_text(sorted(map(_text, value)))}}}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_text, value))})"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def _same(a: Any, b: Any) -> bool:
    """Compare, allowing for the rounding of float sums."""
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, abs_tol=1e-12) or (a != a and b != b)
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return bool(a == b)
