"""The ways in which a job fails."""

from typing import Any

from howdah.errors import HowdahError

NO_RECORD: Any = ...


class DataError(Exception):
    """Data that can't be read, grouped or written. It fails the run at once.

    The message says what is wrong and what to do. The task adds the file, and the place and the
    record unless they are given here.
    """

    def __init__(self, message: str = "", *, place: str = "", record: Any = NO_RECORD) -> None:
        super().__init__(message)
        self.place = place
        self.record = record


class BadRecord(DataError):
    """One input record is bad. It is skipped if the run allows that, and otherwise fails it."""


class TransientError(Exception):
    """A passing fault, such as a service that timed out. The task is tried again."""


class JobFailed(HowdahError):
    """A run ended without its output. The message is the whole report."""

    exit_status = 1


class InputChanged(JobFailed):
    """An input file is no longer as the run found it, so that no answer can be trusted."""
