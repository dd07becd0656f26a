"""The parts of the YARN engine that need no cluster."""

import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah import HowdahError, __version__
from howdah.packages import Platform
from howdah_hadoop.cluster import HadoopCluster
from howdah_hadoop.sitefiles import Configuration
from howdah_hadoop.sitexml import Property
from howdah_hadoop.yarn import master
from howdah_hadoop.yarn.containers import Capacity, Containers
from howdah_hadoop.yarn.deployment import reported_platform
from howdah_hadoop.yarn.node import blocks, fetch, messages
from howdah_hadoop.yarn.settings import Settings, job_xml
from howdah_hadoop.yarn.splits import variable_length
from howdah_mapreduce.options import MAX_REDUCERS, Options
from tests.hadoop.yarn_container import SPLIT, lay_out
from tests.support import write


def settings(site=None, final=(), **options):
    properties = (Property(key, it, key in final, "site") for key, it in (site or {}).items())
    return Settings(Configuration(properties), Options(**options), {})


@given(st.data(), st.integers(1, MAX_REDUCERS))
def test_a_prefix_hashes_to_its_reducer(data, reducers):
    reducer = data.draw(st.integers(0, reducers - 1))
    a, b, c = blocks.prefix(reducer, reducers)
    assert max(a, b, c) < 128 and (31**3 + a * 31**2 + b * 31 + c) % reducers == reducer


def shuffled(maps):
    """Sort maps' records by key, as Hadoop does."""
    records = []
    for number, emitted in enumerate([[], *maps]):
        writer = blocks.BlockWriter(stream := io.BytesIO(), number, 1, 1000)
        if number == 0:
            writer.mark_ends()
        for bucket, block in emitted:
            writer.emit(bucket, block)
        writer.emit_outcome(b"<map %d>" % number)
        stream.seek(0)
        while size := stream.read(4):
            key, value_size = stream.read(int.from_bytes(size)), stream.read(4)
            records.append((key, size + key + value_size + stream.read(int.from_bytes(value_size))))
    return b"".join(record for _, record in sorted(records))


@given(st.lists(st.lists(st.tuples(st.sampled_from([0, 1, 200, 256]), st.binary(min_size=1)))))
def test_blocks_survive_in_order_of_bucket_however_they_are_cut(maps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "PIECE_BYTES", 3)
        read = list(blocks.read_blocks(io.BytesIO(shuffled(maps)), outcomes := io.BytesIO()))
    assert sorted(read) == sorted(pair for emitted in maps for pair in emitted)
    assert [bucket for bucket, _ in read] == sorted(bucket for bucket, _ in read)
    assert outcomes.getvalue() == b"".join(b"<map %d>" % n for n in range(len(maps) + 1))


def test_what_a_map_sends_does_not_grow_with_the_reducers():
    sizes = set()
    for reducers in (1, 2000):
        writer = blocks.BlockWriter(stream := io.BytesIO(), 7, reducers, 4)
        writer.emit(0, b"block")
        writer.emit_outcome(b"outcome")
        sizes.add(stream.tell())
    assert len(sizes) == 1


def test_a_shuffle_that_is_cut_anywhere_is_a_transient_fault(monkeypatch):
    monkeypatch.setattr(blocks, "PIECE_BYTES", 3)
    whole = shuffled([[(1, b"abcdefg"), (2, b"h")]])
    for end in range(len(whole)):
        with pytest.raises(ConnectionError):
            list(blocks.read_blocks(io.BytesIO(whole[:end]), io.BytesIO()))


def test_numbers_are_encoded_as_hadoop_does():
    encoded = [variable_length(n).hex() for n in (0, 127, 128, 200, 256, 1 << 32)]
    assert encoded == ["00", "7f", "8f80", "8fc8", "8e0100", "8b0100000000"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"properties": {"fs.s3a.secret.key": "hunter2"}}, "looks like a secret"),
        ({"properties": {"url": "jdbc://u:hunter2@db/x"}}, "looks like a secret"),
        ({"properties": {"mapred.reduce.tasks": "2"}}, "Use --reducers"),
        ({"properties": {"mapred.combiner.class": "X"}}, "can't be set"),
        ({"properties": {"mapreduce.map.failures.maxpercent": "5"}}, "can't be set"),
        ({"properties": {"mapreduce.fileoutputcommitter.algorithm.version": "2"}}, "can't be set"),
        ({"properties": {"stream.non.zero.exit.is.failure": "false"}}, "can't be set"),
        ({"properties": {"a": "\0"}}, "control character"),
        ({"properties": {"fixed": "2"}}, "is final"),
        ({"priority": "hihg"}, "Unknown priority 'hihg'"),
        ({"priority": "-1"}, "Unknown priority"),
    ],
)
def test_settings_that_would_leak_or_break_are_refused(options, message):
    with pytest.raises(HowdahError, match=message) as refusal:
        settings({"fixed": "1"}, final=["fixed"], **options)
    assert "hunter2" not in str(refusal.value)


