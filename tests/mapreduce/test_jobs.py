"""The job API, through the `run_job` fixture."""

from collections import Counter as Tally
from dataclasses import dataclass
from datetime import date
from enum import Enum
from pathlib import Path
from typing import Annotated, ClassVar, Final, Literal

import pytest

from howdah import HowdahError
from howdah_mapreduce import (
    Accumulator,
    BadRecord,
    Counter,
    Counters,
    CountJob,
    DataError,
    JobFailed,
    JoinJob,
    MapReduceJob,
    Maximum,
    Minimum,
    Output,
    Step,
    broadcast,
    named_input,
)


def make(base=MapReduceJob, **attributes):
    return type("Job", (base,), attributes)


def pair(self, record):
    yield record, 1


def total(self, key, values):
    yield key, sum(values)


class Words(CountJob):
    lines = Counter()

    def keys(self, line):
        self.lines.add()
        return line.split()


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"combine": lambda self, key, values: 1}, "needs a `reduce`"),
        ({"fold": sum, "combine": lambda self, key, values: 1}, "replaces `combine`"),
        ({"fold": sum, "sort_values": True}, "no values to sort"),
        ({"fold": len}, "sum, min or max"),
        ({"reduce": total, "combine": total}, "Return one value"),
        ({"sort_values": True}, "need `reduce`"),
        ({"reduce": total, "sort_values": len}, "sort_by"),
        ({"reduce": total, "descending": True}, "needs `ordered"),
        ({"ordered": True, "partition": lambda self, key, n: 0}, "Remove `partition`"),
        ({"top": 3, "fold": sum}, "step of its own"),
        ({"finish_reduce": lambda self: None}, "never calls"),
        ({"setup_map": pair}, "must not yield"),
        ({"reducer": total}, "Name it `reduce`"),
        ({"reducers": 3}, "module.toml"),
        ({"reduse": total}, "Did you mean `reduce`"),
        ({"setup": lambda self: None}, "Name it `setup_map`"),
        ({"input_fromat": "csv"}, "Did you mean `input_format`"),
        ({"steps": [Words]}, "move its `map`"),
        ({"__annotations__": {"task": int}, "task": 1}, "another name"),
        ({"__annotations__": {"seen": set[str]}}, "start its name with _"),
    ],
)
def test_misleading_shapes_are_refused(run_job, attributes, message):
    with pytest.raises(HowdahError, match=message):
        run_job(make(map=pair, **attributes), ["a"])


def stop(self, *arguments):
    return next(iter(()))


def stop_inside(self, *arguments):
    yield next(iter(()))


@pytest.mark.parametrize(
    "job",
    [
        make(map=stop),
        make(map=stop_inside),
        make(finish_map=stop),
        make(CountJob, keys=stop),
        make(map=pair, reduce=stop),
        make(map=pair, reduce=total, sort_by=stop),
        make(map=pair, reduce=total, partition=stop),
    ],
)
def test_a_stray_stop_iteration_is_never_the_end(run_job, job):
    with pytest.raises((StopIteration, RuntimeError)):
        run_job(job, ["a", "a"])


@pytest.mark.parametrize("extra", [{"fold": sum}, {"fold": max}, {"reduce": total}, {"top": 1}])
@pytest.mark.parametrize("item", ["ab", ["a", 1], ("a", 1, 2), None, ()])
def test_only_pairs_are_shuffled(run_job, extra, item):
    with pytest.raises(DataError, match="yield key, value"):
        run_job(make(map=lambda self, record: [item], **extra), ["a"])


@pytest.mark.parametrize(
    "job",
    [
        make(CountJob, keys=lambda self, line: line),
        make(map=lambda self, line: line),
        make(map=lambda self, line: (line, line)),
        make(map=pair, reduce=lambda self, key, values: sum(values)),
    ],
)
def test_a_bare_return_is_refused(run_job, job):
    with pytest.raises(DataError, match="returned a bare"):
        run_job(job, ["word"])


@pytest.mark.parametrize("bad", [[1], float("nan")])
def test_a_bad_key_is_traced_to_its_record(run_job, bad):
    job = make(CountJob, keys=lambda self, line: [bad if line == "b" else line])

    with pytest.raises(DataError) as caught:
        run_job(job, ["a", "b", "c"])

    assert "  record: 'b'" in caught.value.__notes__


def test_keys_may_be_endless_in_effect(run_job):
    job = make(CountJob, keys=lambda self, count: (n % 3 for n in range(count)))

    assert dict(run_job(job, [150_000, 3]).records) == dict.fromkeys(range(3), 50_001)


