import dataclasses
import datetime
import json
import math
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats.jsonl import JsonlInput, JsonlOutput
from tests.mapreduce.formats.support import (
    cuts,
    every_cut,
    line_ends,
    places,
    quick,
    read,
    read_leniently,
    write,
)

words = st.text('a"\n\u2028\x85é', max_size=4)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | words
values = scalars | st.lists(scalars, max_size=3) | st.dictionaries(words, scalars, max_size=3)
both_ways = pytest.mark.parametrize("give", [list, iter])


@dataclasses.dataclass
class Point:
    x: float


@quick
@given(st.lists(values, max_size=6), line_ends, cuts)
def test_values_survive_any_cuts(records, end, cuts):
    data = write(JsonlOutput, records)
    assert data == write(JsonlOutput, iter(records))
    assert [json.loads(line) for line in data.splitlines()] == records
    data = b"\xef\xbb\xbf" + data.replace(b"\n", end.encode())
    assert read(JsonlInput(), data, cuts) == records


def test_blank_lines_are_passed_over_but_counted():
    data = b"\n1\n \t\nnull\n\n"
    assert read(JsonlInput(), data) == [1, None]
    assert places(JsonlInput(), data) == ["line 2", "line 4"]


def test_big_integers_are_exact():
    numbers = [2**63, 2**64, -(2**63) - 1, 10**20 - 1, 19 * 10**18, 10**40 + 1]
    found = read(JsonlInput(), write(JsonlOutput, numbers))
    assert list(map(repr, found)) == list(map(repr, numbers))


@pytest.mark.parametrize(
    "bad",
    [[b"{} {}"], [b"[1,", b"2]"], [b"[1,", b"2]", b"3 4"], [b"[1,\r2]"], [b"NaN"], [b'"\xff"']],
)
def test_lines_that_are_not_one_value_are_rejected_at_every_cut(bad):
    data = b"\n".join([b"0", *bad, b"9"])
    expected = [f"line {number}" for number in range(2, len(data.splitlines()))]
    for points in every_cut(data):
        records, rejected = read_leniently(JsonlInput(), data, points)
        assert (records, [place for place, _ in rejected]) == ([0, 9], expected)


def test_endless_nesting_is_a_bad_record():
    assert read_leniently(JsonlInput(), b"[" * 100_000 + b"\n1")[0] == [1]


def test_another_encoding():
    assert read(JsonlInput(encoding="latin-1"), '"Ã©"'.encode("latin-1")) == ["Ã©"]


@both_ways
def test_values_with_a_usual_spelling(give):
    record = (datetime.date(2024, 1, 2), Decimal("1.10"), {404: 1}, Point(0.5))
    assert write(JsonlOutput, give([record])) == b'["2024-01-02",1.10,{"404":1},{"x":0.5}]\n'


@both_ways
@pytest.mark.parametrize("wrap", [lambda v: v, lambda v: ("k", v), lambda v: {"k": [Point(v)]}])
@pytest.mark.parametrize(
    "value", [math.nan, -math.inf, Decimal("NaN"), b"x", {1}, "\ud800", {1: 0, "1": 0}, object()]
)
def test_what_json_would_garble_is_refused(give, wrap, value):
    with pytest.raises(DataError):
        write(JsonlOutput, give([wrap(1), wrap(value)]))


def test_a_record_is_taken_as_it_was_when_yielded():
    def records():
        record = []
        for number in range(2):
            record.append(number)
            yield record

    assert write(JsonlOutput, records()) == b"[0]\n[0,1]\n"
