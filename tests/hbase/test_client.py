"""Reading and writing real tables, through faults, and against HBase's own Java client."""

import socket
import subprocess
import time
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain
from unittest import mock

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import howdah_hbase as api
from howdah.errors import HowdahError
from howdah_hbase import Column, Delete, Put, Row, RowKey
from howdah_hbase.client.rpc import Channel
from howdah_hbase.client.session import Session
from howdah_hbase.input import HBaseInput
from howdah_mapreduce import DataError
from tests.hbase.conftest import LEASE_SECONDS
from tests.hbase.tables import SPLITS, awkward_rows, bulky_rows

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

ROWS = awkward_rows()
_KEYS = st.sampled_from([b"", *SPLITS, b"\x80", b"\xff\xff"]) | st.binary(max_size=2)


@pytest.fixture
def faults(monkeypatch):
    """The faults that sessions have recovered from."""
    seen, recover = [], Session.recover
    monkeypatch.setattr(Session, "recover", lambda it, e: (seen.append(str(e)), recover(it, e)))
    return seen


@pytest.fixture
def dropping():
    """Break the connection in place of every third reply, which the server may have sent."""
    receive, calls = Channel.receive, []

    def flaky(channel):
        calls.append(reply := receive(channel))
        if len(calls) % 3:
            return reply
        channel._socket.shutdown(socket.SHUT_RDWR)
        return receive(channel)

    patch = mock.patch.object(Channel, "receive", flaky)
    yield patch
    patch.stop()


def read_around(hbase, table, disturb):
    """Read a table, with a disturbance after its first page."""
    batches = hbase.batches(table)
    first = next(batches)
    disturb()
    return [row for batch in chain([first], batches) for row in batch.records]


def test_java_and_howdah_read_what_the_other_wrote(hbase):
    cells = [
        ",".join(part.hex() for part in (key, *column.split(b":", 1), value))
        for key, values in ROWS
        for column, value in sorted(values.items())
    ]
    theirs, ours = hbase.create(splits=SPLITS), hbase.shared(awkward_rows, SPLITS)
    *printed, encoded = hbase.java(theirs.name, ours.name, input="\n".join(cells)).splitlines()
    assert printed == cells
    assert hbase.read(theirs) == ROWS
    values = [(api.Short, -2), (api.Int, 1 << 30), (api.Long, -1 << 63), (api.Float, 1.5)]
    values += [(api.Double, -0.1), (api.Boolean, True)]
    values += [(api.BigDecimal, Decimal(text)) for text in ("-1.28", "1.28E+40")]
    for (kind, value), text in zip(values, encoded.split(","), strict=True):
        assert (kind.encode(value).hex(), kind.decode(bytes.fromhex(text))) == (text, value)


def test_each_region_is_a_shard_on_its_server(hbase):
    shards = HBaseInput().shards(hbase.shared(awkward_rows, SPLITS))
    spans = list(zip([b"", *SPLITS], [*SPLITS, b""], strict=True))
    assert [(shard.rows[1], shard.hosts) for shard in shards] == [(s, ["localhost"]) for s in spans]
    (bulky,) = HBaseInput().shards(hbase.shared(bulky_rows))
    assert 4 << 20 < bulky.size < 16 << 20


def test_ranges_and_prefixes_give_exactly_their_rows(hbase):
    table = hbase.shared(awkward_rows, SPLITS)

    @given(_KEYS, _KEYS, _KEYS)
    @settings(max_examples=80)
    def check(one, other, prefix):
        start, stop = sorted([one, other]) if other else (one, other)
        inside = [row for row in ROWS if start <= row.key and (not stop or row.key < stop)]
        assert hbase.read(table, row_start=start, row_stop=stop) == inside
        found = hbase.read(table, row_start=start, row_stop=stop, row_prefix=prefix)
        assert found == [row for row in inside if row.key.startswith(prefix)]

    check()


def test_columns(hbase):
    table = hbase.shared(awkward_rows, SPLITS)
    for columns, names in [
        (["a:"], [b"a:"]),
        (["a:n", "a"], [b"a:", b"a:n"]),
        (["a:n", b"b:\x00:\xff"], [b"a:n", b"b:\x00:\xff"]),
    ]:
        kept = [(key, {n: v for n, v in cells.items() if n in names}) for key, cells in ROWS]
        assert hbase.read(table, columns=columns) == [row for row in kept if row[1]]


def test_filters(hbase):
    table, n = hbase.shared(awkward_rows, SPLITS), Column("a:n")
    some = next(cells["a:n"] for _, cells in ROWS if "a:n" in cells)
    for compare in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "startswith"):
        meets = [row for row in ROWS if "a:n" in row.cells]
        meets = [row for row in meets if getattr(row.cells["a:n"], compare)(some)]
        assert hbase.read(table, row_filter=getattr(n, compare)(some)) == meets, compare
        meets = [row for row in ROWS if getattr(row.key, compare)(b"\x80")]
        assert hbase.read(table, row_filter=getattr(RowKey(), compare)(b"\x80")) == meets, compare
    either = ((n > b"\x80") & (RowKey() < b"\x90")) | (Column("a:") == b"") | (RowKey() > b"\xf0")
    meets = [
        (key, dict.fromkeys(cells, b""))
        for key, cells in ROWS
        if (cells.get("a:n", b"") > b"\x80" and key < b"\x90") or "a:" in cells or key > b"\xf0"
    ]
    assert hbase.read(table, row_filter=either, keys_only=True) == meets
    assert [row.key for row in hbase.read(table, row_filter=RowKey().matches("^a,b.."))] == [
        b"a,b\t\n"
    ]


