"""HDFS itself, in the sandbox."""

import errno
import io
import json
import socket
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_hadoop.connect import connect
from howdah_hadoop.hdfs import Hdfs
from tests.hadoop.relay import relay_to
from tests.hadoop.yarn_support import set_modified
from tests.mapreduce.filesystem_contract import DATA, FileSystemContract, read

pytestmark = pytest.mark.cluster


@pytest.fixture
def fs(sandbox):
    return connect(sandbox.cluster.hdfs, Runtime(), None)


@pytest.fixture
def root(fs):
    folder = fs.absolute(f"/tests/{uuid.uuid4().hex}")
    fs.make_folder(folder)
    yield folder
    fs.remove(folder)


@pytest.fixture
def relay(sandbox):
    with relay_to(sandbox.cluster.namenode) as relay:
        yield relay


@pytest.fixture
def relayed(fs, relay):
    """The same file system, seen through the relay."""
    return Hdfs(fs.authority, [relay.url], fs.user, pauses=[0] * 5)


@pytest.fixture
def file(fs, root):
    fs.write(f"{root}/file", DATA)
    return f"{root}/file"


def remote(exception, message, status=403):
    body = {"RemoteException": {"exception": exception, "message": message}}
    return status, json.dumps(body).encode()


class TestContract(FileSystemContract):
    pass


def test_hadoop_sees_the_same_names_and_times(sandbox, fs, root):
    name = "a b+c;d%41#é"
    fs.write(f"{root}/{name}", b"x")
    set_modified(fs, f"{root}/{name}", 1_700_000_000_123)
    status = fs.status(f"{root}/{name}")
    assert (status.modified_ms, status.owner, status.permission) == (1700000000123, fs.user, 0o644)
    assert sandbox.fs("-stat", "%n %Y %u", f"{root}/*") == f"{name} 1700000000123 {fs.user}\n"


def test_home(sandbox, fs):
    assert fs.home() == f"{sandbox.cluster.hdfs}/user/{fs.user}"


def test_the_umask_applies(fs, root):
    Hdfs(fs.authority, fs.urls, fs.user, umask=0o027).write(f"{root}/file", b"x")
    Hdfs(fs.authority, fs.urls, fs.user, umask=0o027).make_folder(f"{root}/folder")
    assert [status.permission for status in fs.statuses(root)] == [0o640, 0o750]


def test_a_private_folder_is_its_owners_alone(fs, root):
    fs.make_folder(f"{root}/above/private", private=True)
    fs.make_folder(f"{root}/open")
    fs.make_folder(f"{root}/open", private=True)
    modes = [fs.status(f"{root}/{name}").permission for name in ["above", "above/private", "open"]]
    assert modes == [0o755, 0o700, 0o700]
    with pytest.raises(PermissionError, match=f"private to guest, but belongs to {fs.user}"):
        Hdfs(fs.authority, fs.urls, "guest").make_folder(f"{root}/open", private=True)


def test_permission_errors_name_the_user_and_the_path(fs, root, file):
    guest = Hdfs(fs.authority, fs.urls, "guest")
    fs.set_permission(file, 0o600)
    for action in [
        lambda: read(guest, file),
        lambda: guest.write(file, DATA * 10),
        lambda: guest.remove(file),
        lambda: guest.rename(file, f"{root}/other"),
    ]:
        with pytest.raises(PermissionError, match=r"user=guest.*HADOOP_USER_NAME") as caught:
            action()
        assert caught.value.filename == file


def test_safe_mode_is_named(sandbox, fs, root, file):
    with sandbox_in_safe_mode(sandbox):
        for action in [lambda: fs.write(file, b"x"), lambda: fs.make_folder(f"{root}/new")]:
            with pytest.raises(OSError, match="HDFS is in safe mode") as caught:
                action()
            assert caught.value.errno == errno.EROFS
        assert read(fs, file) == DATA


@contextmanager
def sandbox_in_safe_mode(sandbox):
    command = sandbox.java("org.apache.hadoop.hdfs.tools.DFSAdmin", "-safemode")
    subprocess.run([*command, "enter"], check=True, capture_output=True)
    try:
        yield
    finally:
        subprocess.run([*command, "leave"], check=True, capture_output=True)


