"""A remote: its address, kept apart from any credentials in it, and its refs."""

import os
import re
from contextlib import suppress
from urllib.parse import unquote

from howdah.errors import HowdahError, unknown
from howdah_repos import process

# The scheme, user, password, host and path. A login runs to the last @ before the path.
_URL = re.compile(r"([\w+.:-]+://)(?:([^/:]*)(?::([^/]*))?@)?([^/?#]*)(.*)", re.DOTALL)
_SLASH_IN_PASSWORD = re.compile(r"[\w+.:-]+://[^/]*:[^/]*/.*@", re.DOTALL)
_NO_REF = re.compile(r"^-|^$|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{")
_HELPER = (
    '!f() { printf "username=%s\\npassword=%s\\n" "$HOWDAH_GIT_USER" "$HOWDAH_GIT_PASSWORD"; }; f'
)


class Remote:
    """`location` is safe to show, store and pass to Git. The credentials are in `env` alone."""

    def __init__(self, url: str) -> None:
        self.location = url
        self.env: dict[str, str] = {}
        self._secrets: list[str] = []
        if _SLASH_IN_PASSWORD.match(url):
            raise HowdahError(
                "A repository's URL is not shown here, as it is unclear where its password ends. "
                "Write a / in the password as %2F, and an @ in the path as %40."
            )
        if found := _URL.fullmatch(url):
            scheme, user, password, host, path = found.groups()
            if "http" in scheme.lower() or "ftp" in scheme.lower():
                self.location = scheme + host + re.split("[?#]", path)[0]
                if user is not None:
                    self._log_in(scheme + host, unquote(user), unquote(password or ""))
            elif password is not None:
                self.location = f"{scheme}{user}@{host}{path}"
        if re.search(r"^-|^$|[\x00-\x1f]", self.location):
            raise HowdahError(f"{self.location!r} is no Git URL. Give a URL or a folder's path.")

    def find(self, ref: str) -> str | None:
        """Ask for the commit that a branch, a tag, a full ref name or HEAD stands for now."""
        if ref == "HEAD" or ref.startswith("refs/"):
            names, only = [ref], []
        else:
            names, only = [f"refs/heads/{ref}", f"refs/tags/{ref}"], ["--heads", "--tags"]
        refs = self._refs(only, [name + suffix for name in names for suffix in ("", "^{}")])
        commits = {refs.get(f"{name}^{{}}", refs[name]) for name in names if name in refs}
        if len(commits) > 1:
            raise HowdahError(
                f"{ref!r} is both a branch and a tag in {self.location}. "
                f"Write {' or '.join(names)}."
            )
        return next(iter(commits), None)

    def expand(self, start: str) -> str | None:
        """Return the one commit whose id starts so, if the remote is on this machine and has it.

        Git's protocol can't ask this, so any other remote's history must be searched.
        """
        url = self.location
        if not (path := unquote(url[7:]) if url.startswith("file://") else url).startswith("/"):
            return None
        with suppress(process.GitError):
            found = process.run("-C", path, "rev-parse", "--verify", f"{start}^{{commit}}")
            if found.startswith(start):  # Or else Git took it for a ref, or for a tag's id.
                return found.strip()
        return None

    def missing(self, ref: str) -> HowdahError:
        """Build the error for a ref that the remote does not have."""
        names = {name.split("/", 2)[2] for name in self._refs(["--heads", "--tags", "--refs"], [])}
        if not names:
            return HowdahError(f"{self.location} has no commits yet. Push one, or use --workspace.")
        if ref == "HEAD":
            return HowdahError(
                f"{self.location} has no default branch. Name one, as in --ref {min(names)}."
            )
        return unknown("branch, tag or commit", ref, names, self.location)

    def unreachable(self, error: process.GitError) -> HowdahError:
        """Build the error for a Git command that failed on the way to the remote."""
        said = str(error)
        for secret in self._secrets:
            said = said.replace(secret, "***")
        return HowdahError(
            f"Can't read the Git repository {self.location}:\n{said}\n"
            "Check the URL, and that Git can read it without asking for a password. "
            "--offline uses what was fetched last."
        )

    def _refs(self, options: list[str], patterns: list[str]) -> dict[str, str]:
        outside = f"--git-dir={os.devnull}"  # The working folder's repository has no say.
        try:
            listing = process.run(
                outside, "ls-remote", *options, "--", self.location, *patterns, env=self.env
            )
        except process.GitError as error:
            raise self.unreachable(error) from None
        return {name: id for id, name in re.findall(r"^(\w+)\t(.+)$", listing, re.MULTILINE)}

    def _log_in(self, site: str, user: str, password: str) -> None:
        """Answer as a credential helper for this one site, so no command line shows a token."""
        if re.search(r"[\x00-\x1f]", user + password):
            raise HowdahError(f"Remove the control character from the login for {self.location}.")
        self._secrets = [secret for secret in [password or user] if secret]
        self.env = {"HOWDAH_GIT_USER": user, "HOWDAH_GIT_PASSWORD": password}
        # The user's own helpers would store a password, so "" turns them off. A lone name may
        # be a token, or an account whose password they know.
        settings = [("helper", "") if password else ("username", user), ("helper", _HELPER)]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(settings, first):
            self.env[f"GIT_CONFIG_KEY_{number}"] = f"credential.{site}.{key}"
            self.env[f"GIT_CONFIG_VALUE_{number}"] = value
        self.env["GIT_CONFIG_COUNT"] = str(first + len(settings))


def check_ref(ref: str) -> str:
    """Refuse what Git would read as an option, a pattern, a refspec or an expression."""
    if _NO_REF.search(ref):
        raise HowdahError(f"{ref!r} is no ref. Name a branch, a tag or a commit's id.")
    return ref


def check_subfolder(path: str) -> str:
    """Return a folder within a repository in its plain form, which is "" for the root."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if ".." in parts:
        raise HowdahError(f"The path {path!r} leaves its repository. Write it without `..`.")
    return "/".join(parts)
