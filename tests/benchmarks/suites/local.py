"""The basic workloads at 100 MB on the local engine: medians of 3 rounds, of whole processes.

PySpark alone is timed as a second job in a warm context. `plain` is a one-process script, and
no rival. `wordcount-fold` is Howdah's word count spelled with `map` and `fold`, against the same
peers. mrjob counts words in the mapper, and PySpark both there and with `reduceByKey` alone.
mrjob's word count with only a combiner is clearly slower, and runs only with `--peers all`.
"""

from tests.benchmarks.contestants import FRAMEWORKS, everyone, howdah, mrjob, pyspark
from tests.benchmarks.peers.logic import PATTERN
from tests.benchmarks.race import Target, race


def run(bench):
    megabytes = bench.megabytes or 100
    if bench.wants("wordcount", "wordcount-fold"):
        yield from _word_counts(bench, bench.input("text", megabytes))
    for workload, kind, args in [
        ("sessions", "events", []),
        ("sort", "records", []),
        ("grep", "text", ["-p", f"pattern={PATTERN}"]),
    ]:
        if bench.wants(workload):
            path = bench.input(kind, megabytes)
            subject = howdah(bench, f"{workload}/{workload}", "-i", path, *args)
            targets = [Target(workload, subject, FRAMEWORKS, 3)]
            peers = everyone(bench, workload, path)
            yield from race(bench, targets, peers, ordered=workload == "sort")


def _word_counts(bench, path):
    count = howdah(bench, "wordcount/count", "-i", path)
    fold = howdah(bench, "wordcount/fold", "-i", path, name="howdah-fold")
    targets = [
        Target("wordcount", count, FRAMEWORKS, 3),
        Target("wordcount-fold", fold, FRAMEWORKS, 2),
    ]
    peers = [
        *everyone(bench, "wordcount", path),
        pyspark(bench, "wordcount_in_mapper", path, name="pyspark-in-mapper"),
        mrjob(bench, "combiner", path)._replace(name="mrjob-combiner", default=False),
    ]
    return race(bench, targets, peers)
