"""Howdah on a real cluster with Kerberos, HTTPS and two of each master."""

import json
import logging
import os
import pickle
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from howdah.errors import HowdahError
from howdah_hadoop.cluster import HadoopCluster, Settings
from howdah_hadoop.security import kerberos
from howdah_hadoop.security.sessions import direct_session
from howdah_hadoop.security.tokens import read_tokens
from howdah_hadoop.versions import DEFAULT_LINE
from howdah_hadoop.yarn.rest import Yarn
from tests.hadoop.conftest import USER_CACHE
from tests.hadoop.secure.realm import USER, make_authority
from tests.hadoop.secure.servers import IDS, SecuredCluster
from tests.hadoop.sites import site_of
from tests.hadoop.yarn_support import ONE_ATTEMPT, eventually, job_module
from tests.support import HOWDAH, write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

ON = ["--on", "clusters/secured"]
COUNTS = ["a\t3", "b\t2", "c\t1"]

JOB = """
    import logging, shutil
    from importlib.util import find_spec

    class Job(MapReduceJob):
        notes: str
        gated: bool = False
        lines = Counter()

        def setup_map(self):
            logging.basicConfig(level=logging.DEBUG, force=True)
            if tokens := os.environ.get("HADOOP_TOKEN_FILE_LOCATION"):
                shutil.copy(tokens, f"{self.notes}/tokens")
                assert not find_spec("gssapi") and not os.path.exists(os.environ["KRB5CCNAME"])

        def map(self, line):
            self.lines.add(1)
            Path(self.notes, "mapping").touch()
            while self.gated and not Path(self.notes, "gate").exists():
                time.sleep(0.1)
            for word in line.split():
                yield word, 1

        def reduce(self, word, counts):
            yield word, sum(counts)
"""
DYING_JOB = """
    class Job(MapReduceJob):
        notes: str

        def map(self, line):
            os.write(2, b"Last words.")
            os.kill(os.getpid(), 9)
            yield line
"""


