"""The report on a run: one HTML page, with no script and nothing to fetch."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from importlib.resources import files
from statistics import median
from typing import Any

from howdah.errors import counted
from howdah_mapreduce.engines.attempts import log_tail
from howdah_mapreduce.runs import charts
from howdah_mapreduce.runs.markup import Markup, table, tag
from howdah_mapreduce.runs.record import Record, Task, find
from howdah_mapreduce.runs.wording import advice, overview, size, span

_HEAD = """<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""
_MOST_ROWS = 20
_MOST_VALUES = 500
_SLOWEST = 10
_LOGS_SHOWN = 3
_LONGEST_VALUE = 500
_SKEWED = 2


def report(id: str) -> str:
    """Return the page for a run."""
    record = find(id)
    attempts = record.tasks()
    done = list({it[:3]: it for it in attempts if it.status == "succeeded"}.values())
    sections = {
        "Failure": _failure(record),
        "Timeline": _timeline(record, attempts, done),
        "Partition skew": _skew(done),
        "Locality": _locality(done),
        "Counters": _values(record.result().counters),
        "Code": _code(record),
        "Parameters": _values(record.facts["params"]),
        "Options": _values({name: it for name, it in record.facts["options"].items() if it}),
    }
    component, status = record.facts["component"], record.status
    body = [tag("h1", component, " ", tag("span", status, kind=f"status {status}"))]
    body.append(table((), overview(record)))
    for title, parts in sections.items():
        if content := list(parts):
            body.append(tag("section", tag("h2", title), *content, id=title.split()[-1].lower()))
    style = tag("style", Markup(files(__package__).joinpath("page.css").read_text()))
    head = tag("head", Markup(_HEAD), tag("title", f"{component} {record.id}"), style)
    return f"<!doctype html>\n{tag('html', head, tag('body', *body), lang='en')}\n"


def _failure(record: Record) -> Iterator[Markup]:
    if failure := record.facts.get("failure"):
        yield tag("pre", failure)
    if remedy := advice(record):
        yield tag("p", remedy)
    for log in [log for log in record.logs() if log.failed][:_LOGS_SHOWN]:
        yield tag("h3", f"{log.task} failed in attempt {log.attempt}")
        yield tag("pre", log_tail(str(log.path)).strip())


def _timeline(record: Record, attempts: Sequence[Task], done: Sequence[Task]) -> Iterator[Markup]:
    if not attempts:
        yield tag("p", "No task is on record.")
        return
    yield charts.timeline(attempts, record.facts["started"])
    legend = (
        "Maps are blue, reducers green, and failed attempts red. Where a bar stands for several "
        "tasks, it is solid until half of them have ended, and pale until all have."
    )
    yield tag("p", legend, kind="faint")
    if done:
        yield tag("h3", "The slowest tasks")
        slowest = nlargest(_SLOWEST, done, key=_seconds)
        heads = "Task", "Host", "Attempt", "Time", "Input", "Records read", "Records written"
        yield table(heads, map(_task_row, slowest), numbers_from=2)


def _task_row(task: Task) -> Sequence[object]:
    read = f"{task.records_read:,}" if task.phase == "map" else "-"
    written, time = f"{task.records_written:,}", span(_seconds(task))
    return task.name, task.host, task.attempt, time, size(task.bytes), read, written


def _skew(done: Sequence[Task]) -> Iterator[Markup]:
    by_step = defaultdict(list)
    for task in sorted(it for it in done if it.phase == "reduce"):
        by_step[task.step].append(task)
    for step, reducers in by_step.items():
        largest, total = max(reducers, key=lambda it: it.bytes), sum(it.bytes for it in reducers)
        text = f"Step {step} shuffled {size(total)} to {counted(len(reducers), 'reducer')}."
        if len(reducers) == 1 or not total:
            yield tag("p", text)
            continue
        text += f" Reducer {largest.number} got the most, {largest.bytes / total:.1%} of it."
        if (middle := median(it.bytes for it in reducers)) and largest.bytes > _SKEWED * middle:
            text += f" That is {largest.bytes / middle:,.1f} times the median: look for a hot key."
        yield tag("p", text)
        yield charts.skew(reducers)


def _locality(done: Sequence[Task]) -> Iterator[Markup]:
    by_host = defaultdict(list)
    for task in done:
        by_host[task.host].append(task)
    if not by_host:
        return
    if placed := [task.local for task in done if task.local is not None]:
        share = (
            f"{sum(placed):,} of {counted(len(placed), 'map')} ({sum(placed) / len(placed):.0%})"
        )
        yield tag("p", f"{share} ran on a host that stores their input.")
    else:
        yield tag("p", "This input is not stored on particular hosts.")
    busiest = nlargest(_MOST_ROWS, by_host.items(), key=lambda it: sum(map(_seconds, it[1])))
    heads = "Host", "Tasks", "Local maps", "Input", "Task time"
    yield table(heads, (_host_row(*it) for it in busiest), numbers_from=1)
    yield from _left_out(len(by_host) - len(busiest), "hosts that worked less")


def _host_row(host: str, tasks: Sequence[Task]) -> Sequence[object]:
    placed = [task.local for task in tasks if task.local is not None]
    local = f"{sum(placed):,} of {len(placed):,}" if placed else "-"
    read, time = size(sum(task.bytes for task in tasks)), span(sum(map(_seconds, tasks)))
    return host, f"{len(tasks):,}", local, read, time


def _code(record: Record) -> Iterator[Markup]:
    lock = record.lock
    rows = (
        (name, it.repository, "uncommitted" if it.dirty else (it.commit or "-")[:12], it.tree[:12])
        for name, it in lock.modules.items()
    )
    yield table(("Module", "Repository", "Commit", "Tree"), rows)
    yield tag("p", ", ".join([f"Howdah {lock.howdah}", record.facts["platform"], *lock.packages]))


def _values(values: Mapping[str, Any]) -> Iterator[Markup]:
    if values:
        shown = list(values.items())[:_MOST_VALUES]
        yield table((), ((name, _value(value)) for name, value in shown))
        yield from _left_out(len(values) - len(shown), "more, which `howdah status` shows")


def _value(value: object) -> str:
    text = f"{value:,}" if type(value) is int else str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _left_out(number: int, what: str) -> Iterator[Markup]:
    if number:
        yield tag("p", f"And {number:,} {what}.", kind="faint")


def _seconds(task: Task) -> float:
    return task.ended - task.started
