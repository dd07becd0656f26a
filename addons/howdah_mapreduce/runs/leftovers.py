"""Clears away what runs leave: a dead submitter's files, kept steps, old records and code."""

from __future__ import annotations

import logging
import shutil
import time
from contextlib import suppress
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah.folders import state_dir
from howdah.runtime import Runtime
from howdah_mapreduce import hookspecs
from howdah_mapreduce.clusters import file_systems, find_cluster
from howdah_mapreduce.runs.record import Record, history
from howdah_mapreduce.runs.runtime import RecordedRuntime
from howdah_mapreduce.submitter.claims import Claim
from howdah_mapreduce.submitter.commit import OutputFolder
from howdah_mapreduce.submitter.records import CHECKPOINT, KEPT_DAYS, RECORD, RunRecord

MOST_SHELVES = 5

_DAY = 86_400
_DAYS_OF_TRYING = 30  # After which its cluster is taken to be gone for good.

_log = logging.getLogger("howdah")


class Pruned(NamedTuple):
    """How many records, and how many kept modules, were removed."""

    runs: int
    modules: int


def discard(claim: Claim, status: str, runtime: Runtime | None = None) -> None:
    """End all that a run still has, here and on its cluster. A lost run gets this status."""
    found = Record(state_dir("runs") / claim.name)
    facts, runtime = found.facts, RecordedRuntime(found, runtime)
    claim.remove_temporary_folder()
    cluster = find_cluster(runtime, facts["on"]) if facts["on"] else None
    files = file_systems(runtime, cluster)
    ending = {}
    if facts["status"] == "running":
        engine = runtime.plugins.load(hookspecs.howdah_engines, "engine", facts["engine"])
        engine.abandon(found.id, cluster, runtime, files)
        output = OutputFolder(files, facts["output"], found.id)
        output.close()
        files[output.shelf].remove(output.shelf)
        ending = {"status": "succeeded" if output.is_published() else status, "ended": time.time()}
        facts["counters"] = facts.pop("progress", {}).get("counters", {})
    if kept := facts.get("kept"):
        files[kept].remove(kept)
    record = RunRecord(claim, {**facts, **ending, "kept": None})
    record.update(logs=record.tidy())


def sweep(claim: Claim) -> None:
    """See to a claim that is overdue. A fault here must not stop the run that found it."""
    folder = state_dir("runs") / claim.name
    claim.remove_temporary_folder()
    try:
        if not (folder / RECORD).exists():
            shutil.rmtree(folder, ignore_errors=True)
        elif "until" not in claim.notes and (folder / CHECKPOINT).exists():
            _postpone(claim, KEPT_DAYS)  # It has just been found lost, and `attach` can finish it.
            return
        else:
            discard(claim, "lost")
    except (HowdahError, OSError) as error:
        _log.warning("The run %s has left files behind, for `howdah kill`: %s", claim.name, error)
        if folder.exists() and time.time() - folder.stat().st_mtime < _DAYS_OF_TRYING * _DAY:
            _postpone(claim, 1)
            return
    claim.remove()


def limit_shelves() -> None:
    """Discard the kept steps of all but the latest failed runs."""
    shelved = []
    for claim in state_dir("claims").iterdir():
        with suppress(HowdahError, FileNotFoundError):
            record = Record(state_dir("runs") / claim.name)
            if record.status == "failed" and record.facts.get("kept"):
                shelved.append((record.facts["ended"], record.id))
    for _, id in sorted(shelved)[:-MOST_SHELVES]:
        if taken := Claim.take(id):
            sweep(taken)


def prune(days: float = 90) -> Pruned:
    """Remove the records of runs that began over so many days ago, and code that none needs.

    A run is spared while it is running, or can still be attached to or resumed.
    """
    began = time.time()
    for claim in Claim.overdue():
        sweep(claim)
    old = [
        record
        for record in history()
        if record.facts["started"] < began - days * _DAY
        and not (state_dir("claims") / record.id).exists()
    ]
    for record in old:
        (record.folder / RECORD).unlink()
        shutil.rmtree(record.folder)
    return Pruned(len(old), _prune_code(began))


def _prune_code(began: float) -> int:
    # By their text, so that records of a later format keep their code too.
    unused = {folder.name: folder for folder in state_dir("code").iterdir()}
    for file in state_dir("runs").glob(f"*/{RECORD}"):
        with suppress(FileNotFoundError):
            for word in unused.keys() & set(file.read_text(errors="replace").split('"')):
                del unused[word]
    removed = 0
    for name, folder in unused.items():
        is_draft = name.startswith(".")
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < began - is_draft * _DAY:
                # Renamed first, so that half of a module never passes for the whole.
                shutil.rmtree(folder.rename(folder.with_name(f".{name}-{began}")))
                removed += not is_draft
    return removed


def _postpone(claim: Claim, days: float) -> None:
    with suppress(OSError):
        claim.note(until=time.time() + days * _DAY)
    claim.release()
