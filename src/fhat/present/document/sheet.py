"""Text with tables, held as data so that a terminal, a notebook and a page can each lay it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from fhat.present.document import terminal as layout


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


def shortened(table: list[list[str]], most: int, rest: str = "more") -> list[list[str]]:
    """A table with its heading, cut to about `most` rows."""
    if len(table) <= most + 2:
        return table
    return [*table[: most + 1], [f"... {len(table) - most - 1:,} {rest}", *[""] * (len(table[0]) - 1)]]
