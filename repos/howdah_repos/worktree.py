"""What Git says of a folder on disk. These questions change neither its index nor its refs."""

import os
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from howdah import cache
from howdah.errors import HowdahError
from howdah_repos import process


class Listing(NamedTuple):
    """The paths that Git does not ignore. A nested repository's path ends with a slash."""

    tracked: set[str]
    untracked: set[str]


class WorkTree:
    """A folder within a checkout, or else within a plain folder whose .gitignore files count."""

    def __init__(self, folder: Path, plain_root: Path | None) -> None:
        self._folder = folder
        self._plain_root = plain_root

    @classmethod
    def at(cls, folder: Path, root: Path) -> "WorkTree":
        """Take a folder as part of the checkout around it, if any, or else as part of `root`."""
        folder, root = folder.resolve(), root.resolve()
        if any(map(is_checkout, [folder, *folder.parents])):
            return cls(folder, None)
        return cls(folder, root if folder.is_relative_to(root) else folder)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Return those of the paths that Git ignores."""
        asked = "".join(f"./{path}\0" for path in paths)
        answer = self._git("check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1))
        return {path.removeprefix("./") for path in answer.split("\0") if path}

    def files(self) -> Listing:
        listing = Listing(set(), set())
        options = ["-z", "-t", "--stage", "--others", "--exclude-standard"]
        for line in self._git("ls-files", *options).split("\0")[:-1]:
            if line.startswith("?"):
                listing.untracked.add(line[2:])
            else:
                path = line.partition("\t")[2]
                listing.tracked.add(f"{path}/" if line[2:].startswith("160000") else path)
        return listing

    def committed(self, name: str = "HEAD") -> str | None:
        """Return the id of HEAD, or of a file in it, if there is one."""
        if self._plain_root:
            return None
        return self._git("rev-parse", "--quiet", "--verify", name, accept=(0, 1)).strip() or None

    def _git(self, *arguments: str, stdin: str = "", accept: Container[int] = (0,)) -> str:
        if self._plain_root:
            empty = cache.entry("git", "empty", _create_repository)
            arguments = (f"--git-dir={empty}", f"--work-tree={self._plain_root}", *arguments)
        try:
            return process.run(*arguments, cwd=self._folder, stdin=stdin, accept=accept)
        except process.GitError as error:
            raise HowdahError(
                f"Git can't read the workspace at {self._folder}:\n{error}\n"
                "Mend that, or leave the workspace out with --no-workspace and --repo."
            ) from None


def is_checkout(folder: Path) -> bool:
    """Tell whether a folder is the top of a checkout, a linked work tree or a submodule."""
    return os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")


def _create_repository(folder: Path) -> None:
    (folder / "objects").mkdir()
    (folder / "refs").mkdir()
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
