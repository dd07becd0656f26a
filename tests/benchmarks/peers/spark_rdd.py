"""The workloads as functions from a SparkContext and paths to an RDD of output lines.

As a program, with the arguments WORKLOAD OUTPUT INPUT..., it runs a job twice and prints the
seconds that the second run took. Executors need the repository's root on their PYTHONPATH.
"""

import csv
import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from itertools import chain
from operator import add, itemgetter
from pathlib import Path

from tests.benchmarks.peers import shapes
from tests.benchmarks.peers.logic import PATTERN, files_in, pair_line, sessions_line


def _word_counts(lines):
    def count(partition):
        return Counter(chain.from_iterable(map(str.split, partition))).items()

    return lines.mapPartitions(count).reduceByKey(add, lines.context.defaultParallelism)


def wordcount(context, path):
    words = context.textFile(path).flatMap(str.split)
    return words.map(lambda word: (word, 1)).reduceByKey(add).map(pair_line)


def wordcount_in_mapper(context, path):
    return _word_counts(context.textFile(path)).map(pair_line)


def wordcount_small_files(context, path):
    # Many times as fast as wholeTextFiles on a local disk.
    texts = context.parallelize(files_in(path)).map(lambda name: Path(name).read_text())
    return _word_counts(texts).map(pair_line)


def sessions(context, path):
    events = context.textFile(path).map(json.loads)
    pairs = events.map(lambda event: (event["user"], (event["ts"], event["bytes"])))
    return pairs.groupByKey().map(lambda pair: sessions_line(*pair))


def sort(context, path):
    pairs = context.textFile(path).map(lambda line: tuple(line.split(" ", 1)))
    return pairs.sortByKey().map("\t".join)


def grep(context, path):
    return context.textFile(path).filter(re.compile(PATTERN).search)


def join(context, events, users):
    visits = context.textFile(events).map(json.loads).map(itemgetter("user", "url"))
    cities = context.textFile(users).map(json.loads).map(itemgetter("user", "city"))
    return visits.join(cities).map(lambda pair: "\t".join((pair[0], *pair[1])))


def histogram(context, path):
    counts = _word_counts(context.textFile(path))
    return counts.map(lambda pair: (pair[1], 1)).reduceByKey(add).map(pair_line)


def csv_totals(context, path):
    def parse(lines):
        return ((row[2], int(row[3])) for row in csv.reader(lines) if row[0] != "user")

    return context.textFile(path).mapPartitions(parse).reduceByKey(add).map(pair_line)


def parquet_totals(context, path):
    from pyspark.sql import SparkSession

    rows = SparkSession(context).read.parquet(path).select("url", "bytes").rdd
    return rows.reduceByKey(add).map(pair_line)


def totals(context, shape, path):
    pair, line = shapes.TOTALS[shape]
    return context.textFile(path).map(pair).reduceByKey(add).map(lambda total: line(*total))


def groups(context, shape, path):
    pair, line = shapes.GROUPS[shape]
    return context.textFile(path).map(pair).groupByKey().map(lambda group: line(*group))


def convert(context, shape, path):
    return context.textFile(path).mapPartitions(shapes.CONVERSIONS[shape])


def local_context():
    from pyspark import SparkConf, SparkContext

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.local.dir": tempfile.gettempdir(),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkContext("local[*]", "benchmark", conf=SparkConf().setAll(settings.items()))


def _time_second_run(workload, output, *inputs):
    with local_context() as context:
        for _ in range(2):
            shutil.rmtree(output, ignore_errors=True)
            started = time.perf_counter()
            globals()[workload](context, *inputs).saveAsTextFile(output)
            seconds = time.perf_counter() - started
    return seconds


if __name__ == "__main__":
    print(_time_second_run(*sys.argv[1:]))
