import datetime
import gzip
import io
import math
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah_mapreduce.errors import DataError
from howdah_mapreduce.formats import Piece, parquet
from howdah_mapreduce.formats.parquet import ParquetInput, ParquetOutput
from tests.mapreduce.formats.support import fail, places, quick, read, write

ROWS = [{"n": number, "s": str(number), "l": [number, None]} for number in range(25)]


@pytest.fixture(scope="module")
def data():
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(ROWS), file, row_group_size=4)
    return file.getvalue()


@quick
@given(st.lists(st.integers(1, 5000), max_size=4))
def test_any_cuts_give_each_row_once(data, cuts):
    assert read(ParquetInput(), data, cuts) == ROWS


def test_places_and_outer_compression(data):
    assert places(ParquetInput(), data, [2000]) == [f"row {n + 1}" for n in range(25)]
    assert read(ParquetInput(), gzip.compress(data), [99], name="t.parquet.gz") == ROWS


def test_columns_are_selected(data):
    assert read(ParquetInput(columns=["s"]), data) == [{"s": row["s"]} for row in ROWS]
    with pytest.raises(DataError, match="Unknown column 'ss'"):
        read(ParquetInput(columns=["ss"]), data)


def test_a_broken_file_is_refused(data):
    for broken in (b"", b"a,b\n1,2\n", data[:-9], data[:4] + b"\xff" * 50 + data[54:]):
        with pytest.raises(DataError, match="as Parquet"):
            read(ParquetInput(), broken)


@pytest.mark.parametrize("group_bytes", [1, 1 << 20])
def test_output_reads_back(group_bytes, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", group_bytes)
    assert pq.read_table(io.BytesIO(write(ParquetOutput, ROWS))).to_pylist() == ROWS


def test_declared_types_hold_even_for_an_empty_part():
    columns = {"day": "date32", "share": "double"}
    for rows in [], [(datetime.date(2024, 1, 2), 1), (None, math.nan)]:
        table = pq.read_table(io.BytesIO(write(ParquetOutput, rows, columns=columns)))
        assert (table.schema.types, table.num_rows) == ([pa.date32(), pa.float64()], len(rows))
    assert read(ParquetInput(), write(ParquetOutput, [])) == []
    with pytest.raises(HowdahError, match="Arrow types"):
        ParquetOutput(io.BytesIO(), columns={"a": "number"})


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (1, 1.5),
        (1, "x"),
        (1, 2**70),
        ("x", b"x"),
        ({"a": 1}, {"a": 1, "b": 2}),
        (datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 3)),
    ],
)
def test_no_value_is_bent_to_fit_its_column(first, later, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 1)
    with pytest.raises(DataError, match="column 'v'"):
        write(ParquetOutput, [{"v": first}, {"v": later}])


def test_tuples_need_names():
    with pytest.raises(DataError, match="columns"):
        write(ParquetOutput, [(1, 2)])


def test_a_record_is_taken_as_it_was_when_yielded():
    def records():
        record = {"seen": []}
        for number in range(2):
            record["seen"].append(number)
            yield record

    found = read(ParquetInput(), write(ParquetOutput, records()))
    assert found == [{"seen": [0]}, {"seen": [0, 1]}]


def test_without_pyarrow_the_extra_is_named():
    code = "import sys; sys.modules['pyarrow'] = None; import howdah_mapreduce.formats.parquet"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "howdah[parquet]" in result.stderr


def test_a_fault_of_the_file_system_is_not_blamed_on_the_data(data):
    class Failing(io.BytesIO):
        def read(self, size):
            raise OSError("The disk is gone.")

    with pytest.raises(OSError, match="disk"):
        list(ParquetInput().read(Piece("t", len(data), 0, len(data), lambda: Failing(data)), fail))
