"""Sequences that are too long for memory, kept in chunks in a temporary file."""

from __future__ import annotations

import os
import pickle
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple, NoReturn

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.task.values import encode, weigh

_CHUNK_BYTES = 256 << 10  # In memory. A merge holds one chunk of each run.


class Chunk(NamedTuple):
    """Where some items are in a store."""

    offset: int
    size: int
    items: int


class Store:
    """A temporary file of chunks. It has no name, so not even a crash leaves it behind."""

    def __init__(self, folder: str) -> None:
        import tempfile

        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._end = 0
        self.reads = 0

    def put(self, items: list[Any]) -> Chunk:
        """Store one chunk."""
        chunk = Chunk(self._end, self._file.write(encode(items)), len(items))
        self._file.flush()
        self._end += chunk.size
        return chunk

    def get(self, chunk: Chunk) -> list[Any]:
        """Load one chunk."""
        self.reads += 1
        items: list[Any] = pickle.loads(os.pread(self._file.fileno(), chunk.size, chunk.offset))
        return items

    def keep(self, items: Iterable[Any]) -> Stored:
        """Store a sequence of any length."""
        return Stored(self, [self.put(chunk) for chunk in chunked(items)])

    def close(self) -> None:
        self._file.close()


class Stored(Sequence[Any]):
    """What `reduce` gets in place of a tuple, if a key has too many values."""

    def __init__(self, store: Store, chunks: list[Chunk]) -> None:
        self.store = store
        self.chunks = chunks
        self._starts = [0, *accumulate(chunk.items for chunk in chunks)]
        self._open: tuple[int, list[Any]] = -1, []

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(map(self.store.get, self.chunks))

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return self.derive(self[position] for position in at)
        number = bisect_right(self._starts, at) - 1
        if self._open[0] != number:
            self._open = number, self.store.get(self.chunks[number])
        return self._open[1][at - self._starts[number]]

    def __repr__(self) -> str:
        return f"<{len(self):,} values>"

    def __reduce__(self) -> NoReturn:
        raise DataError("This key has too many values to yield as one record. Yield each of them.")

    def derive(self, items: Iterable[Any]) -> Sequence[Any]:
        """Return items as a sequence, which is stored too unless it is short."""
        kept = self.store.keep(items)
        return tuple(kept) if len(kept.chunks) <= 1 else kept


def chunked(items: Iterable[Any]) -> Iterator[list[Any]]:
    """Cut settled items into lists of a modest size in memory."""
    items = iter(items)
    count = 1
    while chunk := list(islice(items, count)):
        weight = max(weigh(chunk[0]), weigh(chunk[-1]))
        count = max(1, min(count * 16, _CHUNK_BYTES // weight))
        yield chunk
