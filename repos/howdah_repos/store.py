"""A bare repository in the cache, which GitPython fills once and from then on only reads."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Self

import git

from howdah.errors import HowdahError, unknown
from howdah.manifest import MANIFEST
from howdah.schema import MAX_TOML_BYTES
from howdah_repos import process
from howdah_repos.files import CHUNK, FOLDER, LINK, SUBMODULE, File, Limits, refusal, submodule
from howdah_repos.remote import Remote

_TREE_ENTRY = re.compile(rb"0*([0-7]+) ([^\0]*)\0(.{20})", re.DOTALL)
_PINNED = "refs/pinned"
_MOST_PACKS = 16


class _Git(git.Git):
    def execute(self, command: Any, **options: Any) -> Any:  # type: ignore[override]
        line = process.command(f"--git-dir={self.working_dir}", *command[1:])
        return super().execute(line, start_new_session=True, **options)


class Store:
    """One commit's objects. Files are read as blobs, so no attribute or filter alters them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._git = _Git(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._git.clear_cache()

    def fetch(self, remote: Remote, commit: str, earlier: Path | None) -> None:
        """Download a commit without its history, and without what an earlier store holds."""
        self._create()
        if earlier:
            self._borrow(earlier)
        try:
            self._download(remote, f"+{commit}:{_PINNED}", depth=1)
        except process.Stalled as error:
            raise remote.unreachable(error) from None
        except process.GitError:
            # Old and dumb servers give only whole branches.
            self._run("update_ref", _PINNED, self.search(remote, commit))
        if (kind := self._header(commit)[0]) != "commit":
            raise HowdahError(f"{commit} in {remote.location} is a {kind}. Name a commit.")

    def search(self, remote: Remote, start: str) -> str:
        """Download all history, and return the commit whose id starts so."""
        # Not with --filter: Git 2.39 then starts fetches without end, if the remote is shallow.
        self._create()
        try:
            shallow = (self._folder / "shallow").exists()
            refs = (f"+refs/{kind}/*:refs/all/{kind}/*" for kind in ("heads", "tags"))
            self._download(remote, *refs, unshallow=shallow)
        except process.GitError as error:
            raise remote.unreachable(error) from None
        ids = self._run("rev_parse", disambiguate=start).split()
        commits = [id for id in ids if self._header(id)[0] == "commit"]
        if len(commits) > 1:
            raise HowdahError(f"Several commits start with {start}. Write {' or '.join(commits)}.")
        if not commits:
            raise remote.missing(start)
        return commits[0]

    def index(self, commit: str, path: str, location: str) -> dict[str, tuple[str, bytes | None]]:
        """Return the tree id and the manifest of each module in a folder."""
        folders = self._folders(f"{commit}^{{tree}}")
        for part in filter(None, path.split("/")):
            if part not in folders:
                raise unknown("folder", part, folders, f"the path {path!r} of {location}")
            folders = self._folders(folders[part])
        folders = {name: tree for name, tree in folders.items() if not name.startswith(".")}
        trees = self._contents(folders.values(), None)
        found = {
            module: (mode, id)
            for module, tree in zip(folders, trees, strict=True)
            for mode, name, id in _entries_of(tree)
            if name == MANIFEST and mode not in (FOLDER, SUBMODULE)
        }
        manifests = self._contents([id for _, id in found.values()], MAX_TOML_BYTES + 1)
        return {
            os.fsencode(module).decode(errors="replace"): (
                folders[module],
                None if mode == LINK else manifest,
            )
            for (module, (mode, _)), manifest in zip(found.items(), manifests, strict=True)
        }

    def files(self, module: str, tree: str) -> list[File]:
        """List a module's files. A tree past the limits is refused before it is all walked."""
        files, limits, pending = [], Limits(module), [("", tree)]
        while pending:
            folder, tree = pending.pop()
            for mode, name, id in self._entries(tree):
                path = folder + name
                if "/" in name or name.lower() in ("", ".", "..", ".git"):
                    raise refusal(module, path, "is no name for a file in Git. Remove it")
                if mode == SUBMODULE:
                    raise submodule(module, path)
                size = 0 if mode == FOLDER else self._header(id)[1]
                limits.add(path, size)
                if mode == FOLDER:
                    pending.append((f"{path}/", id))
                else:
                    files.append(File(path, mode, size, partial(self._chunks, id), id))
        return files

    def _create(self) -> None:
        self._run("init", bare=True, template="", object_format="sha1")

    def _borrow(self, earlier: Path) -> None:
        """Hard-link another store's objects. Now and then start afresh, to shed the unused."""
        packs = earlier / "objects" / "pack"
        if len(list(packs.glob("*.pack"))) >= _MOST_PACKS:
            return
        try:
            for file in packs.iterdir():
                os.link(file, self._folder / file.relative_to(earlier))
        except OSError:  # The file system has no hard links.
            return
        commit = earlier.name.partition("-")[2]
        (self._folder / "shallow").write_text(f"{commit}\n")
        self._run("update_ref", _PINNED, commit)

    def _download(self, remote: Remote, *refspecs: str, **options: object) -> None:
        self._git(c=["fetch.unpackLimit=1", "maintenance.auto=false", "gc.auto=0"])
        self._run(
            "fetch",
            *("--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"),
            *("--update-shallow", "--", remote.location, *refspecs),
            env=remote.env,
            **options,
        )

    def _run(self, verb: str, *arguments: str, **options: object) -> str:
        running = getattr(self._git, verb)(*arguments, as_process=True, **options)
        return process.finish(running.proc)

    def _folders(self, tree: str) -> dict[str, str]:
        return {name: id for mode, name, id in self._entries(tree) if mode == FOLDER}

    def _entries(self, tree: str) -> Iterator[tuple[str, str, str]]:
        return _entries_of(self._git.get_object_data(tree)[3])

    def _contents(self, ids: Collection[str], limit: int | None) -> Iterator[bytes]:
        """Read many objects, each up to a limit. Asking one by one would wait for each."""
        with tempfile.TemporaryFile() as wanted:
            wanted.write("".join(f"{id}\n" for id in ids).encode())
            wanted.seek(0)
            running = self._git.cat_file(batch=True, buffer=True, istream=wanted, as_process=True)
            with running.proc as reader:
                for _ in ids:
                    size = int(reader.stdout.readline().split()[2])
                    yield (content := reader.stdout.read(min(size, limit or size)))
                    for left in range(size + 1 - len(content), 0, -CHUNK):  # And a line end.
                        reader.stdout.read(min(left, CHUNK))

    def _header(self, id: str) -> tuple[str, int]:
        _, kind, size = self._git.get_object_header(id)
        return os.fsdecode(kind), size

    def _chunks(self, blob: str) -> Iterator[bytes]:
        stream = self._git.stream_object_data(blob)[3]
        while chunk := stream.read(CHUNK):
            yield chunk


def _entries_of(tree: bytes) -> Iterator[tuple[str, str, str]]:
    for mode, name, id in _TREE_ENTRY.findall(tree):
        yield mode.decode(), os.fsdecode(name), id.hex()