def test_hooks_and_folds(run_job):
    class Longest(MapReduceJob):
        fold = max

        def setup_map(self):
            self.longest = 0

        def map(self, line):
            self.longest = max(self.longest, len(line))

        def finish_map(self):
            yield self.input_name, self.longest

    assert run_job(Longest, ["a", "abc", "ab"], disturb=False).records == [("<map>", 3)]


@pytest.mark.parametrize(
    "job",
    [
        make(map=lambda self, n: [(0, n)], reduce=lambda self, key, values: [values[0]]),
        make(map=pair, combine=lambda s, k, v: len(v), reduce=lambda s, k, v: [len(v)]),
        make(
            map=lambda self, n: [(0, n)],
            combine=lambda self, key, values: sum(values) / len(values),
            reduce=lambda self, key, values: [sum(values) / len(values)],
        ),
        make(finish_map=lambda self: ["once a task"]),
    ],
)
def test_a_job_that_is_right_by_luck_is_exposed(run_job, job):
    with pytest.raises(AssertionError, match="depends on how it is run"):
        run_job(job, [1, 1, 1, 1, 2, 30, 400])


def test_float_sums_may_round_differently(run_job):
    job = make(map=lambda self, n: [("sum", n)], fold=sum)

    assert run_job(job, [0.1, 0.2, 0.3, 0.7, 1e-9]).records == [("sum", pytest.approx(1.3))]


def test_the_output_format_has_its_say(run_job):
    with pytest.raises(DataError, match="tab"):
        run_job(make(map=pair), ["a\tb"])


class Sides(JoinJob):
    how: str = "inner"
    left_default = "-"

    @named_input()
    def left(self, record):
        yield record

    @named_input()
    def right(self, record):
        yield record


@pytest.mark.parametrize(
    ("how", "extra"),
    [("inner", []), ("left", [(2, "c", None)]), ("outer", [(2, "c", None), (3, "-", "z")])],
)
def test_joins(run_job, how, extra):
    inputs = {"left": [(1, "a"), (1, "b"), (2, "c")], "right": [(1, "x"), (1, "y"), (3, "z")]}

    found = run_job(Sides, inputs, how=how).records

    assert Tally(found) == Tally([(1, a, b) for a in "ab" for b in "xy"] + extra)


def test_later_steps_see_earlier_ones(run_job):
    class Shares(JoinJob):
        rare = Output()

        @named_input(step=Words)
        def counts(self, record):
            yield record

        @named_input()
        def labels(self, record):
            yield record

        @broadcast(step=Words)
        def vocabulary(self, records):
            return dict(records)

        def join(self, word, count, label):
            self.rare.write(word, folder=("n", count))
            with pytest.raises(TypeError):
                self.vocabulary["new"] = 1
            yield label, count / self.totals["lines"], len(self.vocabulary)

    trial = run_job(make(steps=[Words, Shares]), {"": ["a b", "a"], "labels": [("b", "B")]})

    assert trial.records == [("B", 0.5, 2)]
    assert trial.outputs == {"rare/n/1": ["b"]}


def test_a_step_must_come_before_its_reader(run_job):
    reader = make(seen=broadcast(step=Words)(lambda self, records: 1))

    with pytest.raises(HowdahError, match="does not come before"):
        run_job(make(steps=[reader, Words]), ["a"])


def test_skipped_records_leave_nothing_behind(run_job):
    class Picky(CountJob):
        skip_bad: int = 1
        seen = Counters()

        def keys(self, line):
            yield "any"
            if not line.isdigit():
                raise BadRecord("No number.")
            self.seen.add(line)

    trial = run_job(Picky, ["1", "x", "1"])

    assert (trial.records, trial.counters) == ([("any", 2)], {"seen.1": 2})
    assert [(entry["place"], entry["record"]) for entry in trial.skipped] == [("record 2", "x")]
    with pytest.raises((BadRecord, JobFailed)):
        run_job(Picky, ["x", "y"])
    with pytest.raises(BadRecord):
        run_job(Picky, ["x"], skip_bad=0)


Size = Enum("Size", {"SMALL": "s", "LARGE": "l"})


