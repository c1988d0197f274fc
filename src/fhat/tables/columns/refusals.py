"""What to say when a column cannot be read without a guess: the column, the row, and the option to give."""

import numpy as np

from fhat.errors import InputError, Keyword, Note, counted
from fhat.tables.columns.cells import Cells, Written
from fhat.tables.columns.parsing import Readings
from fhat.tables.table import Kind
from fhat.tables.wording import cited

NOUNS = {"number": "numbers", "date": "dates"}


class ColumnError(InputError):
    """A doubt about the values of one column, which more rows of the table might settle."""


def first_marked(cells: Cells, name: str, written: Written, marked: np.ndarray) -> tuple[int, str]:
    row = int(np.append(marked, False)[written.codes].argmax())
    index = int(written.codes[row])
    where = f"{cells.places.name(row)} of {cells.source}"
    return index, f"Column {cited(name)} has {cited(written.words[index])} in {where}"


def either(kind: Kind) -> Note:
    """The two ways to settle a doubt."""
    name, first, second = ("day_first", True, False) if kind == "date" else ("decimal", ".", ",")
    return Note("Say which with ", Keyword(name, first), " or ", Keyword(name, second), ".")


def doubt(cells: Cells, name: str, written: Written, read: Readings) -> InputError:
    index, found = first_marked(cells, name, written, read.doubtful)
    if read.kind == "date":
        return ColumnError(
            f"{found}, and nothing shows whether the day or the month comes first. ", either("date")
        )
    return ColumnError(
        f"{found}, which could be {read.first[index]:g} or {read.second[index]:g}. ", either("number")
    )


def word_among(
    cells: Cells, name: str, kind: Kind, written: Written, odd: np.ndarray, expected: bool
) -> InputError:
    index, found = first_marked(cells, name, written, odd)
    others = int(np.append(odd, False)[written.codes].sum()) - 1
    found += f" (and {counted(others, 'more such value')})" if others else ""
    word = written.words[index].strip()
    if expected:
        return ColumnError(f"{found}, where the model needs {NOUNS[kind]}. ", as_missing(word), ".")
    return ColumnError(f"{found}, among {NOUNS[kind]}. ", as_missing(word), as_categories(name))


def as_missing(word: str | None = None) -> Note:
    words = [word] if word and len(word) <= 60 else None
    return Note("Correct it, or say that it means a missing value with ", Keyword("missing_words", words))


def as_categories(name: str) -> Note:
    return Note(", or take the column as categories with ", Keyword("as_text", [name]), ".")
