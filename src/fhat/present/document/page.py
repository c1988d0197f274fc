"""A report as one offline HTML file: a title, the answer in a few sentences, then sections of evidence."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from fhat import __version__
from fhat.present.document.layout import columns
from fhat.present.document.templating import templates_of
from fhat.present.plain import printable


@dataclass(frozen=True)
class Figure:
    """An Altair chart. The caption says how to read it, and stands in for it in a screen reader."""

    chart: Any
    caption: str


@dataclass(frozen=True)
class Panels:
    """Small charts of one kind, which wrap to fit the page, under one caption."""

    charts: list[Any]
    caption: str


@dataclass(frozen=True)
class Grid:
    """A table of text. The first `words` columns are aligned left, and the rest, as numbers, right."""

    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    words: int = 1
    marked: int | None = None
    """The row to highlight."""

    def text(self) -> str:
        """Aligned for a terminal, without the caption."""
        return columns([self.header, *self.rows], "<" * self.words + ">" * (len(self.header) - self.words))


@dataclass(frozen=True)
class Bullets:
    lines: list[str]


@dataclass(frozen=True)
class Code:
    text: str


Block = str | Figure | tuple[Figure, ...] | Panels | Grid | Bullets | Code
"""A string is a paragraph, and a tuple of figures stands side by side where there is room."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Fact:
    """A headline figure, shown large under the answer."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    answer: list[str]
    sections: list[Section]
    facts: tuple[Fact, ...] = ()
    cautions: tuple[str, ...] = ()

    def html(self) -> str:
        """Every string is escaped, and the page loads nothing and runs nothing."""
        return _templates().get_template("page.html").render(page=self, version=__version__)

    def fragment(self) -> str:
        """The same content for a notebook cell, with styles that reach nothing outside it."""
        return _templates().get_template("body.html").render(page=self)


@cache
def _templates() -> Any:
    from markupsafe import Markup

    templates = templates_of(
        "fhat.present", finalize=lambda value: printable(value) if type(value) is str else value
    )
    templates.filters["svg"] = lambda chart: Markup(chart.svg())  # Vega escapes the text that it draws
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates
