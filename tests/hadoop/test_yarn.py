"""One eventful job on the sandbox, and all that must be true of it."""

import io
import json
import logging
import tarfile
from logging.handlers import BufferingHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from howdah import Runtime
from howdah_hadoop.yarn.rest import listed
from howdah_mapreduce import submit
from tests.hadoop.yarn_support import (
    application,
    applications_of,
    cluster_module,
    eventually,
    hdfs_of,
    history,
    job_module,
    surroundings,
)
from tests.support import GitRepository, write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

SECRET = "hunter2-is-the-secret"
ODD = "hdfs:///tmp/yarn odd, 'é' \"name\" %41#${x}"
LARGE = 9 << 20

JOB = """
    import signal, subprocess
    from importlib.util import find_spec
    from tools import VERSION
    import tools

    class Job(MapReduceJob):
        table: Path
        gate: str
        output_format = "jsonl"
        lines = Counter()
        labels = Counters()

        def partition(self, key, reducers):
            return 0

        def setup_map(self):
            print("reporter:counter:forged,by print,1", file=sys.stderr)
            os.write(1, b"\\x7f\\xff\\xff\\xff said on descriptor 1\\n")
            os.system("echo reporter:counter:forged,by a child,1 >&2")

        def map(self, line):
            self.lines.add(1)
            for n in range(100):
                self.labels.add(f"{line}, {n}")
            yield "words", line
            if line == "a" and self.task.attempt == 1:
                raise TransientError("Not yet.")
            if line == "b" and self.task.attempt == 1:
                os.kill(os.getpid(), signal.SIGKILL)
            if line == "a":
                yield "large", "x" * (9 << 20)
                yield "facts", self.facts()

        def facts(self):
            folder = Path(tools.__path__[0])
            return {
                "version": VERSION,
                "script": subprocess.check_output([folder / "hello.sh"], text=True),
                "link": [os.readlink(folder / "alias"), (folder / "alias").read_text()],
                "files": sorted(os.listdir(Path(__file__).parent)),
                "table": [self.table.name, self.table.read_text()],
                "site-packages": [path for path in sys.path if "-packages" in path],
                "property": os.environ["my_setting"],
                "bytecode": os.path.exists(find_spec("howdah.embedded").cached),
            }

        def reduce(self, key, values):
            yield key, len(values[0]) if key == "large" else sorted(values)

        def finish_reduce(self):
            # Slow, but not hung, in a reducer that gets no record.
            started = time.monotonic()
            while self.task.number == 1 and (
                time.monotonic() < started + 10 or not os.path.exists(self.gate)
            ):
                self.labels.add("waits")
                time.sleep(0.2)
            yield "finished", self.task.number
"""


@pytest.fixture(scope="module")
def job(shared_sandbox, tmp_path_factory):
    messages, log = BufferingHandler(1000), logging.getLogger("howdah")
    level = log.level
    log.addHandler(messages)
    log.setLevel(logging.INFO)
    with surroundings(shared_sandbox, tmp_path_factory.mktemp("job")):
        run, repo = _start(shared_sandbox)
        try:
            eventually(lambda: run.poll() or applications_of(shared_sandbox, run.id))
            repo.commit({"tools/__init__.py": "VERSION = 2"})
            eventually(lambda: run.poll() or run.progress.phase == "reduce")
            live = run.progress
            Path("gate").touch()
            result = run.wait()
        finally:
            run.kill()
            log.removeHandler(messages)
            log.setLevel(level)
    hdfs = hdfs_of(shared_sandbox)
    parts = [hdfs.open(f"{result.output}/{name}").read().splitlines() for name in result.files]
    return SimpleNamespace(
        result=result,
        live=live,
        parts=[list(map(json.loads, part)) for part in parts],
        facts=dict(map(json.loads, parts[0]))["facts"][0],
        said=[record.getMessage() for record in messages.buffer],
        id=result.details["applications"][0],
        hdfs=hdfs,
    )


