"""Where a cluster's web services are, going by its site files."""

from __future__ import annotations

import re
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah_hadoop.sitefiles import Configuration

AUTHENTICATION = "hadoop.security.authentication"

_RPC_PORT = 8020
_ANY_HOST = ("0.0.0.0", "[::]")
_ADDRESS = re.compile(r"(?:\w+://)?(\[[\da-fA-F:.]+\]|[\w.-]+)(?::(\d{1,5}))?/?", re.ASCII)
# By major version: Hadoop 3 moved them.
_NAMENODE_PORTS = {"http": {3: 9870, 2: 50070}, "https": {3: 9871, 2: 50470}}


class Address(NamedTuple):
    """A host, and its port if one was given."""

    host: str
    port: int | None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host

    def spellings(self) -> list[str]:
        """List the ways to name a NameNode in a URL, in lower case."""
        host, port = self.host.lower(), self.port or _RPC_PORT
        return [f"{host}:{port}", host] if port == _RPC_PORT else [f"{host}:{port}"]


class Namespace(NamedTuple):
    """One HDFS: the authority in its URLs, its NameNodes' web addresses, and its other names."""

    authority: str
    urls: tuple[str, ...]
    aliases: tuple[str, ...]

    def is_called(self, authority: str) -> bool:
        """Say whether `hdfs://AUTHORITY` is this file system."""
        return str(parse_address(authority) or "").lower() in self.aliases


def parse_address(text: str) -> Address | None:
    """Read `HOST`, `HOST:PORT` or a URL of just those."""
    match = _ADDRESS.fullmatch(text)
    if not match or int(match[2] or 0) > 65535:
        return None
    return Address(match[1], int(match[2]) if match[2] else None)


def has_kerberos(site: Configuration) -> bool:
    """Say whether the cluster's users must have a Kerberos ticket."""
    return site.text(AUTHENTICATION).lower() == "kerberos"


def namespaces(site: Configuration, major_version: int | None) -> list[Namespace]:
    """List the HDFS file systems. If the default file system is HDFS, it is the first."""
    scheme = _scheme(site, "dfs.http.policy")
    defaults = _NAMENODE_PORTS[scheme]
    ports = [defaults[major_version]] if major_version in defaults else list(defaults.values())

    def namespace(name: Address, suffixes: list[str]) -> Namespace:
        urls, aliases = [], name.spellings()
        for suffix in suffixes:
            rpc = _address(site, f"dfs.namenode.rpc-address{suffix}") or name
            web = _address(site, f"dfs.namenode.{scheme}-address{suffix}")
            web = web or _address(site, f"dfs.namenode.{scheme}-address")
            urls += [_url(scheme, web, [rpc, name], port) for port in ports]
            aliases += rpc.spellings()
        return Namespace(str(name), tuple(dict.fromkeys(urls)), tuple(aliases))

    found = []
    for service in site.words("dfs.nameservices"):
        ids = site.words(f"dfs.ha.namenodes.{service}")
        suffixes = [f".{service}.{id}" for id in ids] or [f".{service}"]
        if rpc := _address(site, f"dfs.namenode.rpc-address{suffixes[0]}"):
            # Clients resolve only a highly available nameservice by its name.
            found.append(namespace(Address(service, None) if ids else rpc, suffixes))
    if default := _default_namenode(site):
        own = next((space for space in found if space.is_called(str(default))), None)
        found = [own or namespace(default, [""]), *(space for space in found if space is not own)]
    return found


def resource_managers(site: Configuration) -> list[str]:
    """List the ResourceManagers' web addresses, of which one is active."""
    prefix = "yarn.resourcemanager"
    scheme = _scheme(site, "yarn.http.policy")
    key, port = ("webapp.https.address", 8090) if scheme == "https" else ("webapp.address", 8088)
    ids = site.words(f"{prefix}.ha.rm-ids") if site.flag(f"{prefix}.ha.enabled") else []
    urls = []
    for suffix in [f".{id}" for id in ids] or [""]:
        hosts = [_address(site, f"{prefix}.{name}{suffix}") for name in ("hostname", "address")]
        urls.append(_url(scheme, _address(site, f"{prefix}.{key}{suffix}"), hosts, port))
    return urls


def history_server(site: Configuration) -> str:
    """Return the history server's web address. If none is named, it is beside the first RM."""
    prefix = "mapreduce.jobhistory"
    scheme = _scheme(site, f"{prefix}.http.policy")
    key, port = ("webapp.https.address", 19890) if scheme == "https" else ("webapp.address", 19888)
    hosts = [_address(site, f"{prefix}.address"), parse_address(resource_managers(site)[0])]
    return _url(scheme, _address(site, f"{prefix}.{key}"), hosts, port)


def _default_namenode(site: Configuration) -> Address | None:
    default = site.text("fs.defaultFS")
    # Hadoop still takes a bare HOST:PORT for HDFS.
    is_hdfs = default.lower().startswith("hdfs:") or ("/" not in default and ":" in default)
    return _address(site, "fs.defaultFS") if is_hdfs else None


def _scheme(site: Configuration, policy: str) -> str:
    # Tokens and cookies go in the clear only where the cluster offers nothing else.
    secure = ("HTTPS_ONLY", "HTTP_AND_HTTPS") if has_kerberos(site) else ("HTTPS_ONLY",)
    return "https" if site.text(policy).upper() in secure else "http"


def _address(site: Configuration, key: str) -> Address | None:
    if not (text := site.text(key)):
        return None
    if key in site.secrets or not (address := parse_address(text)):
        hint = "Define its variable." if "${" in text else "Write HOST:PORT."
        raise HowdahError(
            f"{site.where(key)}: {key} is {site.shown(key)}, which is no usable address. {hint}"
        )
    return address


def _url(scheme: str, web: Address | None, others: list[Address | None], port: int) -> str:
    """A server that listens on every interface is reached at the host of its other addresses."""
    hosts = (found.host for found in [web, *others] if found and found.host not in _ANY_HOST)
    return f"{scheme}://{next(hosts, 'localhost')}:{web.port if web and web.port else port}"
