"""Says why a job failed, where no task was able to say so itself."""

from __future__ import annotations

import re
import signal
from typing import NamedTuple

from howdah_hadoop.yarn.application import Application, FailedAttempt, Standing
from howdah_hadoop.yarn.containers import Containers
from howdah_hadoop.yarn.node.messages import LOG
from howdah_mapreduce.engines.nodes import MODULE, RUNTIME

_FAILED_TASK = re.compile(r"Task failed (task_\w+)")
_LOG_BYTES = 1 << 20
_LINES_SHOWN = 20
_UNFIT = 78  # The exit status of launch.sh.
_PHASES = {"m": "map", "r": "reduce"}


class Diagnosis(NamedTuple):
    """A report for the user, and the attempt that failed last, if that is known."""

    report: str
    attempt: str = ""
    log: bytes = b""


def failed_task(standing: Standing) -> str | None:
    """Return the id of the task that used up its attempts."""
    match = _FAILED_TASK.search(standing.diagnostics)
    return match[1] if match else None


def is_attempt_at(attempt: str, task: str | None) -> bool:
    return attempt.replace("attempt", "task").rpartition("_")[0] == task


def task_of(attempt: str) -> tuple[str, int, int]:
    """Read an attempt's id as its phase, its task's number, and its own, from 1."""
    kind, number, tries = attempt.split("_")[-3:]
    return _PHASES[kind], int(number), int(tries) + 1


def explain_failure(
    application: Application, standing: Standing, containers: Containers
) -> Diagnosis:
    """Explain an application that has ended without success."""
    task = failed_task(standing)
    attempts = application.failed_attempts(task) if task else []
    see = f"See {application.tracking_url}"
    if not attempts:
        unknown = "\nThe history server does not say why." if task else ""
        return Diagnosis(
            f"{application.id} ended as {standing.verdict}.\n{standing.diagnostics}{unknown}\n{see}"
        )
    last = attempts[-1]
    phase, number, _ = task_of(last.id)
    log = application.yarn.container_log(last.node, last.container, LOG, _LOG_BYTES)
    times = f" {len(attempts)} times" if len(attempts) > 1 else ""
    lines = [f"Task {phase} {number} failed{times}. {_cause(last, phase, containers)}"]
    if log:
        lines += ["Its log ends:", *_last_lines(log)]
    return Diagnosis("\n".join([*lines, see]), last.id, log)


def _last_lines(log: bytes) -> list[str]:
    """A log may end in a dump of the stack, of which only the job's frames are of interest."""
    lines = log.decode(errors="replace").splitlines()
    kept = [line for line in lines if f"/{RUNTIME}/" not in line][-_LINES_SHOWN:]
    return [re.sub(f'File "[^"]*/{MODULE.format("")}', 'File "', line) for line in kept]


def _cause(attempt: FailedAttempt, phase: str, containers: Containers) -> str:
    text, size = attempt.diagnostics, containers.megabytes(phase)
    if re.search(r"beyond (the ')?virtual'? memory", text, re.IGNORECASE):
        return (
            f"YARN ended it for using more virtual memory than a container of {size} MB may. "
            "Raise --memory, or have yarn.nodemanager.vmem-check-enabled turned off."
        )
    if re.search(r"beyond (the ')?physical'? memory|elastic cgroups OOM", text, re.IGNORECASE):
        return (
            f"YARN ended it for using more memory than its container's {size} MB, of which "
            f"{containers.python_mb} MB are for Python. Raise --memory, or hold less in the job."
        )
    if "Java heap space" in text:
        return f"Its JVM ran out of memory. Pass -D mapreduce.{phase}.java.opts=-Xmx1g."
    if match := re.search(r"(?:Timed out after|task timeout set:) (\d+) ?s", text):
        return (
            f"It hung: it spent over {match[1]} s on one record or key. If that is as it should "
            "be, raise -D mapreduce.task.timeout, which is in milliseconds."
        )
    if match := re.search(r"subprocess (?:failed|exited) with (?:error )?code (\d+)", text):
        return _exit(int(match[1]))
    return "Hadoop says:\n" + "\n".join(re.sub(r"\n\tat .*", "", text).splitlines()[:_LINES_SHOWN])


def _exit(status: int) -> str:
    if status == _UNFIT:
        return (
            "The node's Python is missing, or not the one expected. Howdah would have learned "
            "more through YARN's web proxy, which did not answer."
        )
    if status - 128 == signal.SIGKILL:
        return "Its Python was killed, as happens for lack of memory. If so, raise --memory."
    if status - 128 in set(signal.Signals):
        return f"Its Python died of {signal.Signals(status - 128).name}."
    return f"Its Python exited with status {status}."
