"""`howdah init`."""

import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from howdah_repos.init import init
from tests.repos.modules import module
from tests.repos.servers import TOKEN

HOME = Path("howdah.toml")


def test_later_commands_need_no_repo(repo, howdah):
    repo.commit(module(folder="src/jobs"), tag="v1")
    repo.commit(module(folder="src/later"))
    howdah("init", "repo", "--ref", "v1", "--path", "src", "--name", "team")
    assert howdah("list").stdout.split() == ["jobs/a", "note"]
    assert "later/a" in howdah("list", "--ref", "team=main").stdout


def test_a_home_is_never_overwritten(howdah):
    HOME.write_text("# mine")
    assert 'url = "repo"' in howdah("init", "repo", status=2).stderr
    assert HOME.read_text() == "# mine"


@pytest.mark.parametrize("url", ["ada:{}@host/a", "{}@host/a", "host/a?token={}"])
def test_a_token_is_left_out(howdah, url):
    said = howdah("init", f"https://{url.format(TOKEN)}").stderr
    assert tomllib.loads(HOME.read_text())["repositories"]["jobs"] == {"url": "https://host/a"}
    assert "credential.helper" in said
    assert TOKEN not in said


@pytest.mark.parametrize("options", [["--name", "a]"], ["--ref", "a b"], ["--path", "\udcff"]])
def test_bad_options_write_nothing(howdah, options):
    howdah("init", "repo", *options, status=2)
    assert not HOME.exists()


@given(st.text(st.characters(codec="utf-8", exclude_characters="/")))
def test_text_stays_text(text):
    HOME.unlink(missing_ok=True)
    CliRunner().invoke(init, ["repo", "--path", f'"\\\n{text}'], catch_exceptions=False)
    table = {"url": "repo", "path": f'"\\\n{text}'}
    assert tomllib.loads(HOME.read_text()) == {"repositories": {"jobs": table}}
