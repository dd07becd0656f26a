"""Runs jobs that a test spells out, on the local engine."""

import textwrap
from pathlib import Path

import pytest

from howdah_mapreduce import submit
from tests.support import write

MANIFEST = '[components.job]\ntype = "mapreduce.job"\nclass = "job:Job"\n'


@pytest.fixture
def job():
    """`job(source)` writes the module `m`, whose component `m/job` is the class `Job`."""

    def job(source, manifest=""):
        code = f"import os, sys, time\nfrom howdah_mapreduce import *\n{textwrap.dedent(source)}"
        write("m", {"module.toml": MANIFEST + manifest, "job.py": code})

    return job


@pytest.fixture
def run():
    """`run(text, **options)` runs `m/job` on a file with that text, and returns its lines."""

    def run(text="a\n", **options):
        write(".", {"in": text})
        result = submit("m/job", "in", output="out", overwrite=True, **options).wait()
        parts = [Path("out", name) for name in result.files if "/" not in name]
        return [line for part in parts for line in part.read_text().splitlines()]

    return run
