"""Resolving and installing modules' dependencies."""

import logging
import os
import shutil
import subprocess
import sys
from importlib.metadata import requires

import pytest
from hypothesis import given
from hypothesis import strategies as st

from howdah.errors import HowdahError
from howdah.packages import Need, Platform
from howdah_repos.packages.installer import UvInstaller
from howdah_repos.packages.platforms import uv_options
from howdah_repos.packages.requirements import parse
from tests.repos.package_index import HERE, NODE, NODE_TAG, files_holding, index, provide

pytestmark = pytest.mark.slow

__all__ = ["index"]

PROVIDE = """
import logging, pathlib, sys
from howdah.packages import Need, Platform
from howdah_repos.packages.installer import UvInstaller
logging.basicConfig(level="INFO")
needs = {"job": Need(["apple"], pathlib.Path("job"), sys.argv[1])}
print(UvInstaller(offline=False, upgrade=False).for_modules(needs, Platform.current()).folder)
print(*sys.modules)
"""


def refusal(*args, **options):
    with pytest.raises(HowdahError) as caught:
        provide(*args, **options)
    return str(caught.value)


def test_modules_are_resolved_together(index, caplog):
    index.wheel("apple", "1", "seed")
    for version in "123":
        index.wheel("seed", version)
    with caplog.at_level(logging.INFO, "howdah"):
        pins, folder = provide(job=["Apple"], util=["seed<3"])
    assert pins == ["apple==1", "seed==2"]
    assert "'2'" in (folder / "seed/__init__.py").read_text()
    assert "Installing apple==1, seed==2" in caplog.text


def test_a_folder_is_named_by_content_and_holds_nothing_of_this_machine(
    index, tmp_path, monkeypatch
):
    wheel = index.wheel("apple", "1")
    first = provide(job=["apple"]).folder
    monkeypatch.setenv("HOWDAH_CACHE", str(tmp_path / "another cache"))
    assert provide(job=[f"apple @ {wheel.as_uri()}"]).folder.name == first.name
    assert provide(job=["apple"]).folder.name == first.name
    for local in (tmp_path.parent, sys.prefix):
        assert not files_holding(local, first, tmp_path / "another cache/packages")
    assert sorted(os.listdir(first)) == ["apple", "apple-1.dist-info"]
    index.wheel("apple", "1", files={"apple/other.py": ""})
    assert provide(job=["apple"], upgrade=True).folder.name != first.name


def test_bytecode_is_unchecked_and_only_for_this_python(index):
    index.wheel("apple", "1", files={"apple/template.py": "not Python!"})
    (compiled,) = provide(job=["apple"]).folder.rglob("*.pyc")
    assert compiled.read_bytes()[4] == 0b01
    assert not list(provide(NODE, job=["apple"]).folder.rglob("*.pyc"))


def test_a_conflict_names_both_modules_and_no_other(index):
    index.wheel("apple", "1", "seed<2")
    index.wheel("seed", "1")
    index.wheel("seed", "2")
    message = refusal(job=["apple"], util=["seed>=2"], bystander=["seed"])
    assert "job/module.toml requires apple" in message
    assert "util/module.toml requires seed>=2" in message
    assert "bystander" not in message


def test_a_missing_package_names_its_module(index):
    index.wheel("apple", "1")
    message = refusal(job=["aple"], util=["apple"])
    assert "job/module.toml requires aple" in message
    assert "util" not in message


@pytest.mark.parametrize(
    "line",
    [
        "--index-url=http://127.0.0.1:1/",
        "-e .",
        "./apple",
        "",
        "apple >= ",
        "apple --hash=sha256:00",
        "apple\n--no-index",
        "apple @ http://127.0.0.1:1/a.whl\n--no-index",
        "apple @ http://127.0.0.1:1/${HOME}/a.whl",
        "apple @ ../apple",
    ],
)
def test_a_bad_requirement_names_the_manifest(index, line):
    assert "job/module.toml" in (message := refusal(job=[line]))
    assert "is not a requirement" in message


