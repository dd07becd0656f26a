"""`spark.configuration`, and the shuffle's records. Nothing here starts Spark."""

import importlib
import io
import json
import logging
import os
import shutil
import tarfile
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from py4j import clientserver
from pyspark.serializers import NoOpSerializer

from howdah import HowdahError, Runtime
from howdah_mapreduce.engines.archives import module_archive
from howdah_spark.node import records
from howdah_spark.node.messages import Outcome
from tests.support import SAMPLES, write

SECRETS = """
    master = "local[2]"
    [components.spark.conf]
    spark.executor.cores = 4
    "spark.ui.enabled" = true
    "spark.authenticate.secret" = "hunter1"
    "spark.hadoop.fs.azure.sas.box" = "hunter2"
    "spark.executor.extraJavaOptions" = "-Ddb.password=hunter3"
"""


def declare(settings, module="clusters"):
    manifest = f'[components.spark]\ntype = "spark.configuration"\n{settings}'
    write(".", {f"{module}/module.toml": manifest})


def test_show_has_the_properties_without_the_secrets(howdah):
    declare(SECRETS)

    assert json.loads(howdah("show", "clusters/spark", "--json").stdout)["conf"] == {
        "spark.executor.cores": "4",
        "spark.ui.enabled": "true",
        "spark.authenticate.secret": "(hidden)",
        "spark.hadoop.fs.azure.sas.box": "(hidden)",
        "spark.executor.extraJavaOptions": "(hidden)",
    }
    assert "hunter" not in howdah("list", "--json").stdout
    assert "hunter" not in repr(Runtime().lookup("clusters/spark"))


def test_secrets_in_a_jobs_own_module_reach_no_record_output_or_archive(howdah, tmp_path):
    declare(SECRETS + '[components.job]\ntype = "mapreduce.job"\nclass = "job:Job"', "both")
    code = "from howdah_mapreduce import CountJob\nclass Job(CountJob):\n keys = lambda s, l: [l]"
    write(".", {"both/job.py": code, "in": "a\n"})

    howdah("run", "both/job", "-i", "in", "-o", "out")

    (record,) = Path(os.environ["HOWDAH_STATE"]).rglob("run.json")
    for text in (record.read_text(), Path("out/_howdah.json").read_text()):
        assert "spark.configuration" in text
        assert "hunter" not in text
    locked = Runtime().resolve("both/job").modules["both"]
    with tarfile.open(module_archive("both", locked, Path("both")).build(tmp_path)) as archive:
        assert archive.getnames() == [".", "./job.py"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("", "missing key `master`"),
        ('master = "spark://me:pw@head:7077"', "holds a credential"),
        ('master = "yarn"\nstaging = "tmp"', "`staging` must be a URL"),
        ('master = "yarn"\nconf = { "dfs.replication" = 1 }', "spark.hadoop.dfs.replication"),
        ('master = "yarn"\nconf = { "spark.master" = "local" }', "leave out spark.master"),
        ('master = "yarn"\nconf = { "spark.jars" = ["a"] }', "spark.jars must be a string"),
    ],
)
def test_bad_settings_are_refused(settings, complaint):
    declare(settings)
    with pytest.raises(HowdahError, match=complaint):
        Runtime().lookup("clusters/spark")


@given(maps=st.lists(st.lists(st.tuples(st.integers(0, 5), st.binary())), min_size=1, max_size=4))
def test_a_reducer_reads_its_blocks_in_order_whichever_map_came_first(maps, tmp_path_factory):
    path, frames = str(tmp_path_factory.getbasetemp() / "records"), NoOpSerializer()
    shuffled, unread = [[], []], 0
    for number, blocks in reversed([*enumerate(maps)]):
        with open(path, "w+b") as file:
            writer = records.BlockWriter(file, number, 2, 3)
            for bucket, block in blocks:
                writer.emit(bucket, block)
            writer.emit_outcome(Outcome(number, ""))
            unread += writer.checksum
            file.seek(0)
            for key in (stream := frames.load_stream(file)):
                shuffled[int.from_bytes(key)].append(next(stream))

    for reducer, arrived in enumerate(shuffled):
        with open(path, "wb") as file:
            frames.dump_stream(arrived, file)
        own = [pair for blocks in maps for pair in blocks if pair[0] // 3 == reducer]
        assert list(records.read_blocks(path)) == sorted(own, key=lambda pair: pair[0])
        assert records.read_outcomes(path) == [Outcome(n, "") for n in range(reducer, len(maps), 2)]
        unread -= records.checksum(path)
    assert unread == 0


@pytest.mark.parametrize(("failure", "told"), [(None, [7]), (HowdahError("No."), range(2000))])
def test_a_map_sends_to_all_reducers_only_if_it_has_failed(failure, told):
    writer = records.BlockWriter(file := io.BytesIO(), 4007, 2000, 4)
    writer.emit_outcome(Outcome(4007, "", failure=failure))
    file.seek(0)
    keys = list(NoOpSerializer().load_stream(file))[::2]
    assert list(map(int.from_bytes, keys)) == list(told)


def test_workers_are_refused(howdah):
    declare('master = "local[2]"')
    shutil.copytree(SAMPLES / "wordcount", "wordcount")
    write(".", {"in": "line\n"})
    command = ["run", "wordcount/count", "-i", "in", "--on", "clusters/spark", "--workers", 1]
    assert "no --workers. Limit its cores" in howdah(*command, status=2).stderr


def test_a_lost_jvm_is_logged_only_for_the_callers_own_calls(caplog):
    importlib.import_module("howdah_spark.calls")

    def complain(message, enqueue=False):
        fields = {"msg": message, "pathname": clientserver.__file__, "levelno": logging.ERROR}
        logging.getLogger().handle(logging.makeLogRecord(fields))

    client = SimpleNamespace(garbage_collect_object=complain)
    tasks = deque([clientserver.SHUTDOWN_FINALIZER_WORKER, (client, "while freeing an object")])
    (finalizer := clientserver.FinalizerWorker(tasks)).start()
    finalizer.join()
    complain("in the caller's thread")

    assert caplog.messages == ["in the caller's thread"]
