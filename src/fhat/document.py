"""What a result has to say, as plain data. `present.document` lays it out for a terminal, a notebook or a page.

Any string here may be a `Note`, whose keywords are spelled when the document is laid out. A block that is
empty is left out, so a builder need not check first.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Any


@dataclass(frozen=True)
class Grid:
    """A table of text. The first `words` columns are aligned left, and the rest, as numbers, right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    words: int = 1
    marked: int | None = None
    """The row to highlight."""

    def shortened(self, most: int, rest: str = "more") -> "Grid":
        """Cut to about `most` rows, with a last row that counts the rest."""
        if len(self.rows) <= most + 1:
            return self
        last = [f"... {len(self.rows) - most:,} {rest}", *[""] * (len(self.header) - 1)]
        return replace(self, rows=[*self.rows[:most], last])


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]
    title: str = ""


@dataclass(frozen=True)
class Steps:
    """Numbered from 1. A step is a paragraph, or a tuple that opens with one."""

    steps: Sequence["Block"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Caution:
    """A paragraph that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Fact:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Facts:
    """Labelled lines. HTML sets `large` ones as cards, so their values should be short."""

    facts: Sequence[Fact]
    large: bool = True


@dataclass(frozen=True)
class Figure:
    """A chart, which a terminal leaves out. The caption says how to read it, also to a screen reader."""

    chart: Any
    caption: str


@dataclass(frozen=True)
class Panels:
    """Small charts of one kind, which wrap to fit the page, under one caption."""

    charts: Sequence[Any]
    caption: str


@dataclass(frozen=True)
class Section:
    """Only a page shows the title."""

    title: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click. A terminal prints only the line that stands for it."""

    line: str
    blocks: Sequence["Block"]


class Medium(Flag):
    TERMINAL = auto()
    NOTEBOOK = auto()
    PAGE = auto()
    HTML = NOTEBOOK | PAGE


@dataclass(frozen=True)
class Only:
    """Blocks for some media alone. They are made when one of those asks, so the others never wait for them."""

    media: Medium
    make: Callable[[], Iterable["Block"]]


Block = (
    str
    | Grid
    | Bullets
    | Steps
    | Code
    | Caution
    | Facts
    | Figure
    | Panels
    | Section
    | Folded
    | Only
    | tuple["Block", ...]
)
"""A string is a paragraph. A tuple holds blocks that belong together: a terminal puts no blank line between
them, and in HTML figures stand side by side."""


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    title: str = ""
    subtitle: str = ""
    """These two head it in HTML."""
    answer: Sequence[Block] = ()
    """Comes before the blocks, and HTML sets it large."""
