"""Writes a module's files out, and refuses what would not be the same on every machine."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from howdah.errors import HowdahError
from howdah.manifest import MANIFEST
from howdah_repos.files import LINK, MAX_PATH, File, object_id, parents, refusal

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"


def write_module(module: str, files: Sequence[File], folder: Path) -> None:
    """Fill an empty folder. Links come last, so that nothing is ever written through one."""
    links = [file for file in files if file.mode == LINK]
    for parent in sorted({parent for file in files for parent in parents(file.path)}):
        (folder / parent).mkdir(exist_ok=True)
    for file in sorted(files, key=lambda file: file.mode == LINK):
        try:
            (_write_link if file.mode == LINK else _write_file)(module, file, folder / file.path)
        except FileExistsError:
            raise refusal(module, file.path, "clashes with another name. Rename one") from None
    for link in links:
        if not _stays_within(folder, folder / link.path):
            raise _bad_link(module, link)


def _write_file(module: str, file: File, target: Path) -> None:
    with target.open("xb") as output:
        written = object_id("blob", file.size, _copy(file.chunks(), output.write))
    if written != file.id:
        raise refusal(module, file.path, "changed while it was being read. Run again")
    if file.size < 1024 and target.read_bytes().startswith(_LFS_POINTER):
        raise refusal(
            module, file.path, "is a Git LFS pointer. Commit the file itself, or make it an input"
        )
    target.chmod(0o555 if int(file.mode, 8) & stat.S_IXUSR else 0o444)


def _write_link(module: str, link: File, target: Path) -> None:
    if link.path == MANIFEST:
        raise refusal(module, link.path, "is a symbolic link. Make it a plain file")
    text = b"".join(link.chunks()) if link.size <= MAX_PATH else b""
    if not text or b"\0" in text or text.startswith(b"/"):
        raise _bad_link(module, link)
    target.symlink_to(os.fsdecode(text))


def _stays_within(folder: Path, link: Path) -> bool:
    try:
        link.stat()  # The system gives up on long chains, before realpath runs out of stack.
        return Path(os.path.realpath(link, strict=True)).is_relative_to(folder.resolve())
    except OSError:
        return False


def _bad_link(module: str, link: File) -> HowdahError:
    return refusal(
        module,
        link.path,
        "is a symbolic link that leaves its module or leads nowhere. "
        "Copy the file in, or share it through `requires`",
    )


def _copy(chunks: Iterable[bytes], write: Callable[[bytes], object]) -> Iterator[bytes]:
    for chunk in chunks:
        write(chunk)
        yield chunk
