"""The parts of security that need no cluster."""

import base64
import pickle
import subprocess
import sys

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_hadoop.hdfs import Status
from howdah_hadoop.security import credentials
from howdah_hadoop.security.kerberos import negotiate
from howdah_hadoop.security.tokens import container_token, read_tokens
from howdah_hadoop.webhdfs import reason
from tests.hadoop.secure.realm import make_authority
from tests.hadoop.sites import site_of
from tests.hadoop.test_cluster import HIGHLY_AVAILABLE, YARN, cluster_of
from tests.support import write

KERBEROS = {**YARN, "hadoop.security.authentication": " Kerberos "}
ONE_TOKEN = b"HDTS\0\x01\x01a\x02\x01\x02\x01\x03\x01K\x01s\0"


def sized(content):
    size = len(content).to_bytes(2).lstrip(b"\0")
    return (
        bytes([len(content)]) if len(content) < 128 else bytes([0x90 - len(size)]) + size
    ) + content


def test_a_token_is_spelled_as_hadoop_spells_it(tmp_path, monkeypatch):
    assert container_token("a") is None
    write(tmp_path, {"tokens": ONE_TOKEN})
    monkeypatch.setenv("HADOOP_TOKEN_FILE_LOCATION", str(tmp_path / "tokens"))
    assert (container_token("a"), container_token("b")) == ("AgECAQMBSwFz", None)
    write(tmp_path, {"tokens": b"HDTS\x01"})
    with pytest.raises(HowdahError, match=r"HADOOP_TOKEN_FILE_LOCATION.*Writable"):
        container_token("a")


@given(st.lists(st.lists(st.sampled_from([0, 1, 127, 128, 255, 256, 999]), min_size=4, max_size=4)))
def test_fields_of_any_length_are_read(sizes):
    tokens = {f"t{n}": b"".join(sized(b"\xfb" * size) for size in it) for n, it in enumerate(sizes)}
    entries = b"".join(sized(alias.encode()) + token for alias, token in tokens.items())
    found = read_tokens(b"HDTS\0" + bytes([len(tokens)]) + entries)
    assert {alias: base64.urlsafe_b64decode(f"{it}==") for alias, it in found.items()} == tokens


@pytest.mark.parametrize("size", range(len(ONE_TOKEN) - 1))
def test_a_cut_token_file_is_refused(size):
    with pytest.raises(ValueError, match=r"cut short|format"):
        read_tokens(ONE_TOKEN[:size])


@pytest.mark.parametrize(
    ("settings", "service"),
    [
        (HIGHLY_AVAILABLE, "ha-hdfs:Prod"),
        ({"fs.defaultFS": "hdfs://localhost"}, "127.0.0.1:8020"),
        ({"fs.defaultFS": "hdfs://NN:9", "hadoop.security.token.service.use_ip": "false"}, "nn:9"),
    ],
)
def test_a_token_names_the_service_that_java_looks_for(settings, service):
    cluster = cluster_of(settings)
    assert credentials._service(cluster, cluster.namespace()) == service


def test_a_job_that_could_not_use_its_tokens_is_refused():
    file = Status("hdfs://nn/zone/job.xml", False, 1, 1, "me", "me", 0o600, 1, is_encrypted=True)
    assert credentials.application_credentials(cluster_of(YARN), "", [file], []) == {}
    with pytest.raises(HowdahError, match=r"encryption zone.*KMS"):
        credentials.application_credentials(cluster_of(KERBEROS), "", [file], [])
    with pytest.raises(HowdahError, match=r"don't set yarn\.resourcemanager\.principal"):
        credentials.application_credentials(cluster_of(KERBEROS), "", [], [])


def test_kerberos_takes_https_where_there_is_a_choice():
    both = {"dfs.http.policy": "HTTP_AND_HTTPS"}
    assert cluster_of(KERBEROS | both, "3.4").namenodes == ["https://nn:9871"]
    assert cluster_of(YARN | both, "3.4").namenodes == ["http://nn:9870"]


@pytest.mark.parametrize(
    "key",
    ["dfs.client.https.need-auth", "dfs.https.need.client.auth", "hadoop.ssl.require.client.cert"],
)
def test_a_demand_for_client_certificates_is_refused_where_howdah_would_meet_it(key):
    cluster_of(YARN | {key: "true"}).require_yarn()
    cluster_of(YARN | {key: "false", "dfs.http.policy": "HTTPS_ONLY"}).require_yarn()
    cluster = cluster_of(YARN | {key: "true", "dfs.http.policy": "HTTPS_ONLY"})
    for use in (cluster.require_yarn, cluster.file_system):
        with pytest.raises(HowdahError, match=r"line \d+: .* is 'true', .* client certificate"):
            use()


def test_an_error_never_quotes_a_token():
    error = requests.ConnectionError("No answer to /webhdfs/v1/a?delegation=Ag-E_C&op=OPEN")
    assert reason(error) == "No answer to /webhdfs/v1/a?delegation=hidden&op=OPEN"


def test_a_missing_library_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gssapi", None)
    with pytest.raises(HowdahError, match=r"pip install 'howdah\[kerberos\]'"):
        negotiate("localhost")


def test_a_cluster_without_kerberos_does_not_import_it():
    script = "import sys, howdah_hadoop.yarn.engine; print('gssapi' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"False\n"


def declared(keys, settings=KERBEROS):
    manifest = f'[components.c]\ntype = "hadoop.configuration"\n{keys}'
    write(".", {"c/module.toml": manifest, "c/c/core-site.xml": site_of(settings)})
    return Runtime().lookup("c/c")


def test_a_secured_cluster_is_shown_without_a_ticket(howdah):
    declared("").require_yarn()
    assert "Kerberos ticket" in howdah("show", "c/c").stdout


def test_tasks_get_the_certificates_of_a_file_and_never_its_key(tmp_path):
    ca = make_authority(tmp_path / "tls")
    both = ca.with_suffix(".key").read_bytes() + ca.read_bytes()
    write(".", {"c/ca.pem": b"\xef\xbb\xbfAlias name: \xe9\n" + both.replace(b"\n", b"\r\n")})
    hdfs = pickle.loads(pickle.dumps(declared('ca_file = "ca.pem"', YARN).file_system()))
    assert hdfs.security.authorities.split() == ca.read_text().split()


def test_the_variable_serves_a_cluster_with_no_ca_file(tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(ca := make_authority(tmp_path / "tls")))
    assert cluster_of(YARN).security.authorities == ""
    with_https = cluster_of(YARN | {"dfs.http.policy": "HTTPS_ONLY"})
    assert with_https.security.authorities == ca.read_text().strip()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Can't read .*ca.pem, which is the `ca_file` of c/c"),
        (b"", "no PEM file"),
        (b"\xfe\xed\xfe\xed\0\0\0\x02", "keytool -list -rfc"),
        (b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----", "no PEM file"),
    ],
)
def test_a_useless_ca_file_is_refused(content, message):
    write(".", {} if content is None else {"c/ca.pem": content})
    with pytest.raises(HowdahError, match=message):
        declared('ca_file = "ca.pem"').require_yarn()
