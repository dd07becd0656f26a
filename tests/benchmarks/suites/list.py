"""`howdah list` on a Git repository of 1,000 modules, against one of 10: medians of 11 rounds.

A cold run starts with an empty cache, and so includes the fetch. The repository is packed, as a
server keeps it, or loose, as a working copy is before Git has tidied it.
"""

import re
import tempfile
from statistics import median

from tests.benchmarks.bench import HOWDAH
from tests.benchmarks.race import Contestant, Disqualified, Result, measure, seconds
from tests.support import SAMPLES, GitRepository


def run(bench):
    repositories = {size: _repository(bench, size) for size in (1000, 10)}
    for workload, cold in [("list-loose", True), ("list-cold", True), ("list-warm", False)]:
        if bench.wants(workload):
            for repository in repositories.values() if workload != "list-loose" else ():
                repository.git("repack", "-adq")
            listers = [_lister(bench, it.url, size, cold) for size, it in repositories.items()]
            many, few = map(seconds, measure(bench, listers, rounds=11).values())
            ratio = median(many) / median(few)
            yield Result(workload, many, {"10 modules": few}, ratio, "the time", 3, at_most=True)


def _repository(bench, size):
    # Git would store equal files once, so each gets a line of its own.
    sample = {name: (SAMPLES / "grep" / name).read_text() for name in ("module.toml", "job.py")}
    repository = GitRepository(bench.scratch / f"modules-{size}")
    repository.git("config", "maintenance.auto", "false")
    repository.commit(
        {f"m{n}/{name}": f"# {n}\n{text}" for n in range(size) for name, text in sample.items()}
    )
    return repository


def _lister(bench, url, size, cold):
    command = [HOWDAH, "list", "--repo", url, "--ref", "main"]

    def run(output):
        output.mkdir()
        with tempfile.TemporaryDirectory(dir=bench.scratch) as empty:
            env = {"HOWDAH_CACHE": f"{empty}/cache", "HOWDAH_STATE": f"{empty}/state"}
            sample = bench.time(*command, env=env if cold else None, stdout=output / "listing")
        listed = set(re.findall(r"\bm\d+/grep\b", (output / "listing").read_text()))
        if len(listed) != size:
            raise Disqualified(f"Howdah listed {len(listed)} components of {size}.")
        return sample

    return Contestant(f"{size} modules", run, question=size, warm_up=lambda: bench.time(*command))
