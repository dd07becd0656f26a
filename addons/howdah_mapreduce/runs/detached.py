"""Starts a run in a process of its own, which goes on when the caller ends."""

from __future__ import annotations

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from howdah.errors import HowdahError
from howdah.runtime import Runtime
from howdah_mapreduce.runs.record import Record, find
from howdah_mapreduce.submitter.api import submit
from howdah_mapreduce.submitter.records import LOGS

_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import main; main()"

_log = logging.getLogger("howdah")


def detach(id: str, inputs: Any = (), *, runtime: Runtime | None = None, **options: Any) -> Record:
    """Like `submit`, but the run belongs to a new process. What `submit` refuses is raised here."""
    if options.get("debug"):
        raise HowdahError("--debug needs the terminal. Leave out --detach.")
    runtime = (runtime or Runtime()).fresh()
    vars(runtime).pop("_installed", None)  # The new process finds the add-ons itself.
    request = pickle.dumps((id, inputs, runtime, options, _log.getEffectiveLevel()))
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOTSTRAP, *sys.path[0 if sys.flags.safe_path else 1 :]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    threading.Thread(target=process.wait, daemon=True).start()  # Or it would end as a zombie.
    with process.stdout:
        try:
            with process.stdin:
                process.stdin.write(request)
            answer = pickle.load(process.stdout)
        except EOFError:
            raise HowdahError("The process for the run ended before the run began.") from None
        except KeyboardInterrupt:
            process.terminate()
            raise
    if isinstance(answer, Exception):
        raise answer
    return find(answer)


def main() -> None:
    """Submit, answer with the run's id or the refusal, and see the run to its end."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    id, inputs, runtime, options, level = pickle.load(sys.stdin.buffer)
    logging.basicConfig(format="%(message)s")
    _log.setLevel(level)
    with suppress(KeyboardInterrupt):
        try:
            run = submit(id, inputs, runtime=runtime, **options)
        except (HowdahError, OSError) as refusal:
            with answers:
                pickle.dump(refusal, answers)
            return
        try:
            _print_to(find(run.id))
            with suppress(BrokenPipeError), answers:
                pickle.dump(run.id, answers)
            run.poll(None)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            run.kill()


def _print_to(record: Record) -> None:
    """Let go of the caller's stderr, for whose end a pipe or cron would wait."""
    (record.folder / LOGS).mkdir(exist_ok=True)
    with open(record.folder / LOGS / "submitter.log", "ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
