"""What a run's record holds, and the commands that read it."""

import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import HowdahError
from howdah.folders import state_dir
from howdah_mapreduce import runs, submit
from howdah_mapreduce.planning.inputs import InputFile, summarise
from howdah_mapreduce.storage.filesystem import Entry
from howdah_mapreduce.submitter.redaction import HIDDEN, safe_properties, without_credentials
from tests.mapreduce.runs_support import as_json, lines, state
from tests.support import write

FROZEN = Path(__file__).parent / "format-1"
FROZEN_ID = "20270102-030405-a1b2c3"

WORDS = """
class Job(CountJob):
    least: int = 1
    lines = Counter()

    def keys(self, line):
        self.lines.add(1)
        return [word for word in line.split() if len(word) >= self.least]
"""


def test_a_record_describes_its_run(howdah, job):
    job(WORDS)
    write(".", {"in": "a bb\nbb cc\n"})

    ran = as_json("run", "m/job", "-i", "in", "-o", "out", "-pleast=2", "--reducers", 2)

    facts = as_json("status", ran["id"])
    assert {key: facts[key] for key in ran} == ran
    assert (facts["format"], facts["engine"], facts["params"]) == (1, "local", {"least": 2})
    assert (facts["inputs"], facts["options"]["reducers"]) == ({"": ["in"]}, 2)
    assert facts["input_files"]["first"] == [[os.path.realpath("in"), 11, os.stat("in").st_mtime]]
    mapper, *reducers = tasks = runs.find(ran["id"]).tasks()
    assert [task.name for task in tasks] == ["step1-map0", "step1-reduce0", "step1-reduce1"]
    assert (mapper.records_read, mapper.bytes, mapper.host) == (2, 11, os.uname().nodename)
    assert sum(task.records_written for task in reducers) == 2
    assert all((task.bytes > 0) == (task.records_written > 0) for task in reducers)
    assert facts["started"] < mapper.started <= mapper.ended <= reducers[0].started < facts["ended"]
    assert "Counter    lines=2" in howdah("status", "last").stdout
    assert sorted(os.listdir(state("runs") / ran["id"])) == ["run.json", "tasks.jsonl"]
    assert os.listdir(state("claims")) == []