def _start(sandbox):
    repo = GitRepository("repo")
    site = cluster_module(sandbox, {"fs.s3a.secret.key": SECRET})
    declaration = site.pop("clusters/module.toml")
    write(repo, {name.replace("clusters/", "job/"): text for name, text in site.items()})
    write(repo, job_module(JOB, manifest=f'requires = ["tools"]\n{declaration}'))
    tools = {"module.toml": "", "__init__.py": "VERSION = 1", "hello.sh": "#!/bin/sh\necho hello"}
    write(repo.path / "tools", {**tools, "data/text": "linked"})
    (repo.path / "tools/hello.sh").chmod(0o755)
    (repo.path / "tools/alias").symlink_to("data/text")
    repo.commit()
    write(".", {"a, table é.txt": "rows"})
    hdfs_of(sandbox).write(f"{ODD}/in", b"a\nb\n")
    run = submit(
        "job/run",
        f"{ODD}/in",
        output=f"{ODD}/out",
        params={"table": "a, table é.txt", "gate": str(Path("gate").absolute())},
        runtime=Runtime(repo.url),
        on="job/own",
        reducers=2,
        split_size=2,
        queue="second",
        priority=99,
        properties={
            "my.setting": "<a & b>",
            "mapreduce.task.timeout": "8000",
            "mapreduce.task.timeout.check-interval-ms": "200",
        },
    )
    return run, repo


def test_retried_tasks_count_once_and_a_slow_empty_reducer_lives(job, shared_sandbox):
    first, second = job.parts
    assert dict(first) | {"facts": None} == {
        "words": ["a", "b"],
        "large": LARGE,
        "facts": None,
        "finished": 0,
    }
    assert second == [["finished", 1]]
    assert job.result.counters["lines"] == 2
    assert [job.result.counters[f"labels.{w}, {n}"] for w in "ab" for n in range(100)] == [1] * 200
    told = history(shared_sandbox, job.id)["job"]
    assert (told["failedMapAttempts"], told["failedReduceAttempts"]) == (2, 0)
    assert not told["uberized"]


def test_the_output_holds_nothing_else_and_the_run_leaves_nothing(job):
    names = [entry.path.rpartition("/")[2] for entry in job.hdfs.children(job.result.output)]
    assert names == ["_SUCCESS", "_howdah.json", "part-00000.jsonl", "part-00001.jsonl"]
    assert not job.hdfs.stat(f"{job.hdfs.home()}/.howdah/runs/{job.result.id}")


def test_modules_and_side_files_arrive_as_they_were_resolved(job):
    assert job.facts["version"] == 1
    assert job.facts["script"] == "hello\n"
    assert job.facts["link"] == ["data/text", "linked"]
    assert job.facts["table"] == ["a, table é.txt", "rows"]


def test_a_task_has_bytecode_and_none_of_the_nodes_packages(job):
    assert job.facts["bytecode"]
    assert job.facts["site-packages"] == []


def test_secrets_stay_behind(job, shared_sandbox):
    assert job.facts["files"] == ["job.py"]
    [name] = (name for name in job.result.details["uploaded"] if name.startswith("module-job"))
    archive = job.hdfs.open(f"{job.hdfs.home()}/.howdah/archives/{name}").read()
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        assert tar.getnames() == [".", "./job.py"]
    properties = json.dumps(history(shared_sandbox, job.id, "/conf"))
    assert "my.setting" in properties and SECRET not in properties


def test_choices_reach_yarn_and_a_lowered_priority_is_told(job, shared_sandbox):
    app = application(shared_sandbox, job.id)
    assert (app["queue"].removeprefix("root."), app["priority"]) == ("second", 10)
    assert any("lowered the priority from 99 to 10" in line for line in job.said)
    assert job.facts["property"] == "<a & b>"


def test_progress_counters_and_the_tracking_url_show_while_it_runs(job):
    assert (job.live.phase, job.live.counters) == ("reduce", {"lines": 2})
    assert job.id in job.result.details["tracking_url"]
    assert any(job.result.details["tracking_url"] in line for line in job.said)


def test_maps_run_where_their_data_is(job, shared_sandbox):
    assert (job.result.details["data_local_maps"], job.result.details["maps"]) == (2, 2)
    assert "2 of 2 maps ran on a host with their data." in job.said
    assert _counters(job, shared_sandbox)["DATA_LOCAL_MAPS"] == 2


def test_what_a_job_prints_reaches_its_logs_and_nothing_else(job, shared_sandbox):
    logs = {path.stem: path.read_bytes() for path in Path(job.result.logs).glob("step*")}
    assert sorted(logs) == ["step1-map0-attempt1", "step1-map0-attempt2", "step1-map1-attempt2"]
    for said in (b"by print", b"said on descriptor 1", b"by a child"):
        assert all(said in log for log in logs.values())
    assert b"Not yet." in logs["step1-map0-attempt1"]
    assert not {"by print", "by a child"} & _counters(job, shared_sandbox).keys()


def _counters(job, sandbox):
    groups = history(sandbox, job.id, "/counters")["jobCounters"]["counterGroup"]
    return {it["name"]: it["totalCounterValue"] for g in groups for it in listed(g["counter"])}
