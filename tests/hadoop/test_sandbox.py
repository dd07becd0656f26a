"""The sandbox's parts that need no running Hadoop."""

import os
import subprocess
import sys
from contextlib import contextmanager
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah_hadoop.sandbox import processes
from howdah_hadoop.sandbox.control import Sandbox
from howdah_hadoop.sandbox.java import find_java
from howdah_hadoop.sandbox.site import write_site_files
from howdah_hadoop.versions import built_in_lines


@contextmanager
def member_of(sandbox, code):
    """Run Python as if the sandbox had started it, and wait for the line that it prints."""
    env = os.environ | {processes.MARK: processes.mark_of(sandbox.folder)}
    command = [sys.executable, "-uc", f"{code}; import sys; sys.stdin.read()"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        yield child, child.stdout.readline().decode().strip()


def test_down_ends_its_own_processes_and_no_others():
    ours, other = Sandbox(), Sandbox("other")
    unmarked_child = "import subprocess; subprocess.Popen(['/bin/cat'], env={}); print()"
    with member_of(ours, unmarked_child) as (member, _), member_of(other, "print()") as (spared, _):
        assert len(processes.processes(ours.folder)) == 2
        assert ours.down()
        assert member.stdout.read() == b""  # Its child, which shares this pipe, has ended too.
        assert (member.wait(), spared.poll()) == (-9, None)
    assert not ours.down()


@pytest.mark.parametrize(("host", "exposed"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_the_check_at_the_start_sees_a_wildcard_listener(host, exposed):
    code = f"import socket; s = socket.create_server(({host!r}, 0)); print(s.getsockname()[1])"
    with member_of(Sandbox(), code) as (_, port):
        assert processes.exposed_addresses(Sandbox().folder) == [f"{host}:{port}"] * exposed


def test_the_files_of_a_dead_sandbox_are_reported_and_removed(howdah):
    folder = Sandbox().folder
    (folder / "data/archive").mkdir(parents=True)
    (folder / "data/archive/file").touch()
    (folder / "data/archive").chmod(0o500)
    (folder / "cluster.json").write_text('{"compo')
    assert howdah("sandbox", "status", status=1).stdout == "sandbox/hadoop is down.\n"
    howdah("sandbox", "down")
    assert not folder.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--hadoop", "1.2"], "not in the version map"),
        (["--hadoop", "3.4.1"], "runs Hadoop 3.4.2, not 3.4.1"),
        (["--name", "../x"], "can't name a sandbox"),
        (["-D", "novalue"], "KEY=VALUE"),
        (["--nodes", "0"], "--nodes"),
        (["--offline"], "not in the cache"),
    ],
)
def test_bad_options_start_nothing(howdah, options, message):
    assert message in howdah("sandbox", "up", *options, status=2).stderr
    assert not Sandbox().folder.exists()


@pytest.mark.cluster
@pytest.mark.slow
def test_a_server_that_stops_is_named_with_its_cause(user_jars):
    sandbox = Sandbox()
    with pytest.raises(HowdahError, match=r"(?s)resourcemanager stopped.*NoScheduler.*\.log"):
        sandbox.up(settings={"yarn.resourcemanager.scheduler.class": "NoScheduler"})
    assert not processes.processes(sandbox.folder)
    assert (sandbox.folder / "logs/resourcemanager.log").exists()
    sandbox.down()


@pytest.mark.slow
def test_an_unsuitable_java_is_named():
    line = msgspec.structs.replace(built_in_lines()["3.4"], java=(5, 6))
    with pytest.raises(HowdahError, match=r"need Java 5 to 6, but this machine has Java \d+ at"):
        find_java(line)


@given(value=st.text())
def test_a_setting_stays_text_or_is_refused(tmp_path_factory, value):
    folder = tmp_path_factory.getbasetemp() / "site"
    try:
        write_site_files(folder, {"dfs.note": value})
    except HowdahError:
        assert not value.isprintable()
    else:
        assert ElementTree.parse(folder / "hdfs-site.xml").findtext("property/value") == value


def test_the_hook_of_every_start_imports_no_library():
    code = (
        "import sys, howdah.plugins, howdah.repository, howdah.folders; before = set(sys.modules)\n"
        "import howdah_hadoop.plugin as plugin; assert plugin.howdah_repositories() == []\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert set(done.stdout.split()) - sys.stdlib_module_names == {"howdah_hadoop"}
