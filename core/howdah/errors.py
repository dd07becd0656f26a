"""Errors that are meant for users: they say what is wrong, where, and what to do."""

from collections.abc import Iterable

# What others' code may raise. A stray sys.exit() must not end Howdah, least of all with status 0.
CODE_FAULTS = (Exception, SystemExit)

_MOST_CHOICES_LISTED = 12


class HowdahError(Exception):
    """Bad usage or configuration. The command line prints it without a traceback."""

    exit_status = 2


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
