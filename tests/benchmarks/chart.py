"""Draws docs/performance.svg from the tables of docs/performance.md, so that the two agree.

Usage: python -m tests.benchmarks.chart
"""

import re
from html import escape

from tests.benchmarks.bench import ROOT

PAGE = ROOT / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")

_WIDTH, _LABELS, _ROW, _UNIT = 760, 290, 18, 80
_MET, _MISSED = "#2166ac", "#e08214"


def ratios(page):
    """Yield the section, workload, ratio and target of each table row that has all of them."""
    section, columns = "", []
    for line in page.splitlines():
        if line.startswith("## "):
            section = line[3:]
        cells = [re.sub(r"[*`]", "", cell).strip() for cell in line.split("|")[1:-1]]
        if not columns or not cells:
            columns = cells
        row = dict(zip(columns, cells, strict=True))
        figures = row.get("Ratio", ""), row.get("Target", "")
        if all(figure.endswith("×") for figure in figures):
            yield section, cells[0], *(float(figure[:-1]) for figure in figures)


def draw(page):
    shapes = [
        _text(10, 20, "Times as fast as the fastest peer. The tick is the target."),
        _bar(500, 20, 12, _MET) + _text(518, 20, "met"),
        _bar(560, 20, 12, _MISSED) + _text(578, 20, "missed"),
    ]
    y, last = 24, None
    for section, workload, ratio, target in ratios(page):
        if section != last:
            y, last = y + _ROW + 8, section
            shapes.append(_text(10, y, section, ' font-weight="bold"'))
        y += _ROW
        shapes.append(
            _text(_LABELS - 8, y, workload, ' text-anchor="end"')
            + _bar(_LABELS, y, ratio * _UNIT, _MET if ratio >= target else _MISSED)
            + f'<path d="M{_LABELS + target * _UNIT:.0f} {y - 13}v16" stroke="#000"/>'
            + _text(_LABELS + max(ratio, target) * _UNIT + 6, y, f"{ratio}×")
        )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {y + 14}"'
            f' width="{_WIDTH}" font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _text(x, y, text, attributes=""):
    return f'<text x="{x:.0f}" y="{y}"{attributes}>{escape(text)}</text>'


def _bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y - 11}" width="{width:.0f}" height="12" fill="{colour}"/>'


if __name__ == "__main__":
    CHART.write_text(draw(PAGE.read_text()))
