"""A folder of site files, read as Hadoop reads it."""

from __future__ import annotations

import getpass
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah_hadoop.sitexml import Property, SiteReader
from howdah_mapreduce.sensitive import SECRET_NAME, SECRET_VALUE, SITE_PATTERNS_KEY

HADOOP_FILES = ("core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml")
MAX_SUBSTITUTIONS = 20  # Hadoop's own limit.
MAX_EXPANDED_CHARACTERS = 64 << 20

# The old names of the settings that Howdah reads or sets. Hadoop translates the others itself.
DEPRECATED = {
    "fs.default.name": "fs.defaultFS",
    "dfs.block.size": "dfs.blocksize",
    "dfs.federation.nameservices": "dfs.nameservices",
    "dfs.http.address": "dfs.namenode.http-address",
    "dfs.https.address": "dfs.namenode.https-address",
    "dfs.https.need.client.auth": "dfs.client.https.need-auth",
    "dfs.umaskmode": "fs.permissions.umask-mode",
    "mapred.compress.map.output": "mapreduce.map.output.compress",
    "mapred.job.map.memory.mb": "mapreduce.map.memory.mb",
    "mapred.job.name": "mapreduce.job.name",
    "mapred.job.priority": "mapreduce.job.priority",
    "mapred.job.queue.name": "mapreduce.job.queuename",
    "mapred.job.reduce.memory.mb": "mapreduce.reduce.memory.mb",
    "mapred.map.max.attempts": "mapreduce.map.maxattempts",
    "mapred.map.output.compression.codec": "mapreduce.map.output.compress.codec",
    "mapred.map.tasks": "mapreduce.job.maps",
    "mapred.map.tasks.speculative.execution": "mapreduce.map.speculative",
    "mapred.max.split.size": "mapreduce.input.fileinputformat.split.maxsize",
    "mapred.min.split.size": "mapreduce.input.fileinputformat.split.minsize",
    "mapred.output.compress": "mapreduce.output.fileoutputformat.compress",
    "mapred.reduce.max.attempts": "mapreduce.reduce.maxattempts",
    "mapred.reduce.slowstart.completed.maps": "mapreduce.job.reduce.slowstart.completedmaps",
    "mapred.reduce.tasks": "mapreduce.job.reduces",
    "mapred.reduce.tasks.speculative.execution": "mapreduce.reduce.speculative",
    "mapred.task.timeout": "mapreduce.task.timeout",
    "io.sort.factor": "mapreduce.task.io.sort.factor",
    "io.sort.mb": "mapreduce.task.io.sort.mb",
}
# The defaults of Hadoop's that site files use as variables.
_DEFAULT_VARIABLES = {
    "hadoop.tmp.dir": "/tmp/hadoop-${user.name}",
    "yarn.app.mapreduce.am.staging-dir": "/tmp/hadoop-yarn/staging",
    "yarn.nodemanager.hostname": "0.0.0.0",
    "yarn.resourcemanager.hostname": "0.0.0.0",
}
_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_ENVIRONMENT = re.compile(r"env\.(.+?)(?:(:?-)(.*))?", re.DOTALL)


def current_name(key: str) -> str:
    """Return the name that has replaced a deprecated one, or else the name itself."""
    return DEPRECATED.get(key, key)


class _Expansion(NamedTuple):
    text: str
    variables: frozenset[str]
    finished: bool


