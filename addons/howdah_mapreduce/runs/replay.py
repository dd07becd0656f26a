"""Turns a record back into the request that made it, and compares its inputs with today's."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from howdah.errors import HowdahError, counted
from howdah_mapreduce.options import Options
from howdah_mapreduce.runs.record import Record
from howdah_mapreduce.submitter.redaction import HIDDEN
from howdah_mapreduce.submitter.submission import Request

_CHANGES_NAMED = 5


def request_of(
    record: Record, params: Mapping[str, Any] | None, properties: Mapping[str, str] | None
) -> Request:
    """Return a run's request. The arguments supply what its record must not hold."""
    facts = record.facts
    given = {name: facts["params"][name] for name in facts["given"]}
    sources = {
        name: _anchored(it) for name, it in (params or {}).items() if name in facts["secrets"]
    }
    others = {name: it for name, it in (params or {}).items() if name not in sources}
    known = {key: value for key, value in facts["options"].items() if key in Options._fields}
    options = Options(**known)
    tables = [f"{name}={table}" if name else table for name, table in facts["tables"].items()]
    return Request(
        facts["component"],
        record.inputs(),
        [facts["output"], *tables],
        _restored("-p", given, others) | sources,
        options._replace(
            properties=_restored("-D", options.properties, properties or {}), debug=False
        ),
        facts["on"],
        facts["overwrite"],
        facts["folder"],
    )


def input_changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """Say how two of `planning.inputs.summarise`'s descriptions differ, if they do."""
    if then["fingerprint"] == now["fingerprint"]:
        return None
    before, after = (
        f"{counted(it['files'], 'file')} of {counted(it['bytes'], 'byte')}" for it in (then, now)
    )
    lines = [f"they were {before}, and are {after}."]
    return "\n  ".join(lines + list(_changed_files(then, now))[:_CHANGES_NAMED])


def _changed_files(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    old, new = ({path: rest for path, *rest in it["first"]} for it in (then, now))
    for path in sorted(old.keys() | new.keys()):
        if path in old and path in new:
            if old[path] != new[path]:
                yield f"changed: {path}"
        elif path in old and len(new) == now["files"]:
            yield f"gone: {path}"
        elif path in new and len(old) == then["files"]:
            yield f"new: {path}"


def _restored(flag: str, recorded: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    hidden = {name for name, value in recorded.items() if HIDDEN in repr(value)}
    for name in sorted(given.keys() - hidden):
        raise HowdahError(
            f"{flag} {name} would make this another run. Only secrets, and values that the record "
            "hides, can be given again. To change anything else, use `howdah run`."
        )
    for name in sorted(hidden - given.keys()):
        raise HowdahError(
            f"{name} looked like a credential, so it was not recorded. Pass {flag} {name}=VALUE."
        )
    return {**recorded, **given}


def _anchored(source: Any) -> Any:
    """A file that is named now is found from here, and not from where the run began."""
    if isinstance(source, str) and source.startswith("file:"):
        return f"file:{os.path.abspath(os.path.expanduser(source[5:]))}"
    return source
