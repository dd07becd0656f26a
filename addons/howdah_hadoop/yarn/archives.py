"""The files for the distributed cache that only YARN needs."""

from pathlib import Path

from howdah.errors import HowdahError
from howdah_mapreduce.engines.archives import Archive, file_digest

_UNPACKED_BY_YARN = (".tar.gz", ".tgz", ".tar", ".zip")


def file_archive(link: str, kind: str, file: Path, suffix: str) -> Archive:
    """A file that is shipped as it is."""
    return Archive(link, f"{kind}-{file_digest(file)}{suffix}", lambda scratch: file)


def interpreter_suffix(path: str) -> str:
    """Return the suffix by which YARN knows how to unpack a `python_archive`."""
    if suffix := next((it for it in _UNPACKED_BY_YARN if path.lower().endswith(it)), None):
        return suffix
    raise HowdahError(
        f"YARN can't unpack the `python_archive` {path}. Use {', '.join(_UNPACKED_BY_YARN)}."
    )
