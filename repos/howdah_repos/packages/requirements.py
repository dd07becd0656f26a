"""Reads requirements. uv is given only what is rebuilt from the parsed parts, never users' text."""

import re
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from howdah.errors import HowdahError

_URL = re.compile(r"(https?|file|git\+(https?|ssh|file))://[^\\$]+")
_SECRET = re.compile(r"^git\+ssh://[^/@]*:[^/]*@|^(git\+)?https?://([^/]*@|[^/]*:\d*[^\d/].*@)|\?")


class Demand(NamedTuple):
    """A requirement and who makes it. A limit binds a package only if something else needs it."""

    who: str
    requirement: Requirement
    is_limit: bool = False

    def __str__(self) -> str:
        return f"{self.who} {'allows only' if self.is_limit else 'requires'} {self.requirement}"


def parse(text: str, where: str) -> Requirement:
    """Read one requirement, as a user wrote it."""
    try:
        requirement = normalized(text.strip())
    except InvalidRequirement:
        requirement = None
    if requirement and requirement.url and _SECRET.search(requirement.url):
        raise HowdahError(
            f"{where}: the URL of {requirement.name} holds credentials or a query, which would be "
            "copied into run records. Keep them in ~/.netrc or in your index settings."
        )
    if (
        requirement is None
        or not text.strip().isprintable()
        or (requirement.url and not _URL.fullmatch(requirement.url))
    ):
        raise HowdahError(
            f"{where}: {redact(text)!r} is not a requirement. Write a package's name and, "
            'if you like, its versions: "regex>=2024". Options and paths are not allowed.'
        )
    return requirement


def normalized(text: str) -> Requirement:
    """Parse a requirement, and spell its names in the one standard way."""
    requirement = Requirement(text)
    requirement.name = canonicalize_name(requirement.name)
    requirement.extras = {canonicalize_name(extra) for extra in requirement.extras}
    return requirement


def bare(requirement: Requirement) -> Requirement:
    """Return a requirement without its marker and extras."""
    if requirement.url:
        return Requirement(f"{requirement.name} @ {requirement.url}")
    return Requirement(f"{requirement.name}{requirement.specifier}")


def satisfies(pin: Requirement, requirement: Requirement) -> bool:
    """Tell whether a pin is a version that a requirement on the same package allows."""
    if pin.url or requirement.url:  # Only uv knows what is behind a URL. It pins Git refs, too.
        return not requirement.url or _unpinned(pin.url or "") == _unpinned(requirement.url)
    return all(requirement.specifier.contains(s.version, prereleases=True) for s in pin.specifier)


def redact(text: str) -> str:
    """Cut each URL down to its host, since a token may be in any other part."""
    return re.sub(r"\b(https?|ssh)://(?:\S*@)?([\w.:\[\]-]*)[^\s`'\")]*", r"\1://\2/...", text)


def _unpinned(url: str) -> str:
    return re.sub(r"@[^/@]*$", "", url) if url.startswith("git+") else url
