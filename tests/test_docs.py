"""Runs the manual's examples.

On each page, a fenced block that starts with a comment naming a file is written to that file, and
in a `console` block each `$ command` is run, and must print the lines that follow it.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hadoop.conftest import sandbox, shared_sandbox, user_jars  # noqa: F401
from tests.support import SAMPLES, GitRepository, write

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"(?:#|<!--) ([\w./-]+\.\w+)(?: -->)?\n")
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_END = "--- end of a command ---"


def _script(page):
    """Return one shell script for a page, and each command with the lines expected of it."""
    script, expectations = [], []
    for language, body in _BLOCK.findall(page.read_text()):
        if language == "console":
            for command, expected in _COMMAND.findall(body):
                script += [command, f"printf '\\n{_END} %s\\n' $?"]
                expectations.append((command, expected.splitlines()))
        elif name := _FILE_NAME.match(body):
            content = body if language in ("python", "toml") else body[name.end() :]
            script.append(f"mkdir -p $(dirname {name[1]}); cat > {name[1]} <<'END'\n{content}END")
    return "\n".join(script), expectations


def _marks(page):
    commands = "\n".join(command for command, _ in _script(page)[1])
    return [pytest.mark.cluster if "sandbox" in commands else pytest.mark.slow]


@pytest.mark.parametrize(
    "page", [pytest.param(p, id=p.name, marks=_marks(p)) for p in PAGES if _script(p)[1]]
)
def test_examples(page, tmp_path, request):
    script, expectations = _script(page)
    if "sandbox up" in script:
        request.getfixturevalue("user_jars")
        request.addfinalizer(lambda: _bash("howdah sandbox down", tmp_path))
    elif "sandbox/" in script:
        request.getfixturevalue("sandbox")
    shutil.copytree(SAMPLES, tmp_path / "samples", ignore=shutil.ignore_patterns("__pycache__"))
    GitRepository(tmp_path / "samples").commit(tag="v1")
    identity = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    write("/", {os.environ["GIT_CONFIG_GLOBAL"]: identity})
    (tmp_path / "page").mkdir()

    outputs = re.findall(f"(.*?)\n{_END} (\\d+)\n", _bash(script, tmp_path), re.DOTALL)

    assert len(outputs) == len(expectations)
    for (output, status), (command, expected) in zip(outputs, expectations, strict=True):
        context = f"$ {command}\n{output}"
        shows_error = any(re.search("Error|failed|FAILED", line) for line in expected)
        assert status == "0" or shows_error, context
        for line in expected:
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            assert re.search(pattern, re.sub(r"[ \t]+", " ", output)), f"{line!r} in\n{context}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = _BLOCK.sub("", page.read_text())
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        assert not anchor or anchor in _anchors(target), f"{name}#{anchor}"


def test_each_guarantee_names_a_test_that_exists():
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", (ROOT / "docs" / "guarantees.md").read_text())
    assert named
    for file, test in named:
        assert f"def {test}(" in (ROOT / "tests" / file).read_text()


def _anchors(page):
    headings = re.findall(r"^#+ (.*)", _BLOCK.sub("", page.read_text()), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def _bash(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-c", script],
        cwd=folder / "page",
        env={**os.environ, "PATH": path, "SAMPLES": str(folder / "samples")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout
