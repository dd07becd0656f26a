"""Archives in HDFS, and `howdah cluster deploy`."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from howdah import HowdahError, Runtime, __version__
from howdah.packages import Platform
from howdah_hadoop.yarn.cargo import Cargo
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.store import name_of
from howdah_mapreduce.engines.archives import Archive
from howdah_mapreduce.engines.engine import Context
from howdah_mapreduce.storage.files import Files
from howdah_mapreduce.work import Stage
from tests.hadoop.yarn_support import (
    cluster_module,
    hdfs_of,
    job_module,
    lines_of,
    run_job,
    set_modified,
)
from tests.support import write

pytestmark = [pytest.mark.cluster, pytest.mark.slow]

OWN = "clusters/own"
JOB = """
    from tools import WORD

    class Job(MapReduceJob):
        def map(self, line):
            yield WORD
"""


@pytest.fixture
def folder(sandbox):
    """The folder in HDFS of `clusters/own`, which does not exist yet."""
    path = f"/tmp/deploy-{os.urandom(4).hex()}/howdah"
    write(".", cluster_module(sandbox, {"howdah.folder": path}, python=sys.executable))
    return path


def new_store():
    runtime = Runtime()
    return Connection(runtime.lookup(OWN), runtime).store


def archive(name):
    return Archive("link", name, lambda scratch: write(scratch, {"file": name}) / "file")


def test_deploying_is_done_once_and_an_edit_uploads_one_module(sandbox, folder, howdah):
    hdfs, store = hdfs_of(sandbox), new_store()
    older = store.put(f"{store.root}/archives", [archive("runtime-0.0.1-py3.11-0.tar.gz")])
    assert f"and {Platform.current()} is now on" in howdah("cluster", "deploy", OWN).stdout
    deployed = store.archives()
    assert "was already on" in howdah("cluster", "deploy", OWN).stdout
    assert store.archives() == deployed and older[0] in deployed
    assert {it.permission for it in deployed} == {0o600}
    assert hdfs.status(folder).permission == 0o700
    listing = howdah("cluster", "deploy", OWN, "--list").stdout
    assert f"runtime-{__version__}-" in listing and "runtime-0.0.1-" in listing

    write(".", {**job_module(JOB, manifest='requires = ["tools"]'), "tools/module.toml": ""})
    for word, modules in (("one", ["job", "tools"]), ("two", ["tools"])):
        write(".", {"tools/__init__.py": f"WORD = {word!r}"})
        uploaded = run_job("--overwrite", on=OWN).summary["details"]["uploaded"]
        assert [name.split("-")[1] for name in uploaded] == modules
        assert lines_of() == [word]

    assert "Removed 4 archives" in howdah("cluster", "deploy", OWN, "--prune").stdout
    assert store.archives() == [it for it in deployed if it not in older]
    assert hdfs.children(f"{folder}/runs") == []


def test_a_side_file_is_shipped_once_for_all_the_steps_of_a_run(folder):
    write(".", {**job_module(""), "table.txt": "rows"})
    runtime, files = Runtime(), Files(None)
    connection = Connection(cluster := runtime.lookup(OWN), runtime)
    lock = runtime.resolve("job/run")
    known = {"run": "run", "runtime": runtime, "cluster": cluster, "lock": lock, "libraries": []}
    context = Context(**dict.fromkeys(Context._fields) | known | {"details": {}})
    cargo, side_files = Cargo(connection, context), {"table": os.path.abspath("table.txt")}
    stages = [Stage("run", step, {}, files, "", 0, side_files) for step in range(2)]
    first, second = (cargo.load(stage, Platform.current()) for stage in stages)
    assert first == second and first.side_files == {"table": "howdah-side-0/table.txt"}
    assert sum("side" in name for name in connection.store.uploaded) == 1


def test_rivals_that_upload_one_archive_all_get_the_same_whole_file(folder):
    stores = [new_store() for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        found = list(pool.map(lambda store: store.provide("run", [archive("same")]), stores))
    assert found == [stores[0].hdfs.statuses(f"{folder}/archives")] * 4
    assert found[0][0].size == len("same")


def test_pruning_clears_up_after_a_submitter_that_died_long_ago(folder):
    store = new_store()
    for run in ("dead", "on-yarn", "between-steps"):
        store.provide(run, [archive(f"of-{run}")])
    for run in ("dead", "on-yarn"):
        set_modified(store.hdfs, store.run_folder(run), 1)
    assert list(map(name_of, store.prune(set(), {"on-yarn"}))) == ["of-dead"]
    assert store.in_use() == {"of-on-yarn", "of-between-steps"}


def test_a_run_waits_for_pruning_to_end(folder):
    store = new_store()
    with ThreadPoolExecutor() as pool:
        with store._pruning():
            provided = pool.submit(new_store().provide, "run", [archive("wanted")])
            with pytest.raises(TimeoutError):
                provided.result(1)
        assert list(map(name_of, provided.result())) == ["wanted"]


def test_an_archive_that_another_user_planted_is_refused(sandbox, folder):
    hdfs = hdfs_of(sandbox)
    for path in (folder, f"{folder}/archives"):
        hdfs.make_folder(path)
        hdfs.set_permission(path, 0o777)
    hdfs_of(sandbox, "mallory").write(f"{folder}/archives/wanted", b"other code")
    with pytest.raises(HowdahError, match="may hold another user's code: its owner is mallory"):
        new_store().provide("run", [archive("wanted")])
    assert hdfs.status(folder).permission == 0o700


def test_a_folder_that_another_user_owns_or_could_replace_is_refused(sandbox, folder):
    hdfs, other, parent = hdfs_of(sandbox), hdfs_of(sandbox, "mallory"), os.path.dirname(folder)
    other.make_folder(folder)
    with pytest.raises(HowdahError, match="belongs to mallory"):
        new_store().provide("run", [])
    hdfs.remove(folder)
    with pytest.raises(HowdahError, match=r"could replace .* its owner is mallory"):
        new_store().provide("run", [])
    hdfs.remove(parent)
    hdfs.make_folder(parent)
    hdfs.set_permission(parent, 0o777)
    with pytest.raises(HowdahError, match=r"could replace .* its mode is 777"):
        new_store().provide("run", [])
