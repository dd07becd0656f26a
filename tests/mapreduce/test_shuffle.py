"""Properties of the shuffle's parts, against plain Python."""

import subprocess
import sys
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum, StrEnum
from fractions import Fraction
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howdah_mapreduce import DataError
from howdah_mapreduce.task import group, stored
from howdah_mapreduce.task.buckets import Buckets
from howdah_mapreduce.task.folding import Combined, Counts, Sums
from howdah_mapreduce.task.group import Grouper
from howdah_mapreduce.task.keys import is_plain, order_key, stable_hash
from howdah_mapreduce.task.order import ValueOrder
from howdah_mapreduce.task.outputs import folder_name
from howdah_mapreduce.task.top import Top
from howdah_mapreduce.task.values import decode, encode, snapshot

small = st.integers(-2, 2)
zones = st.sampled_from([None, UTC, timezone(timedelta(hours=1))])
scalars = st.one_of(
    st.none(),
    st.booleans(),
    small,
    small.map(lambda n: n / 2),
    small.map(lambda n: Decimal(n) / 2),
    small.map(lambda n: Fraction(n, 2)),
    st.just(-0.0),
    st.text("aé", max_size=1),
    st.binary(max_size=1),
    st.builds(lambda hour, zone: datetime(2024, 1, 1, hour + 2, tzinfo=zone), small, zones),
    st.dates(datetime(2024, 1, 1).date(), datetime(2024, 1, 2).date()),
    st.builds(timedelta, small),
)
keys = scalars | st.tuples(scalars) | st.tuples(scalars, st.tuples(scalars))
pairs = st.lists(st.tuples(keys, st.integers(0, 9)), max_size=40)
budgets = st.sampled_from([1, 2000, 1 << 30])
quick = settings(max_examples=60)


def blocks_of(items, budget, front=lambda buckets, budget: buckets):
    blocks = []
    collector = front(Buckets(lambda key: 0, 1, budget, lambda _, b: blocks.append(b)), budget)
    collector.collect(items)
    collector.close()
    return blocks


def grouped(blocks, budget, descending=False, order=None):
    found = Grouper(budget, ".", descending, order).groups(blocks)
    return [(k, list(v)) for names, groups in found for k, v in zip(names, groups, strict=True)]


def expected_groups(items):
    table = defaultdict(list)
    for key, value in items:
        table[key].append(value)
    return table


@pytest.fixture(scope="module", autouse=True)
def _tiny_chunks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(group, "_INLINE_BYTES", 300)
        patch.setattr(stored, "_CHUNK_BYTES", 100)
        yield


@given(keys, keys)
def test_hash_and_order_agree_with_python(a, b):
    assert (a == b) == (order_key(a) == order_key(b))
    if a == b:
        assert stable_hash(a) == stable_hash(b)
        assert not (is_plain(a) and is_plain(b)) or repr(a) == repr(b)
    try:
        less = a < b
    except TypeError:
        return
    assert less == (order_key(a) < order_key(b))


def test_the_hash_takes_no_seed():
    code = (
        "from datetime import *; from howdah_mapreduce.task.keys import stable_hash;"
        "print(stable_hash((None, 'a', b'a', 1.5, date(2024, 1, 1), time(1), ('b',))))"
    )
    runs = [[sys.executable, "-c", code], {"capture_output": True, "check": True}]
    found = {subprocess.run(runs[0], env={"PYTHONHASHSEED": s}, **runs[1]).stdout for s in "12"}
    assert len(found) == 1


@quick
@given(pairs, budgets, st.booleans(), st.booleans())
def test_groups_are_whole_and_sorted_at_any_budget(items, budget, descending, reverse):
    found = grouped(blocks_of(items, budget), budget, descending, ValueOrder(None, reverse))

    table = expected_groups(items)
    assert found == [
        (key, sorted(table[key], reverse=reverse))
        for key in sorted(table, key=order_key, reverse=descending)
    ]


@quick
@given(pairs | st.lists(st.tuples(small, small)), budgets, st.booleans())
def test_sums_are_those_of_the_groups(items, budget, descending):
    blocks = blocks_of(items, budget)
    found = Grouper(budget, ".", descending, None).sums(blocks)

    sums = [(k, sum(v)) for names, groups in found for k, v in zip(names, groups, strict=True)]
    assert repr(sums) == repr([(k, sum(v)) for k, v in grouped(blocks, budget, descending)])


