"""Paragraphs and aligned columns for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence
from unicodedata import combining, east_asian_width

from fhat.present.plain import printable


def paragraph(text: str, first: str = "", rest: str | None = None) -> str:
    """Wrapped to the terminal. `first` starts the first line, and the others are indented to match."""
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 40), 100)
    return textwrap.fill(
        _one_line(text),
        width,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def bullets(title: str, items: Iterable[str]) -> str:
    """Empty if there are no items."""
    lines = [paragraph(item, "  - ") for item in items]
    return "\n".join([title, *lines]) if lines else ""


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def width_of(text: str) -> int:
    """In letters, of which a Chinese or Japanese character takes two."""
    return sum(0 if combining(letter) else 1 + (east_asian_width(letter) in "WF") for letter in text)


def columns(rows: Sequence[Sequence[str]], align: str) -> str:
    """`align` has "<" or ">" for each column."""
    cells = [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, width: int, side: str) -> str:
        room = " " * (width - width_of(cell))
        return cell + room if side == "<" else room + cell

    return "\n".join(("  " + "  ".join(map(padded, row, widths, align))).rstrip() for row in cells)


def sections(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
