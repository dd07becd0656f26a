"""`rerun` runs what was recorded, whatever has become of its sources."""

import os
import shutil
from pathlib import Path

import pytest

from howdah import Runtime
from howdah_mapreduce import runs, submit
from tests.mapreduce.conftest import MANIFEST
from tests.mapreduce.runs_support import as_json, lines, state
from tests.repos.package_index import index  # noqa: F401
from tests.repos.test_packages_run import job as job_with_packages
from tests.support import write

pytestmark = pytest.mark.slow

JOB = """
from pathlib import Path
from howdah_mapreduce import *
from shared.text import MARK

class Job(MapReduceJob):
    times: int = 1
    side: Path | None = None

    def map(self, line):
        yield self.input_name, MARK, line * self.times, self.side.read_text() if self.side else ""
"""
MODULES = {
    "m/module.toml": f'requires = ["shared"]\n{MANIFEST}',
    "m/job.py": JOB,
    "shared/module.toml": "",
    "shared/text.py": "MARK = 'old'",
}


@pytest.mark.parametrize("source", ["--repo", "--workspace"])
def test_it_needs_no_repository_and_no_cache_and_works_from_any_folder(howdah, repo, source):
    repo.commit({**MODULES, "shared/text.py": "MARK = 'committed'"})
    (repo.commit if source == "--repo" else lambda files: write(repo, files))(MODULES)
    write(".", {"data/in": "a\n", "side": "s", "elsewhere/side": "wrong"})
    arguments = ["-i", "data", "-o", "out", "-ptimes=2", "-pside=side"]
    first = as_json("run", "m/job", source, repo, *arguments)
    shutil.rmtree(repo)
    shutil.rmtree(os.environ["HOWDAH_CACHE"])

    again = as_json("rerun", first["id"], "-o", "again", cwd="elsewhere")

    assert lines("elsewhere/again") == lines() == ["data/in\told\taa\ts"]
    assert again["modules"] == first["modules"]
    assert again["details"] == {"rerun_of": first["id"], "inputs_changed": False}


def test_it_ignores_a_force_push_and_says_which_inputs_changed(howdah, repo):
    repo.commit(MODULES)
    write("data", {"changed": "a\n", "gone": "b\n", "same": "c\n"})
    first = submit("m/job", "data", output="out", runtime=Runtime(repo)).wait()
    write(repo, {"shared/text.py": "MARK = 'new'"})
    repo.git("commit", "--all", "--amend", "--message", "Rewritten")
    write("data", {"changed": "aa\n", "gone": None, "new": "d\n"})

    said = howdah("rerun", first.id, "-o", "out", "--overwrite").stderr

    assert {line.split("\t")[1] for line in lines()} == {"old"}
    assert "they were 3 files of 6 bytes, and are 3 files of 7 bytes" in said
    for name in ("changed", "gone", "new"):
        assert f"{name}: {os.path.realpath('data')}/{name}" in said
    assert "data/same" not in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Pass -o FOLDER"),
        (["-o", "out"], "exists"),
        (["-o", "new", "-ptimes=3"], "would make this another run"),
    ],
)
def test_bad_usage(howdah, arguments, message):
    write(".", {**MODULES, "in": "a\n"})
    submit("m/job", "in", output="out").wait()

    assert message in howdah("rerun", "last", *arguments, status=2).stderr
    assert len(runs.history()) == 1


def test_clusters_settings_are_not_kept():
    cluster = '[components.c]\ntype = "hadoop.configuration"\nconf_dir = "/hunter2"\n'
    files = {"m/module.toml": MODULES["m/module.toml"] + cluster, "m/c/core-site.xml": "hunter2"}
    write(".", {**MODULES, **files, "in": "a\n"})
    submit("m/job", "in", output="out").wait()
    shutil.rmtree("m")

    runs.rerun("last", output="again").wait()

    assert lines("again") == lines()
    kept = [path for path in state("").rglob("*") if path.is_file()]
    assert [path for path in kept if b"hunter2" in path.read_bytes()] == []


def test_code_is_kept_once_and_pruned_with_the_last_run_that_needs_it(howdah):
    write(".", {**MODULES, "in": "a\n"})
    old = submit("m/job", "in", output="old").wait()
    write(".", {"shared/text.py": "MARK = 'new'"})
    new = submit("m/job", "in", output="new").wait()
    assert len(os.listdir(state("code"))) == 3
    file = runs.find(old.id).folder / "run.json"
    file.write_text(file.read_text().replace('"started": 1', '"started": '))

    assert as_json("runs", "prune") == {"runs": 1, "modules": 1}

    assert [record.id for record in runs.history()] == [new.id]
    assert Path(runs.rerun(new.id, output="again").wait().output).exists()
    assert "Removed 2 runs and 2 kept modules" in howdah("runs", "prune", "--days", 0).stdout
    assert os.listdir(state("code")) == os.listdir(state("runs")) == []


def test_it_has_the_recorded_packages_after_an_upgrade_and_a_prune(howdah, index):  # noqa: F811
    index.wheel("apple", "1")
    write(".", job_with_packages("apple", "apple"))
    first = as_json("run", "job/version", "-i", "in.txt")
    index.wheel("apple", "2")
    assert howdah("run", "job/version", "-i", "in.txt", "--upgrade").stdout == "2\n"
    howdah("cache", "prune", "--days", 0)

    howdah("rerun", first["id"], "-o", "out")

    assert lines() == ["1"]
    assert howdah("run", "job/version", "-i", "in.txt").stdout == "2\n"


def test_a_long_list_of_inputs_is_kept_beside_the_record():
    names = [f"data/{number}" for number in range(1000)]
    write(".", {**MODULES, **dict.fromkeys(names, "a\n")})
    first = submit("m/job", names, output="out").wait()

    again = runs.rerun(first.id, output="again").wait()

    assert len(runs.find(first.id).facts["inputs"][""]) == 100
    assert (again.records_read, again.details["inputs_changed"]) == (1000, False)
