"""A cluster, as its site files describe it."""

from __future__ import annotations

import getpass
import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec

from howdah.errors import HowdahError
from howdah_hadoop import addresses
from howdah_hadoop.security import Security
from howdah_hadoop.sitefiles import Configuration

if TYPE_CHECKING:
    from howdah_hadoop.hdfs import Hdfs

TYPE = "hadoop.configuration"

# The first is the NameNode's, and the second the DataNodes'.
_CLIENT_CERTIFICATES = ("dfs.client.https.need-auth", "hadoop.ssl.require.client.cert")

_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Settings(msgspec.Struct, frozen=True):
    """The keys of a `hadoop.configuration` in module.toml."""

    version: _Text | None = None
    python: _Text = "python3"
    python_archive: _Text | None = None
    node_home: bool = False
    conf_dir: _Text | None = None
    ca_file: _Text | None = None


class HadoopCluster:
    """What `--on` names. Only with Kerberos does it touch the network, to learn who the user is."""

    engine = "yarn"

    def __init__(
        self, id: str, configuration: Configuration, settings: Settings | None = None
    ) -> None:
        settings = settings or Settings()
        self.id = id
        self.configuration = configuration
        self.version = settings.version
        self.python = settings.python
        self.python_archive = settings.python_archive
        """An absolute local path or an `hdfs://` URL. `python` is then a path inside it."""
        self.node_home = settings.node_home
        self.conf_dir = settings.conf_dir
        self.workspace = configuration.text("howdah.workspace") or None
        self.ca_file = settings.ca_file
        self.kerberos = addresses.has_kerberos(configuration)

    @cached_property
    def user(self) -> str:
        """The user's name on the cluster. Only the NameNode knows the one for a principal."""
        if not self.kerberos:
            return os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
        space = self.namespaces[0] if self.namespaces else self._default_hdfs()
        return self._connect(space, "").home().rpartition("/")[2]

    @cached_property
    def security(self) -> Security:
        """How to talk to the cluster's servers, from here and from its tasks."""
        key = addresses.AUTHENTICATION
        if not self.kerberos and self.configuration.text(key, "simple").lower() != "simple":
            raise HowdahError(f"{self._setting(key)}. Howdah supports only simple and kerberos.")
        for key in _CLIENT_CERTIFICATES:
            if self.configuration.flag(key) and self._has_https:
                raise HowdahError(
                    f"{self._setting(key)}, so WebHDFS asks for a TLS client certificate, which "
                    "Howdah does not support. The cluster must let clients in without one."
                )
        return Security(self.kerberos, self._authorities())

    @cached_property
    def namespaces(self) -> list[addresses.Namespace]:
        """Every HDFS that the site files describe."""
        major = re.match(r"\d+", self.version or "")
        return addresses.namespaces(self.configuration, int(major[0]) if major else None)

    @property
    def default_fs(self) -> str:
        """The default file system: `hdfs://AUTHORITY`, if it is HDFS."""
        if default := self.namespace():
            return f"hdfs://{default.authority}"
        return self.configuration.text("fs.defaultFS", "file:///")

    @property
    def namenodes(self) -> list[str]:
        """The web addresses at which the default file system's active NameNode may be."""
        default = self.namespace()
        return list(default.urls) if default else []

    @property
    def resource_managers(self) -> list[str]:
        """The ResourceManagers' web addresses, of which one is active."""
        return addresses.resource_managers(self.configuration)

    @property
    def history_server(self) -> str:
        """The web address of the MapReduce history server, which need not be running."""
        return addresses.history_server(self.configuration)

    def namespace(self, authority: str = "") -> addresses.Namespace | None:
        """Find the HDFS that `hdfs://AUTHORITY/` names. With no authority, it is the default."""
        wanted = authority or self.configuration.text("fs.defaultFS")
        if "://" in wanted and not wanted.lower().startswith("hdfs://"):
            return None
        return next((space for space in self.namespaces if space.is_called(wanted)), None)

    def file_system(self, authority: str = "") -> Hdfs:
        """Return the cluster's HDFS, by default its default file system."""
        space = self.namespace(authority) if authority else self._default_hdfs()
        if not space:
            raise HowdahError(f"The site files of {self.id} don't describe hdfs://{authority}.")
        return self._connect(space, self.user)

    def require_yarn(self) -> None:
        """Refuse a configuration with which a job would not run on YARN and HDFS."""
        _ = self.security
        key = "mapreduce.framework.name"
        if (framework := self.configuration.text(key, "local")) != "yarn":
            mode = "in Hadoop's local mode, on this machine alone"
            raise HowdahError(
                f"{self._setting(key)}, so jobs would "
                f"{f'run {mode}' if framework == 'local' else 'not run as MapReduce on YARN'}. "
                "Set it to yarn in mapred-site.xml, or leave out --on to use the local engine."
            )
        self._default_hdfs()

    def _default_hdfs(self) -> addresses.Namespace:
        if default := self.namespace():
            return default
        raise HowdahError(
            f"{self._setting('fs.defaultFS')}, so the default file system is not HDFS. "
            "Set it to hdfs://NAMENODE:PORT or hdfs://NAMESERVICE in core-site.xml."
        )

    def _connect(self, space: addresses.Namespace, user: str) -> Hdfs:
        from howdah_hadoop.hdfs import Hdfs

        authority, urls, aliases = space
        return Hdfs(authority, urls, user, self._umask(), aliases, security=self.security)

    @property
    def _has_https(self) -> bool:
        return any(it.urls[0].startswith("https:") for it in self.namespaces)

    def _authorities(self) -> str:
        path, origin = self.ca_file, f"the `ca_file` of {self.id}"
        # Tasks don't see the submitter's variables, so they are sent what this one names.
        if not path and self._has_https:
            path, origin = os.environ.get("REQUESTS_CA_BUNDLE"), "$REQUESTS_CA_BUNDLE"
        if not path:
            return ""
        from howdah_hadoop.security.authorities import read_authorities

        return read_authorities(Path(path), origin)

    def _umask(self) -> int:
        """WebHDFS leaves the umask to its clients."""
        key = "fs.permissions.umask-mode"
        text = self.configuration.text(key, "022")
        if re.fullmatch("[0-7]{1,4}", text):
            return int(text, 8) & 0o777
        if not re.fullmatch("[ugoa]+=[rwx]*(,[ugoa]+=[rwx]*)*", text):
            raise HowdahError(f"{self._setting(key)}. Write it in octal, such as 022.")
        shifts, bits, allowed = {"u": 6, "g": 3, "o": 0}, {"r": 4, "w": 2, "x": 1}, 0
        for classes, rights in re.findall(r"(\w+)=(\w*)", text.replace("a", "ugo")):
            allowed |= sum({bits[right] << shifts[who] for who in classes for right in rights})
        return 0o777 & ~allowed

    def _setting(self, key: str) -> str:
        site = self.configuration
        if key in site:
            return f"{site.where(key)}: {key} is {site.shown(key)}"
        return f"The site files of {self.id} don't set {key}"
