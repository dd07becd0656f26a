"""Builds HTML and SVG. Whatever is not `Markup` is text, and is escaped."""

from collections.abc import Iterable, Sequence
from html import escape


class Markup(str):
    """Finished HTML."""


def tag(name: str, *children: object, kind: str = "", **attributes: object) -> Markup:
    """Return an element. `kind` is its class, and an attribute's _ stands for -."""
    named = {"class": kind} if kind else {}
    named |= {key.replace("_", "-"): _text(value) for key, value in attributes.items()}
    opening = "".join(f' {key}="{value}"' for key, value in named.items())
    content = "".join(it if isinstance(it, Markup) else _text(it) for it in children)
    return Markup(f"<{name}{opening}>{content}</{name}>")


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], numbers_from: int = 99) -> Markup:
    """Return a table, whose columns from one on are aligned as numbers."""

    def line(cell: str, values: Sequence[object]) -> Markup:
        kinds = ("number" if column >= numbers_from else "" for column in range(len(values)))
        return tag(
            "tr", *(tag(cell, it, kind=kind) for it, kind in zip(values, kinds, strict=True))
        )

    head = [line("th", heads)] if heads else []
    return tag("table", *head, *(line("td", row) for row in rows), kind="" if heads else "pairs")


def _text(value: object) -> str:
    text = f"{value:.1f}" if isinstance(value, float) else str(value)
    return escape(text.encode(errors="backslashreplace").decode())