@pytest.mark.parametrize(
    "line",
    [
        "apple @ https://me:s3cret@127.0.0.1:1/a.whl",
        "apple @ https://me:s3cret/x@127.0.0.1:1/a.whl",
        "apple @ git+https://s3cret@127.0.0.1:1/a.git",
        "apple @ git+ssh://me:s3cret@127.0.0.1:1/a.git",
        "apple @ https://127.0.0.1:1/a.whl?token=s3cret",
        "https://me:s3cret@127.0.0.1:1/a.whl",
    ],
)
def test_credentials_in_a_requirement_are_refused_and_not_shown(index, line):
    assert "job/module.toml" in (message := refusal(job=[line]))
    assert "s3cret" not in message


@pytest.mark.parametrize("url", ["git+ssh://git@host/a.git@v1", "git+https://host:8443/a.git@v1"])
def test_a_git_user_or_ref_is_no_credential(url):
    assert parse(f"apple @ {url}", "here").url == url


@given(st.lists(st.sampled_from([*"a-.=1 ;@#\n\r\\'", "-r", "file:///a", "os_name=='a'"])))
def test_an_accepted_requirement_is_one_line_that_starts_with_a_name(pieces):
    try:
        line = str(parse("".join(pieces), "here"))
    except HowdahError:
        return
    assert line[0].isalnum() and line.isprintable() and not line.endswith("\\")


def test_pins_outlive_the_cache_until_an_upgrade(index):
    index.wheel("apple", "1")
    provide(job=["apple"])
    index.wheel("apple", "2")
    shutil.rmtree(os.environ["HOWDAH_CACHE"])
    pins, folder = provide(job=["apple"])
    assert pins == ["apple==1"] and (folder / "apple-1.dist-info").exists()
    assert provide(job=["apple"], upgrade=True).pins == ["apple==2"]
    assert provide(job=["apple"]).pins == ["apple==2"]


def test_a_pruned_folder_is_built_again(index):
    index.wheel("apple", "1")
    folder = provide(job=["apple"]).folder
    shutil.rmtree(folder)
    assert provide(job=["apple"]).folder == folder and (folder / "apple").is_dir()


def test_upgrading_a_branch_moves_its_later_edits_but_no_tag(index):
    index.wheel("apple", "1")
    provide(job=["apple"], tree="first")
    provide(job=["apple"], tree="tag")
    index.wheel("apple", "2")
    provide(job=["apple"], tree="branch", upgrade=True)
    assert provide(job=["apple"], tree="tag").pins == ["apple==1"]
    assert provide(NODE, job=["apple"], tree="tag").pins == ["apple==1"]
    assert provide(job=["apple"], tree="edited").pins == ["apple==2"]


def test_platforms_agree_where_they_can(index):
    index.wheel("apple", "1")
    index.wheel("pear", "1", tag=NODE_TAG)
    index.wheel("plum", "1")
    wanted = ["apple", f"pear; python_version == '{NODE.python}'", "plum; os_name == 'nt'"]
    assert provide(job=wanted).pins == ["apple==1"]
    index.wheel("apple", "2")
    assert provide(NODE, job=wanted).pins == ["apple==1", "pear==1"]
    provide(job=wanted, upgrade=True)
    assert provide(NODE, job=wanted).pins == ["apple==2", "pear==1"]


def test_one_upgrade_serves_this_machine_and_then_the_cluster(index, tmp_path):
    index.wheel("apple", "1")
    index.wheel("apple", "2", tag=NODE_TAG)
    installer = UvInstaller(offline=False, upgrade=True)
    for platform in (HERE, NODE):
        pins, _ = installer.for_modules({"job": Need(["apple"], tmp_path, "one")}, platform)
        assert pins == ["apple==1"]


def test_requirements_for_other_platforms_give_an_empty_folder(index):
    pins, folder = provide(job=["apple; os_name == 'nt'"])
    assert (pins, os.listdir(folder)) == ([], [])


def test_the_wheel_is_the_one_that_the_node_can_load(index):
    for tag in ("py3-none-any", NODE_TAG, NODE_TAG.replace("2_28", "2_34")):
        index.wheel("apple", "1", tag=tag)
    assert NODE_TAG in (provide(NODE, job=["apple"]).folder / "apple/__init__.py").read_text()


def test_a_pure_sdist_serves_another_platform(index):
    index.sdist("apple", "1")
    assert (provide(NODE, job=["apple"]).folder / "apple/__init__.py").exists()


