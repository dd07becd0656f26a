"""A secret reaches every task on every engine, and nothing else."""

import hashlib
import os
from pathlib import Path

import pytest

from howdah import HowdahError
from howdah_mapreduce import MapReduceJob, Secret, runs
from howdah_mapreduce.testing import run_job
from tests.support import write

pytestmark = pytest.mark.slow

VALUE = "hunter2's \\ p@ss"
DIGEST = hashlib.sha256(VALUE.encode()).hexdigest()
HERE = ("--workspace", "modules")
MANIFEST = '[components.job]\ntype = "mapreduce.job"\nclass = "job:Job"\n'
JOB = """
import hashlib, os, subprocess, sys
from howdah_mapreduce import *

class Job(MapReduceJob):
    token: Secret
    fail: bool = False
    by_name = Counters()

    def map(self, line):
        text = self.token.reveal()
        print("printed", text, [text], self.token, flush=True)
        subprocess.run(["echo", "echoed", text])
        self.by_name.add(text)
        if self.fail:
            raise ValueError(f"Denied: {text!r}")
        yield hashlib.sha256(text.encode()).hexdigest(), 1

    def reduce(self, digest, ones):
        callers = (frame.f_locals.get("self") for frame in frames())
        stage = next(caller.stage for caller in callers if hasattr(caller, "stage"))
        system, path = stage.files[stage.secrets], stage.secrets
        mode = system.status(path).permission if "://" in path else os.stat(path).st_mode & 0o777
        same = hashlib.sha256(self.token.reveal().encode()).hexdigest() == digest
        yield digest, same, f"{mode:o}", "hunter" in repr(stage), path

def frames():
    frame = sys._getframe()
    while frame := frame.f_back:
        yield frame
"""


@pytest.fixture(autouse=True)
def _job(isolation, monkeypatch):
    write(".", {"modules/m/module.toml": MANIFEST, "modules/m/job.py": JOB, "in": "a\n"})
    monkeypatch.setenv("TOKEN", VALUE)


def leaks(outcome):
    """Return the places that hold a part of the secret."""
    folders = [runs.find(outcome.summary["id"]).folder, Path.cwd()]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    found = [str(path) for path in files if b"hunter2" in path.read_bytes()]
    return found + [text for text in (outcome.stderr, str(outcome.summary)) if "hunter2" in text]


def test_it_reaches_tasks_in_a_private_file_that_is_then_deleted(run, request):
    outcome = run("m/job", "-i", "in", "-p", "token=env:TOKEN", source=HERE)

    *facts, path = outcome.lines()[0].split("\t")
    assert facts == [DIGEST, "True", "600", "False"]
    if path.startswith("hdfs://"):
        from tests.hadoop.yarn_support import hdfs_of

        assert hdfs_of(request.getfixturevalue("sandbox")).stat(path) is None
    assert not os.path.exists(path)
    assert "echoed [secret]\n" in outcome.logs
    assert 'printed [secret] ["[secret]"] [secret]' in outcome.logs
    assert leaks(outcome) == []


def test_a_failure_does_not_show_it(run):
    outcome = run("m/job", "-i", "in", "-ptoken=env:TOKEN", "-pfail=1", source=HERE, status=1)

    assert 'Denied: "[secret]"' in outcome.summary["failure"]
    assert leaks(outcome) == []
    assert any(
        log.failed and "printed" in log.read() for log in runs.find(outcome.summary["id"]).logs()
    )


def test_a_rerun_reads_it_again_or_from_another_source(howdah, monkeypatch, tmp_path_factory):
    howdah("run", "m/job", *HERE, "-i", "in", "-o", "out", "-p", "token=env:TOKEN")
    monkeypatch.delenv("TOKEN")
    folder = write(tmp_path_factory.mktemp("keys"), {"key": f"\ufeff{VALUE}\r\n".encode()})

    assert "env:TOKEN is unset" in howdah("rerun", "last", "-o", "again", status=2).stderr
    howdah("rerun", "last", "-o", "again", "-p", "token=file:key", cwd=folder)

    assert (folder / "again/part-00000").read_text().startswith(DIGEST)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["-p", "token=hunter2"], "must not be written out"),
        ({}, ["-p", "token=file:nowhere"], "Can't read the secret token in nowhere"),
        ({"key": b"hunter2\xff"}, ["-p", "token=file:key"], "not UTF-8"),
        ({}, [], "token (secret) is required"),
        ({"m/module.toml": MANIFEST + 'params.token = "hunter2"'}, [], "must not be written out"),
        ({"m/job.py": JOB.replace(": Secret", ": Secret = 'hunter2'")}, [], "a value in the code"),
    ],
)
def test_it_is_never_written_out(howdah, files, arguments, message):
    write("modules", files)

    said = howdah("run", "m/job", "-i", "../in", *arguments, cwd="modules", status=2).stderr

    assert message in said
    assert "hunter2" not in said
    assert runs.history() == []


def test_a_manifest_may_name_its_source(howdah):
    write("modules", {"m/module.toml": MANIFEST + 'params.token = "env:TOKEN"'})

    assert howdah("run", "m/job", *HERE, "-i", "in").stdout.startswith(DIGEST)


def test_a_report_that_cuts_a_record_short_shows_no_part_of_it(howdah, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2hunter2hunter2")
    write(".", {"in": f"{'x' * 390}hunter2hunter2hunter2\n"})

    done = howdah("run", "m/job", *HERE, "-i", "in", "-ptoken=env:TOKEN", "-pfail=1", status=1)

    assert "xxx[secret]..." in done.stderr


def test_it_is_hidden_before_it_reaches_a_log(howdah):
    """So a submitter that dies leaves none in its logs either."""
    source = """
        import os, pathlib, subprocess, time
        from howdah_mapreduce import *

        class Job(MapReduceJob):
            token: Secret

            def map(self, line):
                subprocess.run(["echo", self.token.reveal()])
                (log,) = pathlib.Path(os.environ["HOWDAH_STATE"]).glob("runs/*/logs/step*")
                while not log.read_text():
                    time.sleep(0.01)
                os.kill(os.getppid(), 9)
                time.sleep(60)
    """
    write("modules", {"m/job.py": source})

    howdah("run", "m/job", *HERE, "-i", "in", "-o", "out", "-ptoken=env:TOKEN", status=-9)

    assert [log.read() for log in runs.kill("last").logs()] == ["[secret]\n"]


class Signed(MapReduceJob):
    key: Secret

    def map(self, line):
        yield line, len(self.key.reveal()), str(self.key)


def test_run_job_takes_a_value_or_a_source():
    assert run_job(Signed, ["a"], key=Secret("abc")).records == [("a", 3, "[secret]")]
    assert run_job(Signed, ["a"], key="env:TOKEN").records == [("a", len(VALUE), "[secret]")]
    with pytest.raises(HowdahError, match="must not be written out"):
        run_job(Signed, ["a"], key="abc")
