"""`howdah cluster check`."""

import json
import shutil
import socket
import sys

import pytest

from howdah import HowdahError
from howdah_hadoop.check import Subject, _java
from howdah_hadoop.versions.line import built_in_lines
from tests.hadoop.sites import site_of
from tests.support import write

CHECKS = ["configuration", "HDFS", "YARN", "version", "queue", "Java", "Python"]


@pytest.fixture
def check(howdah):
    """Check the cluster whose site files are in work/c/it, and return the findings."""

    def check(*options, keys=""):
        write("work/c", {"module.toml": f'[components.it]\ntype = "hadoop.configuration"\n{keys}'})
        done = howdah(
            "cluster", "check", "c/it", "--workspace", "work", "--json", *options, status=2
        )
        findings = json.loads(done.stdout)
        assert list(findings) == CHECKS
        failed = {name: it["text"] for name, it in findings.items() if it["status"] == "failed"}
        assert f"failed these checks: {', '.join(failed)}." in done.stderr
        return failed

    return check


@pytest.fixture
def site_files(sandbox):
    shutil.copytree(sandbox.cluster.configuration, "work/c/it")


def test_a_configuration_that_is_not_for_yarn_stops_the_rest(check):
    write("work/c/it", {"core-site.xml": site_of({})})
    (text,) = check().values()
    assert "Set it to yarn in mapred-site.xml" in text


@pytest.mark.slow
def test_servers_that_are_down_are_each_reported(check):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        site = {
            "fs.defaultFS": f"hdfs://{address}",
            "dfs.namenode.http-address": address,
            "yarn.resourcemanager.webapp.address": address,
            "mapreduce.framework.name": "yarn",
        }
        write("work/c/it", {"core-site.xml": site_of(site)})
        failed = check()
    assert list(failed) == ["HDFS", "YARN"]
    assert all(address in text for text in failed.values())


def test_the_java_of_each_node_is_judged_by_the_line():
    def judged(*releases):
        subject = Subject(None, None, None)
        subject.line = built_in_lines()["3.5"]
        subject.answers = [(f"n{n}", f'openjdk version "{it}"') for n, it in enumerate(releases)]
        return _java(subject)

    assert "Java 17 and 21, within" in judged("21.0.1", "17")
    assert "Java 17 and 25, newer than" in judged("17.0.9", "25")
    with pytest.raises(HowdahError, match=r"n1 get Java 8, and Hadoop 3\.5 needs Java 17 to 21"):
        judged("17", "1.8.0_392")


@pytest.mark.cluster
def test_the_sandbox_passes(sandbox, howdah):
    lines = howdah("cluster", "check", "sandbox/hadoop", "--queue", "second").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["ok", name] for name in CHECKS]
    assert sandbox.cluster.version in lines[3]
    assert "second ran a probe on localhost" in lines[4]
    assert sys.platform in lines[6].lower()


@pytest.mark.cluster
def test_a_wrong_pin_or_queue_is_named(site_files, check):
    assert "Change the pin to 3.4" in check(keys='version = "3.3"')["version"]
    assert "Did you mean 'second'?" in check("--queue", "secnd")["queue"]


@pytest.mark.cluster
def test_a_python_that_the_nodes_lack_is_named(site_files, check):
    (text,) = check(keys='python = "python0"').values()
    assert text.startswith("On localhost: 'python0' is missing")
