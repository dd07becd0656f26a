"""Providing this environment's libraries for nodes."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
from uv import find_uv_bin

from howdah.errors import HowdahError
from howdah_repos.packages.installer import UvInstaller
from tests.repos.package_index import HERE, NODE, NODE_TAG, files_holding, index, provide
from tests.support import write

pytestmark = pytest.mark.slow

__all__ = ["index"]

HERE_TAG = f"py3-none-linux_{HERE.machine}"


def like_installed(*imports, platform=HERE):
    return UvInstaller(offline=False, upgrade=False).like_installed(imports, platform)


@pytest.fixture
def install(index, tmp_path, monkeypatch):
    """Install packages from the index in a folder on this process's path."""
    monkeypatch.syspath_prepend(site := tmp_path / "site")
    command = [find_uv_bin(), "pip", "install", "-q", "--no-deps", "--no-index", "--target", site]
    options = ["--python", sys.executable, "--find-links", index.folder]
    return lambda *names: subprocess.run([*command, *options, *names], check=True)


def test_installed_files_are_copied_with_what_they_require(index, install, tmp_path):
    requires = ["seed[more]", "howdah", "absent; os_name == 'nt'", "absent; extra == 'more'"]
    index.wheel("apple", "1", *requires, files={"apple/fast.h": ""})
    index.wheel("seed", "1", "soil; extra == 'more'")
    index.wheel("soil", "1", "seed")
    install("apple", "seed", "soil")
    shutil.rmtree(index.folder)
    pins, folder = like_installed("apple", "howdah_mapreduce")
    assert pins == ["apple==1", "seed==1", "soil==1"]
    assert sorted(os.listdir(folder / "apple")) == ["__init__.py", "__pycache__"]
    assert not (folder / "bin").exists() and not files_holding(tmp_path.parent, folder)


def test_a_namespace_package_brings_only_its_own_part(index, install):
    for name in ("apple", "pear"):
        index.wheel(name, "1", files={f"fruit/{name}.py": ""})
    install("apple", "pear")
    assert like_installed("fruit.pear").pins == ["pear==1"]


def test_a_new_install_is_noticed_but_a_jobs_packages_are_not(index, install):
    index.wheel("apple", "1")
    install("apple")
    assert like_installed("apple").pins == ["apple==1"]
    index.wheel("apple", "2")
    index.wheel("apple", "3")
    install("apple==2")
    sys.path.insert(0, str(provide(job=["apple"]).folder))
    assert like_installed("apple").pins == ["apple==2"]


def test_a_warm_call_starts_no_process(index, install, monkeypatch):
    index.wheel("apple", "1")
    install("apple")
    cold = like_installed("apple")
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.delattr(shutil, "copy")
    assert like_installed("apple") == cold


def test_what_is_missing_is_named(index, install):
    index.wheel("apple", "1", "seed>=1")
    install("apple")
    with pytest.raises(HowdahError, match="apple requires seed>=1"):
        like_installed("apple")
    with pytest.raises(HowdahError, match="Can't ship 'pear'"):
        like_installed("pear")


@pytest.mark.parametrize(("offered", "chosen"), [("12345", "3"), ("1245", "2"), ("45", "4")])
def test_another_platform_gets_the_nearest_version_with_a_wheel(index, install, offered, chosen):
    index.sdist("apple", "3", tag=HERE_TAG)
    index.wheel("apple", "3", tag=HERE_TAG)
    install("apple")
    for number in offered:
        index.wheel("apple", number, tag=NODE_TAG)
    pins, folder = like_installed("apple", platform=NODE)
    assert pins == [f"apple=={chosen}"]
    assert NODE_TAG in (folder / "apple/__init__.py").read_text()


def test_a_binary_from_no_index_cannot_serve_another_platform(index, install):
    install(index.wheel("apple", "1", tag=HERE_TAG))
    with pytest.raises(HowdahError, match=r"Can't ship apple .* compiled code"):
        like_installed("apple", platform=NODE)


@pytest.mark.parametrize("platform", [HERE, NODE])
def test_an_editable_install_is_copied_as_it_is_now(index, install, tmp_path, platform):
    source = write(tmp_path / "project/src", {"addon/__init__.py": "", "addon/.env": ""})
    index.wheel("seed", "1")
    install("seed")
    index.wheel("seed", "2")
    origin = {"url": source.parent.as_uri(), "dir_info": {"editable": True}}
    metadata = "Metadata-Version: 2.1\nName: my-addon\nVersion: 1\nRequires-Dist: seed\n"
    files = {
        "my_addon.pth": str(source),
        "my_addon-1.dist-info/METADATA": metadata,
        "my_addon-1.dist-info/direct_url.json": json.dumps(origin),
    }
    record = "".join(f"{name},,\n" for name in files)
    write(tmp_path / "site", {**files, "my_addon-1.dist-info/RECORD": record})
    sys.path.append(str(source))
    pins, folder = like_installed("addon", platform=platform)
    assert pins == ["my-addon==1", "seed==1"]
    assert not files_holding(tmp_path, folder) and not (folder / "addon/.env").exists()
    for name in ("addon/__init__.py", "addon/new.py"):
        write(source, {name: "EDITED = 1"})
        assert (like_installed("addon", platform=platform).folder / name).read_text()


def test_the_real_task_libraries_run_alone():
    pins, folder = like_installed("msgspec", "hdfs")
    assert f"requests=={version('requests')}" in pins
    subprocess.run([sys.executable, "-BS", "-c", "import hdfs, msgspec"], cwd=folder, check=True)
    other = like_installed("msgspec", "hdfs", platform=NODE)
    assert other.pins == pins
    assert list(other.folder.glob("msgspec/*aarch64*.so"))


def test_a_backport_goes_only_to_the_pythons_that_howdah_needs_it_on(index, install):
    only_on = "{}; python_version == '{}'".format
    index.wheel("howdah", "1", only_on("old", HERE.python), only_on("new", NODE.python))
    index.wheel("old", "1")
    index.wheel("new", "1")
    install("howdah", "old")
    assert like_installed("old").pins == like_installed("old", "new").pins == ["old==1"]
    assert like_installed("old", "new", platform=NODE).pins == ["new==1"]
