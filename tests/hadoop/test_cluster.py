import json
import pickle
import socket
import subprocess
import sys

import pytest

from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_hadoop.cluster import HadoopCluster, Settings
from howdah_hadoop.connect import connect
from howdah_hadoop.hdfs import Hdfs
from howdah_hadoop.sandbox.layout import module_folder
from howdah_hadoop.sitefiles import Configuration
from howdah_hadoop.sitexml import Property
from tests.hadoop.sites import site_of
from tests.support import write

YARN = {"fs.defaultFS": "hdfs://nn:8020", "mapreduce.framework.name": "yarn"}
HIGHLY_AVAILABLE = {
    "fs.defaultFS": "hdfs://Prod/",
    "dfs.nameservices": "other, Prod",
    "dfs.namenode.rpc-address.other": "far:9000",
    "dfs.ha.namenodes.Prod": "a,b",
    "dfs.namenode.rpc-address.Prod.a": "one:8020",
    "dfs.namenode.rpc-address.Prod.b": "two:8020",
    "dfs.namenode.http-address.Prod.a": "0.0.0.0:1",
    "dfs.namenode.http-address.Prod.b": "web:2",
}


@pytest.fixture(autouse=True)
def _no_cluster_in_the_environment(monkeypatch):
    for name in ["HADOOP_CONF_DIR", "HADOOP_USER_NAME"]:
        monkeypatch.delenv(name, raising=False)


def cluster_of(settings, version=None):
    found = [Property(key, value, False, "site.xml, line 1") for key, value in settings.items()]
    return HadoopCluster("c/c", Configuration(found), Settings(version=version))


def declare(module, name, settings, keys=""):
    """Add a configuration to the module in this folder."""
    write(module, {f"{name}/core-site.xml": site_of(settings)})
    with (module / "module.toml").open("a") as manifest:
        manifest.write(f'[components.{name}]\ntype = "hadoop.configuration"\n{keys}\n')


@pytest.mark.parametrize(
    ("settings", "version", "urls"),
    [
        (YARN, None, ["http://nn:9870", "http://nn:50070"]),
        (YARN, "2.10.2", ["http://nn:50070"]),
        ({**YARN, "dfs.http.policy": "HTTPS_ONLY"}, "3.4", ["https://nn:9871"]),
        ({**YARN, "dfs.http.address": "0.0.0.0:7"}, None, ["http://nn:7"]),
        ({"fs.default.name": "nn:9000"}, "3", ["http://nn:9870"]),
        ({"fs.defaultFS": "hdfs://[::1]:9000"}, "3", ["http://[::1]:9870"]),
        (HIGHLY_AVAILABLE, None, ["http://one:1", "http://web:2"]),
        ({"fs.defaultFS": "s3a://bucket"}, None, []),
    ],
)
def test_namenodes(settings, version, urls):
    assert cluster_of(settings, version).namenodes == urls


def test_a_file_system_has_one_name():
    cluster = cluster_of(HIGHLY_AVAILABLE, "3.4")
    assert cluster.default_fs == "hdfs://Prod"
    for name in ["", "prod", "Prod:8020", "two", "ONE:8020"]:
        assert cluster.file_system(name).absolute(f"hdfs://{name}//a/../b/") == "hdfs://Prod/b"
    assert cluster.file_system("far:9000").urls == ("http://far:9870",)
    assert cluster.namespace("far") is None
    with pytest.raises(OSError, match="not a path on hdfs://Prod"):
        cluster.file_system().absolute("hdfs://far:9000/a")


