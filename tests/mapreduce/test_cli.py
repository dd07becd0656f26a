"""`howdah run`, `new`, and `show` and `check` of jobs."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import HOWDAH, SAMPLES, write

SLOW = """
class Job(MapReduceJob):
    seen = Counter()

    def map(self, line):
        self.seen.add(7)
        time.sleep(1)
        yield line
"""


def test_a_new_module_runs_checks_and_passes_its_test(howdah):
    howdah("new", "hello")
    write(".", {"in": "b a\n\nb\n"})

    done = howdah("run", "hello/count", "-i", "in")

    assert done.stdout == "a\t1\nb\t2\n"
    assert "hello from" in done.stderr
    assert "blank_lines: 1" in done.stderr
    assert "min_length: int, default 1" in howdah("show", "hello/count").stdout
    howdah("check")
    subprocess.run([sys.executable, "-m", "pytest", "-q", "hello"], check=True)
    assert "already here" in howdah("new", "hello", status=2).stderr
    assert "standard library" in howdah("new", "json", status=2).stderr


def test_json_without_an_output_holds_the_records(howdah):
    write(".", {"in": "b a b\n"})

    done = howdah("run", "wordcount/count", "--workspace", SAMPLES, "-i", "in", "--json")

    summary = json.loads(done.stdout)
    assert summary["records"] == ["a\t1", "b\t2"]
    assert summary["counters"] == {"blank_lines": 0}
    assert summary["modules"]["wordcount"].keys() == {"repository", "commit", "tree", "dirty"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Pass -i PATH"),
        (["in"], "write -i in"),
        (["-i", "in", "-o", "out", "in"], "in belongs to no option"),
        (["-i", "in", "-o", "-", "--detach"], "can't print"),
        (["-i", "nowhere"], "matches no file"),
        (["-i", "s3://bucket/key"], "Unknown file system 's3'"),
        (["-i", "in", "-p", "x"], "-p x=VALUE"),
        (["-i", "in", "--memory", "512"], "such as 512M"),
        (["-i", "in", "--memory", "lots"], "no size"),
        (["-i", "in", "--reducers", 0], "from 1 to"),
        (["-i", "in", "--workers", 0], "from 1 to"),
        (["-i", "in", "--encoding", "hex"], "Unknown encoding"),
        (["-i", "in", "--queue", "q"], "--on"),
        (["-i", "in", "--on", "m/job"], "needs a cluster"),
        (["-i", "in", "-o", "in/out"], "Can't create the output"),
        (["-i", "in", "-o", "m", "--overwrite"], "did not write"),
    ],
)
def test_bad_usage(howdah, job, arguments, message):
    job("class Job(MapReduceJob): pass")
    write(".", {"in": "a\n"})

    done = howdah("run", "m/job", *arguments, status=2)

    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Older ones evaluate annotations at once.")
def test_an_annotation_may_name_what_only_a_type_checker_imports(howdah, job):
    job("class Job(MapReduceJob):\n    _table: Unimported\n    least: int = 1")

    assert "least: int, default 1" in howdah("show", "m/job").stdout


def test_check_names_every_bad_job(howdah, job):
    table = '[components.%s]\ntype = "mapreduce.job"\n%s\n'
    others = table % ("key", 'clas = "job:Job"') + table % ("file", 'class = "job.py"')
    job("class Job(MapReduceJob): combine = lambda self, key, values: 1", others)

    report = howdah("check", status=2).stderr

    assert "needs a `reduce`" in report
    assert "Did you mean 'class'" in report
    assert '"FILE:CLASS"' in report


@pytest.mark.parametrize(
    ("arguments", "records"),
    [
        ("m/job -i a b --workers 1", "a b"),
        ("m/job --input=a b -i c", "a b c"),
        ("m/job -ia b", "a b"),
        ("-i a m/job -i b c", "a b c"),
        ("m/job -i _SUCCESS a b", "a b"),
        ("m/job -i _SUCCESS -i a", "_SUCCESS a"),
        ("m/job -i a -o - --on local", "a"),
    ],
)
def test_ways_to_name_inputs_and_to_print(howdah, job, arguments, records):
    job("class Job(MapReduceJob): pass")
    write(".", {name: f"{name}\n" for name in ("a", "b", "c", "_SUCCESS")})

    done = howdah("run", *arguments.split())

    assert sorted(done.stdout.split()) == records.split()
    assert ("Left out 1 name starting with _" in done.stderr) == ("_SUCCESS a" in arguments)
    assert howdah("runs").stdout.endswith("  (printed)\n")
    assert not Path("-").exists()


def test_a_missing_folder_or_module_is_put_in_plain_words(howdah, job):
    assert f"Searched: {Path.cwd()}." in howdah("list").stderr
    job("class Job(MapReduceJob): pass")
    howdah("run", "m/job", "-i", "m/job.py")

    refusal = howdah("report", "last", "-o", "no/page.html", status=2).stderr

    assert refusal == f"Error: Can't use {Path.cwd()}/no/page.html: No such file or directory.\n"


def test_a_rerun_refuses_to_print(howdah, job):
    job("class Job(MapReduceJob): pass")
    howdah("run", "m/job", "-i", "m/job.py")

    assert "Name a folder" in howdah("rerun", "last", "-o", "-", status=2).stderr
    assert not Path("-").exists()


def test_a_closed_pipe_is_no_error():
    write(".", {"in": "line\n" * 100_000})
    command = [*HOWDAH, "run", "sort/sort", "--workspace", SAMPLES, "-i", "in"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    assert process.stdout.readline() == "line\t\n"
    process.stdout.close()

    assert process.communicate()[1].splitlines()[-1].startswith("Read 100,000 records")
    assert process.returncode == 0


def test_a_run_outlives_its_reader_and_a_listing_does_not(job):
    job("class Job(MapReduceJob): pass")
    reader, writer = os.pipe()
    os.close(reader)

    run = [*HOWDAH, "run", "m/job", "-i", "m/job.py", "-o", "out", "--json"]
    ran = subprocess.run(run, stdout=writer, stderr=writer)
    listed = subprocess.run([*HOWDAH, "runs"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)

    assert (ran.returncode, Path("out/_SUCCESS").exists()) == (0, True)
    assert (listed.returncode, listed.stderr) == (141, b"")


@pytest.mark.slow
def test_a_pipe_gets_plain_lines_with_live_counters(howdah, job):
    job(SLOW)
    write(".", {"in": "a\n"})

    progress = howdah("run", "m/job", "-i", "in").stderr

    assert "map 0% seen=7\n" in progress
    assert "\x1b" not in progress


@pytest.mark.slow
def test_a_terminal_gets_a_bar(job):
    job(SLOW)
    write(".", {"in": "a\n"})
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm"}

    subprocess.run([*HOWDAH, "run", "m/job", "-iin", "-oout"], stderr=theirs, env=env, check=True)

    shown = os.read(ours, 1 << 16).decode()
    assert "━" in shown
    assert "seen=7" in shown
    assert Path("out/part-00000").read_text() == "a\n"


def test_debug_stops_in_the_failing_frame(howdah, job):
    job("class Job(MapReduceJob):\n    def map(self, line):\n        yield 1 / len(line)")
    write(".", {"in": "a\n\n"})

    done = howdah("run", "m/job", "-i", "in", "--debug", input="p ('seen', line)\nq\n", status=1)

    assert "('seen', '')" in done.stdout
    assert (done.stdout + done.stderr).count("ZeroDivisionError") == 1
    assert "ZeroDivisionError" in howdah("status", "last").stdout


def test_a_breakpoint_asks_for_debug(howdah, job):
    job("class Job(MapReduceJob):\n    def map(self, line):\n        breakpoint()")

    assert "with --debug" in howdah("run", "m/job", "-i", "m/job.py", status=1).stderr


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("1 / 0", 1)])
def test_a_read_only_folder_that_a_job_leaves_is_cleared_away(job, ending, status):
    source = f"""
        class Job(MapReduceJob):
            def setup_map(self):
                os.makedirs("unpacked/inner")
                os.chmod("unpacked", 0o500)
                {ending}
    """
    job(source)
    (temporary := Path("tmp").absolute()).mkdir()
    as_a_user = ["unshare", "--map-user=1000"] * (os.geteuid() == 0)  # Nothing stops root.

    done = subprocess.run(
        [*as_a_user, *HOWDAH, "run", "m/job", "-i", "m/job.py"],
        env={**os.environ, "TMPDIR": str(temporary)},
    )

    assert (done.returncode, list(temporary.iterdir())) == (status, [])


def test_profile_names_the_slow_function(howdah, job):
    job("class Job(MapReduceJob):\n    def map(self, line):\n        time.sleep(0.1)")
    write(".", {"in": "a\n"})

    lines = howdah("run", "m/job", "-i", "in", "--profile").stderr.splitlines()

    assert "time.sleep" in lines[next(n for n, s in enumerate(lines) if "function" in s) + 1]


@pytest.mark.parametrize(
    ("record", "printed"), [("{'n': line}", "n\n1\n1\n1\n"), ("(line, 2)", "1,2\n" * 3)]
)
def test_printed_csv_has_one_header_and_every_row(howdah, job, record, printed):
    job(f"class Job(MapReduceJob): output_format = 'csv'; map = lambda self, line: [{record}]")
    write(".", {"in": "1\n1\n1\n"})

    assert howdah("run", "m/job", "-i", "in", "--split-size", 1).stdout == printed


def test_compressed_records_are_printed_plain(howdah, job):
    job("class Job(MapReduceJob): compression = 'gzip'")
    write(".", {"in": "a\nb\n"})

    assert howdah("run", "m/job", "-i", "in").stdout == "a\nb\n"


def test_a_cache_or_state_among_other_files_leaves_them_alone(howdah, job):
    job("class Job(MapReduceJob): pass")
    theirs = {"project/.git/HEAD": "a", "code/app/main.py": "b", "claims/2026.pdf": "c"}
    shared = write("scratch", theirs).absolute()
    env = {"HOWDAH_CACHE": shared, "HOWDAH_STATE": shared}

    howdah("run", "m/job", "-i", "m/job.py", env=env)
    howdah("cache", "prune", "--days", 0, env=env)
    howdah("runs", "prune", "--days", 0, env=env)

    assert {name: (shared / name).read_text() for name in theirs} == theirs


def test_secrets_stay_out_of_skipped_records_cut_messages_and_kept_code(howdah, job):
    source = """
        class Job(MapReduceJob):
            token: Secret
            db_pass: str
            fold = sum

            def map(self, line):
                if line == "skip":
                    raise BadRecord(f"Not found: {self.token.reveal()}")
                yield "https://example.com/" + "a" * 40 + self.token.reveal()
    """
    job(source, '[components.prod]\ntype = "hadoop.configuration"\n')
    token = "t0ken-0123456789abcdefghijklmnopqrstuvwxyz"
    site = '<configuration><xi:include href="../keys.xml"/></configuration>'
    write(".", {"skip": "skip\n", "cut": "a\n", "m/prod/core-site.xml": site, "m/keys.xml": token})
    run = ["run", "m/job", "-p", "token=env:T", "-p", f"db_pass={token}", "--skip-bad", 1]

    howdah(*run, "-i", "skip", "-o", "out", env={"T": token})
    failed = howdah(*run, "-i", "cut", env={"T": token}, status=1)

    assert "aaa[secret]" in failed.stderr
    files = [*Path("out").rglob("*"), *Path(os.environ["HOWDAH_STATE"]).rglob("*")]
    assert [file for file in files if file.is_file() and b"t0ken-0" in file.read_bytes()] == []
