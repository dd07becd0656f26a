"""Joins, steps and formats at 100 MB on the local engine: medians of 3 rounds.

`join` joins the events to a fifth as many bytes of users. `plain` and dask hold the users in
memory, and the others shuffle both sides. `csv`, `parquet` and `gzip` hold 100 MB of events or
text in that format; mrjob has no Parquet reader. `small-files` is the text in 10,000
files. mrjob starts a task for each, is clearly the slowest, and runs only with `--peers all`.
"""

from tests.benchmarks.contestants import FRAMEWORKS, dask, everyone, howdah, mrjob, plain, pyspark
from tests.benchmarks.race import Target, race


def run(bench):
    for workload, line_up in _WORKLOADS.items():
        if bench.wants(workload):
            subject, peers = line_up(bench, bench.megabytes or 100)
            yield from race(bench, [Target(workload, subject, FRAMEWORKS, 2)], peers)


def _join(bench, megabytes):
    events, users = bench.input("events", megabytes), bench.input("users", megabytes / 5)
    subject = howdah(bench, "pipelines/join", "-i", f"events={events}", "-i", f"users={users}")
    return subject, everyone(bench, "join", events, users)


def _two_steps(bench, megabytes):
    path = bench.input("text", megabytes)
    return howdah(bench, "pipelines/histogram", "-i", path), everyone(bench, "histogram", path)


def _csv(bench, megabytes):
    path = bench.input("csv", megabytes)
    return howdah(bench, "pipelines/csv", "-i", path), everyone(bench, "csv_totals", path)


def _parquet(bench, megabytes):
    path = bench.input("parquet", megabytes)
    peers = [peer(bench, "parquet_totals", path) for peer in (dask, pyspark, plain)]
    return howdah(bench, "pipelines/parquet", "-i", path), peers


def _gzip(bench, megabytes):
    path = bench.input("gzip", megabytes)
    peers = everyone(bench, "wordcount", path, in_spark="wordcount_in_mapper")
    return howdah(bench, "wordcount/count", "-i", path), peers


def _small_files(bench, megabytes):
    path = bench.input("files", megabytes)
    return howdah(bench, "wordcount/count", "-i", path), [
        mrjob(bench, "wordcount", path, runner="inline")._replace(default=False),
        dask(bench, "wordcount", path),
        pyspark(bench, "wordcount_small_files", path),
        plain(bench, "wordcount", path),
    ]


_WORKLOADS = {
    "join": _join,
    "two-steps": _two_steps,
    "csv": _csv,
    "parquet": _parquet,
    "gzip": _gzip,
    "small-files": _small_files,
}