@pytest.mark.parametrize("name", ["a:b", "x" * 300])
def test_a_name_that_hdfs_forbids_is_refused(fs, root, name):
    with pytest.raises(OSError, match=name) as caught:
        fs.write(f"{root}/{name}", b"x")
    assert caught.value.errno in (errno.EINVAL, errno.ENAMETOOLONG)
    assert fs.children(root) == []


def test_a_large_folder_is_listed_in_batches(fs, relayed, relay, root):
    folders = [f"{root}/{number:04} +;%41&é" for number in range(1005)]
    for folder in folders:
        fs.make_folder(folder)
    assert [entry.path for entry in relayed.children(root)] == folders
    assert len(relay.seen("LISTSTATUS_BATCH")) == 2


def test_block_locations_on_new_and_old_servers(sandbox, relayed, relay, root, tmp_path):
    (tmp_path / "file").write_bytes(DATA)
    sandbox.fs("-Ddfs.blocksize=1048576", "-put", tmp_path / "file", root)
    entry = relayed.stat(f"{root}/file")
    edges = [(0, 1 << 20), (1 << 20, 2 << 20), (2 << 20, len(DATA))]
    expected = [(*edge, ("localhost",)) for edge in edges]
    assert relayed.extents(entry) == expected
    unknown = remote("IllegalArgumentException", 'Invalid value for webhdfs parameter "op"', 400)
    relay.faults = {"GETFILEBLOCKLOCATIONS": [unknown]}
    assert relayed.extents(entry) == expected
    relay.faults = {"GETFILEBLOCKLOCATIONS": [unknown], "GET_BLOCK_LOCATIONS": [unknown]}
    assert relayed.extents(entry) == []
    assert read(relayed, entry.path) == DATA


def test_of_racing_publishers_one_wins_and_all_agree(fs, root):
    def publish(number):
        own = Hdfs(fs.authority, fs.urls, fs.user)
        return own.publish(f"{root}/archive", bytes(number))

    with ThreadPoolExecutor(4) as pool:
        statuses = set(pool.map(publish, range(1, 5)))
    assert statuses == set(fs.statuses(root)) == {publish(9)}
    assert statuses.pop().permission == 0o600


