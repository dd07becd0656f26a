"""How the interpreter is set while a task runs."""

import gc
import pickle
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """Collect garbage seldom, since tasks hold many small containers that it would walk."""
    before = gc.get_threshold()
    gc.set_threshold(20_000, 20, 20)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def profiling(wanted: bool) -> Iterator[bytearray]:
    """Lend a buffer, which holds the pickled statistics once the block has ended."""
    result = bytearray()
    if not wanted:
        yield result
        return
    import cProfile

    with cProfile.Profile() as profiler:
        yield result
    profiler.create_stats()
    result += pickle.dumps(profiler.stats, 5)