@pytest.mark.parametrize(
    ("settings", "managers", "history"),
    [
        ({}, ["http://localhost:8088"], "http://localhost:19888"),
        ({"yarn.resourcemanager.hostname": "rm"}, ["http://rm:8088"], "http://rm:19888"),
        (
            {
                "yarn.resourcemanager.address": "rm:8032",
                "yarn.resourcemanager.webapp.address": "${yarn.resourcemanager.hostname}:5",
                "mapreduce.jobhistory.address": "past:10020",
                "mapreduce.jobhistory.webapp.address": "0.0.0.0:6",
            },
            ["http://rm:5"],
            "http://past:6",
        ),
        (
            {
                "yarn.http.policy": "HTTPS_ONLY",
                "mapreduce.jobhistory.http.policy": "HTTPS_ONLY",
                "yarn.resourcemanager.ha.enabled": "true",
                "yarn.resourcemanager.ha.rm-ids": "a, b",
                "yarn.resourcemanager.hostname.a": "one",
                "yarn.resourcemanager.webapp.https.address.b": "two:7",
            },
            ["https://one:8090", "https://two:7"],
            "https://one:19890",
        ),
    ],
)
def test_yarn_addresses(settings, managers, history):
    cluster = cluster_of(settings)
    assert (cluster.resource_managers, cluster.history_server) == (managers, history)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fs.defaultFS": "hdfs://nn"}, "don't set mapreduce.framework.name, .* local mode"),
        ({**YARN, "mapreduce.framework.name": "local"}, "line 1: .* local mode"),
        ({**YARN, "mapreduce.framework.name": "yarn-tez"}, "not run as MapReduce on YARN"),
        ({"mapreduce.framework.name": "yarn"}, "don't set fs.defaultFS"),
        ({**YARN, "fs.defaultFS": "file:///"}, "is not HDFS"),
        ({**YARN, "fs.defaultFS": "viewfs://nn"}, "is not HDFS"),
        ({**YARN, "fs.defaultFS": "s3a://id:hunter2@b"}, "is a hidden value"),
        ({**YARN, "fs.defaultFS": "hdfs://me:hunter2@nn"}, "is a hidden value"),
        ({**YARN, "fs.defaultFS": "hdfs://${nn}"}, "Define its variable"),
        ({**YARN, "fs.defaultFS": "hdfs://nn:99999"}, "no usable address"),
        ({**YARN, "hadoop.security.authentication": "ldap"}, "only simple and kerberos"),
    ],
)
def test_what_would_not_run_on_yarn_is_refused(settings, message):
    cluster_of(YARN).require_yarn()
    with pytest.raises(HowdahError, match=message):
        cluster_of(settings).require_yarn()


@pytest.mark.parametrize(
    ("text", "umask"), [("077", 0o77), ("u=rwx,g=rx,o=", 0o27), ("a=rx", 0o222)]
)
def test_umask(text, umask):
    assert cluster_of({**YARN, "fs.permissions.umask-mode": text}).file_system().umask == umask


def test_a_component(tmp_path, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "etl")
    keys = 'version = "3.4"\npython = "bin/python"\npython_archive = "/a.tgz"\nnode_home = true'
    declare(tmp_path / "clusters", "prod", {**YARN, "howdah.workspace": " /src "}, keys)
    found = Runtime().lookup("clusters/prod")
    assert (found.id, found.engine, found.user) == ("clusters/prod", "yarn", "etl")
    assert (found.version, found.workspace, found.node_home) == ("3.4", "/src", True)
    assert (found.python, found.python_archive) == ("bin/python", "/a.tgz")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('pyton = "x"', "Did you mean 'python'"),
        ("version = 3.4", "Expected `str"),
        ('conf_dir = "conf"', "must be an absolute path"),
        ('python_archive = "s3a://b/a.tgz"', "a path or an hdfs:// URL"),
        ('python = "/bin/python"\npython_archive = "a.tgz"', "inside the archive"),
    ],
)
def test_bad_keys(tmp_path, keys, message):
    declare(tmp_path / "clusters", "prod", YARN, keys)
    with pytest.raises(HowdahError, match=message):
        Runtime().lookup("clusters/prod")


@pytest.mark.slow
def test_show_and_check_with_hadoop_conf_dir(tmp_path, howdah):
    settings = {"fs.defaultFS": "hdfs://nn", "fs.s3a.secret.key": "hunter2"}
    env = {"HADOOP_CONF_DIR": write(tmp_path / 'é "conf"', {"core-site.xml": site_of(settings)})}
    shown = howdah("show", "env/hadoop", "--json", env=env).stdout
    details = json.loads(shown)
    assert details["file system"] == "hdfs://nn"
    assert details["withheld as secret"] == ["fs.s3a.secret.key"]
    assert "local mode" in details["can't run jobs"]
    assert "hunter2" not in shown
    howdah("check", env=env)
    assert "env/hadoop" not in howdah("list").stdout


