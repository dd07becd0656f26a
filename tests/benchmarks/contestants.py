"""How Howdah and each peer are started."""

import sys

from tests.benchmarks.bench import HERE, HOWDAH, ROOT
from tests.benchmarks.race import Contestant, Sample

FRAMEWORKS = ("mrjob", "dask", "pyspark")


def howdah(bench, component, *args, name="howdah"):
    """A run from Git. Its warm-up puts the component's code and bytecode in the cache."""

    def start(command, *args):
        source = ["--repo", bench.repository.url, "--ref", "main"]
        return bench.time(HOWDAH, command, component, *source, *args)

    def warm_up():
        start("run", *args, "--limit", 1)

    def run(output):
        if bench.api:
            return bench.python("submit", component, bench.repository.url, output, *args)
        return start("run", *args, "-o", output)

    return Contestant(name, run, warm_up=warm_up)


def plain(bench, workload, *inputs):
    return Contestant("plain", lambda out: bench.python("peers.plain", workload, out, *inputs))


def dask(bench, workload, *inputs):
    return Contestant("dask", lambda out: bench.python("peers.dask_bag", workload, out, *inputs))


def pyspark(bench, workload, *inputs, name="pyspark"):
    """It reports its own time: that of a second job in a warm context."""

    def run(output):
        printed = bench.scratch / "seconds"
        bench.python("peers.spark_rdd", workload, output, *inputs, stdout=printed)
        return Sample(float(printed.read_text().split()[-1]))

    return Contestant(name, run)


def mrjob_command(workload, runner, *args):
    script = HERE / "peers" / "mrjobs" / f"{workload}.py"
    options = ["--no-conf", "--python-bin", sys.executable, "--no-bootstrap-mrjob"]
    return [sys.executable, script, "--runner", runner, *options, *args]


def mrjob(bench, workload, *args, runner="local"):
    command = mrjob_command(workload, runner, *args)

    def run(output):
        return bench.time(*command, "--output-dir", output, env={"PYTHONPATH": ROOT})

    return Contestant(f"mrjob-{runner}", run)


def everyone(bench, workload, *inputs, in_spark=None):
    """The usual peers. Each has a job named `workload`, but `in_spark` may name another."""
    return [
        mrjob(bench, workload, *inputs),
        mrjob(bench, workload, *inputs, runner="inline"),
        dask(bench, workload, *inputs),
        pyspark(bench, in_spark or workload, *inputs),
        plain(bench, workload, *inputs),
    ]