class Typed(MapReduceJob):
    name: str
    count: int = 1
    rate: float = 0.5
    flag: bool = False
    day: "date | None"
    file: Path | None = None
    size: Size = Size.SMALL
    mode: Literal["a", "b"] = "a"
    numbers: list[int] = []
    words: list[str] = []
    constant: ClassVar[set] = set()
    _private: dict = {}

    def map(self, name):
        yield repr(getattr(self, name))


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("count", "-3", -3),
        ("rate", "1e3", 1000.0),
        ("rate", 2, 2.0),
        ("flag", "No", False),
        ("flag", "true", True),
        ("day", "2024-02-29", date(2024, 2, 29)),
        ("day", "", None),
        ("file", "a b", Path("a b")),
        ("size", "LARGE", Size.LARGE),
        ("size", "l", Size.LARGE),
        ("mode", "b", "b"),
        ("numbers", "1, 2", [1, 2]),
        ("numbers", "", []),
        ("words", '["a,b", "c"]', ["a,b", "c"]),
    ],
)
def test_parameters_are_typed(run_job, name, given, value):
    assert run_job(Typed, [name], name="x", **{name: given}).records == [repr(value)]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"count": "1.5"}, "must be: int"),
        ({"count": True}, "must be: int"),
        ({"flag": "maybe"}, "true or false"),
        ({"day": "01/02/2024"}, "2024-12-31"),
        ({"size": "LRAGE"}, "Did you mean 'LARGE'"),
        ({"numbers": "1,x"}, "list of int"),
        ({"cuont": "1"}, "Did you mean 'count'"),
    ],
)
def test_bad_parameters_are_refused(run_job, params, message):
    with pytest.raises(HowdahError, match=message):
        run_job(Typed, [], name="x", **params)


def test_which_value_a_step_gets(run_job):
    class Add(MapReduceJob):
        amount: int = 1

        def map(self, number):
            yield int(number) + self.amount

    class Twice(MapReduceJob):
        amount: int = 10
        steps = [Add, Step(Add, {"amount": 100})]

    assert run_job(Twice, [0]).records == [110]
    assert run_job(Twice, [0], amount=20).records == [120]
    with pytest.raises(HowdahError, match="-p name=VALUE"):
        run_job(make(steps=[Add, Typed]), [])


def test_a_skipped_record_is_neither_counted_nor_written(run_job):
    class Eager(MapReduceJob):
        skip_bad = 1
        seen = Counter()
        copies = Output()

        def map(self, line):
            self.seen.add()
            self.copies.write(line, folder="all")
            if line == "bad":
                raise BadRecord("Bad.")

    trial = run_job(Eager, ["good", "bad"])

    assert (trial.counters, trial.outputs) == ({"seen": 1}, {"copies/all": ["good"]})


def test_init_sees_the_parameters(run_job):
    class Plain(MapReduceJob):
        size: Annotated[int, "bytes"] = 2
        factor: Final = 10
        input_options: dict = {}
        date: "date" = date(2020, 1, 1)
        unseen: "ClassVar[OnlyForTypeCheckers]" = None  # noqa: F821

        def __init__(self):
            self.limit = self.size * self.factor

        def map(self, record):
            yield self.limit

    @dataclass
    class Fields(MapReduceJob):
        size: int

        def map(self, record):
            yield self.size

    assert run_job(Plain, [""], size=5).records == [50]
    assert run_job(Fields, [""], size="5").records == [5]


def test_accumulators_that_would_mislead_are_refused(run_job):
    with pytest.raises(HowdahError, match="must be a zero"):
        run_job(make(total=Accumulator(10, lambda a, b: a + b)), [""])
    with pytest.raises(DataError, match="never be reported"):
        run_job(make(setup_map=lambda self: setattr(self, "late", Counter())), [""])


def test_totals_are_valid_json(run_job):
    job = make(most=Maximum(), map=lambda self, record: self.most.add(float("inf")))

    assert run_job(job, [""]).counters == {"most": "inf"}


def test_a_fold_that_fails_names_the_key(run_job):
    with pytest.raises(DataError, match="the key 'k'"):
        run_job(make(map=lambda self, value: [("k", value)], fold=max), [None, "a"])


def test_a_broadcast_can_be_yielded(run_job):
    table = broadcast(lambda self: {"a": 1})
    job = make(table=table, map=lambda self, record: [self.table], output_format="jsonl")

    assert run_job(job, [""]).records == [{"a": 1}]


@pytest.mark.parametrize(
    "shape",
    [
        {"fold": max},
        {"reduce": total, "sort_values": True},
        {"reduce": total, "sort_by": lambda self, value: (value, 1)},
        {"least": Minimum(), "map": lambda self, value: self.least.add(value)},
    ],
)
def test_nan_has_no_place_in_an_order(run_job, shape):
    job = make(**{"map": lambda self, value: [("k", value)], **shape})

    with pytest.raises(DataError, match="NaN"):
        run_job(job, [1.0, 3.0, float("nan"), 9.0])


def test_a_pair_from_the_end_of_a_joins_map_is_refused(run_job):
    with pytest.raises(DataError, match="no side"):
        run_job(make(Sides, finish_map=lambda self: [(1, 2)]), {"left": [], "right": []})


def test_steps_that_share_a_parameter_agree_on_its_type(run_job):
    steps = [make(__annotations__={"code": kind}) for kind in (float, int)]

    with pytest.raises(HowdahError, match="two types"):
        run_job(make(steps=steps), [], code="3")
