"""How a terminal, a notebook and a page lay out a document."""

from dataclasses import dataclass

from fhat.document import Document
from fhat.present.document import html, terminal


class Presented:
    """A result that builds a document. It prints as text, and shows in a notebook as HTML."""

    def document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return terminal.text(self.document())

    def _repr_html_(self) -> str:
        return html.fragment(self.document())


@dataclass(frozen=True, repr=False)
class Shown(Presented):
    """A result whose document is already built."""

    built: Document

    def document(self) -> Document:
        return self.built