def test_properties_rank_as_site_preferred_chosen_final_and_required():
    site = dict.fromkeys("abcde", "site") | {"a.password": "x", "mapred.combiner.class": "X"}
    chosen = settings(site, final=["d"], properties={"c": "<chosen>", "e": "chosen"})
    merged = chosen.merged(dict.fromkeys("bcde", "preferred"), {"e": "required"})
    written = {it[0].text: it[1].text for it in ElementTree.fromstring(job_xml(merged))}
    assert written == {"a": "site", "b": "preferred", "c": "<chosen>", "d": "site", "e": "required"}


def test_a_final_setting_that_would_lose_records_is_refused():
    key = "mapreduce.map.failures.maxpercent"
    with pytest.raises(HowdahError, match=f"{key} is final, but Howdah must set it to '0'"):
        settings({key: "5"}, final=[key]).merged({}, {key: "0"})


def test_priorities_have_names():
    assert [settings(priority=it).priority for it in (None, "7", "very_high")] == [0, 7, 5]


def test_a_container_holds_its_jvm_and_its_python():
    site = {"mapreduce.map.memory.mb": "8192", "mapreduce.map.java.opts": "-Xmx6g -XX:+UseG1GC"}
    chosen = settings(site, properties={"mapreduce.reduce.java.opts": "-Xmx1g"})
    containers = Containers(chosen, 512 << 20)
    assert [containers.megabytes(phase) for phase in ("map", "reduce")] == [1024, 1728]
    options = containers.java_options(1)["mapreduce.map.java.opts"]
    assert options.endswith("-Xmx320m  -XX:+UseG1GC") and "Serial" not in options
    assert containers.room(Capacity(10240, 8)) == 4


def test_the_master_gets_the_class_path_and_variables_of_hadoops_own_client():
    site = {
        "yarn.application.classpath": "/yarn/*,\n $HADOOP_CONF_DIR",
        "mapreduce.application.classpath": "/mr/${release}/*",
        "release": "7",
        "yarn.app.mapreduce.am.env": "A=1,2, LD_LIBRARY_PATH=/lib",
        "yarn.app.mapreduce.am.env.B": "3",
    }
    assert master.environment(settings(site).given) == {
        "CLASSPATH": "$PWD:/yarn/*:$HADOOP_CONF_DIR:/mr/7/*",
        "SHELL": "/bin/bash",
        "LD_LIBRARY_PATH": "$PWD:$HADOOP_COMMON_HOME/lib/native:/lib",
        "A": "1,2",
        "B": "3",
    }
    shipped = settings(site | {master.FRAMEWORK: "/mr.tgz#mr"}).given
    assert master.environment(shipped)["CLASSPATH"] == "$PWD:/mr/7/*"


def test_a_python_that_is_too_old_is_named_with_its_remedies():
    cluster = HadoopCluster("clusters/old", Configuration())
    with pytest.raises(
        HowdahError, match=r"'python3' is Python 3\.9 .*`python` .*`python_archive`"
    ):
        reported_platform("3.9 linux x86_64 glibc 2.28", cluster)


@pytest.mark.slow
def test_booting_imports_nothing_heavy(tmp_path):
    done = subprocess.run(**lay_out(tmp_path), input=SPLIT, capture_output=True, check=True)
    loaded = set((tmp_path / messages.LOG).read_text().split())
    assert "howdah.embedded" in loaded and done.stdout == b""
    assert not loaded & {"requests", "msgspec", "pluggy", "pathlib", "logging", "howdah.runtime"}


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"python": "3.99"}, {"machine": "vax"}, {"libc": "glibc 99.0"}])
def test_a_launcher_names_its_platform_if_the_archives_do_not_fit(tmp_path, change):
    command = lay_out(tmp_path, platform=Platform.current()._replace(**change))
    with subprocess.Popen(**command, stderr=subprocess.PIPE, start_new_session=True) as launcher:
        line = launcher.stderr.readline().decode()
        os.killpg(launcher.pid, signal.SIGKILL)
    group, description, _ = line.removeprefix("reporter:counter:").split(",")
    assert group == messages.UNFIT_NODES
    assert reported_platform(description, HadoopCluster("", Configuration())) == Platform.current()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "version", "home", "message"),
    [
        (["-S"], __version__, "", f"has no Howdah, but `node_home` needs .* {__version__}"),
        ([], "0.0.1", "", f"has Howdah {__version__}, but `node_home` needs .* 0.0.1"),
        ([], __version__, "missing", "Can't read the home .*missing"),
        ([], __version__, "empty", "lacks the repository of the module job. Add /jobs.git"),
    ],
)
def test_a_node_says_what_its_home_lacks(flags, version, home, message):
    write(".", {"empty/howdah.toml": ""})
    request = {"howdah": version, "modules": {"job": {"repository": "/jobs.git", "name": "jobs"}}}
    done = subprocess.run(
        [sys.executable, "-I", *flags, fetch.__file__],
        input=json.dumps(request).encode(),
        env={**os.environ, "HOWDAH_HOME": str(Path(home).absolute())},
        capture_output=True,
    )
    answer = json.loads(done.stdout)
    assert not answer["transient"] and re.search(message, answer["error"])
