"""A report's parts in the order that a page shows them."""

from dataclasses import dataclass

from fhat.document import Caution, Document, Fact, Facts, Section
from fhat.present.document import html


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    answer: list[str]
    sections: list[Section]
    facts: tuple[Fact, ...] = ()
    cautions: tuple[str, ...] = ()

    def _document(self) -> Document:
        answer = [*map(Caution, self.cautions), *self.answer]
        return Document([Facts(self.facts), *self.sections], self.title, self.subtitle, answer)

    def html(self) -> str:
        return html.page(self._document())

    def fragment(self) -> str:
        return html.fragment(self._document())
