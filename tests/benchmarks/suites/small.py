"""A word count of 1 KB from a warm Git cache: medians of 21 rounds, of whole processes."""

from tests.benchmarks.contestants import howdah, mrjob, plain
from tests.benchmarks.race import Target, race


def run(bench):
    path = bench.input("text", 0.001)
    target = Target("small", howdah(bench, "wordcount/count", "-i", path), ["mrjob"], 2)
    peers = [mrjob(bench, "wordcount", path, runner="inline"), plain(bench, "wordcount", path)]
    return race(bench, [target], peers, rounds=21)
