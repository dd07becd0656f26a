"""How `howdah status` and the report put a record into words."""

import time

from howdah.errors import counted
from howdah_mapreduce.runs.record import Record


def overview(record: Record) -> list[tuple[str, str]]:
    """Return a run's main facts, each with its label."""
    facts, result, found = record.facts, record.result(), record.facts["input_files"]
    phase, fraction, _ = record.progress
    inputs = record.inputs()
    more = f" and {len(inputs) - 10:,} more" if len(inputs) > 10 else ""
    rows = {
        "Run": record.id,
        "Status": record.status + f" ({phase} {fraction:.0%})" * (record.status == "running"),
        "Job": facts["component"],
        "Engine": f"{facts['engine']} ({facts['on']})" if facts["on"] else facts["engine"],
        "Submitter": f"process {facts['pid']} on {facts['host']}",
        "Started": time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(facts["started"])),
        "Time": record.seconds and span(record.seconds),
        "Input": f"{', '.join(inputs[:10])}{more} "
        f"({counted(found['files'], 'file')}, {size(found['bytes'])})",
        "Output": ", ".join([*result.tables.values(), result.output]),
        "Records": record.status == "succeeded"
        and f"{result.records_read:,} read, {result.records_written:,} written",
        "Skipped": result.skipped and counted(result.skipped, "bad record"),
        "Tracking": result.details.get("tracking_url"),
        "Rerun of": result.details.get("rerun_of"),
    }
    return [(label, str(text)) for label, text in rows.items() if text]


def advice(record: Record) -> str | None:
    """Say what can still be done with a run that stands still."""
    if record.status == "failed" and record.can_go_on:
        return (
            f"Its finished steps are kept in {record.facts['kept']}. `howdah resume {record.id}` "
            "goes on from there, and `howdah kill` discards them."
        )
    if record.status != "lost":
        return None
    if record.can_go_on:
        return (
            f"Its submitter died. `howdah attach {record.id}` finishes it; `howdah kill` ends it."
        )
    if record.facts["status"] == "running":
        return (
            f"Its submitter died. `howdah kill {record.id}`, or the next run, cleans up after it."
        )
    return f"Its submitter died. `howdah rerun {record.id} -o OUTPUT` runs it again."


def span(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 60:
        return f"{seconds * 1000:.0f} ms" if 0 < seconds < 1 else f"{seconds:.3g} s"
    minutes, rest = divmod(round(seconds), 60)
    parts = (
        {"min": minutes, "s": rest} if minutes < 60 else {"h": minutes // 60, "min": minutes % 60}
    )
    return " ".join(f"{number:,} {unit}" for unit, number in parts.items() if number)


def size(amount: float) -> str:
    units = ["B", "kB", "MB", "GB", "TB", "PB"]
    while amount >= 999.5 and len(units) > 1:
        amount, units = amount / 1000, units[1:]
    return f"{amount:.3g} {units[0]}"
