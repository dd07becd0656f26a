"""How Git is run: without prompts, stalls, or the repository of whoever started Howdah."""

import os
import re
import signal
import subprocess
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from howdah.errors import HowdahError

NO_GIT = "Can't start `git`. Install Git, and put it on the PATH."

_NOT_FOUND = 127
_STALL_SECONDS = 30
_PROTOCOLS = "file:git:http:https:ssh"
_PROGRESS = re.compile(r"(remote: )?(\w+ (objects|deltas):|Total \d|From |$)")

# Git's hooks run with some of these set, and they would point our commands at that repository.
_INHERITED = re.compile(
    r"GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|QUARANTINE_PATH|"
    r"(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|(GRAFT|SHALLOW)_FILE|DEFAULT_HASH|\w+_PATHSPECS|"
    r"CEILING_DIRECTORIES|TRACE\w*|CURL_VERBOSE)"
)
_ENVIRONMENT = [
    "GIT_TERMINAL_PROMPT=0",
    "GIT_ASKPASS=",
    "SSH_ASKPASS_REQUIRE=never",
    "GCM_INTERACTIVE=never",
    "GIT_OPTIONAL_LOCKS=0",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM=1",
    "LC_ALL=C",
    # Or glibc gives zlib's memory back after each loose object, which doubles a local fetch's time.
    "MALLOC_TOP_PAD_=4194304",
]
_SETTINGS = ["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"]


class GitError(HowdahError):
    """Git failed. The message is Git's own, for the caller to put in context."""


class Stalled(GitError):
    """Git went silent, so another attempt would only double the wait."""


def command(*arguments: str) -> list[str]:
    """Return a Git command line. It goes through `env`, as GitPython can't unset a variable."""
    unset = [f"-u{name}" for name in os.environ if _INHERITED.fullmatch(name)]
    protocols = f"GIT_ALLOW_PROTOCOL={os.environ.get('GIT_ALLOW_PROTOCOL', _PROTOCOLS)}"
    return ["env", *unset, *_ENVIRONMENT, protocols, "git", *_SETTINGS, *arguments]


def run(
    *arguments: str,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    accept: Container[int] = (0,),
) -> str:
    """Run Git directly, where importing GitPython would cost more than the whole command."""
    process = subprocess.Popen(
        command(*arguments),
        cwd=cwd,
        env={**os.environ, **env} if env else None,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,  # With no terminal, ssh can't ask anything.
    )
    return finish(process, stdin, accept)


def finish(
    process: "subprocess.Popen[bytes]", stdin: str = "", accept: Container[int] = (0,)
) -> str:
    """Return the output of a Git that leads its own session, and leave nothing of it running."""
    with process:
        try:
            output, errors = _communicate(process, os.fsencode(stdin))
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode == _NOT_FOUND:
        raise HowdahError(NO_GIT)
    if process.returncode not in accept:
        lines = errors.decode(errors="replace").splitlines()
        said = "\n".join(f"  {line}" for line in lines if not _PROGRESS.match(line))
        raise GitError(said or f"  Git ended with status {process.returncode}.")
    return os.fsdecode(output)


def _communicate(process: "subprocess.Popen[bytes]", stdin: bytes | None) -> tuple[bytes, bytes]:
    seconds, heard = _patience(), 0
    while True:
        try:
            return process.communicate(stdin, timeout=seconds)
        except subprocess.TimeoutExpired as pause:
            before, heard = heard, len(pause.output or b"") + len(pause.stderr or b"")
            stdin = None  # It is remembered from the first call.
            if heard == before:
                raise Stalled(
                    f"  No answer for {seconds} s. HOWDAH_GIT_TIMEOUT sets how long to wait."
                ) from None


def _patience() -> int:
    seconds = os.environ.get("HOWDAH_GIT_TIMEOUT") or str(_STALL_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]{0,5}", seconds):
        raise HowdahError(f"HOWDAH_GIT_TIMEOUT is {seconds!r}. Set it to whole seconds, as in 60.")
    return int(seconds)
