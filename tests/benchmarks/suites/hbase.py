"""1 million rows of three cells in four regions of a sandbox's HBase: medians of 3 rounds.

`load` writes them from a file to a new table, and `scan` adds them up by user. The peer is a plain
loop in one process, with compiled Protocol Buffers and batches of 1,000 rows. The `CPU` rows
compare Howdah's processes with HBase's JVM during Howdah's runs: below 1, the server is the larger
cost. --megabytes 100 is a million rows.
"""

import itertools
import random
import resource
from statistics import median

import psutil

from howdah_hbase.sandbox import HBaseService
from tests.benchmarks.bench import HOWDAH, SEED
from tests.benchmarks.contestants import howdah
from tests.benchmarks.hadoop import sandbox
from tests.benchmarks.race import Contestant, Result, Target, race

_ROWS_PER_MEGABYTE = 10_000
_names = (f"t{number}" for number in itertools.count())


def run(bench):
    if not bench.wants("load", "scan"):
        return
    path = _generate(bench.scratch / "rows.tsv", bench.megabytes or 100)
    with sandbox(bench, services=[HBaseService()]) as hadoop:
        zookeeper = hadoop.cluster.services["hbase"].split()[0]
        server = next(it for it in psutil.Process().children() if "start" in it.cmdline())

        def totals(table):
            return howdah(bench, "tablebench/totals", "-i", f"hbase:{table}")

        def load(table):
            return howdah(bench, "tablebench/load", "-i", path).run(f"hbase:{table}")

        def peer(*arguments):
            return bench.python("peers.hbase_loop", zookeeper, *arguments)

        def into_new_table(name, write):
            def timed(output):
                sample = write(table := _create(bench))
                totals(table).run(output)  # The answer that is compared.
                return sample

            return Contestant(name, timed)

        load(loaded := _create(bench))  # This warms the server up too.
        meter = _Meter(server)
        ours = into_new_table("howdah", meter.around(load))
        theirs = into_new_table("loop", lambda table: peer("load", table, path))
        yield from race(bench, [Target("load", ours, ["loop"], 2)], [theirs])
        yield from meter.results("load")
        meter = _Meter(server)
        ours = Contestant("howdah", meter.around(totals(loaded).run))
        theirs = Contestant("loop", lambda output: peer("scan", loaded, output))
        yield from race(bench, [Target("scan", ours, ["loop"], 2)], [theirs])
        yield from meter.results("scan")


class _Meter:
    """The CPU seconds that the server and Howdah's processes use during some runs."""

    def __init__(self, server):
        self._server = server
        self._used = []

    def around(self, run):
        def metered(argument):
            before, sample = self._now(), run(argument)
            self._used.append([now - then for now, then in zip(self._now(), before, strict=True)])
            return sample

        return metered

    def results(self, workload):
        if self._used:
            server, own = map(list, zip(*self._used, strict=True))
            ratio, meaning = median(own) / median(server), "the server's"
            yield Result(f"{workload}, CPU", own, {"HBase": server}, ratio, meaning, 1, True)

    def _now(self):
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return sum(self._server.cpu_times()[:2]), children.ru_utime + children.ru_stime


def _create(bench):
    splits = [f"--split={key}" for key in "48c"]
    bench.time(HOWDAH, "hbase", "create", table := next(_names), "a", "b", *splits)
    return table


def _generate(path, megabytes):
    rng = random.Random(SEED)
    with path.open("w") as file:
        for _ in range(round(megabytes * _ROWS_PER_MEGABYTE)):
            key, note = rng.randbytes(8).hex(), rng.randbytes(34).hex()
            file.write(f"{key}\tuser{rng.randrange(1000)}\t{rng.randrange(100_000)}\t{note}\n")
    return path
