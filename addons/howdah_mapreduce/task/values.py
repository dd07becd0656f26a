"""Copying, weighing and encoding the values that jobs yield."""

import io
import pickle
import sys
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NoReturn

from howdah_mapreduce.errors import DataError

ATOMS = frozenset({type(None), bool, int, float, str, bytes})

_PROTOCOL = 5
_WEIGHED_ITEMS = 8
_WEIGHED_DEPTH = 4


def snapshot(value: Any) -> Any:
    """Return a value as it is now, safe from whatever the job does with it later."""
    kind = type(value)
    if kind is tuple:
        for item in value:
            if type(item) not in ATOMS:
                return tuple([item if type(item) in ATOMS else snapshot(item) for item in value])
        return value
    if kind is dict:
        if ATOMS.issuperset(map(type, value.values())):
            return value.copy()
    elif kind is list:
        if ATOMS.issuperset(map(type, value)):
            return value.copy()
    elif kind in ATOMS or kind.__module__ in ("datetime", "decimal"):
        return value
    try:
        return pickle.loads(pickle.dumps(value, _PROTOCOL))
    except (pickle.PickleError, TypeError, AttributeError, RecursionError) as error:
        raise DataError(
            f"A {kind.__name__} can't be passed between tasks ({error}). "
            "Yield plain data, or objects of a class at the top level of a file."
        ) from None


def weigh(value: Any, depth: int = _WEIGHED_DEPTH) -> int:
    """Estimate the memory that a value takes, from a few of its items."""
    size = sys.getsizeof(value) + 8
    if type(value) in ATOMS or not depth:
        return size
    if isinstance(value, dict):
        items: Any = value.items()
    elif isinstance(value, tuple | list | set | frozenset):
        items = value
    else:
        slots = (getattr(value, name, None) for name in getattr(value, "__slots__", ()))
        return size + weigh([getattr(value, "__dict__", None), *slots], depth - 1)
    sample = [weigh(item, depth - 1) for item in islice(items, _WEIGHED_ITEMS)]
    return size + (sum(sample) * len(items) // len(sample) if sample else 0)


class _BuiltinsPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> NoReturn:
        raise ValueError


def encode(value: Any) -> bytes:
    """Encode a frame. Frames can be concatenated, and `decode` reads them one by one."""
    frame = io.BytesIO()
    pickler = _BuiltinsPickler(frame, _PROTOCOL)
    pickler.fast = True  # Twice the speed without a memo, which only classes and cycles need.
    try:
        pickler.dump(value)
    except (ValueError, RecursionError):
        return pickle.dumps(value, _PROTOCOL)
    return frame.getvalue()


def decode(frames: bytes) -> Iterator[tuple[Any, int]]:
    """Yield each frame's value, and its size in bytes."""
    return decode_stream(io.BytesIO(frames), len(frames))


def decode_stream(stream: IO[bytes], size: int) -> Iterator[tuple[Any, int]]:
    """Do as `decode`, from the start of a file of the given size."""
    at = 0
    while at < size:
        value = pickle.load(stream)
        before, at = at, stream.tell()
        yield value, at - before
