"""Real sandboxes, checked with Hadoop's own Java client and REST services."""

import getpass
import json
import os
import signal
import stat
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests

from howdah_hadoop.sandbox.control import Sandbox
from howdah_hadoop.versions import DEFAULT_LINE, built_in_lines
from howdah_hadoop.versions.jars import fetch_jars
from tests.hadoop.conftest import RunningSandbox, running_sandbox

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

TEXT = "the cat\nthe dog\na cat and the bird\n"
LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000"}


def rest(url, method="GET", **options):
    with requests.Session() as session:
        session.trust_env = False
        params = {"user.name": getpass.getuser(), **options.pop("params", {})}
        response = session.request(method, url, params=params, timeout=60, **options)
    response.raise_for_status()
    return response


def hdfs(box, op, path, method="GET", **options):
    url = f"{box.cluster.namenode}/webhdfs/v1/user/{getpass.getuser()}/{path}"
    return rest(url, method, params={"op": op}, **options)


def eventually(probe):
    """Return the first true value that the probe gives."""
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(requests.HTTPError):
            if value := probe():
                return value
        time.sleep(0.3)
    pytest.fail("The cluster never got there.")


def start_streaming(box, name, mapper, *options, line=DEFAULT_LINE, settings=()):
    """Submit a job with the ordinary Java client, and return the client's process."""
    hdfs(box, "CREATE", f"{name}/in", "PUT", data=TEXT)
    # Only the Java client of 3.4's Streaming needs a newer commons-cli than Hadoop 3.3 has.
    servers = built_in_lines()[DEFAULT_LINE].servers
    cli = {jar: sha for jar, sha in servers.items() if jar.startswith("commons-cli:")}
    command = box.java(
        "org.apache.hadoop.streaming.HadoopStreaming",
        *(f"-D{setting}" for setting in (f"mapreduce.job.name={name}", *settings)),
        *("-input", f"{name}/in", "-output", f"{name}/out", "-mapper", mapper, *options),
        jars=fetch_jars(built_in_lines()[line].client | cli),
    )
    with open(f"{name}.log", "wb") as log:
        return subprocess.Popen(command, stdout=log, stderr=log)


def application(box, name):
    apps = rest(f"{box.cluster.resourcemanager}/ws/v1/cluster/apps").json()["apps"] or {}
    return next((app for app in apps.get("app", []) if app["name"] == name), {})


def family(box):
    """Find the sandbox's processes by descent, which is not how the product finds them."""
    servers = [psutil.Process(pid) for pid in box.control.status().servers.values()]
    return [member for server in servers for member in (server, *server.children(recursive=True))]


def bound_addresses(box):
    """Read from the kernel what listens, as (main class, address, port)."""
    sockets = {}
    for table, state in {"tcp": "0A", "tcp6": "0A", "udp": "07", "udp6": "07"}.items():
        with suppress(FileNotFoundError):
            rows = map(str.split, Path("/proc/net", table).read_text().splitlines()[1:])
            sockets |= {f"socket:[{row[9]}]": row[1] for row in rows if row[3] == state}
    found = set()
    for process in family(box):
        with suppress(OSError, psutil.Error, IndexError):
            main = process.cmdline()[-1].rpartition(".")[2]
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with suppress(OSError, KeyError):
                    found.add((main, *sockets[os.readlink(descriptor)].split(":")))
    return found


def check_word_count(box, line):
    """Count words with two reducers, watch what listens, and ask the REST services afterwards."""
    reducer = "awk '{n[$1]++} END {for (w in n) print w, n[w]}'"
    mapper = "awk '{for (i = 1; i <= NF; i++) print $i}'"
    client = start_streaming(
        box, "count", mapper, "-reducer", reducer, "-numReduceTasks", "2", line=line
    )
    listeners = set()
    while client.poll() is None:
        listeners |= bound_addresses(box)
        time.sleep(0.5)
    assert client.returncode == 0, Path("count.log").read_text()
    output = "".join(hdfs(box, "OPEN", f"count/out/part-0000{n}").text for n in (0, 1))
    counts = {word: int(count) for word, count in map(str.split, output.splitlines())}
    assert counts == Counter(TEXT.split())

    assert {address for _, address, _ in listeners} <= LOOPBACK
    ports = Counter(main for main, _, _ in listeners)
    assert ports["MRAppMaster"] == 3  # Client RPC, web pages and the task listener.
    assert ports["NodeManager"] == 4 * box.cluster.nodes  # RPC, localizer, web and the shuffle.

    app = application(box, "count")
    job = app["id"].replace("application", "job")
    url = f"{box.cluster.historyserver}/ws/v1/history/mapreduce/jobs/{job}"
    history = eventually(lambda: rest(url).json()["job"])
    assert (history["state"], history["uberized"]) == ("SUCCEEDED", False)
    container = app["amContainerLogs"].split("/")[-2]
    url = f"http://{app['amHostHttpAddress']}/ws/v1/node/containerlogs/{container}/syslog"
    assert "MRAppMaster" in rest(url).text


def test_a_streaming_job_runs_and_all_listens_on_loopback(sandbox):
    check_word_count(sandbox, DEFAULT_LINE)