def test_proxies_in_the_environment_are_not_used(fs, file, relay, monkeypatch):
    for name in ["no_proxy", "NO_PROXY"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", relay.url)
    assert read(Hdfs(fs.authority, fs.urls, fs.user), file) == DATA
    assert relay.requests == []


class TestReading:
    def test_one_request_from_the_offset_serves_reads_and_short_seeks(self, relayed, relay, file):
        with relayed.open(file) as stream:
            stream.seek(1000)
            assert stream.read(500_000) == DATA[1000:501_000]
            stream.seek(1_200_000)
            assert stream.read(10) == DATA[1_200_000:1_200_010]
            stream.seek(2_900_000)
            assert stream.read() == DATA[2_900_000:]
        assert [params["offset"] for params in relay.seen("OPEN data")] == ["1000", "2900000"]

    def test_it_resumes_as_often_as_it_makes_progress(self, relayed, relay, file):
        relay.faults = {"OPEN data": [100_000] * 8 + ["drop", 0]}
        assert read(relayed, file) == DATA
        offsets = [int(params["offset"]) for params in relay.seen("OPEN data")]
        assert sorted(set(offsets)) == list(range(0, 900_000, 100_000))

    def test_it_asks_for_another_datanode(self, relayed, relay, file):
        relay.faults = {"OPEN data": ["drop"]}
        assert read(relayed, file) == DATA
        assert relay.seen("OPEN")[1]["excludedatanodes"] == "127.0.0.1"

    def test_a_read_is_never_short(self, relayed, relay, file):
        relay.faults = {"OPEN data": [1234] + [0] * 9}
        with pytest.raises(OSError, match="broke off at byte 1234 of 3000000") as caught:
            read(relayed, file)
        assert caught.value.filename == file

    def test_two_versions_of_a_file_are_never_joined(self, fs, relayed, relay, file):
        relay.faults = {"OPEN data": [1234, lambda: fs.write(file, DATA[::-1])]}
        with pytest.raises(OSError, match="replaced"):
            read(relayed, file)


class TestWriting:
    def test_it_starts_again_from_where_the_stream_stood(self, fs, relayed, relay, root):
        relay.faults = {"CREATE data": ["drop", "lose"]}
        stream = io.BytesIO(DATA)
        stream.seek(7)
        relayed.write(f"{root}/file", stream)
        assert read(fs, f"{root}/file") == DATA[7:]
        assert len(fs.children(root)) == 1

    def test_a_failure_keeps_the_old_file_and_leaves_nothing(self, fs, relayed, relay, root, file):
        relay.faults = {"CREATE data": ["lose"] * 5}
        with pytest.raises(OSError, match=r"The DataNode .* failed") as caught:
            relayed.write(file, b"new")
        assert caught.value.filename == file
        assert (len(fs.children(root)), read(fs, file)) == (1, DATA)

    def test_a_stream_that_cannot_seek_is_not_sent_twice(self, fs, relayed, relay, root):
        class Pipe(io.BytesIO):
            def seekable(self):
                return False

        relay.faults = {"CREATE data": ["drop"]}
        with pytest.raises(OSError, match="DataNode"):
            relayed.write(f"{root}/file", Pipe(DATA))
        assert fs.children(root) == []

    def test_a_fault_of_the_source_is_reported_as_it_is(self, fs, root, file):
        class Failing(io.BytesIO):
            def read(self, size):
                if self.tell():
                    raise OSError(errno.EIO, "Bad sector", "local.txt")
                return super().read(size)

        with pytest.raises(OSError, match=r"Bad sector: 'local\.txt'"):
            fs.write(file, Failing(DATA))
        assert (len(fs.children(root)), read(fs, file)) == (1, DATA)


class TestFailover:
    STANDBY = remote("StandbyException", "Operation category READ is not supported in standby")

    def test_a_rename_whose_answer_is_lost_succeeds(self, fs, relayed, relay, root, file):
        relay.faults = {"RENAME": ["lose"]}
        relayed.rename(file, f"{root}/moved")
        assert len(relay.seen("RENAME")) == 2
        assert [entry.path for entry in fs.children(root)] == [f"{root}/moved"]

    def test_a_source_that_vanishes_is_not_taken_for_renamed(self, fs, relayed, relay, root, file):
        fs.write(f"{root}/other", DATA)
        relay.faults = {"RENAME": [lambda: fs.remove(file)]}
        with pytest.raises(FileNotFoundError):
            relayed.rename(file, f"{root}/other")

    def test_the_active_namenode_is_found_and_remembered(self, fs, relay, file):
        relay.faults = {"GETFILESTATUS": [self.STANDBY] * 9}
        with socket.socket() as dead:
            dead.bind(("127.0.0.1", 0))
            urls = [f"http://127.0.0.1:{dead.getsockname()[1]}", relay.url, *fs.urls]
            assert read(Hdfs(fs.authority, urls, fs.user), file) == DATA
        assert len(relay.requests) == 1

    def test_it_waits_for_a_namenode_to_become_active(self, relayed, relay, file):
        relay.faults = {"GETFILESTATUS": [self.STANDBY] * 3}
        assert relayed.stat(file).size == len(DATA)

    def test_it_says_when_every_namenode_stays_on_standby(self, fs, relay, file):
        relay.faults = {"GETFILESTATUS": [self.STANDBY] * 9}
        with pytest.raises(ConnectionError, match=r"No active NameNode.*standby"):
            Hdfs(fs.authority, [relay.url], fs.user, timeouts=(0.1, 0.5)).stat(file)

    @pytest.mark.parametrize(
        ("status", "cause"),
        [(200, "not answer as the WebHDFS"), (404, "dfs.webhdfs.enabled"), (401, "Kerberos")],
    )
    def test_a_web_page_is_not_taken_for_an_answer(self, relayed, relay, file, status, cause):
        relay.faults = {"GETFILESTATUS": [(status, b"<html>")]}
        with pytest.raises(HowdahError, match=cause):
            relayed.stat(file)
