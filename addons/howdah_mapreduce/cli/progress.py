"""Shows a run on stderr: a bar on a terminal, and plain lines on a pipe."""

import logging
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any

from howdah.cli.options import while_read
from howdah_mapreduce.engines.engine import Progress
from howdah_mapreduce.submitter.run import Result, Run

_TICK_SECONDS = 0.1
_QUIET_SECONDS = 0.4  # A run that ends sooner needs no progress.
_LINE_SECONDS = 5
_COUNTERS_SHOWN = 4


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def say(text: str) -> None:
    """Print a message. A run goes on though nobody reads it."""
    with while_read(sys.stderr):  # Looked up now, as the bar may have taken it.
        print(text, file=sys.stderr)


def show_messages() -> None:
    """Print what Howdah logs."""
    logger = logging.getLogger("howdah")
    logger.setLevel(logging.INFO)
    if not logger.handlers:
        logger.addHandler(_Messages())


def follow(run: Run, quiet: bool) -> Result:
    """Show progress until the run ends. Ctrl-C kills it."""
    try:
        if run.poll(None if quiet else _QUIET_SECONDS) is None:
            show(_updates(run))
    except KeyboardInterrupt:
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.SIG_IGN)  # A second one must not cut the clean-up short.
    return run.kill()


def show(updates: Iterator[Progress]) -> None:
    """Show progress for as long as there is any."""
    (_draw_bar if sys.stderr.isatty() else _print_lines)(updates)


def _updates(run: Run) -> Iterator[Progress]:
    while run.poll(_TICK_SECONDS) is None:
        yield run.progress


def _print_lines(updates: Iterator[Progress]) -> None:
    phase, printed = "", 0.0
    for progress in updates:
        if progress.phase != phase or time.monotonic() - printed > _LINE_SECONDS:
            phase, printed = progress.phase, time.monotonic()
            line = f"{phase} {progress.fraction:.0%} {_brief(progress.counters)}"
            say(line.rstrip())


def _draw_bar(updates: Iterator[Progress]) -> None:
    from rich import progress as widgets
    from rich.console import Console

    columns = (
        widgets.TextColumn("{task.description}", markup=False),
        widgets.BarColumn(),
        widgets.TaskProgressColumn(),
        widgets.TimeElapsedColumn(),
        widgets.TextColumn("{task.fields[counters]}", markup=False),
    )
    console = Console(stderr=True)
    with widgets.Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=1.001, counters="")  # Never "finished", so the clock runs on.
        for phase, fraction, counters in updates:
            bar.update(task, description=phase, completed=fraction, counters=_brief(counters))
            bar.refresh()


def _brief(counters: Mapping[str, Any]) -> str:
    numbers = [(name, value) for name, value in counters.items() if type(value) in (int, float)]
    return " ".join(f"{name}={round(value, 3):,}" for name, value in numbers[:_COUNTERS_SHOWN])
