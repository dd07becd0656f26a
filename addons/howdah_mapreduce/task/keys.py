"""What makes keys equal, where they go, and how they sort, the same in every process.

A key is *plain* if no other plain key equals it: `1`, but not `1.0` or `True`. Other keys are
*spellings*, and a group that has any is reported under the best of them, whatever came first.
"""

from collections.abc import Callable, Iterable
from math import isnan
from typing import Any, TypeVar
from zlib import crc32

from howdah_mapreduce.errors import DataError

_Item = TypeVar("_Item")

ALWAYS_PLAIN = frozenset({str, int, bytes, type(None)})

_NONE, _NUMBER, _STR, _BYTES, _TIME, _TUPLE, _OTHER = range(7)
_RANKS: dict[type, int] = {type(None): _NONE, str: _STR, bytes: _BYTES, tuple: _TUPLE}
_REMEDIES = {"list": "a tuple", "set": "tuple(sorted(...))", "frozenset": "tuple(sorted(...))"}
_USUAL_KEYS = "None, a number, str, bytes, a date or time, or a tuple of them"


def is_plain(key: Any) -> bool:
    """Tell whether a key has only one spelling. Raise if it can't be grouped reliably."""
    kind = type(key)
    if kind in ALWAYS_PLAIN:
        return True
    rank = _RANKS.get(kind) or _rank(kind)
    if rank == _TUPLE:
        plain = kind is tuple
        for part in key:
            if type(part) not in ALWAYS_PLAIN and not is_plain(part):
                plain = False
        return plain
    if rank == _NUMBER:
        if key != key:
            raise DataError("NaN can't be a key, as it equals nothing. Use None in its place.")
        return kind is float and not key.is_integer()
    if rank == _TIME:
        return _is_plain_time(key)
    if rank == _OTHER:
        raise DataError(
            f"A {kind.__name__} can't be a key or part of one: {key!r:.80}. "
            f"Use {_REMEDIES.get(kind.__name__, _USUAL_KEYS)}."
        )
    return False


def note_spelling(spellings: dict[Any, Any], key: Any) -> None:
    """Remember a key that is not plain, if it is its group's best spelling so far."""
    best = spellings.setdefault(key, key)
    if best is not key and _spelling_rank(key) < _spelling_rank(best):
        spellings[key] = key


def best_spelling(keys: Iterable[Any]) -> Any:
    """Choose among equal keys."""
    return min(keys, key=lambda key: (is_plain(key), _spelling_rank(key)))


def stable_hash(key: Any) -> int:
    """Hash a valid key. Equal keys hash alike, whatever the process and its hash seed."""
    if isinstance(key, tuple):
        parts = []
        for part in key:
            if type(part) is str and part.isascii():
                part = crc32(part.encode())
            elif type(part) is not int:
                part = stable_hash(part)
            parts.append(part)
        return hash(tuple(parts))  # The hashes of numbers, and of tuples of them, take no seed.
    if isinstance(key, str):
        return crc32(key.encode("utf-8", "surrogatepass"))
    if isinstance(key, bytes):
        return crc32(key)
    if key is None:
        return 0
    if (_RANKS.get(type(key)) or _rank(type(key))) == _TIME:
        return hash(_time_order(key))
    return hash(key)


def order_key(value: Any) -> tuple[Any, ...]:
    """Return what to sort by where kinds are mixed. It agrees with `<` wherever that works."""
    rank = _RANKS.get(type(value)) or _rank(type(value))
    if rank == _TUPLE or isinstance(value, list):
        return rank, [order_key(part) for part in value]
    if rank == _TIME:
        return rank, _time_order(value)
    return (rank, value) if rank else (rank,)


def sort(
    items: list[_Item], key: Callable[[_Item], Any] | None = None, reverse: bool = False
) -> None:
    """Sort in place, by Python's own comparisons if they do, as they are much faster."""
    try:
        items.sort(key=key, reverse=reverse)
    except TypeError:
        items.sort(key=(lambda item: order_key(key(item))) if key else order_key, reverse=reverse)


def refuse_nan(values: Iterable[Any]) -> None:
    """Raise if values that are to be compared hold a NaN, which has no place in any order."""
    if any(map(isnan, filter(float.__instancecheck__, values))):
        raise DataError("NaN can't be sorted or compared. Leave it out, or use None.")


def _rank(kind: type) -> int:
    if kind is type(None):
        return _NONE
    import numbers

    rank = _NUMBER if issubclass(kind, numbers.Real) else _OTHER
    for base in kind.__mro__:
        package = base.__module__.lstrip("_")
        if package == "decimal":
            rank = _NUMBER
        elif package == "datetime" and base.__name__ in ("date", "time", "timedelta"):
            rank = _TIME
        elif base in (str, bytes, tuple):
            # A subclass with its own idea of equality would not be grouped by it. numpy's agrees.
            owner = next(above for above in kind.__mro__ if "__eq__" in vars(above))
            usual = owner is base or kind.__module__ == "numpy"
            rank = _RANKS[base] if usual else _OTHER
    _RANKS[kind] = rank
    return rank


def _spelling_rank(key: Any) -> tuple[int, str]:
    return len(text := repr(key)), text


def _is_plain_time(key: Any) -> bool:
    if key != key:
        raise DataError(f"{key!r} can't be a key, as it equals nothing. Use None in its place.")
    if getattr(key, "tzinfo", None) is None:
        return type(key).__module__ == "datetime" and not getattr(key, "fold", 0)
    if key.utcoffset() != key.replace(fold=1 - key.fold).utcoffset():
        raise DataError(
            f"{key!r} falls in a change of the clocks, where Python compares times unreliably. "
            "Use .astimezone(datetime.UTC) for keys."
        )
    return False


def _time_order(value: Any) -> tuple[int, ...]:
    """Sort dates with naive date-times, then aware ones, naive and aware times, and durations."""
    if hasattr(value, "days"):
        return 4, value.days, value.seconds, value.microseconds
    if not hasattr(value, "hour"):
        return 0, value.toordinal() * 86_400_000_000, 0
    has_date, offset = hasattr(value, "year"), value.utcoffset()
    hours = (value.toordinal() * 24 if has_date else 0) + value.hour
    micros = ((hours * 60 + value.minute) * 60 + value.second) * 1_000_000 + value.microsecond
    if offset is not None:
        micros -= offset // offset.resolution
    return (0 if has_date else 2) + (offset is not None), micros, 1
