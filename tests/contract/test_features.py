"""Steps, joins, named outputs, ordering, broadcasts, parameters, formats and skipping."""

import csv
import gzip
import importlib
import io
import json
import os
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet

from tests.support import write

zstd = importlib.import_module(
    f"{'compression' if sys.version_info >= (3, 14) else 'backports'}.zstd"
)


def test_a_join_feeds_partitioned_sorted_and_named_outputs(run):
    bulk = [f"1,i{number}\n" for number in range(20_000)]
    customers = [(1, "Ann"), (2, "../up"), (2, "_b/c"), (4, "Dee")]
    write(
        ".",
        {
            "orders.csv": "".join(["customer,item\n", "2,pen\n", "2,paper\n", "3,ink\n", *bulk]),
            "people": "".join(json.dumps({"id": n, "name": name}) + "\n" for n, name in customers),
        },
    )
    inputs = ["-i", "orders=orders.csv", "-i", "customers=people"]

    outcome = run("contract/joins", *inputs, "--reducers", 2, "--memory", "1M")

    assert [sorted(part) for part in outcome.parts()] == [
        ["2\t../up\t2\tpaper pen", "2\t_b/c\t2\tpaper pen", "4\tDee\t1\tnothing"],
        ["1\tAnn\t20000\ti19999 i19998 i19997", "3\tnobody\t1\tink"],
    ]
    assert len(outcome.lines("notes")) == 5
    folders = {
        folder.name: sum(len(gzip.decompress(f.read_bytes()).split()) for f in folder.iterdir())
        for folder in Path("out/by_name").iterdir()
    }
    assert folders == {"Ann": 20_000, "%2E.%2Fup": 2, "%5Fb%2Fc": 2, "Dee": 1, "nobody": 1}
    written = {str(p.relative_to("out")) for p in Path("out").rglob("*") if p.is_file()}
    assert written == {*outcome.summary["files"], "_SUCCESS", "_howdah.json"}
    assert sorted(os.listdir()) == ["orders.csv", "out", "people"]


def test_steps_share_parameters_broadcasts_and_totals(run):
    write(".", {"in": "a the cat\nthe dog a\nthe cat a\nthe eel of of of\n", "my stop.txt": "of"})
    params = ["day=2024-02-29", "mood=LOUD", "sizes=1,2", "stop_list=my stop.txt"]

    outcome = run("contract/report", "-i", "in", *(f"-p{p}" for p in params), "--reducers", 2)

    facts = "(2024, 'LOUD', [1, 2], None, 8)"
    lines = ["a the cat", "the cat a", "the dog a", "the eel of of of"]
    assert sorted(outcome.lines()[:4]) == [f"the\t{line} {facts}" for line in lines]
    assert sorted(outcome.lines()[4:]) == [f"cat\t{line} {facts}" for line in lines[:2]]
    assert sorted(os.listdir("out")) == ["_SUCCESS", "_howdah.json", "part-00000", "part-00001"]


def test_formats_and_skipped_records(run):
    write(
        ".",
        {
            "csv": 'id,text\n1,"two\nlines"\n2,"=1+1"\n',
            "tsv": "id\ttext\n1\ta,b\n",
            "jsonl": '{"text": "ok"}\n{"text": ""}\n{broken\n',
            "mbox": "From a@example.com Mon Jan  1 00:00:00 2024\nSubject: Hello\n\nBody\n",
            "file": b"\0\n\0",
            "bytes.zst": zstd.compress(b"\xff\n"),
        },
    )
    table = pyarrow.table({"text": ["p", "q"], "unread": [1, 2]})
    pyarrow.parquet.write_table(table, "parquet", row_group_size=1)
    inputs = [f"-i{name.partition('.')[0]}={name}" for name in sorted(os.listdir())]

    outcome = run("contract/formats", *inputs, "--skip-bad", 2, "--split-size", "16K")

    parts = [part.read_bytes().decode() for part in Path("out").glob("part-*")]
    rows = [row for part in parts for row in csv.DictReader(io.StringIO(part, newline=""))]
    assert sorted((row["format"], row["value"]) for row in rows) == [
        ("csv", "=1+1"),
        ("csv", "two\nlines"),
        ("file", "3"),
        ("jsonl", "half done"),
        ("mbox", "Hello"),
        ("parquet", "p"),
        ("parquet", "q"),
        ("tsv", "a,b"),
    ]
    assert pyarrow.parquet.read_table("out/table").to_pylist() == [{"text": "p"}, {"text": "q"}]
    assert [zstd.decompress(p.read_bytes()) for p in Path("out/packed").iterdir()] == [b"\xff\n"]
    skipped = sorted(outcome.json("_skipped"), key=lambda entry: entry["place"])
    assert [(entry["file"], entry["place"]) for entry in skipped] == [
        ("jsonl", "line 2"),
        ("jsonl", "line 3"),
    ]
    assert skipped[0]["cause"] == "It has no text."
    assert skipped[1]["record"] == "{broken"
    assert outcome.summary["skipped"] == 2
