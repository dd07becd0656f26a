"""Howdah alone at 1 GB, against itself at a tenth of that: medians of 3 rounds.

In a `-hot` workload one key holds half the records. Memory is the highest resident size of any one
process of any round, the submitter included: with the default `--memory`, and in one more run with
a quarter of it. The plain script checks the answers once, in several GB; `--peers none` omits it.
"""

from statistics import median

from tests.benchmarks.contestants import howdah, plain
from tests.benchmarks.peers.logic import PATTERN
from tests.benchmarks.race import Result, measure, seconds

_USUAL_MIB, _TIGHT_MIB = 512, 128
# For each: the kind of input, the plain script's job, and Howdah's component and parameters.
_WORKLOADS = {
    "wordcount": ("text", "wordcount", "wordcount/count"),
    "sessions": ("events", "sessions", "sessions/sessions"),
    "sessions-hot": ("hot_events", "sessions", "sessions/sessions"),
    "sort": ("records", "sort", "sort/sort"),
    "sort-hot": ("hot_records", "sort", "sort/sort"),
    "grep": ("text", "grep", "grep/grep", "-p", f"pattern={PATTERN}"),
    "tuple-keys": ("log", "totals tuples", "shapes/tuples"),
    "unique-keys": ("log", "totals unique", "shapes/unique"),
    "large-values": ("documents", "groups longest", "shapes/longest"),
    "long-lines": ("long_lines", "wordcount", "wordcount/count"),
}


def run(bench):
    for workload, (kind, job, *component) in _WORKLOADS.items():
        if bench.wants(workload):
            large = bench.megabytes or 1000
            contestants = _contestants(bench, kind, job, component, large)
            samples = measure(bench, contestants, ordered=job == "sort")
            yield _time_per_megabyte(workload, samples, large)
            yield _memory(workload, samples["small"] + samples["large"], _USUAL_MIB)
            yield _memory(workload, samples["tight"], _TIGHT_MIB)


def _contestants(bench, kind, job, component, large):
    def howdah_on(name, path, limit):
        args = [*component, "-i", path, "--memory", f"{limit}M"]
        return howdah(bench, *args, name=name)._replace(question=path)

    paths = {"small": bench.input(kind, large / 10), "large": bench.input(kind, large)}
    checks = [
        plain(bench, *job.split(), path)._replace(name=f"plain-{name}", question=path, once=True)
        for name, path in paths.items()
    ]
    return [
        *(howdah_on(name, path, _USUAL_MIB) for name, path in paths.items()),
        howdah_on("tight", paths["large"], _TIGHT_MIB)._replace(once=True),
        *filter(bench.admits, checks),
    ]


def _time_per_megabyte(workload, samples, megabytes):
    small, large = seconds(samples["small"]), seconds(samples["large"])
    ratio = median(large) / 10 / median(small)
    others = {f"{megabytes / 10:g} MB": small}
    return Result(workload, large, others, ratio, "the time per MB", 1.3, at_most=True)


def _memory(workload, samples, limit):
    peak = max(sample.peak_mib for sample in samples)
    others = {"--memory": [limit]}
    return Result(workload, [peak], others, peak / limit, "the limit", 1, at_most=True, unit="MiB")
