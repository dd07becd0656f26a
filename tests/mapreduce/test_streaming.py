"""`streaming.job`, with real scripts."""

import json
import os
import sys
import tracemalloc
from collections import Counter
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import HowdahError, Runtime
from howdah_mapreduce import DataError, submit
from howdah_mapreduce.streaming import job, process, spec
from howdah_mapreduce.testing import run_job
from tests.support import SAMPLES, write

SUM = (SAMPLES / "scripts/sum.awk").read_text()
MEGABYTES = [b"%07d" % number + b"." * 92 for number in range(30_000)]


def declare(files=(), extra="", **commands):
    lines = [f"{role} = {json.dumps(command)}" for role, command in commands.items()]
    manifest = "\n".join(["[components.job]", 'type = "streaming.job"', *lines, extra])
    write("jobs/old", {"module.toml": manifest, **dict(files)})


def rehearse(records, **params):
    return run_job("old/job", records, repository="jobs", disturb=False, **params)


def run(inputs, id="old/job", **options):
    write("in", inputs)
    result = submit(id, "in", output="out", runtime=Runtime(workspace="jobs"), **options).wait()
    return result, [part.read_bytes() for part in sorted(Path("out").glob("part-*"))]


def test_a_map_only_job_passes_bytes_through():
    declare(mapper="cat")
    data = b"caf\xe9\t\xff\x00\t\n\n \x0b\x0c\x85 no tab\n"
    assert run({"a": data})[1] == [data]


def test_a_reducer_gets_all_its_lines_in_the_order_of_their_key_bytes():
    declare(reducer="cat")
    lines = [b"b\t1\t2", b"\xff\tx", b"a b\t1", b"a\x01\t1", b"10\t", b"9", b"a\tz", b""]
    in_order = [b"\t", b"10\t", b"9\t", b"a\tz", b"a\x01\t1", b"a b\t1", b"b\t1\t2", b"\xff\tx"]
    assert rehearse(lines).records == in_order


@pytest.mark.slow
def test_the_order_holds_across_each_reducer_when_memory_is_short():
    declare(reducer="cat")
    lines = [b"%d\t%b" % (number * 7919 % 50_000, b"." * 90) for number in range(100_000)]
    _, parts = run({"a": b"\n".join(lines)}, reducers=2, memory="4M", split_size="3M")
    keys = [[line.partition(b"\t")[0] for line in part.splitlines()] for part in parts]
    assert keys == [sorted(part) for part in keys]
    assert keys[0] and keys[1] and not set(keys[0]) & set(keys[1])
    assert Counter(b"".join(parts).splitlines()) == Counter(lines)


def test_the_combiner_gets_sorted_lines_each_time_its_buffer_fills(monkeypatch):
    monkeypatch.setattr(job, "_COMBINED_BYTES", 100_000)
    combiner = "sh -c 'echo reporter:counter:c,runs,1 >&2; awk -f sum.awk'"
    declare({"sum.awk": SUM}, combiner=combiner, reducer="cat")
    trial = rehearse([b"b\t1", b"a\t2"] * 30_000)
    totals = Counter()
    for key, number in map(bytes.split, trial.records):
        totals[key] += int(number)
    assert totals == {b"a": 60_000, b"b": 30_000}
    assert len(trial.records) == 2 * trial.counters["c.runs"] > 2


@pytest.mark.parametrize("command", ["./m.py", "m.py", "python3 m.py"])
def test_scripts_find_the_files_beside_them_and_cannot_change_the_module(command):
    script = """\
        #!/usr/bin/env python3
        import subprocess, helper
        open("data/new", "w").close()
        print(helper.WORD, open("data/word").read(), flush=True)
        subprocess.run(["./tool"], check=True)
    """
    files = {"m.py": script, "helper.py": "WORD = 1", "data/word": "2", "tool": "#!/bin/sh\necho 3"}
    declare(files, mapper=command)
    os.chmod("jobs/old/tool", 0o755)
    assert run({"a": "x"})[1] == [b"1 2\n3\n"]
    assert os.listdir(Runtime(workspace="jobs").folder("old") / "data") == ["word"]


def test_no_shell_reads_the_command():
    declare(mapper=r"""printf "%s|%s|%s\n" $HOME '#a b' \x""")
    assert rehearse([]).records == [rb"$HOME|#a b|\x"]


def test_the_environment(monkeypatch):
    monkeypatch.setenv("mapreduce_task_output_dir", "stale")
    names = "$mapreduce_task_ismap $mapred_task_partition $mapreduce_job_reduces"
    declare(
        mapper="sh -c 'echo ${mapreduce_map_input_file##*/} $(cat) $A $N " + names + "'",
        reducer=f"sh -c 'cut -f1; echo $mapreduce_task_output_dir {names} $mapreduce_task_id'",
        extra='env = { A = "x y" }\nparams = { N = 1 }\nreducers = 1',
    )
    _, (part,) = run({"a": "1\n2\n", "b": "3\n"}, params={"N": "07"})
    first, second, last = part.decode().splitlines()
    assert (first, second) == ("a 1 2 x y 7 true 0 1", "b 3 x y 7 true 0 1")
    assert last.startswith("false 0 1 task_") and last.endswith("_r_000000")


