"""Makes, fills, reads and disturbs real tables."""

import io
import random
import subprocess
import uuid
from pathlib import Path

from howdah_hbase import Row
from howdah_hbase.client import admin
from howdah_hbase.client import messages as pb
from howdah_hbase.client.regions import list_regions, region_of
from howdah_hbase.client.session import Session
from howdah_hbase.client.wire import Message
from howdah_hbase.connect import access_to, connect
from howdah_hbase.input import HBaseInput
from howdah_hbase.output import HBaseOutput

SPLITS = [b"\x40", b"\x80\x00", b"\xff"]

_SplitTableRegionRequest = Message(region_info=1, split_row=2)
_shared = {}


def awkward_rows(count=300):
    """Binary keys, some at the edges of regions, with two families, empty cells and gaps."""
    rng = random.Random(1)
    edges = [*SPLITS, b"\x00", b"\x3f\xff", b"\x40\x00", b"\x80", b"\xff\xff", b"a,b\t\n"]
    rows = []
    for key in sorted({*edges, *(rng.randbytes(rng.randint(1, 6)) for _ in range(count))}):
        cells = {b"a:n": bytes([rng.randrange(256)]), b"a:": b"", b"b:\x00:\xff": rng.randbytes(9)}
        rows.append(Row(key, dict(rng.sample(sorted(cells.items()), rng.randint(1, 3)))))
    return rows


def bulky_rows(count=2000):
    """Enough for several pages of a scan."""
    return [Row(b"%05d" % n, {"a:v": b"%05d" % n * 400, "b:w": b"w" * 2000}) for n in range(count)]


class HBase:
    def __init__(self, sandbox, runtime):
        self.sandbox = sandbox
        self.runtime = runtime
        self.access = access_to(runtime.lookup(sandbox.cluster.component))

    def create(self, records=(), splits=(), families="ab"):
        with Session(self.access) as session:
            admin.create_table(session, name := f"t{uuid.uuid4().hex[:8]}", families, splits)
        table = connect(name, self.runtime, None)
        self.write(table, records)
        return table

    def shared(self, rows, splits=()):
        """A table of `rows()` that tests only read."""
        if (key := (self.access, rows)) not in _shared:
            _shared[key] = self.create(rows(), splits)
        return _shared[key]

    def write(self, table, records):
        with HBaseOutput(io.BytesIO()).open(table) as writer:
            writer.write(records)

    def batches(self, table, **options):
        reader = HBaseInput(**options)
        for shard in reader.shards(table):
            yield from reader.scan(table, shard.rows, 0)

    def read(self, table, **options):
        return [row for batch in self.batches(table, **options) for row in batch.records]

    def split(self, table, key):
        with Session(self.access) as session:
            region = region_of(list_regions(session, table.name), key)
            info = pb.RegionInfo(
                region_id=int(region.name.rpartition(b",")[2].partition(b".")[0]),
                table_name=admin.table_name(table.name),
                start_key=region.start,
                end_key=region.end,
            )
            request = _SplitTableRegionRequest(region_info=info, split_row=key)
            admin.run_procedure(session, "SplitRegion", request)

    def disable(self, table):
        with Session(self.access) as session:
            request = pb.TableRequest(table_name=admin.table_name(table.name))
            admin.run_procedure(session, "DisableTable", request)

    def java(self, *arguments, input=""):
        """Run HBase's own client, as JavaClient.java uses it."""
        folder = self.sandbox.control.folder
        command = [self.sandbox.cluster.java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        command += ["-cp", f"{folder}/conf:{folder}/lib-hbase/*"]
        command += [Path(__file__).with_name("JavaClient.java"), *arguments]
        done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout
