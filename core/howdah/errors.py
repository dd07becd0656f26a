"""Errors that are meant for users: they say what is wrong, where, and what to do."""

from collections.abc import Iterable

# What others' code may raise. A stray sys.exit() must not end Howdah, least of all with status 0.
CODE_FAULTS = (Exception, SystemExit)

_MOST_CHOICES_LISTED = 12


class HowdahError(Exception):
    """Bad usage or configuration. The command line prints it without a traceback."""

    exit_status = 2


def counted(number: int, thing: str, things: str = "") -> str:
    """Write "1 file" or "2,000 files". `things` is an irregular plural."""
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def unknown(what: str, name: str, known: Iterable[str], where: str = "") -> HowdahError:
    """Build the error for a name that is not among the known ones, with a suggestion."""
    import difflib

    choices = sorted(known)
    if close := difflib.get_close_matches(name, choices, n=1):
        hint = f"Did you mean {close[0]!r}?"
    elif choices:
        more = ", ..." if len(choices) > _MOST_CHOICES_LISTED else "."
        hint = f"Choose from: {', '.join(choices[:_MOST_CHOICES_LISTED])}{more}"
    else:
        hint = "There are none."
    return HowdahError(f"Unknown {what} {name!r}{' in ' + where if where else ''}. {hint}")


def missing_package(error: ModuleNotFoundError) -> HowdahError:
    """Build the error for a library that is not installed, naming the extra that brings it."""
    import importlib_metadata

    package = (error.name or "").partition(".")[0]
    lines = importlib_metadata.requires("howdah") or ()
    extras = [
        line.split("extra ==")[-1].strip(" '\"") for line in lines if line.startswith(package)
    ]
    remedy = f"Run: pip install 'howdah[{extras[0]}]'" if extras else "Install it."
    return HowdahError(f"This needs the package {package}, which is missing. {remedy}")
