"""The workloads in one process, all in memory. Arguments: WORKLOAD OUTPUT INPUT..."""

import csv
import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from itertools import chain, starmap

from tests.benchmarks.peers import shapes
from tests.benchmarks.peers.logic import PATTERN, files_in, pair_line, sessions_line, write_lines


def _lines(path):
    for name in files_in(path):
        with (gzip.open if name.endswith(".gz") else open)(name, "rt") as file:
            yield from file


def _count_words(path):
    return Counter(chain.from_iterable(map(str.split, _lines(path))))


def _totals(pairs):
    totals = defaultdict(int)
    for key, size in pairs:
        totals[key] += size
    return totals.items()


def wordcount(path):
    return map(pair_line, _count_words(path).items())


def sessions(path):
    by_user = defaultdict(list)
    for event in map(json.loads, _lines(path)):
        by_user[event["user"]].append((event["ts"], event["bytes"]))
    return starmap(sessions_line, by_user.items())


def sort(path):
    return sorted(line[:-1].replace(" ", "\t", 1) for line in _lines(path))


def grep(path):
    return (line[:-1] for line in filter(re.compile(PATTERN).search, _lines(path)))


def join(events, users):
    cities = {user["user"]: user["city"] for user in map(json.loads, _lines(users))}
    for event in map(json.loads, _lines(events)):
        if city := cities.get(event["user"]):
            yield f"{event['user']}\t{event['url']}\t{city}"


def histogram(path):
    return map(pair_line, Counter(_count_words(path).values()).items())


def csv_totals(path):
    rows = csv.reader(_lines(path))
    next(rows)
    return map(pair_line, _totals((row[2], int(row[3])) for row in rows))


def parquet_totals(path):
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(path).read(["url", "bytes"])
    return map(pair_line, _totals(zip(*table.to_pydict().values(), strict=True)))


def totals(shape, path):
    pair, line = shapes.TOTALS[shape]
    return starmap(line, _totals(map(pair, _lines(path))))


def groups(shape, path):
    pair, line = shapes.GROUPS[shape]
    by_key = defaultdict(list)
    for key, value in map(pair, _lines(path)):
        by_key[key].append(value)
    return starmap(line, by_key.items())


def convert(shape, path):
    return shapes.CONVERSIONS[shape](_lines(path))


def senders(path):
    import mailbox

    return map(pair_line, Counter(message["From"] for message in mailbox.mbox(path)).items())


if __name__ == "__main__":
    workload, output, *inputs = sys.argv[1:]
    write_lines(output, globals()[workload](*inputs))
