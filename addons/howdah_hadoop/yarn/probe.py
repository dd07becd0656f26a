"""Runs a shell script on a cluster's nodes, as a small MapReduce job."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah.packages import Platform
from howdah_hadoop.yarn import deployment, streaming
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.containers import Containers
from howdah_hadoop.yarn.diagnosis import explain_failure
from howdah_hadoop.yarn.splits import MapInput

DESCRIBE_PYTHON = '"$howdah_python" -I -S -B describe.py 2>/dev/null'
"""Prints what `deployment.reported_platform` reads."""

_MEMORY = 128 << 20
_WRAPPER = b'cat >/dev/null\necho "$NM_HOST"\n/bin/sh probe.sh </dev/null 2>&1\nexit 0\n'


class Answer(NamedTuple):
    """What a script printed on one host, on both of its outputs."""

    host: str
    output: str


def probe(
    connection: Connection, script: str, most_hosts: int = 8, seconds: float = 300
) -> list[Answer]:
    """Ask for a task on each of some hosts. YARN may put one elsewhere, if its host is busy.

    In the script, `$howdah_python` is the Python that tasks would use.
    """
    if not (hosts := list(dict.fromkeys(connection.hosts()))[:most_hosts]):
        raise HowdahError(f"{connection.cluster.id} has no working NodeManager.")
    with temporary_run(connection) as run:
        output = f"{connection.store.run_folder(run)}/answers"
        jar, resources = deployment.ship(connection, run, [])
        describe = (Path(__file__).parent / "node" / "describe.py").read_bytes()
        job = streaming.StreamingJob(
            run=run,
            name="howdah probe",
            script="wrapper.sh",
            inputs=[MapInput(b"probe", 1, [host]) for host in hosts],
            reducers=0,
            output=output,
            jar=jar,
            resources=resources,
            files={"wrapper.sh": _WRAPPER, "probe.sh": script.encode(), "describe.py": describe},
            containers=Containers(connection.settings, _MEMORY),
            preferred={"mapreduce.map.speculative": "false"},
            required=streaming.LINES | deployment.node_python(connection.cluster),
        )
        _run(job, connection, seconds)
        answers = []
        for part in connection.hdfs.children(output):
            with connection.hdfs.open(part.path) as content:
                host, _, text = content.read().decode(errors="replace").partition("\n")
            answers.append(Answer(host, text))
        return answers


def learn_platform(connection: Connection) -> Platform:
    """Ask a node for its platform, and remember it."""
    [answer] = probe(connection, DESCRIBE_PYTHON, most_hosts=1)
    platform = deployment.reported_platform(answer.output, connection.cluster)
    connection.remember(platform)
    return platform


@contextmanager
def temporary_run(connection: Connection) -> Iterator[str]:
    """Lend the id of a run, for work that is none, and remove its folder afterwards."""
    run = f"task-{os.urandom(6).hex()}"
    folder = connection.store.run_folder(run)
    try:
        yield run
    finally:
        connection.hdfs.remove(folder)


def _run(job: streaming.StreamingJob, connection: Connection, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with streaming.submitted(job, connection) as application:
        while not (standing := application.standing()).verdict:
            if time.monotonic() > deadline:
                raise HowdahError(
                    f"A probe of the nodes was still {standing.state} after {seconds:g} s. "
                    f"Is the queue full? {standing.diagnostics}".strip()
                )
            time.sleep(0.2)
        if standing.verdict != "SUCCEEDED":
            raise HowdahError(explain_failure(application, standing, job.containers).report)
