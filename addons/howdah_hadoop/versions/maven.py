"""Where Maven artifacts come from: Maven Central, or the user's mirror of it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from howdah.errors import HowdahError

CENTRAL = "https://repo.maven.apache.org/maven2"
_TIMEOUT_SECONDS = 30
_MAX_JAR_BYTES = 1 << 30
_ADVICE = {
    401: "Check the mirror's <server> in ~/.m2/settings.xml. Howdah reads plain passwords "
    "and ${env.NAME}, but not encrypted ones.",
    403: "Ask its owner for access, or name another mirror in ~/.m2/settings.xml.",
    404: "Check the version, or name another mirror in ~/.m2/settings.xml.",
}
# Unlike urlsplit, this keeps a password with a bare / or # in it out of the part that is shown.
_URL = re.compile(
    r"(?P<scheme>https?://)(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?"
    r"(?P<place>(?:[\w.-]+|\[[\w:]+\])(?::\d+)?(?:/[^@]*)?)"
)
_PART = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"
_COORDINATES = re.compile(rf"({_PART}):({_PART}):({_PART})(?::({_PART}))?")


@dataclass(frozen=True)
class Remote:
    """A Maven repository. Its `url` holds no credentials, so it is safe to show."""

    url: str = CENTRAL
    login: tuple[str, str] | None = field(default=None, repr=False)


def artifact_path(coordinates: str) -> str:
    """The place in a Maven repository of the jar `group:artifact:version[:classifier]`."""
    match = _COORDINATES.fullmatch(coordinates)
    if not match:
        raise HowdahError(
            f"{coordinates!r} does not name a Maven jar. Write group:artifact:version[:classifier]."
        )
    group, artifact, version, classifier = match.groups()
    name = "-".join(filter(None, (artifact, version, classifier)))
    return f"{group.replace('.', '/')}/{artifact}/{version}/{name}.jar"


def download(remote: Remote, coordinates: str) -> Iterator[bytes]:
    """Yield a jar's content."""
    import requests
    from requests.adapters import HTTPAdapter, Retry
    from requests.auth import HTTPBasicAuth

    url = f"{remote.url}/{artifact_path(coordinates)}"
    login = HTTPBasicAuth(*(part.encode() for part in remote.login)) if remote.login else None
    retry = Retry(2, backoff_factor=0.3, status_forcelist=(429, 502, 503), raise_on_status=False)
    try:
        with requests.Session() as session:
            session.mount(remote.url, HTTPAdapter(max_retries=retry))
            response = session.get(url, auth=login, stream=True, timeout=_TIMEOUT_SECONDS)
            if (status := response.status_code) != 200:
                advice = _ADVICE.get(status, "Try again later.")
                raise HowdahError(f"{remote.url} answered {status} for {coordinates}. {advice}")
            size = 0
            for block in response.iter_content(1 << 18):
                if (size := size + len(block)) > _MAX_JAR_BYTES:
                    raise HowdahError(f"{url} is over the limit of 1 GiB. Check the repository.")
                yield block
    except requests.RequestException as error:
        # The library's own text may quote a proxy's or a redirect's credentials.
        raise HowdahError(
            f"Can't download {url} ({type(error).__name__}). Check the network and "
            "$HTTPS_PROXY, or name a mirror of `central` in ~/.m2/settings.xml."
        ) from None


def user_remote() -> Remote:
    """The repository that Maven would ask in place of Central, by ~/.m2/settings.xml."""
    path = Path.home() / ".m2" / "settings.xml"
    try:
        settings = ElementTree.parse(path).getroot()
    except FileNotFoundError:
        return Remote()
    except (OSError, ElementTree.ParseError) as error:
        raise HowdahError(f"Can't read {path}: {error}. Repair or remove the file.") from None
    mirror = _mirror_of_central(settings)
    if mirror is None:
        return Remote()
    url = _URL.fullmatch(_text(mirror, "url"))
    if not url or _text(mirror, "blocked") == "true":
        raise HowdahError(
            f"The mirror {_text(mirror, 'id')!r} in {path} is blocked or has no http(s) URL. "
            "Give it one, or take `central` out of its <mirrorOf>."
        )
    login = _server_login(settings, _text(mirror, "id"))
    if login is None and url["user"]:
        login = unquote(url["user"]), unquote(url["password"] or "")
    return Remote(url["scheme"] + url["place"].rstrip("/"), login)


def _mirror_of_central(settings: ElementTree.Element) -> ElementTree.Element | None:
    """As in Maven, a mirror of just `central` beats the first one whose pattern covers it."""
    mirrors = settings.findall("{*}mirrors/{*}mirror")
    for mirror in sorted(mirrors, key=lambda mirror: _text(mirror, "mirrorOf") != "central"):
        patterns = {pattern.strip() for pattern in _text(mirror, "mirrorOf").split(",")}
        if patterns & {"central", "*", "external:*"} and "!central" not in patterns:
            return mirror
    return None


def _server_login(settings: ElementTree.Element, server_id: str) -> tuple[str, str] | None:
    for server in settings.findall("{*}servers/{*}server"):
        if _text(server, "id") == server_id and _text(server, "username"):
            return _text(server, "username"), _text(server, "password")
    return None


def _text(element: ElementTree.Element, child: str) -> str:
    text = element.findtext(f"{{*}}{child}", "").strip()
    return re.sub(r"\$\{env\.(\w+)\}", lambda match: os.environ.get(match[1], match[0]), text)
