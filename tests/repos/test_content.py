"""What runs is exactly the commit's content, or is refused by name."""

import os

import pytest

from howdah import HowdahError, Runtime, cache
from howdah_repos import files
from tests.repos.modules import module, names, value
from tests.support import GitRepository, write


@pytest.fixture(params=["repo", "workspace"])
def checkout(request, repo):
    """Commit, and then take the module from the commit or from the work tree."""

    def take():
        repo.commit(module())
        return Runtime(**{request.param: repo}).folder("jobs")

    return take


def blob(repo, content):
    return repo.git("hash-object", "-w", "--stdin", input=content)


def tree(repo, *entries):
    """Write a tree that Git itself may never make."""
    raw = b"".join(f"{entry}\0".encode() + bytes.fromhex(id) for entry, id in entries)
    return repo.git("hash-object", "-w", "--literally", "-t", "tree", "--stdin", input=raw)


def commit_module(repo, *entries):
    jobs = tree(repo, ("100644 module.toml", blob(repo, "")), *entries)
    commit = repo.git("commit-tree", "-m", "Crafted", tree(repo, ("40000 jobs", jobs)))
    repo.git("update-ref", "HEAD", commit)


def test_attributes_and_line_end_settings_alter_nothing(repo):
    content = {"jobs/hidden": b"x", "jobs/unix": b"a\n$Id$ $Format:%H$\n", "jobs/dos": b"a\r\n"}
    attributes = "hidden export-ignore\nunix text eol=crlf ident export-subst\n"
    repo.commit({**module(), **content, "jobs/.gitattributes": attributes})
    repo.git("config", "--global", "core.autocrlf", "true")
    folder = Runtime(repo).folder("jobs")
    assert {name: (folder / name[5:]).read_bytes() for name in content} == content


def test_odd_files_and_executable_bits_survive(repo, checkout):
    content = {"run.sh": b"", 'a b/é\n"*.txt': b"1", "big": bytes(3 << 20), "-\udcff": b"\0"}
    (write(repo.path / "jobs", content) / "run.sh").chmod(0o755)
    folder = checkout()
    assert {name: (folder / name).read_bytes() for name in content} == content
    assert [name for name in content if os.access(folder / name, os.X_OK)] == ["run.sh"]


def test_links_within_a_module_work(repo, checkout):
    jobs = write(repo.path / "jobs", {"data/words": "x"})
    (jobs / "data/up").symlink_to("../value")
    (jobs / "alias").symlink_to("data")
    assert (checkout() / "alias/up").read_text() == "1"


@pytest.mark.parametrize(
    "links",
    [
        {"link": "../outside"},
        {"link": ".."},
        {"link": "/"},
        {"link": "../jobs/value"},
        {"link": "link"},
        {"link": "nowhere"},
        {"here": ".", "link": "here/.."},
        {"deep/top": "..", "link": "deep/top/.."},
    ],
)
def test_a_link_that_leaves_its_module_is_refused(repo, checkout, links):
    write(repo, {"outside": "secret", "jobs/deep/file": ""})
    for name, target in links.items():
        (repo.path / "jobs" / name).symlink_to(target)
    with pytest.raises(HowdahError, match="'jobs/link' is a symbolic link that leaves"):
        checkout()
    assert not [entry for entry in cache.entries() if entry.parent.name == "modules"]


def test_a_linked_manifest_is_refused(repo, checkout):
    write(repo, {"jobs/real.toml": ""})
    (repo.path / "jobs/module.toml").symlink_to("real.toml")
    with pytest.raises(HowdahError, match=r"jobs/module.toml'? is a symbolic link"):
        checkout()


def test_a_submodule_is_refused(repo, checkout):
    GitRepository(repo.path / "jobs/vendor").commit({"file": ""})
    with pytest.raises(HowdahError, match="'jobs/vendor' is a Git submodule"):
        checkout()


def test_an_lfs_pointer_is_refused(repo, checkout):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    write(repo, {"jobs/model.bin": pointer})
    with pytest.raises(HowdahError, match=r"'jobs/model\.bin' is a Git LFS pointer"):
        checkout()


def test_faults_in_other_modules_spoil_nothing(repo):
    write(repo, {**module(folder="bad"), "huge/module.toml": "#" * (3 << 20), "linked/file": ""})
    GitRepository(repo.path / "bad/vendor").commit({"file": ""})
    (repo.path / "linked/module.toml").symlink_to("../jobs/module.toml")
    repo.commit(module())
    assert value(repo) == "1"
    faults = []
    assert [found.id for found in Runtime(repo).components(None, faults.append)] == [
        "bad/a",
        "jobs/a",
    ]
    assert ["1 MiB" in str(faults[0]), "symbolic link" in str(faults[1])] == [True, True]


@pytest.mark.parametrize("name", ["..", ".", ".git", ".GIT", "../up", "/abs"])
def test_a_crafted_name_is_refused(repo, name):
    commit_module(repo, (f"40000 {name}", tree(repo, ("100644 planted", blob(repo, "x")))))
    with pytest.raises(HowdahError, match="is no name for a file"):
        value(repo)


def test_nothing_is_written_through_a_link_of_the_same_name(repo, tmp_path):
    inner = tree(repo, ("100644 planted", blob(repo, "x")))
    commit_module(repo, ("120000 door", blob(repo, "..")), ("40000 door", inner))
    with pytest.raises(HowdahError, match="'jobs/door' clashes"):
        value(repo)
    assert not [entry for entry in cache.entries() if entry.name == "planted"]


def test_a_tree_that_multiplies_is_refused_before_it_is_walked(repo, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 500)
    level = tree(repo, ("100644 file", blob(repo, "x")))
    for _ in range(12):
        level = tree(repo, *((f"40000 {n}", level) for n in range(10)))
    commit_module(repo, ("40000 bomb", level))
    with pytest.raises(HowdahError, match="limit of 500 files"):
        value(repo)


def test_names_that_no_disk_can_hold_are_refused(repo):
    commit_module(repo, (f"100644 {'x' * 300}", blob(repo, "x")))
    with pytest.raises(HowdahError, match="255 bytes a name"):
        value(repo)


def test_the_size_limit(repo, checkout, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    write(repo, {"jobs/data": bytes(2 << 20)})
    with pytest.raises(HowdahError, match="'jobs/data' takes the module past the limit of 1 MiB"):
        checkout()


def test_only_folders_with_a_manifest_are_modules(repo):
    extra = {"docs/a.md": "", "module.txt": "", "x/module.toml/y": "", ".github/module.toml": ""}
    repo.commit({**module(), **module(folder="a/deep"), **extra})
    for runtime in (Runtime(repo), Runtime(workspace=repo)):
        assert runtime.catalog.module_names() == ["jobs"]
        assert names(runtime.folder("jobs")) == {"module.toml", "value"}