@quick
@given(st.lists(scalars, max_size=60), budgets)
def test_a_hot_key_with_values_of_mixed_kinds_is_sorted(values, budget):
    blocks = blocks_of([("hot", value) for value in values], budget)

    for _, found in grouped(blocks, budget, order=ValueOrder(None, False)):
        assert found == sorted(values, key=order_key)


@quick
@given(pairs, budgets, st.sampled_from(["sum", "combine", "none"]), st.randoms())
def test_the_reported_key_never_depends_on_arrival(items, budget, kind, random):
    front = {
        "sum": Sums,
        "combine": lambda buckets, budget: Combined(lambda k, v: sum(v), buckets, budget),
        "none": lambda buckets, budget: buckets,
    }[kind]
    shuffled = random.sample(items, len(items))

    found = grouped(blocks_of(shuffled, budget, front), budget)

    reference = grouped(blocks_of(items, 1 << 30), 1 << 30)
    assert [(repr(k), sum(v)) for k, v in found] == [(repr(k), sum(v)) for k, v in reference]


@quick
@given(st.lists(st.lists(keys, max_size=6), max_size=6), budgets)
def test_counting_in_c_agrees_with_summing(batches, budget):
    blocks = []
    counts = Counts(Buckets(lambda key: 0, 1, budget, lambda _, b: blocks.append(b)), budget)
    for batch in batches:
        counts.count(batch)
    counts.close()

    reference = grouped(blocks_of([(k, 1) for batch in batches for k in batch], 1 << 30), 1 << 30)
    found = grouped(blocks, 1 << 30)
    assert [(repr(k), sum(v)) for k, v in found] == [(repr(k), sum(v)) for k, v in reference]


@quick
@given(pairs, budgets)
def test_sorted_pairs_keep_their_own_keys(items, budget):
    lists = Grouper(budget, ".", False, None).pairs(blocks_of(items, budget))

    found = [pair for some in lists for pair in some]
    assert Counter(map(repr, found)) == Counter(map(repr, items))
    assert all(order_key(a[0]) <= order_key(b[0]) for a, b in pairwise(found))


@quick
@given(pairs, st.integers(0, 5), st.booleans())
def test_top_is_the_head_of_the_sorted_pairs(items, count, descending):
    found = []
    top = Top(count, descending, found.extend)
    top.collect(items)
    top.close()

    by_value = sorted(items, key=lambda pair: pair[1])
    assert found == sorted(by_value, key=lambda p: order_key(p[0]), reverse=descending)[:count]


def test_stored_values_are_a_sequence():
    store = stored.Store(".")
    values = store.keep(range(100))

    assert (len(values), values[0], values[-1], list(values[10:13])) == (100, 0, 99, [10, 11, 12])
    assert list(reversed(values)) == list(values)[::-1]
    with pytest.raises(IndexError):
        values[100]
    with pytest.raises(DataError, match="Yield each"):
        snapshot(values)
    store.close()


def test_a_cyclic_value_survives():
    loop = [1]
    loop.append(loop)

    [(copy, _)] = decode(encode(snapshot(loop)))

    assert copy[1] is copy


class Caseless(str):
    def __eq__(self, other):
        return self.lower() == other.lower()

    __hash__ = str.__hash__


@pytest.mark.parametrize(
    ("key", "remedy"),
    [
        (float("nan"), "Use None"),
        ((1, Decimal("NaN")), "Use None"),
        ([1], "a tuple"),
        (frozenset(), "sorted"),
        (1j, "a number"),
        (object(), "a tuple of them"),
        (Enum("Plain", "A").A, "a tuple of them"),
        (Caseless("a"), "a tuple of them"),
        (datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Berlin")), "astimezone"),
    ],
)
def test_unreliable_keys_are_refused(key, remedy):
    with pytest.raises(DataError, match=remedy):
        is_plain(key)


@pytest.mark.parametrize("order", [1, -1])
def test_counting_reports_a_str_subclass_as_its_str(order):
    blocks = []
    counts = Counts(Buckets(lambda key: 0, 1, 999, lambda _, b: blocks.append(b)), 1 << 30)
    counts.count([StrEnum("Colour", "red").red, "red"][::order])
    counts.close()

    assert repr(grouped(blocks, 1 << 30)) == "[('red', [2])]"


@given(st.text(max_size=8), st.text(max_size=8))
def test_folder_names_are_distinct_visible_and_one_deep(a, b):
    name = folder_name(a)

    assert name[0] not in "._" and "/" not in name and "\0" not in name
    assert (name == folder_name(b)) == (a == b)
