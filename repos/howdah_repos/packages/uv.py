"""Runs uv."""

import logging
import re
import subprocess
import sys
import textwrap
import tomllib
from collections.abc import Iterable, Sequence
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name
from uv import find_uv_bin

from howdah import cache
from howdah.errors import HowdahError
from howdah.packages import Platform
from howdah_repos.packages.indexes import uv_settings
from howdah_repos.packages.lockfile import Pin, read_pins
from howdah_repos.packages.platforms import uv_options
from howdah_repos.packages.requirements import redact
from howdah_repos.packages.store import FOLDERS

log = logging.getLogger("howdah")

# These override whatever a user's uv.toml says about the shape of the result.
_COMPILE = """--deps --no-header --no-annotate --no-strip-extras --no-emit-index-url
    --no-emit-find-links --no-emit-build-options --no-emit-index-annotation""".split()  # noqa: SIM905
_INSTALL = ["--no-deps", "--link-mode=copy", "--no-compile-bytecode", "--no-require-hashes"]
_SINGLE_FILES = ("sdist", "archive")
# A task runs the submitter's Howdah, so a package that requires it must not bring another.
_WITHOUT_HOWDAH = "howdah; sys_platform == 'never'"


class UvError(HowdahError):
    """uv failed. `reason` is what it said, without credentials."""

    def __init__(self, summary: str, reason: str) -> None:
        super().__init__(f"{summary}\n{textwrap.indent(reason, '  ')}")
        self.reason = reason


class NoSolution(UvError):
    """No versions in the index satisfy the requirements."""


class Uv:
    """uv, aimed at one platform and at the user's indexes."""

    def __init__(self, platform: Platform, *, offline: bool, refresh: bool = False) -> None:
        self.platform = platform
        self._offline = offline
        self._refresh = refresh

    def compile(
        self,
        requirements: Iterable[object],
        constraints: Iterable[object],
        preferences: Iterable[object] = (),
        options: Sequence[str] = (),
    ) -> list[Pin]:
        """Choose versions, keeping to the preferred ones where they fit."""
        with cache.scratch(FOLDERS) as folder:
            result = _write(folder / "pins.txt", preferences)
            arguments = [
                _write(folder / "requirements.txt", requirements),
                f"--constraints={_write(folder / 'constraints.txt', constraints)}",
                f"--overrides={_write(folder / 'overrides.txt', [_WITHOUT_HOWDAH])}",
                f"--output-file={result}",
                *([] if "--universal" in options else ["--no-universal"]),
            ]
            self._run("compile", [*arguments, *_COMPILE, *options], "resolve the dependencies")
            return read_pins(Path(result).read_text(encoding="utf-8"), "The resolved dependencies")

    def add_hashes(self, pins: Sequence[Pin], options: Sequence[str]) -> list[Pin]:
        """Give each pin the hashes of all its files, or none if one is unknown.

        With find-links, uv's --generate-hashes covers one wheel, and so locks other platforms out.
        """
        with cache.scratch(FOLDERS) as folder:
            result = folder / "pylock.toml"
            arguments = [_write(folder / "pins.txt", pins), "--no-deps", f"--output-file={result}"]
            self._run("compile", [*arguments, *options], "hash the packages")
            lock = tomllib.loads(result.read_text(encoding="utf-8"))
        hashes = {}
        for package in lock.get("packages", ()):
            files = [*package.get("wheels", ()), *filter(None, map(package.get, _SINGLE_FILES))]
            found = {file.get("hashes", {}).get("sha256") for file in files}
            version = "" if "archive" in package else f"=={package.get('version')}"
            if all(found):
                hashes[f"{package['name']}{version}"] = [f"sha256:{each}" for each in sorted(found)]
        return [Pin(pin, hashes.get(f"{pin.name}{pin.specifier}", [])) for pin, _ in pins]

    def install(self, pins: Sequence[str], target: Path) -> None:
        """Install exactly these pins in a folder."""
        if not pins:
            return
        names = ", ".join(pin.split()[0] for pin in pins)
        log.info("Installing %s for %s", textwrap.shorten(names, 120), self.platform)
        with cache.scratch(FOLDERS) as folder:
            arguments = ["-r", _write(folder / "pins.txt", pins), f"--target={target}", *_INSTALL]
            try:
                self._run("install", arguments, "install the dependencies")
            except UvError as error:
                built = re.search(r"built wheel `([^-`]+)-([^-`]+)\S* is not compat", error.reason)
                raise (self._no_wheel(*built.groups()) if built else error) from None
        _check_installed(pins, target)
        if self.platform != Platform.current():
            self._refuse_local_binaries(target)

    def _refuse_local_binaries(self, target: Path) -> None:
        # uv trusts a built wheel's tags, which say nothing of glibc, and may even say "any".
        for mark in target.glob("*.dist-info/uv_build.json"):
            files = (mark.parent / "RECORD").read_text(encoding="utf-8")
            if not is_pure((mark.parent / "WHEEL").read_text(encoding="utf-8"), files):
                raise self._no_wheel(*mark.parent.stem.rsplit("-", 1))

    def _no_wheel(self, name: str, version: str) -> HowdahError:
        return HowdahError(
            f"{name} {version} has compiled code and no wheel for {self.platform}, and what is "
            f"built here ({Platform.current()}) may not run there. Require a version that has "
            "such a wheel, or build one there and add it to your index or to UV_FIND_LINKS."
        )

    def _run(self, command: str, arguments: list[str], purpose: str) -> None:
        env, index_options = uv_settings()
        result = subprocess.run(
            [
                *(find_uv_bin(), "pip", command, "--quiet", "--color=never"),
                *("--python", sys.executable, "--no-python-downloads"),
                *(["--offline"] if self._offline else ["--refresh"] if self._refresh else []),
                *uv_options(self.platform),
                *index_options,
                *arguments,
            ],
            env={**env, "UV_NO_WRAP": "1", "RUST_LOG": "off"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if result.returncode:
            reason = redact(result.stderr.strip())
            if self._offline:
                reason += "\nWith --offline, only what was downloaded before can be used."
            kind = NoSolution if "No solution found" in reason else UvError
            raise kind(f"Can't {purpose} for {self.platform}:", reason)


def is_pure(wheel: str, record: str) -> bool:
    """Tell from its WHEEL and RECORD files whether a distribution runs on any platform."""
    tags = re.findall(r"^Tag: (\S+)", wheel, re.MULTILINE)
    has_binaries = re.search(r"\.(so(\.\d+)*|dylib),", record)
    return all(tag.endswith("-none-any") for tag in tags) and not has_binaries


def _check_installed(pins: Sequence[str], target: Path) -> None:
    versions = {canonicalize_name(d.name): d.version for d in distributions(path=[str(target)])}
    for pin, _ in read_pins("\n".join(pins), "The pins"):
        version = versions.get(canonicalize_name(pin.name))
        if not (version and pin.specifier.contains(version, prereleases=True)):
            raise HowdahError(
                f"Your uv settings override or exclude {pin.name}, so the job would not get {pin}. "
                "Remove that setting, or run Howdah outside the project that has it."
            )


def _write(file: Path, lines: Iterable[object]) -> str:
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return str(file)
