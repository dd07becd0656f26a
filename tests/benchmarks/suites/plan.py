"""What it costs to plan and submit up to 100,000 splits and 2,000 reducers: one round.

Each run is killed once its engine has taken the tasks. `yarn` reads one file in HDFS, and `local`
and `spark` a local one. `files` is `yarn` with a file for each split, at a tenth of the splits.
Time and memory (of the submitter's own process) with both numbers high are compared with the sum
for each alone, which a cost for each pair would far exceed. Calls are compared with the smallest
run's. Those to the NameNode are from its audit log, and those to Git are its processes.
"""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.hadoop import sandbox
from tests.benchmarks.race import Disqualified, Result

_SPLIT_BYTES = 100
_FILE_COST = 4096  # At this split size, each empty file is a split.
_REDUCERS = (20, 2000)
_SPLITS = (1000, 100_000)
_FILES = (1000, 10_000)


class _Cost(NamedTuple):
    seconds: float
    peak_mib: float
    git_calls: int
    namenode_calls: int


def run(bench):
    for engine, on in [("local", ""), ("spark", "clusters/spark")]:
        if bench.wants(engine):
            inputs = {count: _text(bench, count) for count in _SPLITS}
            yield from _results(engine, _costs(bench, on, inputs, _SPLIT_BYTES))
    if not bench.wants("yarn", "files"):
        return
    with sandbox(bench) as hadoop:
        on = hadoop.cluster.component
        audit = Path(hadoop.cluster.logs, "namenode.log")
        if bench.wants("yarn"):
            inputs = {count: hadoop.upload(_text(bench, count)) for count in _SPLITS}
            yield from _results("yarn", _costs(bench, on, inputs, _SPLIT_BYTES, audit))
        if bench.wants("files"):
            inputs = {count: _empty_files(hadoop, count) for count in _FILES}
            yield from _results("files", _costs(bench, on, inputs, _FILE_COST, audit))


def _text(bench, splits):
    path = bench.scratch / f"splits-{splits}"
    path.write_bytes(b"word\n" * (splits * _SPLIT_BYTES // 5))
    return path


def _empty_files(hadoop, count):
    folder = f"/tmp/files-{count}"
    hadoop.fs("-mkdir", folder)
    hadoop.fs("-touchz", *(f"{folder}/{number}" for number in range(count)))
    return hadoop.cluster.hdfs + folder


def _costs(bench, on, inputs, split_size, audit=None):
    """Return the cost by splits and reducers. A first run fills the caches."""
    sizes = [(splits, reducers) for reducers in _REDUCERS for splits in inputs]
    costs, told, git_calls = {}, bench.scratch / "told", bench.scratch / "git-calls"
    path = f"{_counting_git(bench, git_calls)}{os.pathsep}{os.environ['PATH']}"
    for splits, reducers in [sizes[0], *sizes]:
        git_calls.write_text("")
        audited = audit.stat().st_size if audit else 0
        request = [bench.repository.url, on, inputs[splits], split_size, reducers, audit or ""]
        bench.python("submit_only", *request, path, stdout=told)
        facts = json.loads(told.read_text())
        if (facts["splits"], facts["reducers"]) != (splits, reducers):
            raise Disqualified(f"{splits} splits and {reducers} reducers were due, not {facts}.")
        log = audit.read_bytes()[audited : facts["audited"]] if audit else b""
        calls = git_calls.stat().st_size, log.count(b"proto=webhdfs")
        costs[splits, reducers] = _Cost(facts["seconds"], facts["peak_mib"], *calls)
    return costs


def _counting_git(bench, tally):
    """Return a folder whose `git` adds a byte to a file at each start."""
    (folder := bench.scratch / "bin").mkdir(exist_ok=True)
    real, tally = shlex.quote(shutil.which("git")), shlex.quote(str(tally))
    (folder / "git").write_text(f'#!/bin/sh\necho >>{tally}\nexec {real} "$@"\n')
    (folder / "git").chmod(0o700)
    return folder


def _results(engine, costs):
    least, maps, reducers, both = costs.values()
    for field, title, unit in [
        ("seconds", "time", "s"),
        ("peak_mib", "memory", "MiB"),
        ("git_calls", "Git", "calls"),
        ("namenode_calls", "NameNode", "calls"),
    ]:
        *others, (size, own) = [
            (f"{splits:,} × {reducers:,}", [getattr(cost, field)])
            for (splits, reducers), cost in costs.items()
        ]
        if unit == "calls":
            base, meaning = getattr(least, field), "the smallest run's"
        else:
            base, meaning = getattr(maps, field) + getattr(reducers, field), "the sum of each alone"
        if field != "namenode_calls" or engine in ("yarn", "files"):
            ratio = getattr(both, field) / base
            workload = f"{engine}, {size}: {title}"
            yield Result(workload, own, dict(others), ratio, meaning, 1.3, at_most=True, unit=unit)
