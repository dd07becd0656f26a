"""Helpers for every test: files, Git repositories and the command line."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

HOWDAH = [sys.executable, "-P", "-m", "howdah"]
SAMPLES = Path(__file__).parent.parent / "components"


def run_howdah(*args, status=0, env=None, **options):
    """Run `howdah` and check its exit status, unless `status` is None."""
    done = subprocess.run(
        [*HOWDAH, *map(str, args)],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        capture_output=True,
        text=True,
        **options,
    )
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def write(folder, files):
    """Write `{path: content}`. Text is dedented, bytes stay as they are, and None deletes."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(textwrap.dedent(content))
    return Path(folder)


class GitRepository:
    """A real repository with a work tree. To its readers, a commit here is a push."""

    def __init__(self, path, *init_options):
        self.path = Path(path).absolute()
        self.path.mkdir(parents=True, exist_ok=True)
        self.url = self.path.as_uri()
        self.git("init", "--initial-branch=main", *init_options)

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def git(self, *args, input=None):
        """Run Git here, and return what it prints."""
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(
            ["git", *identity, *map(str, args)],
            cwd=self.path,
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).strip()

    def commit(self, files=None, tag=None):
        """Write files as `write` does, commit everything, and return the commit's id."""
        write(self.path, files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")

    def push(self, remote, *refspecs):
        """Force-push to another repository, by default the branch main."""
        self.git("push", "--force", remote, *(refspecs or ["main"]))
