"""Lock files, and `howdah lock`."""

import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from howdah.errors import HowdahError
from howdah_repos.packages.command import lock as command
from tests.repos.package_index import HERE, NODE, NODE_TAG, index, provide, sha256
from tests.support import write

pytestmark = pytest.mark.slow

__all__ = ["index"]


def module(name, *dependencies, requires=()):
    manifest = f"dependencies = {json.dumps(dependencies)}\nrequires = {json.dumps(requires)}"
    write(name, {"module.toml": manifest})


def lock(*args):
    CliRunner().invoke(command, args, catch_exceptions=False)


def test_a_lock_file_wins_on_every_platform_until_it_is_upgraded(index):
    index.wheel("apple", "1", f"seed; python_version == '{NODE.python}'")
    index.wheel("seed", "1")
    module("job", "apple")
    lock("job")
    assert str(index.folder) not in Path("job/module.lock").read_text()
    index.wheel("apple", "2")
    index.wheel("seed", "2")
    lock("job")
    assert provide(job=["apple"], upgrade=True).pins == ["apple==1"]
    assert provide(NODE, job=["apple"]).pins == ["apple==1", "seed==1"]
    lock("job", "--upgrade")
    assert provide(job=["apple"]).pins == ["apple==2"]


@pytest.mark.parametrize("served", [False, True])
def test_hashes_cover_every_platforms_wheel(index, monkeypatch, served):
    wheels = [index.wheel("apple", "1", tag=tag) for tag in ("py3-none-any", NODE_TAG)]
    module("job", "apple")
    with index.serve() as (host, _):
        if served:
            monkeypatch.delenv("PIP_FIND_LINKS")
            monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://{host}/simple")
        lock("job")
        text = Path("job/module.lock").read_text()
        assert all(sha256(wheel) in text for wheel in wheels), text
        for platform in (HERE, NODE):
            assert provide(platform, job=["apple"]).pins == ["apple==1"]


def test_a_replaced_file_is_refused(index):
    index.wheel("apple", "1")
    module("job", "apple")
    lock("job")
    index.wheel("apple", "1", files={"apple/other.py": ""})
    shutil.rmtree(os.environ["UV_CACHE_DIR"])
    with pytest.raises(HowdahError, match="Hash mismatch"):
        provide(job=["apple"])


@pytest.mark.parametrize("now", [["apple>1"], ["apple", "seed"], ["apple[more]"]])
def test_an_outdated_lock_file_says_to_lock_again(index, now):
    for version in "12":
        index.wheel("apple", version, "seed; extra == 'more'")
    index.wheel("seed", "1")
    module("job", "apple<2")
    lock("job")
    with pytest.raises(HowdahError, match=r"job/module.lock is out of date.*`howdah lock job`"):
        provide(job=now, other=["seed"])
    module("job", *now)
    lock("job")
    assert provide(job=now).pins


@pytest.mark.parametrize(
    "text", ["apple==1", "<<<<<<< HEAD\napple==1", "--no-index\napple==1", "apple>=1\nseed==1"]
)
def test_a_damaged_lock_file_is_refused_and_can_be_replaced(index, text):
    index.wheel("apple", "1", "seed")
    index.wheel("seed", "1")
    module("job", "apple")
    write("job", {"module.lock": text})
    with pytest.raises(HowdahError, match="`howdah lock job`"):
        provide(job=["apple"])
    lock("job")
    assert provide(job=["apple"]).pins == ["apple==1", "seed==1"]


def test_a_lock_file_saved_on_windows(index):
    index.wheel("apple", "1")
    module("job", "apple")
    lock("job")
    index.wheel("apple", "2")
    file = Path("job/module.lock")
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert provide(job=["apple"]).pins == ["apple==1"]


def test_locking_freezes_what_has_been_running(index):
    index.wheel("apple", "1")
    provide(job=["apple"])
    index.wheel("apple", "2")
    module("job", "apple")
    lock("job")
    assert provide(job=["apple"]).pins == ["apple==1"]


def test_a_lock_agrees_with_required_modules(index):
    index.wheel("apple", "1")
    module("util", "apple")
    lock("util")
    index.wheel("apple", "2")
    module("job", "apple", requires=["util"])
    lock("job", "--upgrade")
    assert provide(job=["apple"], util=["apple"]).pins == ["apple==1"]


def test_locks_that_disagree_are_named_and_the_advice_works(index):
    for name, version in (("job", "1"), ("util", "2")):
        index.wheel("apple", version)
        module(name, "apple")
        lock(name)
    with pytest.raises(HowdahError) as caught:
        provide(job=["apple"], util=["apple"])
    assert "job/module.lock allows only apple==1" in str(caught.value)
    assert "util/module.lock allows only apple==2" in str(caught.value)
    lock(*str(caught.value).split("`")[1].split()[2:])
    assert len(provide(job=["apple"], util=["apple"]).pins) == 1


def test_a_git_branch_stays_at_its_locked_commit(index, repo):
    def commit(version):
        for old in repo.path.glob("*.whl"):
            old.unlink()
        return repo.commit(index.project("apple", version))

    first, line = commit("1"), f"apple @ git+{repo.url}@main"
    module("job", line)
    lock("job")
    commit("2")
    pins, folder = provide(job=[line])
    assert pins == [f"apple @ git+{repo.url}@{first}"]
    assert (folder / "apple-1.dist-info").exists()


def test_the_working_copy_is_found_by_name_or_path(index, monkeypatch):
    module("components/job")
    file = Path("components/job/module.lock").absolute()
    for folder, args in [
        (".", ["job"]),
        (".", ["components/job/"]),
        ("index", ["job", "--workspace", "../components"]),
        ("../components/job", ["job"]),
        (".", ["."]),
    ]:
        monkeypatch.chdir(folder)
        lock(*args)
        file.unlink()
    with pytest.raises(HowdahError, match="no working copy of the module 'jbo'"):
        lock("jbo")


def test_a_url_is_locked_with_its_hash(index):
    wheel = index.wheel("apple", "1")
    module("job", line := f"apple @ {wheel.as_uri()}")
    lock("job")
    assert sha256(wheel) in Path("job/module.lock").read_text()
    assert provide(job=[line]).pins == [line]


def test_a_uv_projects_overrides_cannot_move_a_pin(index):
    index.wheel("apple", "1")
    provide(job=["apple"])
    shutil.rmtree(Path(os.environ["HOWDAH_CACHE"], "packages"))
    index.wheel("apple", "2")
    write(".", {"pyproject.toml": '[tool.uv]\noverride-dependencies = ["apple==2"]'})
    with pytest.raises(HowdahError, match="uv settings override or exclude apple"):
        provide(job=["apple"])


def test_a_lock_file_gives_every_python_one_version_if_it_can(index):
    index.wheel("apple", "1")
    index.wheel("apple", "2", python=">=3.12")
    module("job", "apple")
    lock("job")
    assert provide(job=["apple"]).pins == provide(NODE, job=["apple"]).pins == ["apple==1"]
