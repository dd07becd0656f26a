"""Workspaces, standing workspaces and plain folders."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from howdah import HowdahError, Runtime
from tests.repos.modules import locked, module, names, value
from tests.support import GitRepository, write

CLUTTER = [
    ".env",
    "deep/.secrets/key",
    "__pycache__/job.cpython-311.pyc",
    "env/pyvenv.cfg",
    "env/lib/site.py",
    "conda/conda-meta/history",
    "debug.log",
    "deep/out/part-0",
    "LOCAL",
]


def test_uncommitted_work_runs_and_is_marked_dirty(repo):
    commit = repo.commit({**module("old"), "jobs/gone": ""})
    write(repo, {**module("new"), "jobs/added": "", "jobs/gone": None})
    found = locked(repo, workspace=repo)
    assert (found.commit, found.dirty, found.repository) == (commit, True, str(repo))
    assert value(repo, workspace=repo) == "new"
    assert names(Runtime(workspace=repo).folder("jobs")) == {"module.toml", "value", "added"}


def test_a_plain_folder_and_an_empty_repository_have_no_commit(repo, tmp_path):
    for folder in (write(tmp_path / "plain", module()), write(repo, module())):
        found = locked(workspace=folder)
        assert (found.commit, found.dirty) == (None, True)


def test_the_working_folder_is_the_default_and_may_be_a_module(tmp_path, monkeypatch):
    write(tmp_path, module())
    assert value() == "1"
    monkeypatch.chdir("jobs")
    assert value() == "1"


def test_a_clean_module_shares_its_commits_cache_entry(repo):
    repo.commit({**module(), "jobs/.tracked": "", "jobs/a/b/c": ""})
    assert Runtime(workspace=repo).folder("jobs") == Runtime(repo).folder("jobs")


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(
        st.from_regex(r"(a[-.0]?/){0,2}(a[-.0][bé ]|é)", fullmatch=True),
        st.tuples(st.binary(max_size=9), st.sampled_from([0o644, 0o755, 0o700, 0o611])),
    )
)
def test_tree_ids_are_gits(repo, files):
    shutil.rmtree(repo.path / "jobs", ignore_errors=True)
    for path, (content, mode) in files.items():
        (write(repo.path / "jobs", {path: content}) / path).chmod(mode)
    write(repo, module())
    tree = locked(workspace=repo).tree
    repo.commit()
    assert tree == repo.git("rev-parse", "HEAD:jobs")


@pytest.mark.parametrize("in_git", [True, False])
def test_what_stays_behind(tmp_path, in_git):
    root = tmp_path / ".hidden/work"
    if in_git:
        GitRepository(tmp_path)
    write(root, {**module(), **module(folder="build"), ".gitignore": "*.log\n/build/\n"})
    write(root / "jobs", {**dict.fromkeys(CLUTTER, ""), "deep/.gitignore": "out", "deep/LOCAL": ""})
    os.mkfifo(root / "jobs/pipe")
    runtime = Runtime(workspace=root)
    assert runtime.catalog.module_names() == ["jobs"]
    assert names(runtime.folder("jobs")) == {"module.toml", "value", "deep/LOCAL"}


def test_a_tracked_file_is_taken_even_if_a_pattern_ignores_it(repo):
    repo.commit({**module(), "jobs/sample.log": ""})
    write(repo, {".gitignore": "*.log\n*.toml"})
    assert "sample.log" in names(Runtime(workspace=repo).folder("jobs"))


@pytest.mark.parametrize("folder", ["scratch", "scratch/jobs"])
def test_a_named_workspace_counts_even_where_the_checkout_around_it_ignores_it(repo, folder):
    repo.commit({".gitignore": "scratch/"})
    write(repo.path / "scratch", {**module(), "jobs/.gitignore": "*.log", "jobs/a.log": ""})
    runtime = Runtime(workspace=repo.path / folder)
    assert names(runtime.folder("jobs")) == {"module.toml", "value"}
    assert runtime.resolve("jobs/a").modules["jobs"].commit is None


def test_modules_that_are_checkouts_or_links(repo, tmp_path):
    own = GitRepository(tmp_path / "work/own").commit(module(folder="."))
    linked = repo.commit(module())
    (tmp_path / "work/jobs").symlink_to(repo.path / "jobs")
    assert locked(workspace="work", name="own").commit == own
    assert locked(workspace="work").commit == linked


def test_a_linked_work_tree(repo, tmp_path):
    commit = repo.commit(module())
    repo.git("worktree", "add", tmp_path / "second")
    assert locked(workspace="second").commit == commit


def test_a_tracked_folder_that_became_a_link_is_not_read_through(repo):
    repo.commit({**module(), "jobs/data/file": ""})
    (repo.path / "jobs/data").rename(repo.path / "outside")
    (repo.path / "jobs/data").symlink_to("../outside")
    with pytest.raises(HowdahError, match="'jobs/data' is a symbolic link"):
        value(workspace=repo)


def test_the_users_repository_is_not_touched(repo):
    repo.commit(module("old"))
    write(repo, {**module("new"), "jobs/added": ""})
    before = {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}
    assert value(workspace=repo) == "new"
    assert {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")} == before


def test_later_edits_do_not_reach_a_run(tmp_path):
    runtime = Runtime(workspace=write(tmp_path, module("before")))
    runtime.resolve("jobs/a")
    write(tmp_path, module("after!"))
    assert (runtime.folder("jobs") / "value").read_text() == "before"
    assert value() == "after!"


def test_a_huge_file_is_refused_unread(tmp_path):
    write(tmp_path, {**module(), "jobs/dump": ""})
    os.truncate("jobs/dump", 1 << 40)
    with pytest.raises(HowdahError, match="'jobs/dump' takes the module past the limit of 512 MiB"):
        value()


def test_a_missing_workspace_is_an_error():
    with pytest.raises(HowdahError, match="is not a folder"):
        value(workspace="nowhere")


class TestStanding:
    @pytest.fixture(autouse=True)
    def home(self, repo, tmp_path):
        repo.commit(module("pushed"))
        write(tmp_path, {"howdah.toml": 'workspace = "src"\n[repositories.main]\nurl = "repo"'})

    def arm(self, folder):
        return write(folder, {**module("local", "."), "LOCAL": ""})

    def test_a_missing_folder_or_an_unarmed_module_supplies_nothing(self):
        assert value() == "pushed"
        write("src", module("local"))
        assert value() == "pushed"

    @pytest.mark.parametrize(
        ("folder", "expected"),
        [("", "local"), ("a/b", "local"), ("a/b/c", "pushed"), (".trash", "pushed")],
    )
    def test_up_to_three_folders_deep(self, folder, expected):
        self.arm(f"src/{folder}/jobs")
        assert value() == expected

    def test_the_marker_is_not_in_the_snapshot(self, repo):
        write("src", {**module("pushed"), "jobs/LOCAL": ""})
        assert (locked().tree, locked().dirty) == (locked(repo, "main").tree, True)

    def test_an_ignored_or_staged_marker_arms_and_a_committed_one_does_not(self):
        clone = GitRepository("src/clone")
        clone.commit({".gitignore": "LOCAL"})
        self.arm("src/clone/jobs")
        assert value() == "local"
        clone.git("add", "--force", "jobs")
        assert names(Runtime().folder("jobs")) == {"module.toml", "value"}
        assert value() == "local"
        clone.commit()
        assert value() == "pushed"

    def test_a_marker_never_beats_a_pinned_run(self):
        self.arm("src/jobs")
        assert value(ref="main") == value(standing_workspaces=False) == "pushed"

    def test_one_name_armed_twice_is_an_error_unless_it_is_one_folder(self, tmp_path):
        self.arm("src/one/jobs")
        (tmp_path / "src/alias").symlink_to("one")
        assert value() == "local"
        self.arm("src/two/jobs")
        with pytest.raises(HowdahError, match=r"armed in both .*/jobs and .*two/jobs"):
            value()

    def test_a_clusters_workspace(self):
        self.arm("elsewhere/jobs")
        assert (Runtime().fresh("elsewhere").folder("jobs") / "value").read_text() == "local"


def test_a_folder_is_used_as_it_is(tmp_path):
    home = '[repositories.plain]\nkind = "folder"\nurl = "plain"'
    write(tmp_path, {"howdah.toml": home, **module("1", "plain/jobs"), "plain/.gitignore": "*"})
    before = locked()
    assert (before.commit, before.dirty) == (None, False)
    assert Runtime().folder("jobs") == tmp_path / "plain/jobs"
    write(tmp_path, {"plain/jobs/deep/.file": ""})
    assert locked().tree != before.tree
    with pytest.raises(HowdahError, match="no refs"):
        locked(ref="v1")