@pytest.mark.matrix
@pytest.mark.parametrize("line", [line for line in built_in_lines() if line != DEFAULT_LINE])
def test_every_other_line_runs_it_too(line, tmp_path, user_jars):
    with running_sandbox(tmp_path / "state", line) as box:
        info = rest(f"{box.cluster.resourcemanager}/ws/v1/cluster/info").json()["clusterInfo"]
        assert info["hadoopVersion"] == built_in_lines()[line].version
        check_word_count(box, line)


def test_two_applications_run_at_once_by_rest_and_can_be_killed(sandbox):
    apps = f"{sandbox.cluster.resourcemanager}/ws/v1/cluster/apps"
    ids = [rest(f"{apps}/new-application", "POST").json()["application-id"] for _ in range(2)]
    master = {"am-container-spec": {"commands": {"command": "sleep 600"}}, "priority": 10}
    resource = {"memory": 1024, "vCores": 1}
    for id in ids:
        rest(apps, "POST", json={"application-id": id, "resource": resource, **master})
    try:
        eventually(lambda: names(family(sandbox)).count("sleep") == 2)
        metrics = rest(apps.replace("apps", "metrics")).json()["clusterMetrics"]
        assert metrics["availableMB"] >= 2 * 1536
    finally:
        for id in ids:
            rest(f"{apps}/{id}/state", "PUT", json={"state": "KILLED"})
    eventually(lambda: "sleep" not in names(family(sandbox)))


def test_it_is_a_component_and_up_changes_nothing(sandbox, howdah):
    assert "sandbox/hadoop" in howdah("list", "--type", "hadoop.configuration").stdout
    before = json.loads(howdah("sandbox", "status", "--json").stdout)
    assert sandbox.cluster.resourcemanager in howdah("sandbox", "up").stdout
    assert "other options" in howdah("sandbox", "up", "--nodes", "2", status=2).stderr
    assert json.loads(howdah("sandbox", "status", "--json").stdout) == before
    assert stat.S_IMODE(sandbox.control.folder.stat().st_mode) == 0o700
    assert not list(sandbox.control.folder.glob("lib/*streaming*"))


def test_a_second_sandbox_from_a_killed_start_to_down(sandbox, howdah, tmp_path, monkeypatch):
    state = tmp_path / "Application Support"
    monkeypatch.setenv("HOWDAH_STATE", str(state))
    control = Sandbox("old")
    options = ["--name", "old", "--hadoop", "3.3", "--nodes", "2", "-D", "my.note=<a> & b"]
    options += ["-D", "yarn.resourcemanager.bind-host=0.0.0.0"]
    try:
        starting = subprocess.Popen([sys.executable, "-m", "howdah", "sandbox", "up", *options])
        eventually(lambda: len(control.status().servers) == 7)
        starting.kill()
        starting.wait()
        orphans = [psutil.Process(pid) for pid in control.status().servers.values()]
        assert "not ready" in howdah("sandbox", "status", status=1).stdout

        assert "Hadoop 3.3.6, 2 nodes" in howdah("sandbox", "up", *options).stdout
        assert not any(map(is_alive, orphans))
        assert "sandbox/old" in howdah("list").stdout
        box = RunningSandbox(control, control.status().cluster, state)
        assert "&lt;a&gt; &amp; b" in Path(box.cluster.configuration, "core-site.xml").read_text()
        assert "<a>" not in howdah("sandbox", "status", "--json").stdout
        members = run_a_task_that_never_ends(box)

        os.kill(control.status().servers["nodemanager1"], signal.SIGKILL)
        os.kill(control.status().servers["nodemanager2"], signal.SIGKILL)
        assert "lost nodemanager1, nodemanager2" in howdah("sandbox", "status", status=1).stdout
    finally:
        howdah("sandbox", "down", "--name", "old")
    assert not any(map(is_alive, members))
    assert not control.folder.exists()
    assert not Path(box.cluster.class_path.split(":")[0]).parent.parent.exists()
    assert "sandbox/old" not in howdah("list").stdout
    assert sandbox.control.status().is_up


def run_a_task_that_never_ends(box):
    """Return the sandbox's processes while it runs, having checked its queue and priority."""
    settings = [
        "mapreduce.job.queuename=second",
        "mapreduce.job.priority=7",
        "mapreduce.job.maps=1",
        # A job's own options must not let its application master off loopback.
        "yarn.app.mapreduce.am.admin-command-opts=--add-opens=java.base/java.lang=ALL-UNNAMED",
    ]
    client = start_streaming(box, "hang", "sleep 600", line="3.3", settings=settings)
    try:
        eventually(lambda: client.poll() or "sleep" in names(family(box)))
        assert client.returncode is None, Path("hang.log").read_text()
    finally:
        client.kill()
        client.wait()
    app = application(box, "hang")
    assert (app["queue"], app["priority"]) == ("second", 7)
    listeners = bound_addresses(box)
    assert "MRAppMaster" in {main for main, _, _ in listeners}
    assert {address for _, address, _ in listeners} <= LOOPBACK
    return family(box)


def names(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found.append(process.name())
    return found


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
