"""Choosing a line, and its Streaming jar."""

import zipfile

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_hadoop.versions import Line, built_in_lines, line_name, match_line, streaming_jar
from howdah_hadoop.versions.line import as_toml
from howdah_hadoop.versions.resolve import resolve_servers
from tests.support import write

CLIENT = f'client = {{ "org.apache.hadoop:hadoop-streaming:9" = "{"0" * 64}" }}'


def declare(module, version='"3.2.4"', rest=f"java = [8, 8]\n{CLIENT}"):
    table = f'[components.line]\ntype = "hadoop.version"\nversion = {version}\n{rest}\n'
    write(".", {f"{module}/module.toml": table})


@pytest.mark.parametrize(
    ("reported", "pin", "line"),
    [
        ("3.4.0", None, "3.4"),
        ("3.3.6.7.1.9.0-387", None, "3.3"),
        ("3.3.6-amzn-2", "3.3", "3.3"),
        ("3.5.1-SNAPSHOT", "3.5.0", "3.5"),
        ("2.10.1", None, "2.10"),
    ],
)
def test_a_cluster_gets_its_line(reported, pin, line):
    assert match_line(reported, pin, Runtime()).name == line


@pytest.mark.parametrize(
    ("reported", "pin", "message"),
    [
        ("3.3.6", "3.4", r"runs Hadoop 3\.3\.6, but .* pins 3\.4\. Change the pin to 3\.3"),
        ("3.30.1", None, r"has 2\.10, 3\.3, 3\.4, 3\.5\. .*cluster support 3\.30\.1"),
        ("2.1.0", None, "not in the version map"),
        ("Unknown", None, "not a Hadoop version"),
        ("3.4.2", "3", "not a Hadoop version"),
    ],
)
def test_a_mismatch_is_refused(reported, pin, message):
    with pytest.raises(HowdahError, match=message):
        match_line(reported, pin, Runtime())


@given(st.integers(0, 99), st.integers(0, 99), st.sampled_from(".-_"), st.text())
def test_a_suffix_never_changes_the_line(major, minor, separator, suffix):
    assert line_name(f"{major}.{minor}{separator}{suffix}") == f"{major}.{minor}"


def test_a_component_adds_a_line_or_replaces_one():
    declare("old")
    declare("patched", '"3.4.1"')
    assert match_line("3.2.1", None, Runtime()).version == "3.2.4"
    assert match_line("3.4.2", None, Runtime()).version == "3.4.1"


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (CLIENT, "missing key `java`"),
        (f"java = [8, 8]\n{CLIENT}\nsetings = {{}}", "Did you mean 'settings'"),
        (f"java = [8, 8]\n{CLIENT.replace('0' * 64, '../x')}", "client"),
        (f"java = [8, 8]\n{CLIENT.replace(':9', '')}", "does not name a Maven jar"),
        ("java = [8, 8]\nclient = {}", "client"),
    ],
)
def test_a_bad_declaration_is_named_and_spoils_only_its_line(rest, message):
    declare("old", rest=rest)
    with pytest.raises(HowdahError, match=message) as caught:
        match_line("3.2.4", None, Runtime())
    assert "old/module.toml" in str(caught.value)
    assert match_line("3.4.2", None, Runtime()).name == "3.4"


def test_rival_and_unquoted_versions_are_refused():
    declare("one")
    declare("two")
    with pytest.raises(HowdahError, match="one/line and two/line both declare"):
        match_line("3.2.4", None, Runtime())
    declare("two", version="2.10")
    with pytest.raises(HowdahError, match=r"two/module\.toml needs a version in quotes"):
        match_line("2.10.2", None, Runtime())


@pytest.mark.parametrize("line", built_in_lines().values(), ids=built_in_lines())
def test_a_built_in_line_is_of_one_release_and_survives_toml(line):
    own = [jar for jar in line.servers if jar.startswith("org.apache.hadoop:")]
    assert {jar.split(":")[2] for jar in own} == {line.version}
    assert not any("streaming" in jar for jar in own)
    assert msgspec.toml.decode(as_toml(line), type=Line) == line


@pytest.mark.matrix
@pytest.mark.slow
def test_maven_still_resolves_the_pinned_servers():
    line = built_in_lines()["3.4"]
    assert resolve_servers(line.version) == line.servers


@pytest.mark.parametrize(
    ("variable", "folder", "jar"),
    [
        ("HADOOP_HOME", "hadoop/share/hadoop/tools/lib", "hadoop-streaming-3.3.6.jar"),
        ("PATH", "hadoop/share/hadoop/tools/lib", "hadoop-streaming-3.3.6.jar"),
        ("HADOOP_HOME", "hadoop-mapreduce", "hadoop-streaming-3.3.6.7.1.9.0-387.jar"),
    ],
)
def test_an_installed_jar_serves_its_own_line_only(variable, folder, jar, tmp_path, monkeypatch):
    decoy = "hadoop-streaming-3.3.6-sources.jar"
    write(tmp_path, {f"{folder}/{jar}": "", f"{folder}/{decoy}": "", "hadoop/bin/hadoop": ""})
    (tmp_path / "hadoop/bin/hadoop").chmod(0o755)
    monkeypatch.delenv("HADOOP_HOME", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv(variable, str(tmp_path / ("hadoop/bin" if variable == "PATH" else "hadoop")))
    assert streaming_jar(built_in_lines()["3.3"], offline=True).samefile(tmp_path / folder / jar)
    with pytest.raises(HowdahError, match=r"hadoop-streaming:3\.4\.2 is not in the cache"):
        streaming_jar(built_in_lines()["3.4"], offline=True)


@pytest.mark.cluster
def test_without_one_the_pinned_jar_is_fetched(user_jars):
    with zipfile.ZipFile(streaming_jar(built_in_lines()["3.4"])) as jar:
        assert "org/apache/hadoop/streaming/PipeMapper.class" in jar.namelist()
