import csv
import gzip
import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah_mapreduce.errors import BadRecord, DataError
from howdah_mapreduce.formats import Piece, dialect
from howdah_mapreduce.formats.csv import CsvInput, CsvOutput, TsvInput, TsvOutput
from tests.mapreduce.formats.support import (
    cuts,
    every_cut,
    fail,
    line_ends,
    places,
    quick,
    read,
    read_leniently,
    write,
)

fields = st.text('a,;\t "\n\r\u2028é', max_size=5)
tables = st.lists(st.tuples(fields, fields), max_size=8)
blocks = st.sampled_from([None, 1, 5])
both_ways = pytest.mark.parametrize("give", [list, iter])
CLEAN = [{"a": "1", "b": "x y"}, {"a": "2", "b": "z"}]


@quick
@given(tables, line_ends, cuts, blocks)
def test_any_cuts_give_each_row_once(rows, end, cuts, block):
    text = io.StringIO()
    csv.writer(text, lineterminator=end, quoting=csv.QUOTE_ALL).writerows([("a", "b"), *rows])
    found = read(CsvInput(), text.getvalue().encode(), cuts, block=block)
    assert found == [{"a": a, "b": b} for a, b in rows]


@quick
@given(
    st.lists(st.sampled_from(['"', '"', '""', ",", "\n", "\n", "\r\n", "x", " "]), max_size=40),
    blocks,
    st.sampled_from([8, 15, 1000]),
    st.sampled_from(["a,b\n", "a, b\n"]),
)
def test_even_nonsense_reads_alike_at_every_cut(parts, block, limit, header):
    def outcome(points):
        try:
            return read_leniently(CsvInput(), data, points, block=block)
        except DataError as error:
            return error.place

    data = (header + "".join(parts)).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dialect, "MAX_MULTILINE_ROW_BYTES", limit)
        expected = outcome(())
        for points in [range(len(data)), *(range(0, len(data), step) for step in (3, 7, 11))]:
            assert outcome(points) == expected


@pytest.mark.parametrize("row", [b"1,x\n", b'1,""\n', b'1,"x"\n', b'1,"x\ny"\n', b'1,","\n'])
def test_a_piece_reads_only_its_part_of_the_file(row, monkeypatch):
    class Metered(io.BytesIO):
        def read(self, size):
            taken.append(size)
            return super().read(size)

    monkeypatch.setattr(dialect, "MAX_MULTILINE_ROW_BYTES", 1000)
    data, taken = b"a,b\n" + row * 500_000, []
    piece = Piece("f", len(data), 500_000, 500_000 + 100 * len(row), lambda: Metered(data))
    assert sum(len(batch.records) for batch in CsvInput().read(piece, fail)) == 100
    assert sum(taken) < 400_000


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (b"\xef\xbb\xbfa,b\r\n1,x y\r\n2,z", {}),
        (b"a;b\n1;x y\n2;z\n", {}),
        (b'"a"\t"b"\n1\t"x y"\n2\tz\n', {}),
        (b"sep=:\na:b\n1:x y\n2:z\n", {}),
        (b"\n,\na,b\n\n1,x y\n,\n  \n2,z\n,\n", {}),
        (b"a,b,,\n1,x y,,\n2,z\n", {}),
        (b"a ,b \n1,x y\n2,z\n", {}),
        (b'a, b\n1, "x y"\n2, z\n', {}),
        (b'My "report\n\na;b\n1;x y\n2;z\n', {"skip_rows": 1}),
        (b"1,x y\n2,z\n", {"columns": ["a", "b"]}),
        (b"n,n\n1,x y\n2,z\n", {"columns": ["a", "b"], "skip_rows": 1}),
        ("a,b\n1,x y\n2,z\n".encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_files_as_people_save_them(data, options):
    for points in every_cut(data):
        assert read(CsvInput(**options), data, points) == CLEAN


def test_the_rows_settle_which_mark_in_the_header_is_the_delimiter():
    assert read(CsvInput(), b"a;b, c\n1;2\n") == [{"a": "1", "b, c": "2"}]
    assert read(TsvInput(), b"a\tb, c\n1\t2, 3\n") == [{"a": "1", "b, c": "2, 3"}]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Report\n\na,b\n1,2\n3,4\n", 'title.*"skip_rows": 2'),
        (b"Report\na;b\n1;2\n", 'title.*"skip_rows": 1'),
        (b"Report,,\n,,\na,b,c\n1,2,3\n", 'title.*"skip_rows": 2'),
        (b"a;b,c\n1;2,3\n", "delimiter could be"),
        (b"a,b,a\n1,2,3\n", "'a' more than once"),
        (b"a,,c\n1,2,3\n", "Column 2"),
        (b'a,b\n1,"2\n3,4\n', "not closed"),
        (b"a,\xe9\n1,2\n", "--encoding"),
    ],
)
def test_a_doubtful_file_is_refused_even_if_bad_records_are_skipped(data, cause):
    for points in every_cut(data):
        with pytest.raises(DataError, match=cause) as caught:
            read_leniently(CsvInput(), data, points)
        assert not isinstance(caught.value, BadRecord)


