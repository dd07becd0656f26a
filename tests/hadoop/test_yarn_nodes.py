"""Nodes whose Python is not the submitter's, and nodes with a home of their own."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.hadoop.yarn_support import (
    another_python,
    cluster_module,
    job_module,
    lines_of,
    run_job,
)
from tests.support import write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

OWN = "clusters/own"
COMPILED = """
    from markupsafe import _speedups, escape

    class Job(MapReduceJob):
        def map(self, line):
            version = "{}.{}".format(*sys.version_info)
            yield version, str(escape("<")), _speedups.__file__, sys.prefix
"""


def test_a_shipped_python_of_another_version_gets_wheels_of_its_own(sandbox):
    python, version = another_python()
    _pack_interpreter(python, version, "python.tar.gz")
    archive = str(Path("python.tar.gz").absolute())
    write(".", job_module(COMPILED, manifest='dependencies = ["markupsafe"]'))
    write(".", cluster_module(sandbox, python="bin/python", python_archive=archive))
    first = run_job(on=OWN)
    assert f"The nodes have Python {version}" in first.stderr
    assert len(first.summary["details"]["applications"]) == 2
    found, escaped, library, prefix = lines_of()[0].split("\t")
    assert (found, escaped) == (version, "&lt;")
    assert "/howdah-packages/" in library and f"cpython-{version.replace('.', '')}" in library
    assert "/usercache/" in prefix
    again = run_job(on=OWN, output="again").summary["details"]
    assert (len(again["applications"]), again["uploaded"]) == (1, [])


def _pack_interpreter(python, version, target):
    ask = "import os, sys; print(os.path.dirname(os.__file__))"
    library = Path(subprocess.check_output([python, "-c", ask], text=True).strip())
    unneeded = ("test", "site-packages", "__pycache__", "idlelib", "config-", "lib2to3", "tkinter")

    def keep(entry):
        return None if Path(entry.name).name.startswith(unneeded) else entry

    with tarfile.open(target, "w:gz", compresslevel=1, dereference=True) as tar:
        tar.add(python, "bin/python")
        tar.add(library, f"lib/python{version}", filter=keep)
        for shared in library.parent.glob(f"libpython{version}.so.*"):
            tar.add(shared, f"lib/{shared.name}")


def test_a_missing_python_is_named_with_its_remedies(sandbox):
    write(".", job_module("class Job(MapReduceJob): pass"))
    write(".", cluster_module(sandbox, python="/no such/python"))
    error = run_job(on=OWN, status=2).stderr
    assert "'/no such/python' is missing on the nodes" in error
    assert "set `python`" in error and "`python_archive`" in error


FROM_HOME = """
    import tools

    class Job(MapReduceJob):
        def map(self, line):
            yield tools.VERSION, tools.__path__[0]
"""


def test_nodes_with_a_home_fetch_each_push_once_and_get_only_the_workspace(sandbox, repo):
    node, trace = Path("node").absolute(), Path("git-trace").absolute()
    write(node, {"howdah.toml": f"[repositories.jobs]\nurl = {json.dumps(repo.url)}"})
    write(node, {"git/config": f"[trace2]\nnormalTarget = {trace}"})
    write("work", {**job_module(FROM_HOME, manifest='requires = ["tools"]'), "job/LOCAL": ""})
    workspace = {"howdah.workspace": Path("work").absolute()}
    write(repo, cluster_module(sandbox, workspace, python=sys.executable, node_home=True))
    write(".", {"in.txt": "a\nb\nc\n"})
    options = ["--repo", repo.url, "--split-size", "2"]
    variables = f"mapreduce.map.env=HOWDAH_HOME={node},XDG_CONFIG_HOME={node}"
    for version in (1, 2):
        repo.commit({"tools/module.toml": "", "tools/__init__.py": f"VERSION = {version}"})
        done = run_job(*options, "-D", variables, "--overwrite", on=OWN)
        assert [line.startswith(f"{version}\t{node}/") for line in lines_of()] == [True] * 3
        assert trace.read_text().count("cmd_name fetch ") == version
        modules = [it for it in done.summary["details"]["uploaded"] if it.startswith("module-")]
        assert [name.split("-")[1] for name in modules] == ["job"] * (version == 1)
    error = run_job("--repo", repo.url, on=OWN, output="none", status=2).stderr
    assert "On the node localhost: HOWDAH_HOME is not set" in error
