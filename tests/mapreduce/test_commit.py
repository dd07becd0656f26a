"""The output folder appears whole, or not at all."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from howdah import HowdahError
from howdah_mapreduce.storage.files import Files
from howdah_mapreduce.storage.localfs import LocalFileSystem
from howdah_mapreduce.submitter.commit import OutputFolder
from tests.support import write

FILES = Files(lambda path: LocalFileSystem())


def draft(content, overwrite=True, inputs=()):
    output = OutputFolder(FILES, "out", content, overwrite)
    output.check(inputs)
    output.begin()
    write(output.new, {"part-00000": content})
    return output


def publish(output):
    try:
        output.commit(["part-00000"], {})
    finally:
        output.close()


def test_of_two_racing_runs_the_first_to_finish_wins():
    first, second = draft("first", overwrite=False), draft("second", overwrite=False)
    publish(first)

    with pytest.raises(HowdahError, match="exists"):
        publish(second)

    assert Path("out/part-00000").read_text() == "first"
    assert os.listdir() == ["out"]


@pytest.mark.parametrize("stranger", ["notes.txt", ".hidden", "sub/part-00000"])
@pytest.mark.parametrize("late", [False, True])
def test_files_of_others_are_never_overwritten(stranger, late):
    publish(draft("old"))
    output = draft("new") if late else None
    write("out", {stranger: "mine"})

    with pytest.raises(HowdahError, match=f"did not write .*{stranger}"):
        publish(output or draft("new"))

    assert Path("out", stranger).read_text() == "mine"
    assert os.listdir() == ["out"]


@pytest.mark.parametrize("files", [{"out": "a file"}, {"out/part-00000": "", "out/_SUCCESS": ""}])
def test_only_our_own_outputs_are_overwritten(files):
    write(".", files)

    with pytest.raises(HowdahError, match="did not write"):
        draft("new")


def test_an_output_that_holds_an_input_stays():
    publish(draft("old"))

    with pytest.raises(HowdahError, match="holds the input"):
        draft("new", inputs=[os.path.realpath("out/part-00000")])


CRASH = """
import os, sys
from tests.mapreduce.test_commit import LocalFileSystem, draft, publish
left, rename = [int(sys.argv[1])], LocalFileSystem.rename
def counted(self, source, target):
    left[0] or os._exit(9)
    rename(self, source, target)
    left[0] -= 1
    left[0] or os._exit(9)
LocalFileSystem.rename = counted
publish(draft("new"))
"""


@pytest.mark.parametrize(("renames", "survivor"), [(0, "old"), (1, "old"), (2, "new")])
def test_the_next_run_recovers_an_interrupted_swap(renames, survivor, pytestconfig):
    publish(draft("old"))
    env = {**os.environ, "PYTHONPATH": str(pytestconfig.rootpath)}
    assert subprocess.run([sys.executable, "-c", CRASH, str(renames)], env=env).returncode == 9

    with pytest.raises(HowdahError, match="exists"):
        draft("next", overwrite=False)

    assert Path("out/part-00000").read_text() == survivor
    assert os.listdir() == ["out"]
