"""Turns an exception in job code into a report with the user's own frames, and none of ours."""

import errno
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import howdah
import howdah_mapreduce
from howdah.embedded import EmbeddedRuntime
from howdah.errors import HowdahError
from howdah_mapreduce.errors import BadRecord, DataError

if TYPE_CHECKING:
    from traceback import TracebackException

_OURS = ("<frozen ", *(f"{package.__path__[0]}{os.sep}" for package in (howdah, howdah_mapreduce)))
_PLUMBING = (f"importlib{os.sep}__init__.py", f"{os.sep}contextlib.py")
_LONGEST_RECORD = 400


def explain(error: BaseException, runtime: EmbeddedRuntime, facts: Mapping[str, str]) -> str:
    """Return the traceback, followed by where it happened, in which code, and what to do."""
    text = traceback_of(error, runtime.layout.modules)
    home = runtime.lock.component.partition("/")[0]
    lines = [f"  {name + ':':8}{value}" for name, value in facts.items()]
    for name, module in runtime.lock.modules.items():
        if name == home or f'File "{name}/' in text:
            lines.append(f"  module: {name} from {module.revision}")
    return "\n".join([text, *lines, *_remedies(error, "input" in facts)])


def traceback_of(error: BaseException, folders: Mapping[str, str]) -> str:
    """Format an exception, with paths that start at the modules' names."""
    from traceback import TracebackException

    report = TracebackException.from_exception(error)
    if not os.environ.get("HOWDAH_TRACEBACK"):
        for link in _chain(report):
            frames = [frame for frame in link.stack if not _is_ours(frame.filename)]
            link.stack[:] = frames
    if isinstance(error, DataError | HowdahError) and not report.stack:
        text = str(error)
    else:
        text = "".join(report.format()).rstrip()
    for name, folder in folders.items():
        text = text.replace(f"{folder}{os.sep}", f"{name}/")
    return text.replace("howdah.importer.", "").replace("howdah_mapreduce.errors.", "")


def excerpt(record: Any) -> str:
    """Show a record or a key, briefly."""
    text = repr(record[: _LONGEST_RECORD + 1] if isinstance(record, str | bytes) else record)
    return text if len(text) <= _LONGEST_RECORD else f"{text[:_LONGEST_RECORD]}..."


def _is_ours(file: str) -> bool:
    return file.startswith(_OURS) or file.endswith(_PLUMBING)


def _chain(report: "TracebackException") -> Iterator["TracebackException"]:
    yield report
    for linked in (report.__cause__, report.__context__, *(report.exceptions or ())):
        if linked:
            yield from _chain(linked)


def _remedies(error: BaseException, in_input: bool) -> Iterator[str]:
    if isinstance(error, StopIteration) or isinstance(error.__cause__, StopIteration):
        yield "A next() in the job found nothing. Give it a default: next(items, None)."
    elif isinstance(error, BadRecord) and in_input:
        yield "To skip up to N such records, and save them in the output, pass --skip-bad N."
    elif isinstance(error, SystemExit):
        yield "Job code must not call sys.exit(). Return, or raise an exception."
    elif isinstance(error, FileNotFoundError) and not os.path.isabs(str(error.filename or "/")):
        yield "A task starts in an empty folder. For it to get a file, declare a Path parameter."
    elif isinstance(error, OSError) and error.errno == errno.ENOSPC:
        yield "Free some space for the output, or set TMPDIR to a larger disk for the shuffle."
