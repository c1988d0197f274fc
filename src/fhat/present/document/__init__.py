"""How a terminal, a notebook and a page lay out a document."""

from dataclasses import dataclass
from typing import Any

from fhat.document import Document
from fhat.present.document import html, terminal
from fhat.present.figures import rendering
from fhat.tables.paths import PathLike
from fhat.tables.writing import kinds
from fhat.tables.writing.files import check_output, write


class Presented:
    """A result that builds a document. It prints as text, and shows in a notebook as HTML."""

    def document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return terminal.text(self.document())

    def _repr_html_(self) -> str:
        return html.fragment(self.document())

    def report(self, path: PathLike | None = None) -> str | None:
        """Write one offline HTML file. With no path, return its text."""
        check_output(path, kinds.PAGE)  # before the figures are drawn
        rendering.get_ready()
        page = html.page(self.document())
        if path is None:
            return page
        write(path, page, kinds.PAGE)
        return None


@dataclass(frozen=True, repr=False)
class Shown(Presented):
    """A result whose document is already built."""

    built: Document
    numbers: dict[str, Any]
    """What the text is made from, unrounded."""

    def document(self) -> Document:
        return self.built

    def to_dict(self) -> dict[str, Any]:
        return self.numbers
