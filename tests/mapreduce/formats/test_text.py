import datetime
import enum
import io
import re
import subprocess
import sys
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah_mapreduce.errors import NO_RECORD, BadRecord, DataError
from howdah_mapreduce.formats import LineInput, Piece, source
from howdah_mapreduce.formats.text import BytesInput, BytesOutput, TextInput, TextOutput
from tests.mapreduce.formats.support import (
    batches,
    cuts,
    every_cut,
    fail,
    places,
    quick,
    read,
    read_leniently,
    write,
)

texts = st.text("ab\n\r\r\n\x0b\x0c\x1c\x85\u2028é語😀\ufeff", max_size=60)
both_ways = pytest.mark.parametrize("give", [list, iter])


def lines_of(text):
    lines = re.split("\r\n|\r|\n", text.removeprefix("\ufeff"))
    return lines if lines[-1] else lines[:-1]


@quick
@given(texts, st.booleans(), cuts, st.sampled_from([None, 1, 2, 7]))
def test_any_cuts_give_each_line_once(text, bom, cuts, block):
    text = "\ufeff" * bom + text
    data, expected = text.encode(), lines_of(text)
    assert read(TextInput(), data, cuts, block=block) == expected
    assert read(BytesInput(), data, cuts, block=block) == [line.encode() for line in expected]
    numbers = [f"line {number + 1}" for number in range(len(expected))]
    assert places(TextInput(), data, cuts, block=block) == numbers


@quick
@given(texts, cuts, st.sampled_from(["utf-16", "utf-32", "utf-16-be", "utf-7", "gb18030"]))
def test_other_encodings_give_the_same_lines(text, cuts, encoding):
    data = ("x" + text).encode(encoding)
    assert read(TextInput(encoding=encoding), data, cuts, block=3) == lines_of("x" + text)


@pytest.mark.parametrize("encoding", ["iso2022_jp", "shift_jis", "cp500", "cp1252", "utf-8-sig"])
def test_legacy_encodings_at_every_cut(encoding):
    lines = ["語a", "語"] if "j" in encoding else ["éa", "é"]
    data = "\r\n".join(lines).encode(encoding)
    for points in every_cut(data):
        assert read(TextInput(encoding=encoding), data, points) == lines


def test_an_undecodable_line_is_rejected_and_its_neighbours_survive():
    data = b"one\r\ncaf\xe9\r\nthree"
    for points in every_cut(data):
        outcome = read_leniently(TextInput(), data, points)
        assert outcome == (["one", "three"], [("line 2", b"caf\xe9")])
    with pytest.raises(BadRecord, match=r"0xe9.*--encoding"):
        read(TextInput(), data)


def test_bad_utf16_spoils_only_its_line():
    data = "a\nb\ud800c\nd\n".encode("utf-16", "surrogatepass")
    records, [(place, _)] = read_leniently(TextInput(encoding="utf-16"), data)
    assert (records, place) == (["a", "d"], "line 2")


@pytest.mark.parametrize(
    ("actual", "claimed", "remedy"),
    [("utf-16", None, "utf-16"), ("utf-32", "utf-16", "utf-32"), ("utf-8-sig", "latin-1", "utf-8")],
)
def test_a_byte_order_mark_names_the_encoding(actual, claimed, remedy):
    with pytest.raises(DataError, match=f"--encoding {remedy}"):
        read_leniently(TextInput(encoding=claimed), "a\nb\n".encode(actual))


def test_a_later_piece_blames_the_mark_too():
    data = "é\né\né\n".encode("utf-16")
    with pytest.raises(DataError, match="--encoding utf-16"):
        list(TextInput().read(Piece("f", len(data), 4, 12, lambda: io.BytesIO(data)), fail))


@pytest.mark.parametrize("encoding", ["utf-9", "hex"])
def test_unknown_encodings_are_refused(encoding):
    with pytest.raises(HowdahError, match="--encoding"):
        TextInput(encoding=encoding)


def test_far_into_a_file_the_place_is_a_byte_offset(monkeypatch):
    monkeypatch.setattr(source, "MAX_COUNTED_BYTES", 2)
    assert places(TextInput(), b"ab\r\ncd\r\nef", [3]) == ["line 1", "byte 4", "byte 8"]


