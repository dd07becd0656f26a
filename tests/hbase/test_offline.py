"""What needs no server: records, options, site files, and the `run_job` fixture."""

import pickle
import socket
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_hadoop.versions import built_in_lines
from howdah_hbase import BigDecimal, Column, Delete, HBaseMapReduceJob, Int, Long, Put, Row
from howdah_hbase.changes import Encoder
from howdah_hbase.client.cells import Names, decode_rows
from howdah_hbase.client.scan import Span
from howdah_hbase.client.wire import Message
from howdah_hbase.connect import access_to, connect, find_cluster
from howdah_hbase.input import HBaseInput
from howdah_hbase.sandbox import HBaseService
from howdah_mapreduce import BadRecord, DataError
from tests.hadoop.sites import site_of
from tests.support import write

QUORUM = "hbase.zookeeper.quorum"
_KEYS = st.lists(st.sampled_from(b"\x00a\xfe\xff"), max_size=3).map(bytes)


def clusters(**sites):
    """A runtime with a cluster `c/NAME` for each set of HBase's properties."""
    manifest = "".join(f'[components.{name}]\ntype = "hadoop.configuration"\n' for name in sites)
    write("work/c", {"module.toml": manifest})
    for name, site in sites.items():
        write(f"work/c/{name}", {"core-site.xml": site_of({}), "hbase-site.xml": site_of(site)})
    return Runtime(workspace="work")


@given(st.binary(min_size=1), st.dictionaries(st.binary(), st.binary(), min_size=1))
def test_cells_survive_encoding(key, values):
    row = Row(key, {b"f:" + qualifier: value for qualifier, value in values.items()})
    assert decode_rows(Encoder(None).encode(row)[2], [len(values)], Names()) == [row]


@given(*[st.lists(st.integers(0, 200) | st.integers(0, 2**64 - 1))] * 3, st.lists(st.binary()))
def test_messages_survive_encoding(first, second, far, texts):
    kind = Message(first=1, second=7, texts=8, far=21)
    values = {"first": first, "texts": texts, "far": far, "second": second}
    read = kind.read(kind(**values))
    assert {name: read.all(name) for name in values} == values


@given(_KEYS, _KEYS)
def test_a_prefix_spans_exactly_its_keys(prefix, key):
    start, stop = Span.of_prefix(prefix)
    assert (start <= key and (not stop or key < stop)) == key.startswith(prefix)


@given(st.decimals(allow_nan=False, allow_infinity=False))
def test_decimals_survive_encoding(number):
    assert BigDecimal.decode(BigDecimal.encode(number)) == number


def test_values_that_do_not_fit_are_refused():
    with pytest.raises(BadRecord, match="no Java long, which has 8 bytes"):
        Long.decode(Int.encode(1))
    with pytest.raises(DataError, match="does not fit a Java int"):
        Int.encode(1 << 31)
    with pytest.raises(DataError, match="does not fit"):
        BigDecimal.encode(Decimal("NaN"))


def test_cells_are_found_by_str_too_even_after_a_shuffle():
    cells = pickle.loads(pickle.dumps(Row("k", {"f:é": ""}))).cells
    assert (cells["f:é"], cells.get("f:é"), "f:é" in cells) == (b"", b"", True)
    assert (cells.get("f:x", 0), "f:x" in cells, list(cells)) == (0, False, ["f:é".encode()])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (("k", "v"), "Yield Put"),
        (Put("", {"a:x": ""}), "from 1 to 32,767 bytes"),
        (Put(7, {"a:x": ""}), "row key 7 is neither"),
        (Put("k", {"a:x": 7}), "Long.encode"),
        (Put("k", {"a:x": "\ud800"}), "not valid text"),
        (Put("k", {}), "one or more cells"),
        (Put("k", {"a": ""}), "FAMILY:QUALIFIER"),
        (Put("k", {"z:x": ""}), "family z is not among"),
        (Put("k", {"a:x": ""}, datetime(2024, 1, 1)), "with a time zone"),
        (Put("k", {"a:x": ""}, 1.7e9), "whole milliseconds"),
        (Delete("k", []), "For the whole row"),
        (Delete("k", "a:x"), "takes a list"),
    ],
)
def test_records_that_a_table_would_misread_are_refused(record, message):
    with pytest.raises(DataError, match=message):
        Encoder([b"a"]).encode(record)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "a:x"}, "a list such as"),
        ({"columns": []}, "a list such as"),
        ({"row_start": "b", "row_stop": "a"}, "after row_start"),
        ({"time_range": (2, 1)}, "in order"),
        ({"row_filter": "PrefixFilter('a')"}, "a filter such as"),
        ({"columns": ["a:y"], "row_filter": Column("a:x") == ""}, "Add it to `columns`"),
    ],
)
def test_options_that_would_mislead_are_refused(options, message):
    with pytest.raises(HowdahError, match=message):
        HBaseInput(**options)


