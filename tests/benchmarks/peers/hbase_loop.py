"""A plain scan loop and batch writer, in batches of 1,000 rows, on compiled Protocol Buffers.

Only the message classes are hbase-driver's, since its own batch writer makes a call for each row.

    python -m tests.benchmarks.peers.hbase_loop ZOOKEEPER load TABLE FILE
    python -m tests.benchmarks.peers.hbase_loop ZOOKEEPER scan TABLE OUTPUT
"""

import socket
import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from hbasedriver.protobuf_py import Client_pb2, RPC_pb2

from howdah_hbase.client.regions import list_regions
from howdah_hbase.client.session import Access, Session
from howdah_hbase.client.wire import delimited, read_delimited

BATCH = 1000


class Server:
    def __init__(self, address):
        self._socket = socket.create_connection(address)
        self._replies = self._socket.makefile("rb")
        header = RPC_pb2.ConnectionHeader(service_name="ClientService")
        header.user_info.effective_user = "benchmark"
        self._socket.sendall(b"HBas\x00\x50" + _framed(header.SerializeToString()))

    def call(self, method, request, reply_type):
        header = RPC_pb2.RequestHeader(call_id=1, method_name=method, request_param=True)
        parts = (delimited(part.SerializeToString()) for part in (header, request))
        self._socket.sendall(_framed(b"".join(parts)))
        frame = self._replies.read(int.from_bytes(self._replies.read(4)))
        return reply_type.FromString(read_delimited(frame, read_delimited(frame, 0)[1])[0])


def _framed(data):
    return len(data).to_bytes(4) + data


def load(server, regions, path):
    starts = [region.start for region in regions]
    with open(path, "rb") as file:
        while lines := list(islice(file, BATCH)):
            shares = defaultdict(list)
            for line in lines:
                row = line.rstrip(b"\n").split(b"\t")
                shares[regions[bisect_right(starts, row[0]) - 1].name].append(row)
            request = Client_pb2.MultiRequest()
            for name, rows in shares.items():
                actions = request.regionAction.add(region={"type": 1, "value": name}).action
                for key, user, amount, note in rows:
                    put = actions.add().mutation
                    put.row, put.mutate_type = key, put.PUT
                    first = put.column_value.add(family=b"a").qualifier_value
                    first.add(qualifier=b"user", value=user)
                    first.add(qualifier=b"amount", value=amount)
                    second = put.column_value.add(family=b"b").qualifier_value
                    second.add(qualifier=b"note", value=note)
            server.call("Multi", request, Client_pb2.MultiResponse)


def rows_of(server, region):
    opening = {"region": {"type": 1, "value": region.name}, "scan": {}}
    request = Client_pb2.ScanRequest(**opening, number_of_rows=BATCH)
    while True:
        reply = server.call("Scan", request, Client_pb2.ScanResponse)
        for result in reply.results:
            yield {cell.family + b":" + cell.qualifier: cell.value for cell in result.cell}
        if not reply.more_results_in_region:
            return
        request = Client_pb2.ScanRequest(scanner_id=reply.scanner_id, number_of_rows=BATCH)


def scan(server, regions, output):
    totals = Counter()
    for region in regions:
        for cells in rows_of(server, region):
            totals[cells[b"a:user"].decode()] += int(cells[b"a:amount"]) + len(cells[b"b:note"])
    Path(output).mkdir()
    Path(output, "part").write_text("".join(f"{user}\t{n}\n" for user, n in totals.items()))


if __name__ == "__main__":
    zookeeper, workload, table, path = sys.argv[1:]
    with Session(Access(zookeeper, "/hbase", "benchmark", 60, 3, 0.1)) as session:
        found = list_regions(session, table)
    {"load": load, "scan": scan}[workload](Server(found[0].server), found, path)
