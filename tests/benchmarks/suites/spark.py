"""1 GB of local files on one warm Spark context, `local[*]`: medians of 3 rounds.

Howdah is timed from `submit`, which resolves the job from Git, to its committed output. `pyspark`
is idiomatic RDD code that ends in `saveAsTextFile`. `tuned` counts words in the mapper, and is no
rival. `join` joins the events to a fifth as many bytes of users. Each contestant first runs once
on a hundredth of the input.
"""

import os
import shutil
import time
from functools import partial
from unittest import mock

from howdah import Runtime
from howdah_mapreduce import submit
from tests.benchmarks.bench import ROOT
from tests.benchmarks.race import Contestant, Sample, Target, race

# For each: Howdah's component, and its inputs by name, as a kind and a share of the size.
_WORKLOADS = {
    "wordcount": ("wordcount/count", {"": ("text", 1)}),
    "sessions": ("sessions/sessions", {"": ("events", 1)}),
    "sort": ("sort/sort", {"": ("records", 1)}),
    "join": ("pipelines/join", {"events": ("events", 1), "users": ("users", 1 / 5)}),
}


def run(bench):
    from tests.benchmarks.peers import spark_rdd

    if not bench.wants(*_WORKLOADS):
        return
    environment = mock.patch.dict(os.environ, bench.env, clear=True, PYTHONPATH=str(ROOT))
    with environment, spark_rdd.local_context() as context:
        for workload in filter(bench.wants, _WORKLOADS):
            component, inputs = _WORKLOADS[workload]
            jobs = {
                "howdah": partial(_howdah, bench, component),
                "pyspark": partial(_rdd, context, getattr(spark_rdd, workload)),
            }
            if workload == "wordcount":
                jobs["tuned"] = partial(_rdd, context, spark_rdd.wordcount_in_mapper)
            subject, *peers = (_contestant(bench, *job, inputs) for job in jobs.items())
            targets = [Target(workload, subject, ["pyspark"], 2)]
            yield from race(bench, targets, peers, ordered=workload == "sort")


def _howdah(bench, component, paths, output):
    runtime = Runtime(bench.repository.url, "main")
    submit(component, paths, output=output, runtime=runtime, on="clusters/spark").wait()


def _rdd(context, workload, paths, output):
    workload(context, *map(str, paths.values())).saveAsTextFile(str(output))


def _contestant(bench, name, job, inputs):
    def timed(megabytes, output):
        paths = {key: bench.input(kind, megabytes * share) for key, (kind, share) in inputs.items()}
        started = time.perf_counter()
        job(paths, output)
        return Sample(time.perf_counter() - started)

    def warm_up():
        timed(megabytes / 100, output := bench.scratch / "warm-up")
        shutil.rmtree(output)

    megabytes = bench.megabytes or 1000
    return Contestant(name, partial(timed, megabytes), warm_up=warm_up)
