"""Other shapes of keys, values, lines and formats at 100 MB, locally: medians of 3 rounds.

`tuple-keys` and `unique-keys` add up a column of a log, and `int-keys` takes a median for each of
200,000 users. In `hot-key`, one of them has half the lines. `large-values` groups texts of 30 KB.
`long-lines` and `non-ascii` count words. No framework reads mailboxes, so `mbox` has no rival.
"""

from tests.benchmarks.contestants import FRAMEWORKS, dask, everyone, howdah, mrjob, plain, pyspark
from tests.benchmarks.race import Target, race

# For each: the kind of input, the peers' job, and its shape, which also names Howdah's component.
_WORKLOADS = {
    "tuple-keys": ("log", "totals", "tuples"),
    "unique-keys": ("log", "totals", "unique"),
    "int-keys": ("log", "groups", "medians"),
    "hot-key": ("hot_log", "groups", "medians"),
    "large-values": ("documents", "groups", "longest"),
    "long-lines": ("long_lines", "wordcount", None),
    "non-ascii": ("non_ascii", "wordcount", None),
    "csv-to-jsonl": ("csv", "convert", "to_jsonl"),
    "jsonl-to-csv": ("events", "convert", "to_csv"),
    "mbox": ("mail", "senders", "senders"),
}


def run(bench):
    for workload, (kind, job, shape) in _WORKLOADS.items():
        if bench.wants(workload):
            path = bench.input(kind, bench.megabytes or 100)
            subject = howdah(bench, f"shapes/{shape}" if shape else "wordcount/count", "-i", path)
            targets = [Target(workload, subject, FRAMEWORKS, 2)]
            yield from race(bench, targets, _peers(bench, job, shape, path))


def _peers(bench, job, shape, path):
    if job == "wordcount":
        return everyone(bench, job, path, in_spark="wordcount_in_mapper")
    if job == "senders":
        return [plain(bench, job, path)]
    runners = ("local", "inline")
    return [
        *(mrjob(bench, job, "--shape", shape, path, runner=runner) for runner in runners),
        *(peer(bench, job, shape, path) for peer in (dask, pyspark, plain)),
    ]