@pytest.mark.parametrize("platform", [NODE, HERE._replace(libc="glibc 2.17")])
@pytest.mark.parametrize("tag", ["py3-none-any", f"py3-none-linux_{HERE.machine}"])
def test_a_binary_built_here_serves_only_this_platform(index, platform, tag):
    index.sdist("apple", "1", tag=tag, files={"apple/_fast.so": ""})
    assert (provide(job=["apple"]).folder / "apple/_fast.so").exists()
    message = refusal(platform, job=["apple"])
    assert f"apple 1 has compiled code and no wheel for {platform}" in message


@pytest.mark.parametrize(
    ("system", "machine", "libc", "name"),
    [
        ("linux", "x86_64", "glibc 2.26", "x86_64-manylinux_2_17"),
        ("linux", "aarch64", "glibc 2.99", "aarch64-manylinux_2_40"),
        ("linux", "x86_64", "", "x86_64-unknown-linux-musl"),
        ("darwin", "arm64", "", "aarch64-apple-darwin"),
    ],
)
def test_uv_knows_each_kind_of_platform(index, system, machine, libc, name):
    index.wheel("apple", "1")
    platform = Platform(NODE.python, system, machine, libc)
    assert uv_options(platform)[-1] == name
    assert provide(platform, job=["apple"]).pins == ["apple==1"]


def test_an_unknown_platform_is_refused(index):
    assert "s390x" in refusal(NODE._replace(machine="s390x"), job=["apple"])


@pytest.mark.parametrize("error", [ValueError, OSError])
def test_a_system_without_glibc(monkeypatch, error):
    def confstr(name):
        raise error

    monkeypatch.setattr(os, "confstr", confstr)
    assert Platform.current().libc == ""


def test_a_task_library_must_stay_in_howdahs_range(index):
    index.wheel("msgspec", "0.1")
    index.wheel("apple", "1", "msgspec<0.2")
    (declared,) = (line for line in requires("howdah") if line.startswith("msgspec"))
    for line in ("msgspec==0.1", "apple"):
        message = refusal(job=[line])
        assert f"job/module.toml requires {line}" in message
        assert f"Howdah allows only {declared}" in message
    index.wheel("msgspec", "99")
    assert provide(job=["msgspec"]).pins == ["msgspec==99"]


def test_what_task_libraries_require_binds_too(index):
    index.wheel("urllib3", "99")
    assert "which Howdah uses in tasks, allows only urllib3" in refusal(job=["urllib3"])


def test_the_submitters_libraries_are_no_constraint(index):
    index.wheel("click", "0.1")
    assert provide(job=["click"]).pins == ["click==0.1"]


def test_known_pins_are_checked_against_a_changed_environment(index, tmp_path, monkeypatch):
    index.wheel("idna", "3.0")
    index.wheel("idna", "3.5")
    assert provide(job=["idna"]).pins == ["idna==3.5"]
    shutil.unpack_archive(index.wheel("requests", "9", "idna<3.5"), tmp_path / "site", "zip")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert provide(job=["idna"]).pins == ["idna==3.0"]


def test_howdah_itself_is_never_installed(index):
    index.wheel("apple", "1", "howdah")
    index.wheel("howdah", "9")
    assert provide(job=["apple", "howdah"]).pins == ["apple==1"]


def test_a_warm_call_imports_nothing_heavy_even_after_an_edit(index):
    index.wheel("apple", "1")
    for tree in ("cold", "edited"):
        output = subprocess.check_output([sys.executable, "-c", PROVIDE, tree], text=True)
    assert not {"subprocess", "packaging", "filelock", "uv"} & set(output.split())


def test_sixteen_processes_install_once(index):
    index.wheel("apple", "1")
    command = [sys.executable, "-c", PROVIDE, "one"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, **pipes) for _ in range(16)]
    outputs, logs = zip(*(process.communicate() for process in processes), strict=True)
    assert [process.returncode for process in processes] == [0] * 16, logs
    assert len({output.splitlines()[0] for output in outputs}) == 1
    assert "".join(logs).count("Installing") == 1


def test_real_packages_for_another_python():
    folder = provide(NODE, job=["regex>=2024", "docopt"]).folder
    (binary,) = folder.rglob("*.so")
    assert f"cpython-{NODE.python.replace('.', '')}-aarch64" in binary.name
    assert (folder / "docopt.py").exists()