def test_reporter_lines_become_counters_and_the_rest_is_logged():
    script = r"""
        for n in $(seq 300); do echo reporter:counter:many,$n,1; done
        echo reporter:counter:g,a,b,5; echo reporter:counter:g,a,b,-2
        echo reporter:status:half way; echo reporter:counter:g,x,1.5; printf 'caf\351'
    """
    declare({"m.sh": script}, mapper="sh -c 'sh m.sh >&2'")
    result, parts = run({"a": "x", "b": "y"})
    assert parts == [b""]
    many = {f"many.{number}": 2 for number in range(1, 301)}
    assert result.counters == {**many, "g.a,b": 6, "reporter.status": 2, "reporter.malformed": 2}
    log = "".join(file.read_text() for file in Path(result.logs).iterdir())
    assert log == "Status: half way\nNot understood: reporter:counter:g,x,1.5\ncaf\\xe9\n" * 2


@pytest.mark.parametrize("role", spec.ROLES)
def test_a_failure_names_the_command_and_shows_the_end_of_its_stderr(role, howdah):
    declare({"bad.sh": "seq 1000 >&2; exit 3"}, **{"reducer": "cat", role: "sh bad.sh"})
    write("in", {"a": b"\n".join(MEGABYTES)})
    done = howdah("run", "old/job", "--workspace", "jobs", "-i", "in", "-o", "out", status=1)
    assert f"The {role} `sh bad.sh` exited with status 3" in done.stderr
    assert "| 999\n  | 1000\n" in done.stderr and "| 900" not in done.stderr
    assert "module: old from" in done.stderr
    assert "Traceback" not in done.stderr and "record:" not in done.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sh -c 'kill -9 $$'", "killed by signal 9"),
        ("./absent", "Put ./absent in the module"),
        ("./plain", "Start the file with a #! line"),
        ("./crlf", "LF line ends"),
        ("head -c 70000000 /dev/zero", "over 64 MiB"),
    ],
)
def test_other_failures(command, message):
    declare({"plain": "cat", "crlf": b"#!/bin/sh\r\ncat\r\n"}, mapper=command)
    with pytest.raises(DataError, match=message):
        rehearse([b"x"])


def test_a_command_may_stop_reading():
    declare(mapper="head -n 20000", reducer="head -n 1")
    assert rehearse(MEGABYTES).records == [MEGABYTES[0] + b"\t"]


def test_a_command_may_fill_both_its_outputs_before_it_reads():
    declare(mapper="sh -c 'seq 50000 >&2; seq 50000; cat'")
    assert rehearse(MEGABYTES).records[49_999:] == [b"50000", *MEGABYTES]


def test_on_empty_input_the_mapper_runs_and_the_reducer_does_not():
    declare(mapper="echo ran")
    assert rehearse([]).records == [b"ran"]
    declare(mapper="cat", reducer="echo ran")
    assert rehearse([]).records == []


def test_output_is_handed_on_as_it_comes():
    words = [sys.executable, "-c", "for _ in range(50_000): print('.' * 999)"]
    child = process.Process(words, ".", os.environ, list)
    tracemalloc.start()
    try:
        blocks = chain(child.send(b"\n" * 100_000), child.drain())
        assert sum(map(len, blocks)) == 50_000
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


def test_an_abandoned_command_is_ended():
    child = process.Process(["sh", "-c", "echo $$; exec sleep 600"], ".", os.environ, list)
    (pid,) = next(child.drain())
    del child
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


@given(st.lists(st.lists(st.sampled_from(b"a\r\n"), min_size=1).map(bytes)))
def test_lines_do_not_depend_on_how_the_pipe_cuts_them(chunks):
    cutter = process._LineCutter()
    lines = [line for chunk in chunks for line in cutter.feed(chunk)] + cutter.rest()
    assert lines == b"".join(chunks).splitlines()


def test_as_a_step_between_python_jobs():
    code = """
        from howdah_mapreduce import MapReduceJob

        class Before(MapReduceJob):
            def map(self, line):
                yield line, len(line)

        class After(MapReduceJob):
            def map(self, line):
                yield line.decode().upper()

        class All(MapReduceJob):
            steps = [Before, "old/job", After]
    """
    extra = '[components.all]\ntype = "mapreduce.job"\nclass = "job:All"'
    declare({"job.py": code, "sum.awk": SUM}, extra, reducer="awk -f sum.awk")
    assert run({"a": "né\nb\nné\n"}, "old/all")[1] == ["B\t1\nNÉ\t4\n".encode()]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "add a command"),
        ('mapper = "cat"\nreduce = "cat"', "reducer"),
        ('mapper = "cat"\ncombiner = "cat"', "map only"),
        ('mapper = "cat"\nreducers = 2', "map only"),
        ('reducer = "cat"\nreducers = 0', "reducers"),
        ('mapper = ["cat"]', "in a string"),
        ('mapper = "awk \'{"', "quote"),
        ('mapper = "cat"\nenv = "A=1"', "must be a table"),
        ('mapper = "cat"\nenv = { "A=" = 1 }', "Name a variable"),
        ('mapper = "cat"\nparams = { A = [] }', "Give it text"),
        ('mapper = "cat"\nparams = { top = 1 }', "can't be named top"),
    ],
)
def test_bad_declarations(table, message):
    declare(extra=table)
    with pytest.raises(HowdahError, match=message):
        Runtime(workspace="jobs").lookup("old/job")
