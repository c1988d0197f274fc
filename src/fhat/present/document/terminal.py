"""A document as text for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence

from fhat.document import (
    Block,
    Bullets,
    Caution,
    Code,
    Document,
    Fact,
    Facts,
    Folded,
    Grid,
    Medium,
    Only,
    Section,
    Steps,
)
from fhat.errors import worded
from fhat.plain import printable, width_of

_LABEL_WIDTH = 12


def paragraph(text: str, first: str = "") -> str:
    """Wrapped to the terminal. `first` starts the first line, and the others are indented to match."""
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 40), 100)
    return textwrap.fill(
        _one_line(worded(text)),
        width,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )


def bullets(title: str, items: Iterable[str]) -> str:
    """Empty if there are no items."""
    lines = [line for item in items if (line := paragraph(item, "  - "))]
    return "\n".join([paragraph(title), *lines]).lstrip("\n") if lines else ""


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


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


def _fact(fact: Fact, width: int = _LABEL_WIDTH) -> str:
    said = fact.value + (", " + fact.detail if fact.detail else "")
    return paragraph(said, f"{_one_line(fact.label)}:".ljust(width) + "  ")


def _step(number: int, step: Block) -> str:
    first, *rest = step if isinstance(step, tuple) else (step,)
    assert isinstance(first, str)
    return block_text((f"{number}. " + first, *rest))


def block_text(block: Block) -> str:
    match block:
        case str():
            return paragraph(block)
        case Folded(line, blocks) if blocks:
            return paragraph(line)
        case tuple():
            return "\n".join(filter(None, map(block_text, block)))
        case Grid(header, rows, caption, words) if rows:
            align = ("<" * words).ljust(len(header), ">")
            return sections(columns([header, *rows], align), paragraph(caption))
        case Bullets(lines, title):
            return bullets(title, lines)
        case Steps(steps):
            return sections(*(_step(number, step) for number, step in enumerate(steps, 1)))
        case Code(code):
            return textwrap.indent(printable(code), "  ")
        case Caution(line):
            return _fact(Fact("Beware", line))
        case Facts(facts) if facts:
            width = max(_LABEL_WIDTH, *(len(fact.label) + 1 for fact in facts))
            return "\n".join(_fact(fact, width) for fact in facts)
        case Section(_, blocks):
            return sections(*map(block_text, blocks))
        case Only(media, make) if Medium.TERMINAL in media:
            return sections(*map(block_text, make()))
    return ""


def text(document: Document) -> str:
    return sections(*map(block_text, (*document.answer, *document.blocks)))
