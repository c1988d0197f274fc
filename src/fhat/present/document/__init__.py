"""How a terminal, a notebook and a page lay out a document."""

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
