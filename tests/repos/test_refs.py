"""Which commit a URL and a ref stand for."""

import shutil
import subprocess
import sys

import pytest

from howdah import HowdahError, Runtime
from tests.repos.modules import locked, module, value
from tests.support import GitRepository, write


def test_a_path_a_file_url_and_a_bare_repository_give_the_same(repo, tmp_path):
    commit = repo.commit(module())
    bare = GitRepository(tmp_path / "with space.git", "--bare")
    repo.push(bare)
    for url in (repo.path, "repo", repo.url, bare.path, bare.url):
        found = locked(url)
        assert (found.commit, found.dirty) == (commit, False)
        assert found.tree == repo.git("rev-parse", "HEAD:jobs")


def test_branches_tags_and_commits(repo):
    first = repo.commit(module("1"), tag="light")
    repo.git("tag", "--annotate", "--message", "Release", "heavy")
    repo.git("branch", "topic/old")
    repo.git("update-ref", "refs/pull/7/head", first)
    repo.commit(module("2"))
    short = first[:8]
    for ref in (short, first, first.upper(), "light", "heavy", "topic/old", "refs/pull/7/head"):
        assert (value(repo, ref), locked(repo, ref).commit) == ("1", first)
    assert value(repo, "main") == "2"


def test_a_short_id_in_a_local_repository_needs_no_history(tmp_path, monkeypatch):
    repo = GitRepository(tmp_path / "with space")
    first = repo.commit(module("1"))
    repo.commit(module("2"))
    monkeypatch.delattr("howdah_repos.store.Store.search")
    assert value(repo.path, first[:8]) == value(repo.url, first[:8]) == "1"


def test_a_short_id_is_not_taken_for_a_ref_that_only_the_remote_would_see(repo):
    first = repo.commit(module("1"))
    repo.git("update-ref", f"refs/remotes/{first[:8]}", repo.commit(module("2")))
    assert value(repo, first[:8]) == "1"


def test_no_ref_means_the_remotes_head(repo):
    repo.commit(module("main"))
    repo.git("switch", "--create", "trunk")
    repo.commit(module("trunk"))
    assert value(repo) == "trunk"


def test_a_ref_matches_whole_names_only(repo):
    repo.commit(module())
    repo.git("branch", "old/release")
    with pytest.raises(HowdahError, match="Did you mean 'old/release'"):
        value(repo, "release")


def test_a_name_that_is_a_branch_and_a_tag_must_be_spelt_out(repo):
    repo.commit(module("tag"), tag="main")
    repo.commit(module("branch"))
    with pytest.raises(HowdahError, match="Write refs/heads/main or refs/tags/main"):
        value(repo, "main")
    assert (value(repo, "refs/tags/main"), value(repo, "refs/heads/main")) == ("tag", "branch")


def test_pushes_force_pushes_and_moved_tags_are_picked_up(repo):
    first = repo.commit(module("1"), tag="v1")
    assert value(repo, "main") == value(repo, "v1") == "1"
    repo.commit(module("2"))
    assert value(repo, "main") == "2"
    repo.git("reset", "--hard", first)
    repo.commit(module("3"))
    repo.git("tag", "--force", "v1")
    assert value(repo, "main") == value(repo, "v1") == "3"


def test_a_deleted_branch_is_an_error_and_its_name_can_be_reused(repo):
    repo.commit(module())
    repo.git("branch", "topic")
    assert value(repo, "topic") == "1"
    repo.git("branch", "--move", "topic", "topic/2")
    with pytest.raises(HowdahError, match="Unknown branch, tag or commit 'topic'"):
        value(repo, "topic")
    assert value(repo, "topic/2") == "1"


def test_an_unreachable_remote_names_offline_which_then_works(repo):
    commit = repo.commit(module(), tag="v1")
    assert value(repo, "v1") == "1"
    shutil.rmtree(repo)
    with pytest.raises(HowdahError, match="--offline"):
        value(repo, "v1")
    assert value(repo, "v1", offline=True) == value(repo, commit[:9], offline=True) == "1"
    assert value(repo, commit) == "1"


@pytest.mark.parametrize("ref", ["main", "abcdef1", "a" * 40])
def test_offline_never_fetches(repo, ref):
    repo.commit(module())
    with pytest.raises(HowdahError, match="Run once without --offline"):
        value(repo, ref, offline=True)


