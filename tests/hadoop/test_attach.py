"""A run on YARN outlives its submitter."""

import os
import subprocess
from pathlib import Path

import pytest

from howdah_mapreduce import runs
from tests.hadoop.yarn_support import ON, applications_of, eventually, hdfs_of, job_module
from tests.mapreduce.runs_support import TWO_STEPS, as_json, held_in, lines, trace, two_steps
from tests.support import HOWDAH, write

pytestmark = pytest.mark.cluster


@pytest.fixture(autouse=True)
def _two_steps(sandbox):
    files = job_module(TWO_STEPS, "m")
    files["m/module.toml"] = files["m/module.toml"].replace("components.run", "components.job")
    write(".", {**files, "in": "b a\nb\n", "gate/trace": ""})


def left_in_hdfs(sandbox, id):
    hdfs = hdfs_of(sandbox)
    return [it.path for it in hdfs.children(f"{hdfs.home()}/.howdah/runs") if id in it.path]


def test_other_processes_finish_a_run_whose_submitter_died(sandbox, howdah):
    """One joins the first step's application, and sees the second fail. Another resumes that."""
    with held_in("first", *two_steps(), "--on", ON) as submitter:
        id = runs.find("last").id
        submitter.kill()
        submitter.wait()
        assert runs.find(id).status == "lost"
        write(".", {"other": "x\n", "idle/trace": "", "gate/fail-second": ""})
        howdah("run", "m/job", "-i", "other", "-o", "out", f"-pgate={Path('idle').absolute()}")
        assert [name for name in os.listdir() if id in name], "Its draft was taken."
        subprocess.run(["rm", "-r", "out", "m"], check=True)
        attach = subprocess.Popen([*HOWDAH, "attach", id], stderr=subprocess.PIPE, text=True)
        assert any("Attached to application_" in line for line in attach.stderr)

    assert "second broke" in attach.communicate()[1]
    assert left_in_hdfs(sandbox, id) == [runs.find(id).facts["kept"]]
    write("gate", {"fail-second": None})
    summary = as_json("resume", id)

    assert (lines(), lines("out/seen")) == (["A\t1", "B\t2"], ["b a", "b"])
    assert (summary["counters"], trace()) == ({"lines": 2}, ["first", "second", "second"])
    assert len(applications_of(sandbox, id)) == len(summary["details"]["applications"]) == 3
    tasks = runs.find(id).tasks()
    assert [(task.name, task.status, task.local) for task in tasks] == [
        ("step1-map0", "succeeded", True),
        ("step1-reduce0", "succeeded", None),
        ("step2-map0", "failed", None),
        ("step2-map0", "succeeded", True),
    ]
    assert left_in_hdfs(sandbox, id) == [name for name in os.listdir() if id in name] == []


def test_attach_commits_an_application_that_ended_unwatched(sandbox, tmp_path):
    source = Path("m/job.py").read_text().replace("[Count, Shout]", "[Shout]")
    write(".", {"m/job.py": source.replace("pair[0].upper(), pair[1]", "pair.upper()")})
    hdfs = hdfs_of(sandbox)
    folder = f"{hdfs.home()}/{tmp_path.name}"
    with held_in("second", *two_steps(f"{folder}/out"), "--on", ON):
        id = runs.find("last").id
    eventually(lambda: applications_of(sandbox, id)[0]["state"] == "FINISHED")

    summary = as_json("attach", id, cwd="/")

    with hdfs.open(f"{folder}/out/part-00000") as part:
        assert part.read() == b"B A\nB\n"
    assert (summary["status"], trace()) == ("succeeded", ["second"])
    assert [it.path for it in hdfs.children(folder)] == [f"{folder}/out"]
    assert left_in_hdfs(sandbox, id) == []


def test_kill_ends_the_application_of_a_dead_submitter(sandbox):
    with held_in("first", *two_steps(), "--on", ON) as submitter:
        id = runs.find("last").id
        submitter.kill()
        submitter.wait()

        assert as_json("kill", id)["status"] == "killed"

    assert [app["state"] for app in applications_of(sandbox, id)] == ["KILLED"]
    assert left_in_hdfs(sandbox, id) == []
    assert sorted(os.listdir()) == ["gate", "in", "m"]
