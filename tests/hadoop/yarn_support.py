"""What the tests of the YARN engine share."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
import requests

from howdah.folders import cache_dir
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.sitefiles import read_site_files
from howdah_hadoop.yarn.rest import listed
from tests.hadoop.conftest import USER_CACHE
from tests.support import run_howdah, write

ON = "sandbox/hadoop"
ONE_ATTEMPT = ["-D", "mapreduce.map.maxattempts=1"]


def job_module(code, name="job", manifest=""):
    """Return the files of a module whose component `run` is the class Job in `code`."""
    declaration = '\n[components.run]\ntype = "mapreduce.job"\nclass = "job:Job"\n'
    imports = "import os, sys, time\nfrom pathlib import Path\nfrom howdah_mapreduce import *\n"
    return {
        f"{name}/module.toml": textwrap.dedent(manifest) + declaration,
        f"{name}/job.py": imports + textwrap.dedent(code),
    }


def cluster_module(sandbox, properties=None, **keys):
    """Return the files of `clusters/own`: the sandbox, with more properties and declared keys."""
    files = {
        f"clusters/own/{path.name}": path.read_text()
        for path in Path(sandbox.cluster.configuration).glob("*-site.xml")
    }
    more = "".join(
        f"<property><name>{key}</name><value>{escape(str(value))}</value></property>"
        for key, value in (properties or {}).items()
    )
    core, end = "clusters/own/core-site.xml", "</configuration>"
    files[core] = files[core].replace(end, more + end)
    declared = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    files["clusters/module.toml"] = f'[components.own]\ntype = "hadoop.configuration"\n{declared}'
    return files


def run_job(*args, on=ON, output="out", status=0):
    """Run `job/run` on one line of input. The process also gets its JSON as `summary`."""
    if not os.path.exists("in.txt"):
        write(".", {"in.txt": "line\n"})
    where = ["--on", on] if on else []
    command = ["run", "job/run", "-i", "in.txt", "-o", output, "--json", *where, *args]
    done = run_howdah(*command, status=status)
    done.summary = json.loads(done.stdout or "null")
    return done


def lines_of(folder="out"):
    return [line for part in sorted(Path(folder).glob("part-*")) for line in _lines(part)]


def _lines(path):
    return path.read_text().splitlines()


def hdfs_of(sandbox, user=None):
    cluster = HadoopCluster(ON, read_site_files(Path(sandbox.cluster.configuration)))
    cluster.user = user or cluster.user
    return cluster.file_system()


def set_modified(hdfs, path, milliseconds):
    hdfs._web.json("PUT", "SETTIMES", hdfs._inner(path), modificationtime=milliseconds)


def get(url):
    with requests.Session() as session:
        session.trust_env = False
        response = session.get(url, headers={"Accept": "application/json"}, timeout=30)
        return response.json() if response.ok else None


def application(sandbox, id):
    return get(f"{sandbox.cluster.resourcemanager}/ws/v1/cluster/apps/{id}")["app"]


def applications_of(sandbox, run):
    url = f"{sandbox.cluster.resourcemanager}/ws/v1/cluster/apps?applicationTags=howdah-run-{run}"
    return listed((get(url)["apps"] or {}).get("app"))


def history(sandbox, id, path=""):
    job = id.replace("application", "job")
    url = f"{sandbox.cluster.historyserver}/ws/v1/history/mapreduce/jobs/{job}{path}"
    return eventually(lambda: get(url))


def eventually(condition, seconds=180):
    """Return the first true value of a condition."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return value


@contextmanager
def surroundings(sandbox, folder):
    """Do what the fixtures `isolation` and `sandbox` do, for a fixture of a wider scope."""
    (folder / "work").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("GIT_", "HADOOP_", "HOWDAH_"))
        ]:
            patch.delenv(name)
        patch.setenv("HOWDAH_CACHE", str(folder / "cache"))
        (cache_dir() / "jars").symlink_to(USER_CACHE / "jars")
        patch.setenv("HOWDAH_STATE", str(sandbox.state))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.chdir(folder / "work")
        yield


def another_python():
    """Return the path and version of a Python that Howdah supports, and that is not this one."""
    import uv

    pyenv = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
    for minor in sorted({11, 12, 13, 14} - {sys.version_info.minor}):
        name = f"python3.{minor}"
        find = [uv.find_uv_bin(), "python", "find", "--system", f"3.{minor}"]
        by_uv = subprocess.run(find, capture_output=True, text=True).stdout.strip()
        found = [by_uv, shutil.which(name), *pyenv.glob(f"versions/*/bin/{name}")]
        for python in filter(None, found):
            ask = [python, "-c", "import os, sys; print(os.path.realpath(sys.executable))"]
            if path := subprocess.run(ask, capture_output=True, text=True).stdout.strip():
                return path, f"3.{minor}"
    pytest.fail("These tests need a second Python from 3.11 up. Run: uv python install 3.13")