def test_times(hbase):
    second = datetime(1970, 1, 1, 0, 0, 2, tzinfo=UTC)
    table = hbase.create(Put(f"r{n}", {"a:n": "", "b:n": ""}, n * 1000) for n in range(1, 5))
    assert [row.key for row in hbase.read(table, time_range=(second, 4000))] == [b"r2", b"r3"]
    assert [row.key for row in hbase.read(table, time_range=(None, second))] == [b"r1"]
    hbase.write(table, [Delete(f"r{n}", timestamp=second) for n in range(1, 5)])
    assert [row.key for row in hbase.read(table)] == [b"r3", b"r4"]


def test_changes_to_a_row_apply_in_their_order(hbase):
    table, model = hbase.create(splits=["2"]), {}
    keys, columns = st.sampled_from("123"), st.sampled_from(["a:", "a:x", "b:x"])
    puts = st.builds(
        Put, keys, st.dictionaries(columns, st.binary(max_size=2), min_size=1), st.none()
    )
    doomed = st.none() | st.lists(columns | st.sampled_from("ab"), min_size=1)

    @given(st.lists(puts | st.builds(Delete, keys, doomed, st.none()), max_size=12))
    @settings(max_examples=60)
    def check(changes):
        hbase.write(table, changes)
        for key, what, _ in changes:
            cells = model.setdefault(key, {})
            if isinstance(what, dict):
                cells.update(what)
            else:
                model[key] = {n: v for n, v in cells.items() if what and not {n, n[0]} & {*what}}
        assert hbase.read(table) == [Row(key, model[key]) for key in sorted(model) if model[key]]

    check()


def test_a_row_wider_than_a_page_comes_whole_or_is_refused(hbase, monkeypatch):
    wide = Row("b", {f"a:{n}": bytes(10_000) for n in range(150)})
    table = hbase.create(rows := [Row("a", {"a:x": "1"}), wide, wide._replace(key=b"c")])
    assert hbase.read(table) == rows
    hbase.write(table, [Put("d", {f"a:{n}": bytes(10_000) for n in range(500)})])
    monkeypatch.setattr("howdah_hbase.client.scanner.MAX_RECORD_BYTES", 2 << 20)
    with pytest.raises(DataError, match="Name the `columns`") as refusal:
        hbase.read(table)
    assert refusal.value.place == "row d"


def test_what_the_server_refuses_is_not_retried(hbase, faults):
    table = hbase.create()
    unaware = table._replace(store=table.store._replace(families=(b"gone",)))
    with pytest.raises(HowdahError, match=r"not all written.*NoSuchColumnFamily"):
        hbase.write(unaware, [Put("k", {"gone:x": ""})])
    with pytest.raises(HowdahError, match=r"not all written.*exceeds limit"):
        hbase.write(table, [Put("k", {"a:x": bytes(11 << 20)})])
    assert faults == []


def test_a_sample_starts_about_where_it_is_asked_to(hbase):
    table, reader = hbase.shared(bulky_rows), HBaseInput(keys_only=True, row_stop="01000")
    (shard,) = reader.shards(table)
    first = next(reader.scan(table, shard.rows, 0.5)).records[0]
    assert b"00400" <= first.key <= b"00600"


def test_a_scan_outlasts_a_slow_mapper(hbase, faults):
    rows = read_around(hbase, hbase.shared(bulky_rows), lambda: time.sleep(LEASE_SECONDS + 1.5))
    assert rows == bulky_rows()
    assert "UnknownScanner" in faults[0]


def test_scans_and_writes_outlast_dropped_connections(hbase, faults, dropping):
    table = hbase.create()
    assert read_around(hbase, hbase.shared(bulky_rows), dropping.start) == bulky_rows()
    assert faults
    faults.clear()
    hbase.write(table, bulky_rows())
    assert faults
    dropping.stop()
    assert hbase.read(table) == bulky_rows()


def test_scans_and_writes_outlast_region_splits(hbase, faults):
    table = hbase.create(splits=["01000"])

    def rows_with_a_split():
        for row in bulky_rows():
            if row.key == b"01800":  # After the first batches, so the writer knows the old regions.
                hbase.split(table, b"01900")
            yield row

    hbase.write(table, rows_with_a_split())
    assert faults
    faults.clear()
    assert read_around(hbase, table, lambda: hbase.split(table, b"00700")) == bulky_rows()
    assert faults
    assert len(HBaseInput().shards(table)) == 4


@pytest.mark.faults
def test_a_scan_outlasts_a_restart_of_hbase(hbase, faults):
    def restart():
        server = psutil.Process(hbase.sandbox.control.status().servers["hbase"])
        command, env, folder = server.cmdline(), server.environ(), server.cwd()
        server.kill()
        server.wait()
        with open(f"{hbase.sandbox.cluster.logs}/hbase.log", "ab") as log:
            subprocess.Popen(
                command, env=env, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )

    assert read_around(hbase, hbase.shared(bulky_rows), restart) == bulky_rows()
    assert faults