def test_earlier_lines_are_counted_once_and_only_on_request():
    data, opened = b"line\n" * 100_000, []
    piece = Piece("f", len(data), 100, len(data), lambda: opened.append(1) or io.BytesIO(data))
    found = list(TextInput().read(piece, fail))
    assert len(opened) == 1
    assert (found[0].place(0), found[-1].place(len(found[-1].records) - 1)) == (
        "line 21",
        "line 100000",
    )
    assert len(opened) == 2


def test_progress_adds_up_to_the_file():
    data = b"line\n" * 100_000
    assert sum(batch.size for batch in batches(TextInput(), data, [123_456])) == len(data)


def test_the_record_limit_is_exact(monkeypatch):
    monkeypatch.setattr(source, "MAX_RECORD_BYTES", 20)
    for points in every_cut(bytes(26)):
        assert len(read(TextInput(), b"a\n" + b"x" * 20 + b"\r\nb", points, block=3)) == 3
        with pytest.raises(DataError, match="limit") as caught:
            read_leniently(TextInput(), b"a\n" + b"x" * 21 + b"\r\nb", points, block=3)
        assert caught.value.place == "line 2"


def test_a_line_format_needs_only_parse():
    class Numbers(LineInput):
        def parse(self, line):
            if line.startswith("#"):
                return NO_RECORD
            if not line.isdigit():
                raise BadRecord("Not a number.")
            return int(line)

    data = b"# top\n1\nx\n2\n"
    assert read_leniently(Numbers(), data) == ([1, 2], [("line 3", "x")])
    assert places(Numbers(), data, reject=lambda error: None) == ["line 2", "line 4"]


def test_text_imports_nothing_heavy():
    code = (
        "import io, sys, typing, importlib, howdah_mapreduce.errors; before = set(sys.modules);"
        "import howdah_mapreduce.formats.text; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if not name.startswith("howdah")} <= {"__future__"}


class Colour(enum.Enum):
    RED = "red"


@both_ways
@pytest.mark.parametrize(
    ("record", "line"),
    [
        ("a\tb é", "a\tb é"),
        ("", ""),
        (("a", "b"), "a\tb"),
        (("%s", 1, 0.5), "%s\t1\t0.5"),
        (("a", None, True), "a\t\tTrue"),
        ((datetime.datetime(2024, 1, 2, 3, 4), Decimal("1.10")), "2024-01-02T03:04:00\t1.10"),
        ((Colour.RED,), "red"),
        (7, "7"),
        ((1,) * 40, "\t".join("1" * 40)),
    ],
)
def test_text_output(give, record, line):
    assert write(TextOutput, give([record] * 3)) == f"{line}\n".encode() * 3


@both_ways
@pytest.mark.parametrize("good", ["a", ("a", "b"), ("a", 1)])
@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("a\nb", "line break"),
        ("a\r", "line break"),
        (("a\n", 1), "line break"),
        (("a\tb", "c"), "tab.*jsonl"),
        (("a\tb",), "tab"),
        ("\ud800", "surrogate"),
        (("\ud800", 1), "surrogate"),
        (b"a", "Bytes"),
        (("a", b"b"), "Bytes"),
        (("a", (1, 2)), "jsonl"),
        (["a", "b"], "jsonl"),
        ({"a": 1, "b": 2}, "jsonl"),
    ],
)
def test_text_that_would_not_read_back_is_refused(give, good, record, cause):
    with pytest.raises(DataError, match=cause) as caught:
        write(TextOutput, give([good, record, good]))
    assert caught.value.record == record


def test_a_fault_is_raised_before_the_next_record_is_taken():
    records = iter(["a", "b\n", "c"])
    with pytest.raises(DataError):
        write(TextOutput, records)
    assert list(records) == ["c"]


@both_ways
def test_long_output_is_whole(give):
    records = [(f"k{number}", number) for number in range(20_000)]
    assert write(TextOutput, give(records)).decode() == "".join(f"{k}\t{v}\n" for k, v in records)


@both_ways
def test_bytes_output(give):
    assert write(BytesOutput, give([b"\xff", b"", b"\t"])) == b"\xff\n\n\t\n"
    for record in ("text", b"a\nb", b"\r"):
        with pytest.raises(DataError):
            write(BytesOutput, give([b"a", record]))


def test_a_file_that_has_shrunk_is_refused():
    with pytest.raises(DataError, match="shrunk"):
        list(TextInput().read(Piece("f", 9, 0, 9, lambda: io.BytesIO(b"a\nb\n")), fail))
