"""The report's pictures. Each has a bounded number of shapes, however many tasks there are."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median
from typing import TypeVar

from howdah.errors import counted
from howdah_mapreduce.runs.markup import Markup, tag
from howdah_mapreduce.runs.record import Task
from howdah_mapreduce.runs.wording import size, span

MOST_BARS = 200

_WIDTH, _LEFT, _RIGHT = 960, 130, 30
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)

T = TypeVar("T")


def timeline(tasks: Sequence[Task], began: float) -> Markup:
    """Draw each phase's attempts in the order of their starts. A bar may stand for several."""
    began = min(began, *(task.started for task in tasks))
    length = max(max(task.ended for task in tasks) - began, 0.001)

    def x(time: float) -> float:
        return _LEFT + (time - began) / length * (_WIDTH - _LEFT - _RIGHT)

    ordered = sorted(tasks, key=lambda task: (task.step, task.phase, task.started))
    phases = [list(found) for _, found in groupby(ordered, lambda task: (task.step, task.phase))]
    shapes, top = [], 28.0
    for phase in phases:
        rows = _groups(phase, max(10, MOST_BARS // len(phases)))
        pitch = min(16.0, max(2.0, 160 / len(rows)))
        shapes.append(tag("text", f"step {phase[0].step} {phase[0].phase}", x=0, y=top + 11))
        shapes.append(tag("text", counted(len(phase), "attempt"), x=0, y=top + 26, kind="faint"))
        for number, row in enumerate(rows):
            height = pitch - 1 if pitch >= 5 else pitch
            for kind, start, end in _spans(row):
                place = {"x": x(start), "y": top + number * pitch, "height": height}
                width = max(x(end) - x(start), 1.5)
                shapes.append(
                    tag("rect", tag("title", _title(row)), kind=kind, width=width, **place)
                )
        top += max(len(rows) * pitch, 30) + 16
    axis = []
    for seconds in _ticks(length):
        at = x(began + seconds)
        axis.append(tag("line", x1=at, x2=at, y1=18, y2=top - 8))
        axis.append(tag("text", span(seconds), x=at, y=12, text_anchor="middle", kind="faint"))
    shapes.sort(key=lambda shape: shape.startswith('<rect class="failed'))  # They go on top.
    return _picture("Timeline of tasks", top, *axis, *shapes)


def skew(reducers: Sequence[Task]) -> Markup:
    """Draw the bytes that reached each reducer. A bar that stands for several shows the most."""
    bars = [max(group, key=lambda task: task.bytes) for group in _groups(reducers, MOST_BARS)]
    most, middle = max(task.bytes for task in bars) or 1, median(task.bytes for task in reducers)
    pitch, top, height = min(48.0, (_WIDTH - _LEFT - _RIGHT) / len(bars)), 10, 110
    shapes = []
    for number, task in enumerate(bars):
        tall = max(1.0, task.bytes / most * height)
        title = tag("title", f"{task.name}: {size(task.bytes)}")
        place = {"x": _LEFT + number * pitch, "y": top + height - tall}
        shapes.append(tag("rect", title, kind="reduce", width=pitch * 0.8, height=tall, **place))
    level, right = top + height * (1 - middle / most), _LEFT + pitch * len(bars)
    marks = [
        tag("line", x1=_LEFT, x2=right, y1=level, y2=level, kind="median"),
        tag("text", f"most {size(most)}", x=0, y=top + 4),
        tag("text", f"median {size(middle)}", x=0, y=max(level + 4, top + 20.0)),
        tag("text", f"reducers 0 to {reducers[-1].number:,}", x=_LEFT, y=138, kind="faint"),
    ]
    return _picture("Bytes for each reducer", 144, *shapes, *marks)


def _picture(label: str, height: float, *shapes: Markup) -> Markup:
    return tag("svg", *shapes, viewBox=f"0 0 {_WIDTH} {height:.0f}", role="img", aria_label=label)


def _groups(items: Sequence[T], most: int) -> list[Sequence[T]]:
    each = math.ceil(len(items) / most)
    return [items[start : start + each] for start in range(0, len(items), each)]


def _spans(row: Sequence[Task]) -> Iterator[tuple[str, float, float]]:
    if done := [task for task in row if task.status == "succeeded"]:
        start, end = done[0].started, max(task.ended for task in done)
        if len(done) > 1:
            yield f"{done[0].phase} pale", start, end
            end = median(task.ended for task in done)
        yield done[0].phase, start, end
    if failed := next((task for task in row if task.status == "failed"), None):
        yield "failed", failed.started, failed.ended


def _title(row: Sequence[Task]) -> str:
    task = max(row, key=lambda task: (task.status == "failed", task.ended - task.started))
    what = (
        f"{task.name}, attempt {task.attempt}: {task.status} in {span(task.ended - task.started)}"
    )
    where = f" on {task.host}" if task.host else ""
    return f"{what}{where}" + f", among {len(row):,} attempts" * (len(row) > 1)


def _ticks(length: float) -> list[float]:
    steps = (*(unit / 10**places for places in (3, 2, 1) for unit in (1, 2, 5)), *_TICKS)
    step = next((step for step in steps if length / step <= 8), length / 8)
    return [number * step for number in range(int(length / step) + 1)]
