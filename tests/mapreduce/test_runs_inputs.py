"""An input that changes during a run fails it."""

import os
from pathlib import Path

import pytest

from howdah_mapreduce import JobFailed, submit
from tests.mapreduce.runs_support import lines
from tests.support import write

# The first of several tasks changes the file, so the others would read the new content.
CHANGING = """
class Job(MapReduceJob):
    path: str
    change: str

    def map(self, line):
        if line == "aaa":
            path, was = self.path, os.stat(self.path)
            exec(self.change)
        yield line
"""
SAME_TIME = "; os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))"
REWRITE = "open(path, 'r+').write('x' * 12)"
REPLACE = "open(path + '2', 'w').write('xxx\\n' * 3); os.rename(path + '2', path)"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (REWRITE, "was changed"),
        (REWRITE + SAME_TIME, "was changed"),
        (REPLACE + SAME_TIME, "was changed"),
        ("os.truncate(path, 6)", "went from 12 to 6 bytes"),
        ("open(path, 'a').write('ddd')", "went from 12 to 15 bytes"),
        ("os.remove(path)", "was removed"),
    ],
)
def test_the_old_output_stays(job, change, message):
    job(CHANGING)
    write(".", {"in": "aaa\nbbb\nccc\n"})

    def run(change):
        params = {"path": os.path.abspath("in"), "change": change}
        options = {"overwrite": True, "workers": 1, "split_size": 4}
        submit("m/job", "in", output="out", params=params, **options).wait()

    run("pass")
    with pytest.raises(JobFailed, match=f"The input in {message} after the run began"):
        run(change)

    assert lines() == ["aaa", "bbb", "ccc"]
    assert not [name for name in os.listdir() if name.startswith(".")]


def test_a_file_that_arrives_later_is_no_part_of_the_run(job):
    job(CHANGING)
    write(".", {"in/a": "aaa\n"})
    params = {"path": os.path.abspath("in"), "change": "open(path + '/b', 'w').write('b')"}

    submit("m/job", "in", output="out", params=params).wait()

    assert (lines(), Path("in/b").read_text()) == (["aaa"], "b")
