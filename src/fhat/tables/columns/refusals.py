"""What to say when a column cannot be read without a guess: the column, the row, and the option to give."""

import numpy as np

from fhat.errors import InputError, counted
from fhat.tables.cells import Cells, Written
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


def doubt(cells: Cells, name: str, written: Written, read: Readings) -> InputError:
    index, found = first_marked(cells, name, written, read.doubtful)
    if read.kind == "date":
        return ColumnError(
            f"{found}, and nothing shows whether the day or the month comes first. Say which with "
            "--day-first or --month-first (in Python, day_first=True or False)."
        )
    return ColumnError(
        f"{found}, which could be {read.first[index]:g} or {read.second[index]:g}. Give the decimal mark "
        'with --decimal . or --decimal , (in Python, decimal="." or ",").'
    )


def word_among(
    cells: Cells, name: str, kind: Kind, written: Written, odd: np.ndarray, expected: bool
) -> InputError:
    index, found = first_marked(cells, name, written, odd)
    word = cited(written.words[index])
    others = int(np.append(odd, False)[written.codes].sum()) - 1
    more = f" (and {counted(others, 'more such value')})" if others else ""
    remedy = f"Correct it, or say that it means a missing value with --missing-words {word}"
    if expected:
        return ColumnError(f"{found}{more}, where the model needs {NOUNS[kind]}. {remedy} (missing_words=).")
    return ColumnError(
        f"{found}{more}, among {NOUNS[kind]}. {remedy}, or take the column as categories with --as-text "
        f"{cited(name)} (in Python, missing_words= or as_text=)."
    )