class Configuration(Mapping[str, str]):
    """The site's settings, with variables expanded. Old names work as keys.

    Values may be secret. Whatever is stored, shown or sent comes from `without_secrets`.
    """

    def __init__(self, properties: Iterable[Property] = ()) -> None:
        self.raw: dict[str, str] = {}
        """The values as written, under their current names."""
        self.final: set[str] = set()
        self._places: dict[str, str] = {}
        self._expansions: dict[str, _Expansion] = {}
        self._expanded_characters = 0
        for name, value, final, where in properties:
            key = current_name(name)
            if value is not None and key not in self.final:
                self.raw[key], self._places[key] = value, where
            if final:
                self.final.add(key)

    def __getitem__(self, key: str) -> str:
        expansion = self._expansion(current_name(key))
        if not expansion.finished:
            raise HowdahError(
                f"{self.where(key)}: {key} still has variables after {MAX_SUBSTITUTIONS} "
                "substitutions, which is Hadoop's limit. Look for a cycle among them."
            )
        return expansion.text

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and current_name(key) in self.raw

    def __iter__(self) -> Iterator[str]:
        return iter(self.raw)

    def __len__(self) -> int:
        return len(self.raw)

    def text(self, key: str, default: str = "") -> str:
        """Return a value without the space around it, or the default if that leaves nothing."""
        return self.get(key, "").strip() or default

    def words(self, key: str) -> list[str]:
        """Return the items of a list that is separated by commas or lines."""
        return [word.strip() for word in re.split("[,\n]", self.text(key)) if word.strip()]

    def flag(self, key: str, default: bool = False) -> bool:
        """Return a boolean. As in Hadoop, any other word stands for the default."""
        return {"true": True, "false": False}.get(self.text(key).lower(), default)

    def where(self, key: str) -> str:
        """Name the file and line that set a key."""
        return self._places[current_name(key)]

    def shown(self, key: str) -> str:
        """Quote a value for a message, unless it is secret."""
        return "a hidden value" if current_name(key) in self.secrets else repr(self.text(key))

    def without_secrets(self) -> dict[str, str]:
        """Return the raw values that may be stored and sent. Variables are left for Hadoop."""
        return {key: value for key, value in self.raw.items() if key not in self.secrets}

    def is_secret(self, key: str, value: str) -> bool:
        """Judge a setting from elsewhere, such as the command line, by this site's rules."""
        return self._is_secret(key, self._expand(value))

    @cached_property
    def secrets(self) -> frozenset[str]:
        """The keys whose values are, hold or expand from a password, key or token."""
        return frozenset(key for key in self.raw if self._is_secret(key, self._expansion(key)))

    def _is_secret(self, key: str, expansion: _Expansion) -> bool:
        names = {key, *map(_plain_name, expansion.variables)}
        return bool(SECRET_VALUE.search(expansion.text)) or any(
            name in self._secret_sources or self._has_secret_name(name) for name in names
        )

    def _has_secret_name(self, name: str) -> bool:
        return any(pattern.search(name) for pattern in self._secret_names)

    @cached_property
    def _secret_names(self) -> list[re.Pattern[str]]:
        try:
            return [SECRET_NAME, *map(re.compile, self.words(SITE_PATTERNS_KEY))]
        except re.error as error:
            raise HowdahError(
                f"{self.where(SITE_PATTERNS_KEY)}: the pattern {error.pattern!r} can't be used "
                f"({error.msg}), so secrets can't be told from other settings. Simplify it."
            ) from None

    @cached_property
    def _secret_sources(self) -> set[str]:
        """Where a password is written `${x}`, x is one too, whatever it is called."""
        pending = [found[0] for text in self.raw.values() for found in SECRET_VALUE.finditer(text)]
        # The parts of a path to a secret, such as ${fs.defaultFS}, are not themselves secret.
        named = (text for key, text in self.raw.items() if self._has_secret_name(key))
        pending += [text for text in named if "/" not in text]
        sources, public = set(), _system_properties()
        while pending:
            for name in map(_plain_name, _VARIABLE.findall(pending.pop())):
                if name not in sources and name not in public:
                    sources.add(name)
                    pending.append(self.raw.get(name, ""))
        return sources

    def _expansion(self, key: str) -> _Expansion:
        if key not in self._expansions:
            self._expansions[key] = self._expand(self.raw[key], f"{self.where(key)}: ")
        return self._expansions[key]

    def _expand(self, text: str, where: str = "") -> _Expansion:
        written = text
        used: set[str] = set()
        for _ in range(MAX_SUBSTITUTIONS):
            match = _VARIABLE.search(text)
            value = self._variable(match[1]) if match else None
            # Hadoop stops at an unknown variable, and gives up at one that refers to itself.
            if match is None or value is None:
                return _Expansion(text, frozenset([*used, *_VARIABLE.findall(text)]), True)
            if match[0] in value:
                return _Expansion(written, frozenset(_VARIABLE.findall(written)), True)
            used.add(match[1])
            text = text[: match.start()] + value + text[match.end() :]
            self._expanded_characters += len(text)
            if self._expanded_characters > MAX_EXPANDED_CHARACTERS:
                raise HowdahError(
                    f"{where}variables expand past the limit of "
                    f"{MAX_EXPANDED_CHARACTERS >> 20} MiB. Shorten the values that they name."
                )
        return _Expansion(text, frozenset([*used, *_VARIABLE.findall(text)]), False)

    def _variable(self, name: str) -> str | None:
        value = _system_properties().get(name)
        if match := _ENVIRONMENT.fullmatch(name):
            variable, operator, default = match.groups()
            value = os.environ.get(variable, default)
            if operator == ":-":
                value = value or default
        if value is None:
            return self.raw.get(current_name(name), _DEFAULT_VARIABLES.get(name))
        return value


def read_site_files(folder: Path, label: str | None = None) -> Configuration:
    """Read a folder's `*-site.xml`. Messages call the folder `label`."""
    label = label or str(folder)
    files = {path.name: path for path in sorted(folder.glob("[!.]*-site.xml"))}
    if HADOOP_FILES[0] not in files:
        raise HowdahError(
            f"{label} holds no core-site.xml. Copy the cluster's *-site.xml files into it; "
            "they are usually in /etc/hadoop/conf."
        )
    reader = SiteReader(folder, label)
    for name in HADOOP_FILES:
        if name in files:
            reader.read(files.pop(name))
    own = list(reader.properties)
    for path in files.values():
        reader.read(path)
    # Hadoop itself never reads hive-site.xml and the like, so they must not outrank its files.
    taken = {current_name(found.name) for found in own}
    others = [found for found in reader.properties if current_name(found.name) not in taken]
    return Configuration([*own, *others])


def _system_properties() -> dict[str, str]:
    """What a JVM that was started here would know. These outrank the site files."""
    return {
        "user.name": getpass.getuser(),
        "user.home": os.path.expanduser("~"),
        "java.io.tmpdir": "/tmp",
        "file.separator": "/",
        "path.separator": ":",
    }


def _plain_name(variable: str) -> str:
    match = _ENVIRONMENT.fullmatch(variable)
    return f"env.{match[1]}" if match else current_name(variable)