@pytest.mark.parametrize("ref", ["abcdef1", "a" * 40])
def test_an_unknown_commit(repo, ref):
    repo.commit(module())
    with pytest.raises(HowdahError, match=f"Unknown branch, tag or commit '{ref}'"):
        value(repo, ref)


def test_the_id_of_a_tree_is_no_commit(repo):
    repo.commit(module())
    with pytest.raises(HowdahError, match="is a tree"):
        value(repo, repo.git("rev-parse", "HEAD^{tree}"))


def test_remotes_with_nothing_to_run(repo, tmp_path):
    with pytest.raises(HowdahError, match="no commits yet"):
        value(repo)
    repo.commit(module())
    repo.git("symbolic-ref", "HEAD", "refs/heads/gone")
    with pytest.raises(HowdahError, match=r"no default branch.*--ref main"):
        value(repo)
    other = GitRepository(tmp_path / "other", "--object-format=sha256")
    other.commit(module())
    with pytest.raises(HowdahError, match="SHA-256"):
        value(other)


def test_a_subfolder(repo, tmp_path):
    repo.commit({**module("deep", "src/components/jobs"), **module("top")})
    home = '[repositories.main]\nurl = "repo"\npath = "{}"'
    write(tmp_path, {"howdah.toml": home.format("./src/components/")})
    assert (value(), value(repo)) == ("deep", "top")
    for path, message in [("src/component", "Did you mean 'components'"), ("../x", "leaves")]:
        write(tmp_path, {"howdah.toml": home.format(path)})
        with pytest.raises(HowdahError, match=message):
            value()


@pytest.mark.parametrize("ref", ["--upload-pack=x", "-h", "", "a:b", "ma*", "main~1", "a\nb", "\0"])
def test_a_ref_is_never_an_option_a_pattern_or_a_refspec(repo, ref):
    with pytest.raises(HowdahError, match="is no ref"):
        value(repo, ref)


def test_a_url_is_never_an_option_or_a_command(tmp_path, monkeypatch):
    write(tmp_path, {"config": "[protocol]\nallow = always\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    for url in ("--upload-pack=touch ran;:", "ext::touch ran", "--upload-pack=touch ran"):
        with pytest.raises(HowdahError):
            value(url)
    assert not list(tmp_path.rglob("ran"))


def test_the_repository_of_a_calling_git_hook_is_left_alone(repo, tmp_path, monkeypatch):
    repo.commit(module())
    caller = GitRepository(tmp_path / "caller")
    before = sorted(caller.path.rglob("*"))
    monkeypatch.setenv("GIT_DIR", f"{caller}/.git")
    monkeypatch.setenv("GIT_WORK_TREE", f"{caller}")
    monkeypatch.setenv("GIT_INDEX_FILE", f"{caller}/.git/index")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", f"{caller}/.git/objects")
    assert locked(repo).tree == locked(workspace=repo).tree
    assert sorted(caller.path.rglob("*")) == before


def test_a_shallow_clone_can_be_the_remote(repo, tmp_path):
    repo.commit(module("1"))
    commit = repo.commit(module("2"))
    repo.git("clone", "--depth=1", repo.url, tmp_path / "clone")
    assert value("clone", commit[:8]) == "2"
    with pytest.raises(HowdahError, match="Unknown branch, tag or commit"):
        value("clone", repo.git("rev-parse", "--short", "HEAD~"))


def test_a_missing_git_is_named(repo, howdah, tmp_path):
    commit = repo.commit(module())
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/env").symlink_to(shutil.which("env"))
    for ref in ("main", commit):
        said = howdah("list", "--repo", repo, "--ref", ref, env={"PATH": "bin"}, status=2).stderr
        assert "Install Git" in said


def test_a_warm_run_imports_nothing_heavy(repo):
    repo.commit(module())
    Runtime(repo).resolve("jobs/a")
    script = f"import howdah, sys; howdah.Runtime('{repo}').resolve('jobs/a'); print(*sys.modules)"
    subprocess.check_call([sys.executable, "-c", script], stdout=subprocess.DEVNULL)
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "howdah_repos.commit" in loaded
    assert not {"git", "filelock", "tempfile", "shutil"} & set(loaded)
