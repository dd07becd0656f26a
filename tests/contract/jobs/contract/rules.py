"""Jobs for the nine rules."""

import os
import sys
from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

from howdah_mapreduce import (
    Accumulator,
    Counter,
    Counters,
    CountJob,
    MapReduceJob,
    Maximum,
    Minimum,
    TransientError,
)

Point = namedtuple("Point", "x y")
NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)

# In the order in which they must sort. Each list is one group, and its first item is reported.
GROUPS = [
    [None],
    [float("-inf")],
    [0.0, -0.0, 0, False],
    [Decimal("0.5"), 0.5, Fraction(1, 2)],
    [1.0, 1, True],
    [9],
    [10],
    [2**70],
    [""],
    ["1"],
    ["tab\tnul\0cr\rlf\n"],
    ["é"],
    ["\udcff"],
    [b""],
    [b"1"],
    [b"\xff"],
    [date(2024, 1, 1)],
    [datetime(2024, 1, 1)],
    [date(2024, 1, 2)],
    [NOON, NOON.astimezone(timezone(timedelta(hours=2)))],
    [time(1)],
    [timedelta(days=1)],
    [()],
    [(None, 1)],
    [(1.0, 2), (1, 2), (True, 2), Point(1, 2)],
    [(1, "a")],
    [("a", (1,))],
]
VALUES = [None, True, 1, 1.0, "a", b"a", (1, [2]), [1], {"a": {1}}, Decimal(1), NOON, Point(1, 2)]


class Grouping(MapReduceJob):
    """Each input line is a number, which picks one spelling of every key."""

    output_format = "jsonl"

    def map(self, line):
        for group in GROUPS:
            yield group[int(line) % len(group)], int(line)
        if int(line) == 0:
            yield from (("types", value) for value in VALUES)
            flat, nested, buffer = [], {"seen": []}, bytearray()
            for number in range(3):
                flat.append(number)
                nested["seen"].append(number)
                buffer.append(number)
                yield "changed", flat
                yield "changed", (nested, buffer)
        for number in range(5000):
            yield "hot", (number, "x" * 100)

    def reduce(self, key, values):
        if key in ("types", "changed"):
            yield key, sorted(map(repr, values))
        elif key == "hot":
            passes = [sum(number for number, _ in values) for _ in range(2)]
            yield key, [len(values), *passes, len(values[-1]), type(values) is tuple]
        else:
            yield ascii(key), sorted(values)


class Ordering(MapReduceJob):
    ordered = True
    sort_values = True

    def map(self, line):
        for group in reversed(GROUPS):
            yield group[int(line) % len(group)], int(line) * 7 % 12
        yield from ((5, (number * 7919 + int(line)) % 10_007) for number in range(5000))

    def reduce(self, key, values):
        in_order = list(values) == sorted(values)
        yield f"{key!a} {len(values)} {in_order}"


class Sum(CountJob):
    lines = Counter()
    weight = Counter()
    least = Minimum()
    most = Maximum()
    by = Counters()
    initials = Accumulator(frozenset(), lambda a, b: a | b)
    attempts = Maximum()

    def keys(self, line):
        self.lines.add()
        self.weight.add(0.5)
        self.least.add(int(line))
        self.most.add(int(line))
        self.by.add(f"n, {line}")
        self.initials.add({line[0]})
        return [(1, 1.0, True)[int(line) % 3], "all"]

    def finish_map(self):
        self.attempts.add(self.task.attempt)
        if self.task.attempt == 1 and self.task.number == 0:
            os._exit(3)


class Retried(MapReduceJob):
    reduced = Counter()
    output_format = "jsonl"

    def combine(self, key, values):
        return sum(values)

    def reduce(self, key, values):
        self.reduced.add()
        yield repr(key), sum(values) / self.totals["lines"]

    def finish_reduce(self):
        if self.task.attempt == 1 and self.task.number == 0:
            raise TransientError("Try again.")
        yield "reducer", self.task.number


class Counting(MapReduceJob):
    steps = [Sum, Retried]


class Lines(MapReduceJob):
    tag: str

    def map(self, line):
        print("printed to stdout")
        print("reporter:counter:forged,name,1", file=sys.stderr)
        os.write(1, b"written to descriptor 1\n")
        yield self.tag, os.path.basename(self.input_name), ascii(line)


class Silent(MapReduceJob):
    seen = Counter()

    def map(self, line):
        self.seen.add()
        yield line, 1

    def reduce(self, key, values):
        yield key

    def finish_reduce(self):
        yield f"reducer {self.task.number} ran"


class Failing(MapReduceJob):
    def map(self, line):
        yield line, 1 / int(line)

    def reduce(self, key, values):
        yield f"{key}\n" if key == "7" else key
