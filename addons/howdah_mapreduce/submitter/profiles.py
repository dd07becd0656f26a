"""Adds up the profiles of a run's tasks."""

import pickle
from collections import Counter
from collections.abc import Iterable

_LINES = 15


def summarise(profiles: Iterable[bytes]) -> list[str]:
    """Return a table of the functions that took the most time, without what they called."""
    seconds: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    for profile in profiles:
        for (file, line, name), (_, count, own_seconds, *_) in pickle.loads(profile).items():
            where = f"{name} ({file.rpartition('/')[2]}:{line})" if line else name
            seconds[where] += own_seconds
            calls[where] += count
    rows = [f"{s:9.3f} {calls[where]:12,}  {where}" for where, s in seconds.most_common(_LINES)]
    return [f"{'seconds':>9} {'calls':>12}  function", *rows]
