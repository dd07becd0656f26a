"""A wheel, and an install from Git, each run the main job outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support import SAMPLES, GitRepository, write

ROOT = SAMPLES.parent


def call(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_howdah_runs_the_main_job(source):
    project, uv = GitRepository("project"), find_uv_bin()
    for folder in ("core", "repos", "addons", "components"):
        shutil.copytree(ROOT / folder, project.path / folder)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, project.path)
    project.commit(tag="v1")
    requirement = f"git+{project.url}"
    if source == "wheel":
        call(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", "dist", project.path)
        [requirement] = Path("dist").glob("*.whl")
    call(uv, "venv", "--python", sys.executable, "venv")
    call(uv, "pip", "install", "--python", "venv/bin/python", requirement)
    write(
        ".",
        {"in": "b a b\n", "howdah.toml": '[repositories.a]\nurl = "project"\npath = "components"'},
    )

    assert (
        call("venv/bin/howdah", "run", "wordcount/count", "--ref", "v1", "-i", "in")
        == "a\t1\nb\t2\n"
    )
    # With no extra installed, the other add-ons still list, and say what they lack.
    assert "BROKEN" not in call("venv/bin/howdah", "addons")
    refused = subprocess.run(["venv/bin/howdah", "sandbox", "up"], capture_output=True, text=True)
    assert (refused.returncode, refused.stderr.split()[-1]) == (2, "'howdah[hadoop]'")
