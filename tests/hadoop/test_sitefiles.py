import getpass
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah_hadoop.sitefiles import Configuration, read_site_files
from howdah_hadoop.sitexml import MAX_BYTES, Property
from tests.hadoop.sites import prop, site
from tests.support import write


def load(core, **others):
    files = {f"{name}-site.xml": text for name, text in {"core": core, **others}.items()}
    return read_site_files(write(Path.cwd(), files), "conf")


def of(settings):
    return Configuration(Property(key, value, False, "here") for key, value in settings.items())


def include(href, inside=""):
    return f'<xi:include href="{href}">{inside}</xi:include>'


def fallback(*lines):
    return f"<xi:fallback>{''.join(lines)}</xi:fallback>"


RULES = {
    "core-site.xml": site(
        prop("later", "core"),
        prop("empty", "kept"),
        prop("locked", "core", final=True),
        prop("locked.empty", "", final=True),
        prop(" spaced\n", " value "),
        prop("fs.default.name", "hdfs://old"),
        prop("mapred.job.queue.name", "old", final=True),
        '<property name="attribute" value="form" final="true"/>',
        "<property><name>cdata</name><value>a<!-- no --><![CDATA[<&>]]>&amp;</value></property>",
        "<property><value>v</value><description>d</description><name>order</name></property>",
        f"<configuration>{prop('nested', 'yes')}</configuration>",
        include("parts/first.xml"),
        include("missing.xml", fallback(prop("fell", "back"))),
        prop("user.name", "outranked"),
        prop("which", "later"),
        prop("v.user", "/user/${user.name}"),
        prop("v.inner", "${${which}}"),
        prop("v.old", "${fs.default.name}/x"),
        prop("v.default", "${hadoop.tmp.dir}/x"),
        prop("v.unknown", "${later} ${nothing} ${later}"),
        prop("v.self", "${later} ${v.self}"),
        prop("v.env", "${env.SET} ${env.EMPTY:-d} [${env.EMPTY-d}] ${env.UNSET-d} ${env.UNSET}"),
        prop("v.not", "$later ${} ${a b} ${later}"),
    ),
    "parts/first.xml": site(prop("included", "first"), include("parts/second.xml")),
    "parts/second.xml": site(prop("included", "second")),
    "hdfs-site.xml": site(
        prop("later", "hdfs"),
        prop("empty", ""),
        prop("locked", "hdfs"),
        prop("locked.empty", "hdfs"),
        prop("attribute", "hdfs"),
        prop("mapreduce.job.queuename", "new"),
    ),
}
EXPECTED = {
    "later": "hdfs",
    "empty": "kept",
    "locked": "core",
    "locked.empty": None,
    "spaced": " value ",
    "fs.defaultFS": "hdfs://old",
    "fs.default.name": "hdfs://old",
    "mapreduce.job.queuename": "old",
    "attribute": "form",
    "cdata": "a<&>&",
    "order": "v",
    "nested": "yes",
    "included": "second",
    "fell": "back",
    "v.user": f"/user/{getpass.getuser()}",
    "v.inner": "hdfs",
    "v.old": "hdfs://old/x",
    "v.default": f"/tmp/hadoop-{getpass.getuser()}/x",
    "v.unknown": "hdfs ${nothing} ${later}",
    "v.self": "${later} ${v.self}",
    "v.env": "set d [] d ${env.UNSET}",
    "v.not": "$later ${} ${a b} hdfs",
}


@pytest.fixture
def rules(tmp_path, monkeypatch):
    monkeypatch.setenv("SET", "set")
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.delenv("UNSET", raising=False)
    return write(tmp_path, RULES)


def test_hadoops_rules(rules):
    found = read_site_files(rules)
    assert {key: found.get(key) for key in EXPECTED} == EXPECTED
    assert found.final == {"locked", "locked.empty", "attribute", "mapreduce.job.queuename"}
    assert found.without_secrets()["v.user"] == "/user/${user.name}"
    assert found.where("included") == f"{rules}/parts/second.xml, line 2"