def test_a_stale_hadoop_conf_dir_is_named_and_not_passed_over(tmp_path, monkeypatch):
    declare(tmp_path / "clusters", "prod", YARN)
    monkeypatch.setenv("HADOOP_CONF_DIR", "gone")
    with pytest.raises(HowdahError, match=r"gone holds no core-site.*\$HADOOP_CONF_DIR"):
        connect("hdfs:///a", Runtime(), None)


class TestWhichCluster:
    def authority(self, url="hdfs:///a", cluster=None):
        return connect(url, Runtime(), cluster).authority

    def test_the_order_of_preference(self, tmp_path, monkeypatch):
        with pytest.raises(HowdahError, match=r"No cluster is known.*HADOOP_CONF_DIR"):
            self.authority()
        declare(tmp_path / "clusters", "a", {"fs.defaultFS": "hdfs://a"})
        assert self.authority() == "a"
        declare(tmp_path / "clusters", "b", {"fs.defaultFS": "hdfs://b"})
        with pytest.raises(HowdahError, match="could be on clusters/a or clusters/b"):
            self.authority()
        declare(module_folder(), "hadoop", {"fs.defaultFS": "hdfs://sandbox"})
        assert self.authority() == "sandbox"
        write(tmp_path, {"conf/core-site.xml": site_of({"fs.defaultFS": "hdfs://env"})})
        monkeypatch.setenv("HADOOP_CONF_DIR", "conf")
        assert self.authority() == "env"
        with open("clusters/module.toml", "a") as manifest:
            manifest.write('[components.default]\ntype = "link"\ntarget = "clusters/b"\n')
        assert self.authority() == self.authority(cluster=object()) == "b"
        assert self.authority(cluster=cluster_of(YARN)) == "nn:8020"
        assert self.authority("hdfs://A:8020/x", cluster_of(YARN)) == "a"

    def test_a_broken_default_is_not_passed_over(self, tmp_path):
        declare(tmp_path / "others", "a", YARN)
        write(tmp_path, {"clusters/module.toml": "[components.default"})
        with pytest.raises(HowdahError, match="not valid TOML"):
            self.authority()

    def test_an_unknown_authority_lists_the_known_ones(self, tmp_path):
        declare(tmp_path / "clusters", "a", YARN)
        with pytest.raises(HowdahError, match=r"(?s)'books'.*hdfs:///PATH.*a: hdfs://nn:8020"):
            self.authority("hdfs://books/x")

    def test_two_clusters_with_one_nameservice_are_not_confused(self, tmp_path):
        other = {**HIGHLY_AVAILABLE, "dfs.namenode.http-address.Prod.b": "elsewhere:2"}
        declare(tmp_path / "clusters", "a", HIGHLY_AVAILABLE)
        declare(tmp_path / "clusters", "b", other)
        with pytest.raises(HowdahError, match="clusters/a and clusters/b each call"):
            self.authority("hdfs://prod/x")


def test_a_task_unpickles_the_file_system_with_no_library():
    code = "import pickle, sys; pickle.load(sys.stdin.buffer); print(*sys.modules)"
    pickled = pickle.dumps(cluster_of(YARN).file_system())
    done = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True)
    modules = set(done.stdout.decode().split())
    assert "howdah_hadoop.hdfs" in modules
    assert not modules & {"hdfs", "requests", "msgspec", "pluggy", "howdah_hadoop.cluster"}


@pytest.mark.parametrize(("listens", "cause"), [(False, "Connection refused"), (True, "timed out")])
def test_a_dead_or_hung_namenode_is_named(listens, cause):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=rf"\({url}: {cause}\).*hdfs://nn/a"):
            Hdfs("nn", [url], "me", timeouts=(0.2, 0.2)).stat("/a")
