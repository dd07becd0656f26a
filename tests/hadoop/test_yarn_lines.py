"""Other lines of Hadoop, and clusters that are set up otherwise than the shared sandbox."""

import os
import re
import signal
import tarfile
from pathlib import Path

import pytest

from howdah_hadoop.versions import DEFAULT_LINE, built_in_lines
from howdah_mapreduce import submit
from tests.hadoop.conftest import running_sandbox
from tests.hadoop.test_yarn_failures import check_a_fault_is_reported_as_locally
from tests.hadoop.yarn_support import eventually, hdfs_of, job_module, lines_of, run_job
from tests.support import SAMPLES, run_howdah, write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

SECOND_LINE = "3.5"


def check_word_count(on, line, *options):
    write(".", {"words.txt": "a b\nb\n"})
    command = ["run", "wordcount/count", "-i", "words.txt", "-o", line, "--json", "--on", on]
    done = run_howdah(*command, "--workspace", SAMPLES, *options)
    assert lines_of(line) == ["a\t1", "b\t2"]
    assert f'"hadoop": "{built_in_lines()[line].version}"' in done.stdout


def test_one_home_serves_two_lines_and_log_aggregation_hides_no_fault(sandbox):
    settings = {"yarn.log-aggregation-enable": "true"}
    with running_sandbox(sandbox.state, SECOND_LINE, "other", settings=settings) as other:
        check_a_fault_is_reported_as_locally(other, "sandbox/other")
        write(".", {"howdah.toml": ""})
        check_word_count("sandbox/other", SECOND_LINE)
        check_word_count("sandbox/hadoop", DEFAULT_LINE)


@pytest.mark.matrix
@pytest.mark.parametrize("line", sorted(built_in_lines().keys() - {DEFAULT_LINE, SECOND_LINE}))
def test_every_other_line_counts_words(line, user_jars):
    with running_sandbox(os.environ["HOWDAH_STATE"], line):
        check_word_count("sandbox/hadoop", line)


@pytest.mark.matrix
def test_a_cluster_that_takes_no_jobs_over_rest_is_told_by_its_setting(user_jars):
    key = "yarn.webapp.enable-rest-app-submissions"
    write(".", job_module("class Job(MapReduceJob): pass"))
    with running_sandbox(os.environ["HOWDAH_STATE"], settings={key: "false"}):
        assert f"set {key} to true" in run_job(status=2).stderr


STUCK_ONCE = """
    class Job(MapReduceJob):
        note: str
        fold = sum

        def map(self, line):
            if not os.path.exists(self.note):
                Path(self.note).write_text(os.environ["LOCAL_DIRS"])
                time.sleep(600)
            yield line, 1
"""


@pytest.mark.matrix
def test_a_lost_node_is_survived_with_mapreduces_jars_in_hdfs(user_jars):
    write(".", {**job_module(STUCK_ONCE), "in.txt": "line\n"})
    note = Path("note").absolute()
    settings = {
        "yarn.nm.liveness-monitor.expiry-interval-ms": "6000",
        "yarn.client.nodemanager-connect.max-wait-ms": "3000",
        "yarn.client.nodemanager-connect.retry-interval-ms": "500",
    }
    with running_sandbox(os.environ["HOWDAH_STATE"], nodes=2, settings=settings) as box:
        options = {"params": {"note": str(note)}, "properties": _framework_archive(box)}
        run = submit("job/run", "in.txt", output="out", on="sandbox/hadoop", **options)
        try:
            folders = eventually(lambda: run.poll() or (note.exists() and note.read_text()))
            node = re.search(r"nodemanager\d", str(folders))[0]
            os.kill(box.control.status().servers[node], signal.SIGKILL)
            run.wait()
        finally:
            run.kill()
    assert lines_of() == ["line\t1"]


def _framework_archive(box):
    with tarfile.open("framework.tar", "w", dereference=True) as tar:
        for number, entry in enumerate(entries := box.cluster.class_path.split(":")):
            tar.add(entry.removesuffix("/*"), str(number))
    with open("framework.tar", "rb") as content:
        hdfs_of(box).write("/apps/framework.tar", content)
    class_path = (f"$PWD/mr/{n}{'/*' * it.endswith('*')}" for n, it in enumerate(entries))
    return {
        "mapreduce.application.framework.path": "/apps/framework.tar#mr",
        "mapreduce.application.classpath": ",".join(class_path),
        "yarn.application.classpath": "/nowhere",
    }
