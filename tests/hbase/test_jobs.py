"""Jobs over real tables, from the command line."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import msgspec
import pytest

from components.maildigester.generate import messages
from howdah.errors import HowdahError
from howdah_hadoop.check import Subject
from howdah_hadoop.security.sessions import direct_session
from howdah_hadoop.versions import built_in_lines
from howdah_hbase import Put, Row
from howdah_hbase.check import check
from tests.hbase.tables import SPLITS, awkward_rows, bulky_rows
from tests.support import SAMPLES, write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

ROWS = awkward_rows()
ON_YARN = ["--on", "sandbox/hadoop", "-D", "mapreduce.reduce.speculative=true", "--json"]


@pytest.fixture
def awkward(hbase):
    return hbase.shared(awkward_rows, SPLITS)


def lines(folder):
    return [line for part in sorted(Path(folder).glob("part-*")) for line in part.open()]


def test_a_copy_is_exact_and_needs_no_folder(hbase, run, awkward):
    target = hbase.create(splits=[b"\x70"])
    done = run("copy", "-i", awkward, "-i", f"hbase:default:{awkward.name}", "-o", target, "--json")
    result = json.loads(done.stdout)
    assert hbase.read(target) == ROWS
    assert (result["records_read"], result["tables"]) == (len(ROWS), {"": str(target)})
    assert f"wrote {len(ROWS)} to {target}" in done.stderr
    assert not list(Path().iterdir())


def test_a_trial_prints_what_it_would_write(run, awkward):
    printed = run("copy", "-i", awkward, "--limit", 150).stdout.splitlines()
    assert len(printed) == 150
    assert printed[0].startswith("\\x00\t")
    assert run("copy", "-i", awkward, "-p", "row_prefix=no such row").stdout == ""


def test_retried_tasks_write_the_same_rows(hbase, run, awkward):
    target = hbase.create()
    assert "tried again" in run("retried", "-i", awkward, "-o", target).stderr
    expected = {key + b"%d" % n for key, _ in ROWS for n in range(200)}
    assert [row.key for row in hbase.read(target)] == sorted(expected)


@pytest.mark.parametrize("where", [[], ON_YARN], ids=["local", "yarn"])
def test_tables_and_files_mix_in_a_join(hbase, run, where):
    names = {"1": "one", "2": "two", "3": "", "4": "four"}
    people = hbase.create((Put(id, {"a:name": name}) for id, name in names.items()), ["3"])
    joined, unmatched = hbase.create(), hbase.create()
    write(".", {"cities.csv": "id,city\n1,Köln\n3,Oslo\n4,Lima\n"})
    inputs = ["-i", f"people={people}", "-i", "cities=cities.csv"]
    done = run("join", *inputs, "-o", joined, "-o", f"unmatched={unmatched}", "-o", "out", *where)
    assert hbase.read(joined) == [
        Row("1", {"a:name": "one", "b:city": "Köln"}),
        Row("4", {"a:name": "four", "b:city": "Lima"}),
    ]
    assert hbase.read(unmatched) == [Row("2", {"b:name": "two"})]
    assert (sorted(lines("out/report")), lines("out")) == (["1\n", "2\n", "4\n"], [])
    if where:
        (application,) = json.loads(done.stdout)["details"]["applications"]
        assert properties_of(application, hbase.sandbox)["mapreduce.reduce.speculative"] == "false"


def properties_of(application, sandbox):
    job = application.replace("application", "job")
    url = f"{sandbox.cluster.historyserver}/ws/v1/history/mapreduce/jobs/{job}/conf"
    with direct_session() as session:
        for _ in range(100):
            if (answer := session.get(url, headers={"Accept": "application/json"})).ok:
                break
            time.sleep(0.2)
    return {it["name"]: it["value"] for it in answer.json()["conf"]["property"]}


def test_an_ordered_job_is_sampled_evenly_and_without_writes(hbase, run):
    visits = hbase.create()
    run(
        "sorted",
        "-i",
        hbase.shared(bulky_rows),
        "-o",
        "out",
        "-o",
        f"visits={visits}",
        "--reducers",
        2,
    )
    assert lines("out") == [f"{n:05}\t0\n" for n in reversed(range(2000))]
    assert 500 < len(Path("out/part-00000").read_text().splitlines()) < 1500
    assert hbase.read(visits) == []


def test_a_later_step_may_write_what_an_earlier_one_read(hbase, run):
    table = hbase.create(ROWS, SPLITS)
    assert "read their own output" in run("copy", "-i", table, "-o", table, status=2).stderr
    run("prune", "-i", table, "-o", table)
    assert hbase.read(table) == [row for row in ROWS if "a:" not in row.cells]


def test_a_bad_row_is_named_or_skipped_and_kept(hbase, run, awkward):
    job = "picky", "-i", awkward, "-o", (target := hbase.create())
    failed = run(*job, status=1).stderr
    assert f"{awkward}, row a,b\\x09\\x0A" in failed
    assert f"What it wrote to {target} stays" in failed
    result = json.loads(run(*job, "--skip-bad", 1, "--json").stdout)
    (skipped,) = lines(f"{result['output']}/_skipped")
    assert json.loads(skipped)["place"] == "row a,b\\x09\\x0A"


def test_what_cannot_work_is_refused_before_submission(hbase, run, awkward):
    other, disabled = hbase.create(families="a"), hbase.create()
    hbase.disable(disabled)
    write(".", {"f": "id,city\n"})
    join = f"join -i people={awkward} -i cities=f"
    for command, message in {
        "copy -i hbase:nothing": "Unknown table 'nothing' in sandbox/hadoop",
        f"copy -i {awkward} -o hbase:nothing": "howdah hbase create nothing",
        f"copy -i {disabled}": "is disabled",
        "copy -i hbase://host/t": "can't name a table",
        "copy -i f": "Write hbase:TABLE",
        f"lines -i {awkward}": "input has the format text",
        f"lines -i f -o {other}": "output has the format text",
        f"misspelt -i {other} -p reads=b": f"Unknown column family 'b' in {other}",
        f"misspelt -i {awkward} -o {other} -p writes=b": f"Unknown column family 'b' in {other}",
        f"misspelt -i {awkward} -p pattern=(": "HBase refused",
        f"{join} -o {other}": "output report needs a place",
        f"{join} -o out -o unmatchd={other}": "Did you mean 'unmatched'?",
        f"{join} -o {other} -o {awkward}": "are the same output",
    }.items():
        said = run(*command.split(), status=2).stderr
        assert message in said and "Traceback" not in said, command
    assert hbase.read(other) == []


def test_the_mail_digester(hbase, howdah):
    with open("mail.mbox", "wb") as mbox:
        subprocess.run([sys.executable, SAMPLES / "maildigester/generate.py", "200"], stdout=mbox)
    mail, digests = hbase.create(splits=["8"], families="m"), hbase.create(families="d")
    loads = []
    for _ in range(2):
        howdah("run", "maildigester/load", "--workspace", SAMPLES, "-i", "mail.mbox", "-o", mail)
        loads.append(hbase.read(mail))
    assert loads[0] == loads[1]
    bodies = {row.cells["m:body"].decode() for row in loads[0]}
    assert bodies == {f"Message {n}.\nFrom the café.\n" for n in range(200)}
    howdah("run", "maildigester/digest", "--workspace", SAMPLES, "-i", mail, "-o", digests)
    sent = Counter(it["From"].addresses[0].addr_spec.lower() for it in messages(200))
    assert {key.decode(): int(cells["d:messages"]) for key, cells in hbase.read(digests)} == sent


def test_the_commands_and_the_check(hbase, howdah):
    assert "is now" in howdah("hbase", "create", "made", "a", "--split", r"\x80").stdout
    assert "was already" in howdah("hbase", "create", "made", "a").stdout
    assert "without the family b" in howdah("hbase", "create", "made", "b", status=2).stderr
    assert "can't name a family" in howdah("hbase", "create", "odd", "a:b", status=2).stderr
    table = hbase.shared(awkward_rows, SPLITS)
    assert howdah("hbase", "scan", table.name, "--prefix", r"\x61,b").stdout.startswith("a,b\\x09")
    assert "(ZooKeeper)" in howdah("sandbox", "status").stdout
    done = howdah("cluster", "check", "sandbox/hadoop", "--queue", "none", "--json", status=2)
    assert json.loads(done.stdout)["HBase"]["text"].startswith("HBase 2.6.4")


def test_the_check_refuses_another_major_version(hbase):
    subject = Subject(hbase.runtime.lookup("sandbox/hadoop"), hbase.runtime, None)
    subject.line = msgspec.structs.replace(built_in_lines()["3.4"], hbase="1.7.2")
    with pytest.raises(HowdahError, match=r"has HBase 2\.6\.4.* with HBase 1\.7\.2"):
        check(subject)