@pytest.mark.parametrize("bad", [b"1", b"1,2,3", b"1,2,", b'"1"x,2', b'"1\n",2,3', b"\xff,2"])
def test_a_bad_row_is_rejected_and_its_neighbours_survive(bad):
    data = b"a,b\n1,x y\n" + bad + b"\n2,z\n"
    for points in every_cut(data):
        records, [(place, _)] = read_leniently(CsvInput(), data, points)
        assert (records, place) == (CLEAN, "line 3")


def test_an_unclosed_quote_is_reported_when_it_puts_boundaries_out_of_order():
    data = b'a,b\n1,2\nx"x,"\n"\n"\n1,2\n3,4\n'
    for points in itertools.combinations(range(4, len(data)), 3):
        with pytest.raises(DataError, match="not closed") as caught:
            read_leniently(CsvInput(), data, points)
        assert caught.value.place == "line 5"


def test_a_row_is_placed_at_its_first_line():
    data = b'a,b\n"1\n1",2\n\n3,4\n'
    for points in every_cut(data):
        assert places(CsvInput(), data, points) == ["line 2", "line 5"]


def test_spaces_in_values_are_data_unless_the_header_is_spaced_too():
    assert read(CsvInput(), b"a,b\n1, 2\n") == [{"a": "1", "b": " 2"}]
    assert read(CsvInput(delimiter=","), b"a, b\n1, 2\n") == [{"a": "1", "b": " 2"}]


def test_edges():
    assert read(CsvInput(), b"") == read(CsvInput(), b"a,b") == []
    assert read(CsvInput(), b",a\n0,1\n") == [{"": "0", "a": "1"}]
    assert read(CsvInput(), b'a\n1\n\n""\n') == [{"a": "1"}, {"a": ""}]
    assert read(TsvInput(quoted=False), b'a\tb\n"x\t"y"\n', [6]) == [{"a": '"x', "b": '"y"'}]
    assert read(CsvInput(), gzip.compress(b"a,b\n1,x y\n2,z"), [9], name="t.csv.gz") == CLEAN


def test_long_fields_and_wide_rows():
    field = "x\n" * 100_000
    assert read(CsvInput(), f'a\n"{field}"\n'.encode(), [90_000]) == [{"a": field}]
    record = {f"c{number}": str(number) for number in range(300)}
    assert read(CsvInput(), write(CsvOutput, [record])) == [record]


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ";;"},
        {"delimiter": '"'},
        {"skip_rows": -1},
        {"skip_rows": "1"},
        {"columns": "ab"},
        {"columns": ["a", "a"]},
        {"quoted": "no"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(HowdahError, match=next(iter(options))):
        CsvInput(**options)


@quick
@given(tables, st.sampled_from([(CsvOutput, CsvInput), (TsvOutput, TsvInput)]))
def test_output_reads_back_unaltered(rows, formats):
    output, input = formats
    records = [{"a;|": a, "b": b} for a, b in [("1", "2"), *rows]]
    assert read(input(), write(output, records)) == records


@pytest.mark.parametrize("odd", [("a", "b"), ("", " "), ("a,b", 1), ('"', None), ("\r", 0.5)])
@pytest.mark.parametrize("shape", [tuple, lambda row: {"b": row[1], "a": row[0]}])
def test_a_list_is_written_as_an_iterator_is(odd, shape):
    records = [shape(row) for row in [("x", 1)] * 600 + [odd]]
    options = {"columns": ["a", "b"]}
    assert write(CsvOutput, records, **options) == write(CsvOutput, iter(records), **options)


@both_ways
def test_headers(give):
    assert write(CsvOutput, give([("=1+1", None)])) == b"=1+1,\n"
    assert write(CsvOutput, give([(1, 2)]), columns=["a", "b"], delimiter=";") == b"a;b\n1;2\n"
    assert write(CsvOutput, give([{"a": 1, "b": 2}, {"b": 4, "a": 3}])) == b"a,b\n1,2\n3,4\n"
    assert write(CsvOutput, give([]), columns=["a"]) == b"a\n"
    assert write(CsvOutput, give([])) == b""


@both_ways
@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"a": 1, "b": 2}, {"a": 1}),
        ({"a": 1, "b": 2}, {"a": 1, "c": 2}),
        ({"a": 1, "b": 2}, {"a": 1, "b": [2]}),
        ((1, 2), (1, 2, 3)),
        ((1, 2), {"a": 1, "b": 2}),
        ((1, 2), (1, b"2")),
        ((1, 2), (1, "\ud800")),
    ],
)
def test_records_that_do_not_fit_are_refused(give, good, bad):
    with pytest.raises(DataError) as caught:
        write(CsvOutput, give([good] * 512 + [bad]))
    assert caught.value.record == bad
