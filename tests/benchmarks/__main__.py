"""Time Howdah against its peers, check that all agree, and compare with the targets.

A suite is a module in suites/ whose `run(bench)` yields results; see suites/local.py.
The exit status is 1 if a contestant fails or gives a wrong answer, and not for a missed target.
"""

import argparse
import importlib
import pkgutil
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks import suites
from tests.benchmarks.bench import ROOT, Bench
from tests.benchmarks.race import Disqualified
from tests.benchmarks.report import Report

BUILD = ROOT / "build" / "bench"


def parse_arguments():
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", default=["local"], metavar="SUITE", help=", ".join(known))
    add("--rounds", type=int, metavar="N", help="each suite has its own default")
    add("--only", type=names, metavar="WORKLOAD", help="names from the table's first column")
    add("--peers", type=names, metavar="A,B", help="such as plain,mrjob-inline; or all")
    add("--megabytes", type=float, metavar="N", help="the size of the (largest) input")
    add("--api", action="store_true", help="call `submit` in place of `howdah run`, locally")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"unknown suite {min(unknown)}; choose from {', '.join(known)}")
    if any(n is not None and n <= 0 for n in (arguments.rounds, arguments.megabytes)):
        parser.error("--rounds and --megabytes must be above 0")
    return vars(arguments)


def names(text):
    return text.split(",")


def main():
    options = parse_arguments()
    chosen = options.pop("suites")
    BUILD.mkdir(parents=True, exist_ok=True)
    report = Report(BUILD / time.strftime("results-%Y%m%d-%H%M%S.json"), options)
    for name in chosen:
        suite = importlib.import_module(f"{suites.__name__}.{name}")
        report.begin(name, suite.__doc__)
        with tempfile.TemporaryDirectory(prefix="howdah-bench-") as scratch:
            for result in suite.run(Bench(BUILD / "inputs", Path(scratch), **options)):
                report.add(result)
    if not report.results:
        sys.exit("Nothing was measured. Check the names given to --only and --peers.")
    print(f"\nEvery round is saved in {report.path}")


if __name__ == "__main__":
    try:
        main()
    except Disqualified as error:
        sys.exit(f"\n{error}")
