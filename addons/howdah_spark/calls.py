"""Calls into the JVM: waiting for slow ones, and putting their errors into a few plain lines."""

import logging
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from py4j.clientserver import FinalizerWorker
from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkContext

_T = TypeVar("_T")

_LINES_SHOWN = 12
_NOISE = re.compile(
    r"\s+(at |\.\.\. \d+ more|File \"|\^+$)|    |\s*Traceback \(most|Driver stacktrace"
)
_CLASS = re.compile(r"\b(?:[a-z][a-z0-9]*\.)+[A-Z]\w*(?:Exception|Error): ")


def in_background(call: Callable[[], _T]) -> Future[_T]:
    """Make a call in a new thread, which Spark gives job properties of its own."""
    future: Future[_T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, name="howdah spark", daemon=True).start()
    return future


def said(error: BaseException) -> str:
    """Return what Spark said in an error from Py4J."""
    if isinstance(error, Py4JJavaError):
        return without_traces(str(error).partition("\n: ")[2])
    return "Its JVM has ended, or does not answer."


def answers(spark: SparkContext) -> bool:
    """Tell whether a context's JVM is still there."""
    try:
        return spark._jsc is not None and bool(spark.version)
    except (Py4JError, OSError):
        return False


def without_traces(text: str) -> str:
    """Keep the messages of Java's and Python's stack traces, each once."""
    lines = (line for line in text.splitlines() if not _NOISE.match(line))
    messages = (_CLASS.sub("", line).removeprefix("Caused by: ").strip() for line in lines)
    return "\n".join(list(dict.fromkeys(filter(None, messages)))[-_LINES_SHOWN:])


def _is_for_users(record: logging.LogRecord) -> bool:
    # Py4J logs a traceback when it loses the JVM, as well as raising the error that we report.
    # Its own thread, which frees Java's objects, may be the first to notice.
    thread = threading.current_thread()
    is_reported = thread.name.startswith("howdah ") or isinstance(thread, FinalizerWorker)
    return not (is_reported and "py4j" in record.pathname)


logging.getLogger().addFilter(_is_for_users)
