"""Detaching, killing, attaching and resuming, with real submitters that really die."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from howdah import HowdahError
from howdah_mapreduce import runs, submit
from howdah_mapreduce.runs.leftovers import MOST_SHELVES
from tests.mapreduce.runs_support import (
    TWO_STEPS,
    as_json,
    held_in,
    lines,
    state,
    trace,
    two_steps,
)
from tests.mapreduce.test_local_engine import eventually
from tests.support import HOWDAH, write

pytestmark = pytest.mark.slow

ANSWER = ["A\t1", "B\t2"]
GIVEN = ["gate", "in", "m", "tmp"]


@pytest.fixture(autouse=True)
def _two_steps(isolation, job, tmp_path, monkeypatch):
    job(TWO_STEPS)
    write(".", {"in": "b a\nb\n", "gate/trace": ""})
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


def start(output="out", **options):
    return submit("m/job", "in", output=output, params={"gate": os.path.abspath("gate")}, **options)


def fail_in_second_step(output="out"):
    write("gate", {"fail-second": ""})
    result = start(output).poll(None)
    write("gate", {"fail-second": None})
    return result


def assert_nothing_is_left(*outputs):
    assert sorted(os.listdir()) == sorted([*GIVEN, *outputs])
    assert os.listdir("tmp") == os.listdir(state("claims")) == []
    kept = {path.name for path in state("runs").glob("*/*")}
    assert kept <= {"run.json", "tasks.jsonl", "logs"}


def assert_is_whole(summary):
    assert (summary["status"], summary["counters"]) == ("succeeded", {"lines": 2})
    assert (summary["records_read"], summary["records_written"]) == (2, 2)
    assert (lines(), lines("out/seen")) == (ANSWER, ["b a", "b"])
    assert sorted(os.listdir("out")) == ["_SUCCESS", "_howdah.json", "part-00000", "seen"]
    assert_nothing_is_left("out")


def test_a_detached_run_is_followed_from_another_process(howdah):
    write("gate", {"hold-second": ""})

    id = howdah(*two_steps(), "--detach").stdout.strip()

    eventually(lambda: runs.find(id).progress.phase == "step 2/2 map")
    status = as_json("status", id)
    assert (status["status"], status["counters"]) == ("running", {"lines": 2})
    assert runs.prune(days=0) == (0, 0)
    write("gate", {"hold-second": None})
    assert_is_whole(as_json("attach", id))


def test_what_is_refused_is_refused_before_detaching(howdah):
    assert "Pass -o" in howdah("run", "m/job", "-i", "in", "--detach", status=2).stderr
    assert "gate (str) is required" in howdah(*two_steps()[:-2], "--detach", status=2).stderr
    with pytest.raises(HowdahError, match="matches no file"):
        runs.detach("m/job", "nowhere", output="out", params={"gate": ""})
    assert runs.history() == []


def test_kill_stops_a_command():
    with held_in("second", *two_steps()) as submitter:
        assert as_json("kill", "last")["status"] == "killed"
        assert submitter.wait() == 130
    assert_nothing_is_left()


def test_kill_stops_a_run_and_not_the_program_that_submitted_it(howdah):
    write("gate", {"hold-first": ""})
    run = start()

    howdah("kill", run.id)

    assert run.poll(None).status == "killed"
    assert "had ended" in howdah("kill", run.id).stderr
    howdah("attach", run.id, status=130)


@pytest.mark.parametrize("step", ["first", "second"])
def test_a_dead_submitter_shows_as_lost_and_kill_cleans_up(howdah, step):
    with held_in(step, *two_steps()):
        assert runs.find("last").status == "running"

    assert as_json("runs")[0]["status"] == "lost"
    assert "Its submitter died" in howdah("status", "last").stdout
    assert os.listdir("tmp")
    assert runs.kill("last").status == "killed"
    assert_nothing_is_left()


@pytest.mark.parametrize("arguments", [["-o", "out"], []], ids=["output", "printing"])
def test_the_next_run_cleans_up_after_a_dead_submitter(howdah, arguments):
    with held_in("first", "run", "m/job", "-i", "in", *two_steps()[-2:], *arguments):
        lost = runs.find("last")

    howdah(*two_steps("other"))

    assert_nothing_is_left("other")
    assert lost.refreshed().status == "lost"
    assert "no finished step" in howdah("attach", lost.id, status=2).stderr


def test_attach_takes_over_when_the_submitter_dies(howdah):
    with held_in("second", *two_steps()) as submitter:
        id = runs.find("last").id
        watcher = subprocess.Popen([*HOWDAH, "attach", id], stderr=subprocess.DEVNULL)
        submitter.kill()
        eventually(lambda: trace().count("second") == 2)

    assert watcher.wait() == 0
    assert trace() == ["first", "second", "second"]
    assert_is_whole(as_json("status", id))


def test_a_lost_run_keeps_its_steps_but_not_its_temporary_files(howdah):
    with held_in("second", *two_steps()):
        id = runs.find("last").id

    howdah(*two_steps("gate/other"))

    assert os.listdir("tmp") == []
    assert_is_whole(as_json("attach", id, cwd="/"))


DYING = """
import os, sys
from howdah.cli import main
from howdah_mapreduce.storage.localfs import LocalFileSystem
rename, moment = LocalFileSystem.rename, sys.argv.pop(1)
def dying(self, source, target):
    if moment == "before" and source.endswith("/out"):
        os.kill(os.getpid(), 9)
    rename(self, source, target)
    if target.endswith(f"/{moment}"):
        os.kill(os.getpid(), 9)
