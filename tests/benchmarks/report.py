"""Prints results as Markdown as they arrive, and keeps them in a JSON file."""

import json
import os
import platform
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path
from statistics import median

from tests.benchmarks.bench import ROOT

_PACKAGES = ("howdah", "mrjob", "ujson", "dask", "pyspark", "pyarrow")
_COLUMNS = ("Workload", "Howdah", "Compared with", "Ratio", "Target", "Result")
_VERDICTS = {True: "met", False: "**missed**", None: "not judged"}


class Report:
    def __init__(self, path, options):
        self.path = path
        self.results = []
        self._facts = {"machine": _machine(), "versions": _versions(), "options": options}
        for title, facts in self._facts.items():
            given = [f"{name} {value}" for name, value in facts.items() if value]
            print(f"- {title.capitalize()}: {', '.join(given) or 'the defaults'}")

    def begin(self, suite, description):
        self._suite = suite
        print(f"\n## {suite}\n\n{description.strip()}\n")
        _print_row(_COLUMNS)
        _print_row(["---"] * len(_COLUMNS))

    def add(self, result):
        self.results.append({"suite": self._suite, **result._asdict(), "met": result.met})
        self.path.write_text(json.dumps({**self._facts, "results": self.results}, indent=2))
        others = [f"{name} {_median(v, result.unit)}" for name, v in result.others.items()]
        ratio = "" if result.ratio is None else f"{result.ratio:.2f}× "
        _print_row(
            [
                result.workload,
                _median(result.howdah, result.unit),
                ", ".join(others),
                ratio + result.meaning,
                f"{'≤' if result.at_most else '≥'} {result.target:g}×",
                _VERDICTS[result.met],
            ]
        )


def _median(values, unit):
    middle = median(values)
    return f"{middle:.{0 if middle >= 100 else 2 if middle >= 1 else 3}f} {unit}"


def _print_row(cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def _machine():
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "CPU": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "memory": f"{memory / 2**30:.0f} GiB",
        "system": f"{platform.system()} {platform.release()}",
        "load at the start": round(os.getloadavg()[0], 1),
    }


def _versions():
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    return {
        platform.python_implementation(): platform.python_version(),
        **{name: installed.get(name) for name in _PACKAGES},
        "commit": _first_line("git", "describe", "--always", "--dirty"),
        "Java": shutil.which("java") and _first_line("java", "--version"),
    }


def _first_line(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.stdout.partition("\n")[0] or None