def test_python_operators_that_would_drop_a_condition_are_refused():
    with pytest.raises(HowdahError, match="without and"):
        _ = b"a" < Column("a:x") < b"z"


def test_run_job_takes_rows_and_checks_what_is_written(run_job):
    class Double(HBaseMapReduceJob):
        column: str = "a:n"

        def map(self, row):
            yield Put(row.key, {self.column: row.cells["a:n"] * 2})

    rows = [Row("k", {"a:n": "x"})]
    assert run_job(Double, rows).records == [Put(b"k", {"a:n": b"xx"})]
    with pytest.raises(DataError, match="FAMILY:QUALIFIER"):
        run_job(Double, rows, column="n")


def test_site_files_say_how_to_connect():
    site = {
        QUORUM: "a, b:1",
        "hbase.zookeeper.property.clientPort": "2",
        "hbase.rpc.timeout": "500",
    }
    access = access_to(find_cluster(clusters(plain={}, one=site), None))
    assert (access.quorum, access.znode, access.timeout) == ("a:2,b:1", "/hbase", 0.5)


@pytest.mark.parametrize(
    ("sites", "message"),
    [
        ({"one": {}}, "No cluster with HBase"),
        ({"one": {QUORUM: "a"}, "two": {QUORUM: "b"}}, "could be on c/one or c/two"),
        ({"one": {QUORUM: "a:b"}}, "hbase-site.xml, line 2: .* HOST:PORT"),
        ({"one": {QUORUM: "a", "hbase.client.pause": "1s"}}, "Write a number"),
        ({"one": {QUORUM: "a", "hbase.security.authentication": "kerberos"}}, "Kerberos"),
        ({"one": {QUORUM: "a", "hbase.client.netty.tls.enabled": "true"}}, "netty.* TLS"),
        ({"one": {QUORUM: "a", "hbase.zookeeper.property.client.secure": "true"}}, "secure.* TLS"),
    ],
)
def test_site_files_that_cannot_work_are_refused(sites, message):
    with pytest.raises(HowdahError, match=message):
        access_to(find_cluster(clusters(**sites), None))


def test_an_hbase_that_is_down_is_reported(monkeypatch):
    monkeypatch.setattr("howdah_hbase.client.session._ZOOKEEPER_SECONDS", 0.1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        site = {QUORUM: f"127.0.0.1:{closed.getsockname()[1]}", "hbase.client.retries.number": "1"}
        with pytest.raises(HowdahError, match=r"does not answer: ZooKeeper.*Check that it is up"):
            connect("t", clusters(one=site), None)


@pytest.mark.parametrize("line", built_in_lines().values(), ids=lambda line: line.name)
def test_each_line_has_jars_of_its_own_hbase_and_one_hadoop(line):
    jars = [name.split(":") for name in HBaseService().jars(line)]
    assert {jar[2] for jar in jars if jar[0] == "org.apache.hbase"} == {line.hbase}
    assert {jar[2][0] for jar in jars if jar[0] == "org.apache.hadoop"} == {line.version[0]}