LocalFileSystem.rename = dying
main()
"""


@pytest.mark.parametrize("moment", ["before", "old", "out"])
def test_attach_finishes_a_commit_that_was_cut_short(moment):
    write(".", {"in": "old\n"})
    start().wait()
    write(".", {"in": "b a\nb\n", "gate/trace": ""})
    command = [sys.executable, "-P", "-c", DYING, moment, *two_steps(), "--overwrite"]
    assert subprocess.run(command).returncode == -signal.SIGKILL

    assert_is_whole(as_json("attach", "last"))
    assert trace() == ["first", "second"]


def test_a_failed_run_resumes_after_its_last_finished_step(howdah):
    write("gate", {"fail-second": ""})
    said = howdah(*two_steps(), status=1).stderr
    record = runs.find("last")
    assert f"kept in {record.folder}/kept" in said
    assert sorted(os.listdir()) == GIVEN
    assert "second broke" in howdah("resume", record.id, status=1).stderr
    write(".", {"gate/fail-second": None, "m/job.py": "raise SystemExit"})

    resumed = as_json("resume", record.id, "--memory", "1G")

    assert (resumed["id"], trace()) == (record.id, ["first", "second", "second", "second"])
    assert_is_whole(resumed)
    assert "has not failed" in howdah("resume", record.id, status=2).stderr


@pytest.mark.parametrize("keep_time", [False, True])
def test_resume_refuses_changed_inputs_and_kill_discards_the_steps(howdah, keep_time):
    id, before = fail_in_second_step().id, os.stat("in")
    write(".", {"in": "x y\nz\n"})
    if keep_time:
        os.utime("in", ns=(before.st_atime_ns, before.st_mtime_ns))

    assert "inputs have changed" in howdah("resume", id, status=2).stderr

    assert runs.find(id).can_go_on
    assert "Discarded" in howdah("kill", id).stderr
    assert runs.find(id).status == "failed"
    assert_nothing_is_left()


def test_resume_never_goes_on_from_a_part_of_a_step():
    failed = fail_in_second_step()
    next(Path(failed.kept).glob("steps/_steps/0/*")).unlink()

    assert "is gone" in runs.resume(failed.id).poll(None).failure
    assert not os.path.exists("out")


def test_kept_steps_do_not_pile_up():
    failed = [fail_in_second_step(f"out{n}") for n in range(MOST_SHELVES + 1)]

    def kept():
        return [n for n, result in enumerate(failed) if os.path.exists(result.kept)]

    assert kept() == [1, 2, 3, 4, 5]
    start("out2").wait()
    assert kept() == [1, 3, 4, 5]
    (state("claims") / failed[4].id).write_text('{"until": 1}')
    start("another").wait()
    assert kept() == [1, 3, 5]
    assert [runs.find(result.id).can_go_on for result in failed] == [False, True] * 3


def test_a_run_that_prints_keeps_no_steps(howdah):
    write("gate", {"fail-second": ""})

    said = howdah("run", "m/job", "-i", "in", *two_steps()[-2:], status=1).stderr

    assert "second broke" in said
    assert "resume" not in said
    assert_nothing_is_left()


def test_leftovers_out_of_reach_stop_no_other_run_and_are_given_up_at_last(howdah):
    with held_in("first", *two_steps()):
        lost = runs.find("last")
    (lost.folder / "run.json").write_text(json.dumps({**lost.facts, "on": "gone/cluster"}))

    assert "has left files behind" in howdah(*two_steps("a")).stderr
    assert "has left files behind" not in howdah(*two_steps("b")).stderr

    (state("claims") / lost.id).write_text('{"until": 1}')
    os.utime(lost.folder, (0, 0))
    assert runs.prune(days=0).runs == 3
