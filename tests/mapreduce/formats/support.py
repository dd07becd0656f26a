"""Reads and writes bytes in memory, as the engine does files."""

import io
from itertools import pairwise

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from howdah_mapreduce.formats import Piece

quick = settings(
    derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
cuts = st.lists(st.integers(1, 120), max_size=12)
line_ends = st.sampled_from(["\n", "\r\n", "\r"])


class Trickle(io.BytesIO):
    """Gives a few bytes at a time once past the start, so that small data spans many blocks."""

    def __init__(self, data, most):
        super().__init__(data)
        self.most = most

    def read(self, size=-1):
        return super().read(self.most if self.tell() else max(self.most, 10))


class WriteOnly(io.RawIOBase):
    def __init__(self):
        self.data = b""

    def writable(self):
        return True

    def write(self, data):
        self.data += bytes(data)
        return len(data)


def fail(error):
    raise error


def batches(format, data, cuts=(), *, name="input", reject=fail, block=None):
    points = [0, *sorted({cut for cut in cuts if 0 < cut < len(data)}), len(data)]

    def open():
        return Trickle(data, block) if block else io.BytesIO(data)

    for start, end in pairwise(points):
        yield from format.read(Piece(name, len(data), start, end, open), reject)


def read(*arguments, **options):
    return [record for batch in batches(*arguments, **options) for record in batch.records]


def places(*arguments, **options):
    found = batches(*arguments, **options)
    return [batch.place(index) for batch in found for index in range(len(batch.records))]


def read_leniently(*arguments, **options):
    """Return the records, and the place and the record of each that was rejected."""
    errors = []
    records = read(*arguments, reject=errors.append, **options)
    return records, [(error.place, error.record) for error in errors]


def every_cut(data):
    """No cut, each cut alone, and all at once."""
    return [(), *([cut] for cut in range(1, len(data))), range(len(data))]


def write(format, records, **options):
    file = WriteOnly()
    output = format(file, **options)
    taken = []
    count = output.write(
        records if isinstance(records, list) else (taken.append(1) or r for r in records)
    )
    output.close()
    assert count == len(records if isinstance(records, list) else taken)
    assert not file.closed
    return file.data