def test_a_record_of_format_1_opens_and_reruns(howdah):
    """The files in format-1 are as a release wrote them, and must never be changed."""
    shutil.copytree(FROZEN, state_dir(), dirs_exist_ok=True)
    write(".", {"in": "b a b\n"})
    record = runs.find(FROZEN_ID)
    record.facts["folder"] = os.getcwd()
    (record.folder / "run.json").write_text(json.dumps(record.facts))

    assert (record.status, record.result().counters) == ("succeeded", {"lines": 2})
    assert [(it.name, it.bytes) for it in record.tasks()] == [
        ("step1-map0", 11),
        ("step1-reduce0", 33),
    ]
    assert "a1b2c3  succeeded  m/job" in howdah("runs").stdout
    assert "least=1" in howdah("status", "a1b2c3").stdout
    assert "<svg" in runs.report(FROZEN_ID)
    runs.rerun(FROZEN_ID, output="out").wait()
    assert lines() == ["a\t1", "b\t2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2}', "has format 2, and this release of Howdah reads up to format 1"),
        ('{"format": 1}', "is damaged"),
        ("[1]", "is damaged"),
        ("", "is damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused_and_hides_no_other(howdah, content, message):
    shutil.copytree(FROZEN, state_dir(), dirs_exist_ok=True)
    write(state("runs"), {"20990101-000000-ffffff/run.json": content})

    assert message in howdah("status", "2099", status=2).stderr
    assert [record.id for record in runs.history()] == [FROZEN_ID]


def test_runs_are_listed_and_found(job):
    job("class Job(MapReduceJob): map = lambda self, line: [1 / len(line)]")
    write(".", {"good": "a\n", "bad": "\n"})
    ids = [submit("m/job", name, output=f"{name}.out").poll(None).id for name in ("good", "bad")]

    listed = as_json("runs")

    assert [(it["id"], it["status"]) for it in listed] == [
        (ids[1], "failed"),
        (ids[0], "succeeded"),
    ]
    assert [it.id for it in runs.history(status="succeeded")] == ids[:1]
    assert [it.id for it in runs.history(limit=1)] == ids[1:]
    assert runs.history(component="other/job") == []
    assert [runs.find(it).id for it in (ids[0][:-1], ids[0][-6:], "last")] == [*ids[:1] * 2, ids[1]]
    with pytest.raises(HowdahError, match="2 runs match '2'"):
        runs.find("2")
    for stranger in ("nothing", "", "../runs"):
        with pytest.raises(HowdahError, match="No run matches"):
            runs.find(stranger)


def test_logs_are_by_task_with_failed_ones_first(howdah, job):
    job("""
        class Job(MapReduceJob):
            def map(self, line):
                print("saw", line, "in", self.task.attempt)
                if line == "c" and self.task.attempt == 1:
                    raise TransientError
                yield line
    """)
    write(".", {"in": "a\nb\nc\n"})
    submit("m/job", "in", output="out", split_size=2).wait()

    logs = as_json("logs", "last")

    texts = [(log["failed"], log["text"].strip()) for log in logs]
    assert texts == [
        (True, "saw c in 1"),
        *((False, f"saw {it}") for it in ("a in 1", "b in 1", "c in 2")),
    ]
    failed = howdah("logs", "last", "--failed").stdout
    assert failed == f"==> {logs[0]['task']}, attempt 1 (failed) <==\nsaw c in 1\n\n"
    assert [log.read() for log in runs.find("last").logs("map0")] == ["saw a in 1\n"]
    assert "It has those of step1-map" in howdah("logs", "last", "map9", status=2).stderr


def test_credentials_stay_out_of_records_and_are_given_again(howdah, job):
    source = """
        class Job(MapReduceJob):
            url: str
            db_password: str
            fallback: str
            map = lambda self, line: [(self.url, self.db_password, self.fallback)]
    """
    job(source, 'params = { fallback = "ftp://me:hunter4@host/" }')
    write(".", {"in": "a\n"})
    params = ["-p", "url=pg://me:hunter2@host/db", "-p", "db_password=hunter3"]
    howdah("run", "m/job", "-i", "in", "-o", "out", *params)

    assert "hunter" not in (runs.find("last").folder / "run.json").read_text()
    assert "hunter" not in Path("out/_howdah.json").read_text()
    assert "Pass -p db_password=VALUE" in howdah("rerun", "last", "-o", "again", status=2).stderr
    howdah("rerun", "last", "-o", "again", *params)
    assert lines("again") == ["pg://me:hunter2@host/db\thunter3\tftp://me:hunter4@host/"]


@given(st.from_regex(r"[A-Za-z]\w{8,20}", fullmatch=True), st.sampled_from(range(4)))
def test_passwords_are_hidden_wherever_they_are(password, form):
    forms = ["https://me:%s@host/a", "jdbc:x://h?user=a&password=%s", "-Dx.token=%s", "a\npwd=%s"]

    hidden = without_credentials({"a": [forms[form] % password], "api_key": password, "n": 1})

    assert password not in repr(hidden)
    assert hidden["n"] == 1


def test_properties_are_recorded_without_credentials():
    given = {"fs.s3a.access.key": "AKIA", "a.url": "jdbc:x://h?password=p", "a.cores": "2"}

    assert safe_properties(given) == {
        **given,
        "fs.s3a.access.key": HIDDEN,
        "a.url": f"jdbc:x://h?{HIDDEN}",
    }


@pytest.mark.slow
def test_the_description_of_many_inputs_is_small_and_notices_any_change():
    files = [InputFile("", Entry(f"/data/{n}", False, n, 1.5)) for n in range(100_000)]
    summary = summarise(files)

    assert len(json.dumps(summary)) < 5000
    for change in ({"size": 1}, {"modified": 1.501}, {"path": "/data/x"}):
        last = files[-1]._replace(entry=files[-1].entry._replace(**change))
        assert summarise([*files[:-1], last])["fingerprint"] != summary["fingerprint"]


def test_names_that_are_not_utf8_are_recorded_and_shown(howdah, job):
    job("class Job(MapReduceJob): pass")
    write(".", {(name := os.fsdecode(b"caf\xe9")): "a\n"})
    submit("m/job", name, output=f"{name}.out").wait()
    strict = {"PYTHONIOENCODING": "utf-8:strict"}

    for command in (["runs"], ["status", "last"], ["report", "last", "-o", "-"]):
        assert "caf\\udce9.out" in howdah(*command, env=strict).stdout
    assert not runs.rerun("last", output="again").wait().details["inputs_changed"]
