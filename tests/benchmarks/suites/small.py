"""A word count of 1 KB from a warm Git cache: medians of 21 rounds, of whole processes.

`small` is the command line, and `small-api` a script that calls `submit`.
"""

import sys

from tests.benchmarks.contestants import howdah, mrjob, plain
from tests.benchmarks.race import Contestant, Target, race

_SCRIPT = """
import sys
from howdah import Runtime
from howdah_mapreduce import submit

url, path, output = sys.argv[1:]
submit("wordcount/count", path, output=output, runtime=Runtime(url, "main")).wait()
"""


def run(bench):
    path = bench.input("text", 0.001)
    command = howdah(bench, "wordcount/count", "-i", path)
    script = [sys.executable, "-c", _SCRIPT, bench.repository.url, path]
    api = Contestant("howdah-api", lambda out: bench.time(*script, out), warm_up=command.warm_up)
    targets = [Target("small", command, ["mrjob"], 2), Target("small-api", api, ["mrjob"], 2)]
    peers = [mrjob(bench, "wordcount", path, runner="inline"), plain(bench, "wordcount", path)]
    return race(bench, targets, peers, rounds=21)
