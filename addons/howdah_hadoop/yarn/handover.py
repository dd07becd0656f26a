"""Lets another process find the applications of a run whose submitter has died."""

import json
from contextlib import suppress

from howdah_hadoop.yarn import streaming
from howdah_hadoop.yarn.application import Application
from howdah_hadoop.yarn.connection import Connection


def note(
    connection: Connection, run: str, step: int, application: Application, reports: str
) -> None:
    """Write down which application runs a step, and where its tasks leave their reports."""
    connection.hdfs.write(
        _file(connection, run, step), json.dumps([application.id, reports]).encode()
    )


def find(connection: Connection, run: str, step: int) -> tuple[Application, str] | None:
    """Return what was noted, if YARN still knows it. The run's other applications are ended."""
    id = reports = ""
    with suppress(FileNotFoundError), connection.hdfs.open(_file(connection, run, step)) as file:
        id, reports = json.load(file)
    known = connection.applications_of(run)
    for other in set(known) - {id}:  # Such as one that was submitted, and not yet noted.
        _end(connection, other)
    return (Application(connection.yarn, id), reports) if id in known else None


def abandon(connection: Connection, run: str) -> None:
    """End a run's applications, and remove its files."""
    for id in connection.applications_of(run):
        _end(connection, id)
    connection.hdfs.remove(connection.store.run_folder(run))
    connection.yarn.close()


def _end(connection: Connection, id: str) -> None:
    application = Application(connection.yarn, id)
    with streaming.owning(application, connection):
        application.standing()  # From which it learns whether there is anything to kill.


def _file(connection: Connection, run: str, step: int) -> str:
    return f"{connection.store.run_folder(run)}/step-{step}"