@pytest.mark.cluster
def test_hadoop_itself_agrees(rules, sandbox):
    program = """
        class Probe {
            public static void main(String[] keys) {
                var site = new org.apache.hadoop.mapred.JobConf();
                site.addResource("hdfs-site.xml");
                for (String key : keys) System.out.println(site.get(key, "None"));
            }
        }
    """
    write(rules, {"Probe.java": program})
    command = sandbox.java("Probe.java", *EXPECTED, jars=[rules])
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = dict(zip(EXPECTED, done.stdout.splitlines(), strict=True))
    assert found == {key: str(value) for key, value in EXPECTED.items()}


def test_a_fallback_is_ignored_when_the_file_is_there(tmp_path):
    write(tmp_path, {"a b.xml": site(prop("a", "file"))})
    for href in ["a b.xml", (tmp_path / "a b.xml").as_uri()]:
        found = load(site(include(href, fallback(prop("a", "no"), include("no"))), prop("b", "1")))
        assert dict(found) == {"a": "file", "b": "1"}


def test_an_include_is_sought_among_the_site_files_and_then_beside_its_includer(tmp_path):
    write(tmp_path, {"in/a.xml": site(include("b.xml")), "in/b.xml": site(prop("b", "beside"))})
    assert load(site(include("in/a.xml")))["b"] == "beside"
    write(tmp_path, {"b.xml": site(prop("b", "top"))})
    assert load(site(include("in/a.xml")))["b"] == "top"


