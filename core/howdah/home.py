"""The home: a `howdah.toml` that names a user's repositories, workspace and add-ons."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from howdah.errors import HowdahError
from howdah.repository import DEFAULT_PRIORITY, RepositorySpec
from howdah.schema import convert, read_toml

HOME_FILE = "howdah.toml"


class Home(NamedTuple):
    """A home's settings, with every local path made absolute."""

    file: Path
    repositories: list[RepositorySpec]
    workspace: str | None
    addons: list[str]


class _HomeTable(msgspec.Struct):
    workspace: str | None = None
    addons: list[str] = []
    repositories: dict[str, dict[str, Any]] = {}


class _RepositoryTable(msgspec.Struct):
    url: str
    ref: str | None = None
    path: str = ""
    priority: int = DEFAULT_PRIORITY
    kind: str = "git"


def find_home(folder: str | os.PathLike[str] | None = None) -> Home | None:
    """Read the home in a folder, or in $HOWDAH_HOME, or else the nearest trusted one upwards."""
    if folder := folder or os.environ.get("HOWDAH_HOME"):
        return read_home(Path(folder).expanduser().absolute() / HOME_FILE)
    for parent in (Path.cwd(), *Path.cwd().parents):
        file = parent / HOME_FILE
        # Another user's file, say in /tmp, would choose the code that we run.
        if os.path.isfile(file) and {file.lstat().st_uid, file.stat().st_uid} <= {0, os.geteuid()}:
            return read_home(file)
    return None


def read_home(file: Path) -> Home:
    """Read one `howdah.toml`."""
    try:
        content = file.read_bytes()
    except OSError as error:
        raise HowdahError(
            f"Can't read the home {file}: {error.strerror}. "
            "Run `howdah init URL` in that folder, or point HOWDAH_HOME at another."
        ) from None
    home = convert(read_toml(content, str(file)), _HomeTable, str(file))
    repositories = []
    for name, table in home.repositories.items():
        found = convert(table, _RepositoryTable, f"[repositories.{name}] of {file}")
        url = locate(found.url, file.parent)
        repositories.append(
            RepositorySpec(name, url, found.ref, found.path, found.priority, found.kind)
        )
    workspace = locate(home.workspace, file.parent) if home.workspace else None
    return Home(file, repositories, workspace, home.addons)


def locate(url: str | os.PathLike[str], base: Path) -> str:
    """Make a local path absolute. A URL, or `host:path`, stays as it is."""
    url = os.fspath(url)
    if ":" in url.partition("/")[0]:
        return url
    return os.path.normpath(base / os.path.expanduser(url))
