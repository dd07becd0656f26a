"""The workloads in dask.bag, on processes. Arguments: WORKLOAD OUTPUT INPUT..."""

import csv
import json
import os
import re
import sys
from collections import defaultdict
from itertools import starmap
from operator import itemgetter

import dask
import dask.bag

from tests.benchmarks.peers import shapes
from tests.benchmarks.peers.logic import PATTERN, files_in, pair_line, sessions_line, write_lines

CORES = os.cpu_count()


def _lines(path):
    """Read in one partition for each core, which leaves the least to merge."""
    if os.path.isdir(path):
        files = files_in(path)
        return dask.bag.read_text(files, files_per_partition=-(-len(files) // CORES))
    return dask.bag.read_text(path, blocksize=min(os.path.getsize(path) // CORES + 1, 64 << 20))


def _word_counts(path):
    return _lines(path).map(str.split).flatten().frequencies()


def _totals(pairs):
    return pairs.foldby(itemgetter(0), lambda total, pair: total + pair[1], 0, int.__add__, 0)


def _groups(path, pairs):
    """Group by a reduction, since dask advises against groupby and its shuffle on disk."""

    def group(lines):
        by_key = defaultdict(list)
        for key, value in pairs(lines):
            by_key[key].append(value)
        return [by_key]

    by_key, *others = _lines(path).map_partitions(group).compute()
    for other in others:
        for key, values in other.items():
            by_key[key] += values
    return by_key.items()


def wordcount(output, path):
    write_lines(output, map(pair_line, _word_counts(path).compute()))


def sessions(output, path):
    def pairs(lines):
        return ((event["user"], (event["ts"], event["bytes"])) for event in map(json.loads, lines))

    write_lines(output, starmap(sessions_line, _groups(path, pairs)))


def sort(output, path):
    # A bag has no sort. Workers sort the partitions, and `sorted` merges those runs.
    runs = _lines(path).map(lambda line: line[:-1].replace(" ", "\t", 1)).map_partitions(sorted)
    write_lines(output, sorted(runs.compute()))


def grep(output, path):
    found = _lines(path).filter(re.compile(PATTERN).search)
    found.map(lambda line: line[:-1]).to_textfiles(f"{output}/part-*")


def join(output, events, users):
    # Bag.join holds one side in memory, and so needs no shuffle.
    with open(users) as file:
        cities = [(user["user"], user["city"]) for user in map(json.loads, file)]
    visits = _lines(events).map(json.loads).map(itemgetter("user", "url"))
    joined = visits.join(dask.delayed(cities, traverse=False), itemgetter(0))
    lines = joined.starmap(lambda home, visit: f"{visit[0]}\t{visit[1]}\t{home[1]}")
    lines.to_textfiles(f"{output}/part-*")


def histogram(output, path):
    write_lines(output, map(pair_line, _word_counts(path).pluck(1).frequencies().compute()))


def csv_totals(output, path):
    def parse(lines):
        return ((row[2], int(row[3])) for row in csv.reader(lines) if row[0] != "user")

    write_lines(output, map(pair_line, _totals(_lines(path).map_partitions(parse)).compute()))


def parquet_totals(output, path):
    import pyarrow.parquet

    def read(groups):
        table = pyarrow.parquet.ParquetFile(path).read_row_groups(groups, ["url", "bytes"])
        return zip(*table.to_pydict().values(), strict=True)

    count = pyarrow.parquet.ParquetFile(path).num_row_groups
    groups = dask.bag.from_sequence(range(count), npartitions=CORES)
    write_lines(output, map(pair_line, _totals(groups.map_partitions(read)).compute()))


def totals(output, shape, path):
    pair, line = shapes.TOTALS[shape]
    write_lines(output, starmap(line, _totals(_lines(path).map(pair)).compute()))


def groups(output, shape, path):
    pair, line = shapes.GROUPS[shape]
    write_lines(output, starmap(line, _groups(path, lambda lines: map(pair, lines))))


def convert(output, shape, path):
    _lines(path).map_partitions(shapes.CONVERSIONS[shape]).to_textfiles(f"{output}/part-*")


if __name__ == "__main__":
    # By default dask hands six tasks at a time to one process, which would leave cores idle.
    dask.config.set(scheduler="processes", chunksize=1)
    globals()[sys.argv[1]](*sys.argv[2:])