def test_other_products_files_only_fill_gaps():
    found = load(site(prop("a", "core")), hive=site(prop("a", "hive", True), prop("b", "hive")))
    assert (dict(found), found.final) == ({"a": "core", "b": "hive"}, set())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_files_as_editors_save_them(encoding):
    head = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\n'
    head += '<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>\n<!DOCTYPE configuration>'
    text = (head + site(prop("a", "é\nb"))).replace("\n", "\r\n")
    assert dict(load(text.encode(encoding))) == {"a": "é\nb"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (site("<property>", "<value>a&b</value>"), "line 3: this is not well-formed"),
        ("", "line 1: this is not well-formed"),
        ("<html/>", "line 1: the outermost element is <html>"),
        ('<?xml version="1.0" encoding="nope"?><configuration/>', "line 1: its encoding"),
        ('<!DOCTYPE c [\n<!ENTITY a "aa">]>' + site(), "line 2: the XML entity 'a'"),
        ('<!DOCTYPE c SYSTEM "c.dtd">' + site("&a;"), "line 2: the XML entity 'a'"),
        (site("<a>" * 100), "line 2: elements and includes nest"),
        (site("", include("gone.xml")), "line 3: the included conf/gone.xml is not a file"),
        (site(include("gone.xml", fallback(include("too.xml")))), "line 2: the included conf/too"),
        (site(include("core-site.xml")), "line 2: including core-site.xml forms a cycle"),
        (site(include("ftp:x.xml")), "line 2: an include needs an `href` that names a file"),
        (site(include("//[")), "line 2: the included"),
        (site(include("x" * 5000)), "line 2: the included"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_file_and_line(text, message):
    with pytest.raises(HowdahError) as caught:
        load(text)
    assert str(caught.value).startswith(f"conf/core-site.xml, {message}")


def test_a_folder_without_core_site_is_refused(tmp_path):
    with pytest.raises(HowdahError, match=r"holds no core-site\.xml"):
        read_site_files(tmp_path / "missing")


def test_an_included_pipe_is_not_waited_for():
    os.mkfifo("pipe")
    with pytest.raises(HowdahError, match="not a file"):
        load(site(include("pipe")))


def test_limits(tmp_path):
    with pytest.raises(HowdahError, match="past the limit of 8 MiB"):
        load(site("x" * MAX_BYTES))
    write(tmp_path, {f"{n}.xml": site(*[include(f"{n + 1}.xml")] * 9) for n in range(9)})
    write(tmp_path, {"9.xml": site()})
    with pytest.raises(HowdahError, match="in 256 files"):
        load(site(include("0.xml")))
    with pytest.raises(HowdahError, match="expand past the limit"):
        of({"big": "x " * 500_000, "many": "${big}" * 19}).without_secrets()


def test_a_cycle_of_variables_spoils_only_its_own_keys():
    found = load(site(prop("a", "${b}"), prop("b", "${a}"), prop("c", "1")))
    assert found["c"] == "1"
    assert found.without_secrets() == found.raw
    with pytest.raises(HowdahError, match="line 2: a still has variables after 20"):
        found["a"]


@pytest.mark.parametrize(
    "settings",
    [
        {"ssl.server.keystore.password": "hunter2"},
        {"javax.jdo.option.ConnectionPassword": "hunter2"},
        {"hadoop.security.group.mapping.ldap.ssl.keystore.pass": "hunter2"},
        {"fs.s3a.access.key": "hunter2", "fs.s3a.bucket.b.session.token": "hunter2"},
        {"fs.s3a.server-side-encryption.key": "hunter2", "fs.s3n.awsAccessKeyId": "hunter2"},
        {"fs.azure.account.key.x.blob.core.windows.net": "hunter2", "fs.azure.sas.c.x": "hunter2"},
        {"fs.adl.oauth2.client.id": "hunter2", "fs.gs.auth.client.id": "hunter2"},
        {"hadoop.security.credential.provider.path": "jceks://file/hunter2"},
        {"hadoop.zk.auth": "digest:me:hunter2", "ha.zookeeper.auth": "digest:me:hunter2"},
        {"hadoop.security.sensitive-config-keys": "^x$,\n  pin$", "door.pin": "hunter2"},
        {"a.password": "hunter2", "b": "x${a.password}", "c": "${b}"},
        {"a.password": "${plain}", "plain": "${deeper}", "deeper": "hunter2", "e": "-${plain}"},
        {"a.password": "${left}-${right}", "left": "hunter", "right": "2"},
        {"a": "${env.DB_PASSWORD}", "b": "${env.API_TOKEN:-hunter2}", "c": "${env.DATABASE}"},
        {"a": "s3a://id:hun/ter2@bucket/x", "b": "https://:hunter2@host"},
        {"a": "https://me:${b}@host", "b": "hunter2", "c": "-Dpassword=${d}", "d": "hunter2"},
        {"a": "jdbc:mysql://db/x?user=me&password=hunter2", "b": "jdbc:oracle:thin:me/hunter2@db"},
        {"a": "-Xmx1g -Djavax.net.ssl.trustStorePassword=hunter2"},
        {"a": "TZ=UTC,AWS_SECRET_ACCESS_KEY=hunter2", "b": "HADOOP_CREDSTORE_PASSWORD=hunter2"},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_secrets_are_withheld(settings, monkeypatch):
    monkeypatch.setenv("DATABASE", "postgres://me:hunter2@db/x")
    found = of({**settings, "kept": "yes"})
    assert found.without_secrets() == {"kept": "yes"}
    assert {found.shown(key) for key in settings} == {"a hidden value"}
    assert "hunter2" not in repr(found)


def test_ordinary_settings_are_not_taken_for_secrets():
    settings = {
        "fs.defaultFS": "hdfs://nn:8020/user/me@example.com",
        "mapreduce.map.output.key.class": "Text",
        "stream.map.input.ignoreKey": "true",
        "dfs.block.access.token.enable": "true",
        "mapreduce.admin.user.env": "LD_LIBRARY_PATH=$PWD:${env.HADOOP_HOME}/lib",
        "yarn.app.mapreduce.am.staging-dir": "/user/${user.name}",
    }
    paths = {"hadoop.security.credential.provider.path": "${fs.defaultFS}/${user.name}.jceks"}
    assert of({**settings, **paths}).without_secrets() == settings


def test_settings_from_elsewhere_are_judged_by_the_sites_rules():
    found = of({"hadoop.security.sensitive-config-keys": "pin$"})
    cases = [("door.pin", "1"), ("a", "ftp://me:pw@host"), ("a", "${env.MY_SECRET}"), ("a", "1")]
    assert [found.is_secret(*case) for case in cases] == [True, True, True, False]


def test_a_pattern_that_cannot_be_used_is_not_ignored():
    with pytest.raises(HowdahError, match=r"the pattern '\(' can't be used"):
        of({"hadoop.security.sensitive-config-keys": "(", "a": "1"}).without_secrets()


_names = st.sampled_from(["a", "b", "c", "d", "password"])
_values = st.lists(_names.map("${{{}}}".format) | st.sampled_from(["x", "${", "}"]), max_size=3)


@given(st.dictionaries(_names, _values.map("".join)))
def test_no_public_value_expands_to_the_password(settings):
    found = of({**settings, "password": "hunter2"})
    for key in found.without_secrets():
        with suppress(HowdahError):
            assert "hunter2" not in found[key]
