"""Text with tables, held as data so that a terminal, a notebook and a page can each lay it out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from fhat.present.document import layout


@dataclass(frozen=True)
class Block:
    """Paragraphs, then a table whose first row is its heading, then a list."""

    paragraphs: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    words: int = 1
    """How many of the table's first columns hold words. The rest hold numbers."""
    title: str = ""
    items: Sequence[str] = ()

    def __str__(self) -> str:
        align = ("<" * self.words).ljust(len(self.table[0]), ">") if self.table else ""
        parts = [
            *map(layout.paragraph, self.paragraphs),
            layout.columns(self.table, align),
            layout.bullets(self.title, self.items),
        ]
        return "\n".join(filter(None, parts))


@dataclass(frozen=True, repr=False)
class Sheet:
    blocks: tuple[Block, ...]

    def __repr__(self) -> str:
        return layout.sections(*map(str, self.blocks))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def figure(value: float, digits: int = 5) -> str:
    """For working by hand: no trailing zeros, and no whole digits rounded away."""
    if value != value:
        return "NA"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"


def from_log(log: float, show: Callable[[float], str] = figure) -> str:
    """Even where the number itself is too small or too large for a float."""
    if not math.isfinite(log) or abs(log) < 600:
        return show(math.exp(log))
    power = math.floor(log / math.log(10))
    return f"{10 ** (log / math.log(10) - power):.3g}e{power:+.15g}"


def shortened(table: list[list[str]], most: int, rest: str = "more") -> list[list[str]]:
    """A table with its heading, cut to about `most` rows."""
    if len(table) <= most + 2:
        return table
    return [*table[: most + 1], [f"... {len(table) - most - 1:,} {rest}", *[""] * (len(table[0]) - 1)]]
