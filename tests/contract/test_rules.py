"""The nine rules."""

import bz2
import gzip
import json
import lzma
import os
from pathlib import Path

from tests.contract.jobs.contract.rules import GROUPS, VALUES
from tests.support import write

DOZEN = "".join(f"{number}\n" for number in range(12))
TINY = ["--memory", "1M", "--split-size", 10, "--reducers", 3]


def test_equal_keys_group_and_values_arrive_as_yielded(run):
    write(".", {"in": DOZEN})

    found = run("contract/grouping", "-i", "in", *TINY).json()

    assert len(found) == len(groups := dict(found))
    assert groups.pop("types") == sorted(map(repr, VALUES))
    states = [[0], [0, 1], [0, 1, 2]]
    nested = [({"seen": state}, bytearray(state)) for state in states]
    assert groups.pop("changed") == sorted(map(repr, states + nested))
    total = 12 * sum(range(5000))
    assert groups.pop("hot") == [60_000, total, total, 2, False]
    assert groups == {ascii(group[0]): list(range(12)) for group in GROUPS}


def test_keys_and_values_sort_by_real_value(run):
    write(".", {"in": DOZEN})

    outcome = run("contract/ordering", "-i", "in", *TINY)

    expected = [f"{group[0]!a} 12 True" for group in GROUPS]
    expected.insert(5, "5 60000 True")
    assert outcome.lines() == expected
    assert sum(map(bool, outcome.parts())) == 3


def test_accumulators_count_each_task_once_under_retries(run):
    write(".", {"in": "".join(f"{number}\n" for number in range(200))})

    outcome = run("contract/counting", "-i", "in", "--split-size", 400, "--reducers", 2)

    assert outcome.counters == {
        "lines": 200,
        "weight": 100.0,
        "least": 0,
        "most": 199,
        **{f"by.n, {number}": 1 for number in range(200)},
        "initials": list("0123456789"),
        "attempts": 2,
        "reduced": 2,
    }
    assert sorted(outcome.json()) == [["'all'", 1], ["1.0", 1], ["reducer", 0], ["reducer", 1]]


def test_lines_files_and_prints(run):
    odd = "a b,'c' \"d\" é%41#;+[1]"
    files = {
        "ends": b"\xef\xbb\xbflf\ncrlf\r\ncr\r\r\nform\x0cfeed\xe2\x80\xa8\nlast",
        f"deep/er/{odd}": b"odd\n",
        "x.gz": gzip.compress(b"g1\n") + gzip.compress(b"g2\n"),
        "x.bz2": bz2.compress(b"b\n"),
        "x.xz": lzma.compress(b"x\n"),
        "empty": b"",
        "_SUCCESS": b"hidden\n",
        ".git/config": b"hidden\n",
    }
    write("my in", files)
    inputs = ["-i", "my in", "-i", "my in/e*", "-i", f"my in/deep/er/{odd}"]

    outcome = run("contract/lines", *inputs, "-p", f"tag={odd}", output=odd)

    ends = ["lf", "crlf", "cr", "", "form\x0cfeed\u2028", "last"]
    expected = [("ends", line) for line in ends] + [(odd, "odd")]
    expected += [("x.gz", "g1"), ("x.gz", "g2"), ("x.bz2", "b"), ("x.xz", "x")]
    assert sorted(outcome.lines()) == sorted(f"{odd}\t{name}\t{line!a}" for name, line in expected)
    assert "printed to stdout" in outcome.logs
    assert "written to descriptor 1" in outcome.logs
    assert "printed" not in outcome.stderr.replace("job printed", "")
    assert outcome.counters == {}


def test_empty_input_and_empty_reducers_make_a_whole_output(run):
    write(".", {"in": ""})

    outcome = run("contract/silent", "-i", "in", "--reducers", 2)

    assert outcome.parts() == [["reducer 0 ran"], ["reducer 1 ran"]]
    assert outcome.counters == {"seen": 0}
    parts = ["part-00000", "part-00001"]
    assert sorted(os.listdir("out")) == ["_SUCCESS", "_howdah.json", *parts]
    inventory = json.loads(Path("out/_howdah.json").read_text())
    assert inventory["files"] == parts
    tree = outcome.summary["modules"]["contract"]["tree"]
    assert inventory["lock"]["modules"]["contract"]["tree"] == tree


def test_an_output_is_replaced_only_by_a_run_that_succeeds(run):
    write(".", {"old": "1\n", "zero": "2\n3\n0\n4\n", "seven": "7\n", "new": "5\n"})
    assert run("contract/failing", "-i", "old").lines() == ["1"]
    assert "--overwrite" in run("contract/failing", "-i", "new", status=2).stderr

    failed = run("contract/failing", "-i", "zero", "--overwrite", "--split-size", 4, status=1)

    assert failed.lines() == ["1"]
    report = failed.summary["failure"]
    assert report in failed.stderr
    assert 'File "contract/rules.py"' in report
    assert "yield line, 1 / int(line)" in report
    assert "ZeroDivisionError" in report
    assert "zero, line 3\n  record: '0'" in report
    assert failed.summary["modules"]["contract"]["tree"][:10] in report
    assert "howdah_mapreduce" not in report

    garbled = run("contract/failing", "-i", "seven", "--overwrite", status=1)

    assert garbled.lines() == ["1"]
    assert "line break" in garbled.stderr
    assert "key:    '7'" in garbled.stderr
    assert run("contract/failing", "-i", "new", "--overwrite").lines() == ["5"]


def test_damaged_input_fails_the_run_by_place(run):
    write(".", {"cut.gz": gzip.compress(os.urandom(4000).hex().encode())[:-100]})
    write(".", {"latin": b"one\ntwo\ncaf\xe9\n"})

    cut = run("contract/silent", "-i", "cut.gz", status=1)
    latin = run("contract/silent", "-i", "latin", "--split-size", 8, status=1)

    assert "input:  cut.gz" in cut.stderr
    assert "latin, line 3" in latin.stderr
    assert "--encoding" in latin.stderr
    assert not os.path.exists("out")