@pytest.fixture(
    scope="module",
    params=[DEFAULT_LINE, *(pytest.param(it, marks=pytest.mark.matrix) for it in ("3.3", "3.5"))],
)
def servers(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOWDAH_CACHE", str(USER_CACHE))
        cluster = SecuredCluster(tmp_path_factory.mktemp("secured"), request.param)
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def notes(tmp_path_factory):
    """A folder for the ticket and for what tasks tell the test, apart from Howdah's files."""
    return tmp_path_factory.mktemp("notes")


@pytest.fixture
def secured(servers, user_jars, notes, monkeypatch):
    """The user has a ticket, and the working folder declares the cluster and a job."""
    for name, value in servers.realm.environment(notes / "tickets").items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    servers.realm.kinit()
    declaration = '[components.secured]\ntype = "hadoop.configuration"\nca_file = "ca.pem"\n'
    files = {f"clusters/secured/{path.name}": path.read_bytes() for path in servers.site.iterdir()}
    files |= {"clusters/module.toml": declaration, "clusters/ca.pem": servers.ca.read_bytes()}
    write(".", files | job_module(JOB))
    return servers


@pytest.fixture
def hdfs(secured):
    return secured.client().file_system()


@pytest.fixture
def folder(hdfs):
    path = f"{hdfs.home()}/{os.urandom(4).hex()}"
    hdfs.write(f"{path}/in/one", b"a b a\nc b a\n")
    return path


@pytest.fixture
def run(folder, notes):
    paths = ["-i", f"{folder}/in", "-o", f"{folder}/out"]
    return ["run", "job/run", *paths, "-p", f"notes={notes}", "--reducers", "1", "--json"]


def output_of(hdfs, folder):
    parts = [it for it in hdfs.statuses(f"{folder}/out") if "/part-" in it.path]
    assert {part.owner for part in parts} == {USER}
    return sorted(line for part in parts for line in read(hdfs, part.path).decode().splitlines())


def read(hdfs, path):
    with hdfs.open(path) as file:
        return file.read()


def files_in(*folders):
    paths = (path for folder in folders for path in Path(folder).rglob("*"))
    return [path for path in paths if path.is_file() and path.suffix != ".jar"]


def test_a_job_runs_on_tokens_that_are_renewed_and_never_shown(
    secured, hdfs, folder, run, notes, howdah, monkeypatch
):
    done = howdah(*run, *ON)
    assert output_of(hdfs, folder) == COUNTS
    assert json.loads(done.stdout)["counters"] == {"lines": 2}

    [id] = set(re.findall(r"application_\d+_\d+", done.stderr))
    yarn = Yarn(secured.client())
    assert yarn.get(f"apps/{id}")["app"]["user"] == USER
    managers = "".join(it.read_text() for it in secured.folder.glob("logs/resourcemanager-*.log"))
    assert re.search(f"Renewed delegation-token.*ha-hdfs:vault.*{id}", managers)

    job = f"{yarn.cluster.history_server}/ws/v1/history/mapreduce/jobs/job{id[11:]}"
    properties = json.dumps(eventually(lambda: yarn.glance(f"{job}/conf"), 30))
    assert "mapreduce.job.user.name" in properties
    token = read_tokens((notes / "tokens").read_bytes())["hdfs://vault"]
    written = files_in(".", os.environ["HOWDAH_STATE"], os.environ["HOWDAH_CACHE"])
    written += files_in(secured.folder / "logs" / "nodemanager1")
    texts = [it.read_text(errors="replace") for it in written]
    assert any("delegation=hidden" in text for text in texts)
    for text in [done.stdout, done.stderr, properties, *texts]:
        assert token not in text
        assert not re.search(r"delegation=[\w-]{20}|hadoop\.auth=\W*u=", text)

    monkeypatch.setenv("HADOOP_TOKEN_FILE_LOCATION", str(notes / "tokens"))
    eventually(lambda: is_refused(pickle.loads(pickle.dumps(hdfs))), 30)


def is_refused(hdfs):
    try:
        return not hdfs.stat("/")
    except PermissionError:
        return True


def test_a_task_that_dies_is_explained_on_a_cluster_with_one_namenode(secured, run, howdah):
    cluster = secured.client()
    active = cluster.namenodes.index(active_namenode(cluster))
    rpc, web = (
        secured.settings[f"dfs.namenode.{kind}-address.vault.{IDS[active]}"]
        for kind in ("rpc", "https")
    )
    settings = {key: value for key, value in secured.settings.items() if "vault" not in key}
    settings |= {"fs.defaultFS": f"hdfs://{rpc}", "dfs.namenode.https-address": web}
    write(".", {f"clusters/secured/{path.name}": None for path in secured.site.iterdir()})
    write(".", {"clusters/secured/core-site.xml": site_of(settings)})
    write(".", job_module(DYING_JOB))
    stderr = howdah(
        *(it.replace("//vault", "//") for it in run), *ON, *ONE_ATTEMPT, status=1
    ).stderr
    assert "Last words." in stderr


def test_the_local_engines_workers_use_the_ticket(hdfs, folder, run, howdah):
    hdfs.write(f"{folder}/in/two", b"d\n")
    howdah(*run, "--workers", "2")
    assert output_of(hdfs, folder) == [*COUNTS, "d\t1"]


def test_the_cluster_passes_its_checks(secured, howdah):
    done = howdah("cluster", "check", "clusters/secured")
    assert f"on YARN as {USER}" in done.stdout + done.stderr


def test_the_cluster_says_who_the_user_is(secured, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "hdfs")
    assert secured.client().user == USER
    with pytest.raises(PermissionError, match=f"user={USER}.*`klist` shows the user"):
        secured.client().file_system().make_folder("/forbidden")


def test_the_namenodes_metrics_need_the_ticket(secured):
    cluster = secured.client()
    url = f"{eventually(lambda: active_namenode(cluster))}/jmx"
    stranger = direct_session(cluster.security._replace(kerberos=False))
    assert stranger.get(url, timeout=30).status_code == 401


def active_namenode(cluster):
    session, query = direct_session(cluster.security), "Hadoop:service=NameNode,name=NameNodeStatus"
    for url in cluster.namenodes:
        try:
            [status] = session.get(f"{url}/jmx?qry={query}", timeout=30).json()["beans"]
        except OSError:
            continue
        if status["State"] == "active":
            return url
    return None


def test_threads_share_a_login_that_is_neither_logged_nor_pickled(hdfs, folder, caplog):
    fresh = pickle.loads(pickle.dumps(hdfs))
    with caplog.at_level(logging.DEBUG), ThreadPoolExecutor(8) as pool:
        contents = set(pool.map(read, [fresh] * 16, [f"{folder}/in/one"] * 16))
    assert contents == {b"a b a\nc b a\n"}
    assert set(re.findall(r"delegation=([\w-]+)", caplog.text)) == {"hidden"}
    assert caplog.text.count('" 401 ') <= 8
    assert pickle.dumps(fresh).count(b"hadoop.auth") == 0


@pytest.mark.parametrize("on", [ON, []])
def test_a_missing_ticket_says_to_run_kinit(run, notes, howdah, on):
    (notes / "tickets").unlink()
    assert "you have none. Run `kinit`." in howdah(*run, *on, status=2).stderr


def test_an_expired_ticket_says_to_run_kinit(secured, run, howdah, monkeypatch):
    usual = secured.realm.configuration
    brief = usual.with_name("brief.conf")
    brief.write_text(usual.read_text().replace("[realms]", "ticket_lifetime = 3s\n[realms]"))
    monkeypatch.setenv("KRB5_CONFIG", str(brief))
    secured.realm.kinit()
    time.sleep(4)
    assert "has expired. Run `kinit`." in howdah(*run, *ON, status=2).stderr


def test_a_keytab_serves_in_place_of_kinit(secured, notes, monkeypatch):
    (notes / "tickets").unlink()
    monkeypatch.setenv("KRB5_CLIENT_KTNAME", str(secured.realm.keytab))
    assert secured.client().file_system().stat("/").is_folder


def test_a_ticket_that_the_server_rejects_is_reported(secured, monkeypatch):
    header = kerberos.negotiate("localhost")
    monkeypatch.setattr(kerberos, "negotiate", lambda host: header[:-20] + "A" * 20)
    with pytest.raises(HowdahError, match="does not accept your Kerberos ticket"):
        secured.client().file_system()


def test_a_certificate_of_another_authority_is_refused(secured, run, howdah, tmp_path_factory):
    other = make_authority(tmp_path_factory.mktemp("other") / "tls")
    write(".", {"clusters/ca.pem": other.read_bytes()})
    assert "Set `ca_file`" in howdah(*run, *ON, status=2).stderr
    cluster = HadoopCluster("other", secured.client().configuration, Settings(ca_file=str(other)))
    with pytest.raises(HowdahError, match=r"certificate is not trusted.*Set `ca_file`"):
        Yarn(known_as(cluster, USER))


def test_a_server_under_another_name_is_refused(hdfs):
    hdfs = pickle.loads(pickle.dumps(hdfs))
    hdfs.urls = [url.replace("localhost", "127.0.0.1") for url in hdfs.urls]
    hdfs.timeouts = (1, 30)
    with pytest.raises(ConnectionError, match="by a name that is in its certificate"):
        hdfs.home()


def test_spark_is_refused_by_name(run, howdah):
    declaration = '[components.own]\ntype = "spark.configuration"\nmaster = "local[1]"\n'
    write(".", {"sparks/module.toml": declaration})
    assert "does not support on Spark" in howdah(*run, "--on", "sparks/own", status=2).stderr


@pytest.mark.faults
def test_a_job_outlives_its_namenode_and_its_resourcemanager(secured, hdfs, folder, run, notes):
    secured.start_spares()
    command = [*HOWDAH, *run, *ON, "-p", "gated=true"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as submitter:
        try:
            eventually(lambda: (notes / "mapping").exists() or submitter.poll() is not None)
            secured.kill_masters("one")
            # The task goes on, and a new client starts, while there are only standbys.
            (notes / "gate").touch()
            with ThreadPoolExecutor() as pool:
                newcomer = pool.submit(Yarn, known_as(secured.client(), USER))
                time.sleep(5)
                secured.activate("two")
            summary = json.loads(submitter.communicate()[0])
        finally:
            submitter.terminate()
    assert (summary["status"], summary["counters"]) == ("succeeded", {"lines": 2})
    assert output_of(hdfs, folder) == COUNTS
    assert newcomer.result().url == secured.client().resource_managers[1]
    assert active_namenode(secured.client()) == secured.client().namenodes[1]


def known_as(cluster, user):
    cluster.user = user
    return cluster
