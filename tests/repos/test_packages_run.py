"""Jobs with dependencies, run through the command line."""

import json
import os
from pathlib import Path

import pytest

from tests.repos.package_index import index
from tests.support import write

__all__ = ["index"]
pytestmark = pytest.mark.slow


def job(package, *dependencies):
    manifest = f"""
        dependencies = {json.dumps(dependencies)}
        [components.version]
        type = "mapreduce.job"
        class = "job:Version"
    """
    code = f"""
        import {package}
        from howdah_mapreduce import MapReduceJob

        class Version(MapReduceJob):
            def map(self, line):
                yield {package}.VERSION
    """
    write(".", {"in.txt": "line\n"})
    return {"job/module.toml": manifest, "job/job.py": code}


def test_a_tag_keeps_its_packages_until_it_is_upgraded(index, repo, howdah):
    index.wheel("apple", "1")
    repo.commit(job("apple", "apple"), tag="v1")
    run = ["run", "job/version", "--repo", repo.url, "--ref", "v1", "-i", "in.txt"]
    first = howdah(*run)
    assert first.stdout == "1\n" and "Installing apple==1" in first.stderr
    index.wheel("apple", "2")
    warm = howdah(*run, "-o", "out")
    assert "Installing" not in warm.stderr and "apple==1" in Path("out/_howdah.json").read_text()
    howdah("cache", "prune", "--days", "0")
    assert howdah(*run).stdout == "1\n"
    assert howdah(*run, "--upgrade").stdout == "2\n"


def test_a_committed_lock_file_reaches_a_new_machine(index, repo, howdah):
    index.wheel("apple", "1")
    write(repo, job("apple", "apple"))
    howdah("lock", "job", cwd=repo)
    repo.commit()
    index.wheel("apple", "2")
    new = {"HOWDAH_STATE": os.path.abspath("state"), "HOWDAH_CACHE": os.path.abspath("cache")}
    assert howdah("run", "job/version", "--repo", repo.url, "-i", "in.txt", env=new).stdout == "1\n"


def test_a_jobs_version_wins_over_the_submitters(index, howdah):
    index.wheel("click", "0.1")
    write(".", job("click", "click"))
    assert howdah("run", "job/version", "-i", "in.txt").stdout == "0.1\n"


def test_an_undeclared_import_gets_the_line_to_add(index, howdah):
    write(".", job("click"))
    done = howdah("run", "job/version", "-i", "in.txt", status=None)
    assert done.returncode and 'dependencies = ["click"]' in done.stderr
