"""Hands pip's index settings to uv, which reads only its own. Where both have one, uv's wins.

Settings travel in the environment, since other users can read a command line.
"""

import configparser
import os
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from howdah.errors import HowdahError

_LISTS = {  # pip's name: uv's variable, and what separates its items
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
}
_VALUES = {"cert": "SSL_CERT_FILE", "client-cert": "SSL_CLIENT_CERT", "proxy": "ALL_PROXY"}


def uv_settings() -> tuple[dict[str, str], list[str]]:
    """Return the environment and the options with which uv looks where pip would."""
    pip, env = _pip_settings(), dict(os.environ)
    for name, (variable, separator) in _LISTS.items():
        items = [env.get(variable), *map(os.path.expanduser, pip.get(name, "").split())]
        if name == "find-links":  # pip passes over a folder that is missing, and uv fails.
            items[1:] = [item for item in items[1:] if item and _may_exist(item)]
        if any(items):
            env[variable] = separator.join(filter(None, items))
    if bundle := env.get("REQUESTS_CA_BUNDLE"):
        pip.setdefault("cert", bundle)
    for name, variable in _VALUES.items():
        if name in pip and not env.get(variable):
            env[variable] = os.path.expanduser(pip[name])
    if _uv_has_default_index():
        return env, []
    if "index-url" in pip:
        env["UV_INDEX_URL"] = pip["index-url"]
    no_index = configparser.RawConfigParser.BOOLEAN_STATES.get(pip.get("no-index", "").lower())
    return env, ["--no-index"] if no_index else []


def _may_exist(location: str) -> bool:
    return "://" in location or os.path.exists(location)


def _pip_settings() -> dict[str, str]:
    parser = configparser.RawConfigParser()
    for file in _pip_files():
        try:
            parser.read(file, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError):
            # The parser's own message quotes the line, which may hold a password.
            raise HowdahError(f"Can't parse {file}. `pip config list` says why.") from None
    sections = [parser.items(name) for name in ("global", "install") if name in parser]
    sections.append([(key[4:], value) for key, value in os.environ.items() if key[:4] == "PIP_"])
    return {
        key.lower().replace("_", "-").removeprefix("--"): value
        for section in sections
        for key, value in section
        if value
    }


def _pip_files() -> list[Path]:
    """List pip's configuration files. A later one overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    system = [*(folder / "pip" for folder in _system_folders()), Path("/etc")]
    user = [Path.home() / ".pip", _user_folder() / "pip"]
    if sys.platform == "darwin":
        system.append(Path("/Library/Application Support/pip"))
        user.append(Path.home() / "Library/Application Support/pip")
    folders = [*system, *([] if os.path.exists(chosen) else user), Path(sys.prefix)]
    return [*(folder / "pip.conf" for folder in folders), *([Path(chosen)] if chosen else [])]


def _uv_has_default_index() -> bool:
    if os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL"):
        return True
    return any(
        "index-url" in table or any(index.get("default") for index in table.get("index", ()))
        for config in _uv_configs()
        for table in (config, config.get("pip", {}))
    )


def _uv_configs() -> Iterator[dict[str, Any]]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        yield _toml(Path(chosen))
    elif os.environ.get("UV_NO_CONFIG", "").lower() not in ("1", "true", "yes", "on"):
        projects = (
            _toml(folder / "uv.toml") or _toml(folder / "pyproject.toml").get("tool", {}).get("uv")
            for folder in (Path.cwd(), *Path.cwd().parents)
        )
        yield next(filter(None, projects), {})
        for folder in (_user_folder(), *_system_folders(), Path("/etc")):
            yield _toml(folder / "uv" / "uv.toml")


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}  # uv reports a file of its own that it can't read.


def _user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _system_folders() -> list[Path]:
    return [Path(folder) for folder in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
