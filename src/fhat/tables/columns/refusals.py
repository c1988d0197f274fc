"""What to say when a column cannot be read without a guess: the column, the row, and the option to give."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fhat.errors import InputError, Keyword, Note, counted, listing
from fhat.tables.columns.cells import Cells, Written
from fhat.tables.columns.levels import spelled
from fhat.tables.columns.spellings import CURRENCY, HOURS, Readings, number
from fhat.tables.options import Habits
from fhat.tables.table import Column, Kind, Table, cited

NOUNS = {"number": "numbers", "date": "dates"}
_SAME = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "hr": "h", "hour": "h", "yr": "year", "sec": "s"}
_SAME[HOURS.removesuffix("s")] = "h"
_NINES = {-9.0} | {
    float(sign + "9" * size + end) for sign in "+-" for size in range(2, 11) for end in ("", ".9", ".99")
}
_SEARCHED_ROWS = 5000
"""Evenly spaced. A pass over every row would take as long as fitting a line to them."""


class ColumnError(InputError):
    """A doubt about the values of one column, which more rows of the table might settle."""


def first_marked(cells: Cells, name: str, written: Written, marked: np.ndarray) -> tuple[int, str]:
    row = int(np.append(marked, False)[written.codes].argmax())
    index = int(written.codes[row])
    where = f"{cells.places.name(row)} of {cells.source}"
    return index, f"Column {cited(name)} has {cited(written.words[index])} in {where}"


def either(kind: str) -> Note:
    """The two ways to settle a doubt."""
    name, first, second = ("day_first", True, False) if kind == "date" else ("decimal", ".", ",")
    return Note("Say which with ", Keyword(name, first), " or ", Keyword(name, second), ".")


def doubt(cells: Cells, name: str, written: Written, read: Readings) -> InputError:
    index, found = first_marked(cells, name, written, read.doubtful)
    why = f"which could be {read.first[index]:g} or {read.second[index]:g}"
    if read.kind == "date":
        why = "and nothing shows whether the day or the month comes first"
    return ColumnError(f"{found}, {why}. ", either(read.kind))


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


def _plain(unit: str) -> str:
    """One spelling for lb and lbs, or $ and USD. The s of ms is no plural."""
    unit = unit.casefold().rstrip(".")
    unit = unit.removesuffix("s") if len(unit) > 2 else unit
    return _SAME.get(unit, unit)


def check_unit(found: str, unit: str, expected: str | None) -> None:
    """A model knows nothing of units, so later numbers must come in the one `expected`, or bare if that is None."""
    if expected is None and unit != "%" and not re.fullmatch(CURRENCY, unit):  # a format may hide these two
        cause = f"{found}, and the model was fitted on bare numbers."
        raise ColumnError(cause, " Write the values as in training.")
    if expected is not None and _plain(unit) != _plain(expected):
        cause = f"{found}, and the model needs {cited(expected)}."
        raise ColumnError(cause, f" Convert the column to {cited(expected)}.")


def check_signs(cells: Cells, name: str, written: Written, words: list[str], there: np.ndarray) -> None:
    """Refuse a column that holds nothing but numbers, of which only some have a % sign."""
    read = [number(word) if used else (0, 0, "") for word, used in zip(words, there, strict=True)]
    bare = np.array([not unit and point != 0 for point, _, unit in read])
    if bare.any() and all(
        unit in ("", "%") and (point == point or comma == comma) for point, comma, unit in read
    ):
        found = f"{first_marked(cells, name, written, bare)[1]}, without the % sign that other values have, so it "
        found += "could be a fraction or a percentage. Write every value with the sign"
        raise ColumnError(found, as_categories(name))


def check_percentages(table: Table, learned: Habits, names: Sequence[str], highs: np.ndarray) -> None:
    """Refuse percentages where training had bare numbers, if `highs` shows that those went above 1."""
    for name, unit in set(table.habits.units) - set(learned.units):
        if unit == "%" and name in names and (high := highs[names.index(name)]) > 1:
            cause = f"Column {cited(name)} of {table.source} has % signs, and the model was fitted on bare numbers"
            cause += f" up to {high:g}, so 14% could be 14 or 0.14."
            raise ColumnError(cause, " Write the values as they were in training.")


def check_fractions(cells: Cells, name: str, values: np.ndarray) -> None:
    """Refuse bare numbers where training had percentages. Only a frame or a workbook may hold 14% as 0.14."""
    sizes = np.abs(values)
    doubtful = sizes > (1 if cells.separator is None else 0)
    if 2 * doubtful.sum() > (sizes > 0).sum():
        value = values[row := int(doubtful.argmax())]
        cause = f"Column {cited(name)} has {value:g} in {cells.places.name(row)} of {cells.source}, and the model "
        cause += f"was fitted on percentages, so it could be {value:g}% or {100 * value:g}%."
        raise ColumnError(cause, " Write the values with a % sign.")


def missing_codes(cells: Cells, used: Iterable[Column], real: Sequence[str]) -> Iterator[tuple[str, Note]]:
    """The columns with a number such as -99 that may stand for a gap. The user vouches for those that are `real`."""
    columns = [column for column in used if column.kind == "number"]
    if not columns or not cells.rows or "all" in real:
        return
    sample = np.array([column.values[:: cells.rows // _SEARCHED_ROWS + 1] for column in columns])
    ends = zip(np.fmin.reduce(sample, axis=1).tolist(), np.fmax.reduce(sample, axis=1).tolist(), strict=True)
    for column, own, (low, high) in zip(columns, sample, ends, strict=True):
        for end in {low, high} if low in _NINES or high in _NINES or low <= -50 else ():
            vouched = any(number(word)[0] == end for word in real)
            if not vouched and _is_code(own, end) and _is_code(column.values, end):
                rows = np.flatnonzero(np.abs(column.values - end) <= 2)
                codes = [spelled(code) for code in np.unique(column.values[rows]).tolist()]
                where = f"{counted(len(rows), 'row')}, from {cells.places.name(rows[0])} of {cells.source}"
                found = f"Column {cited(column.name)} has {listing(codes)} in {where}, and far from its other values."
                found += " If that marks a missing value, say so with "
                vouch = Note(" If it is real, use ", Keyword("not_missing", codes), ".")
                yield column.name, Note(found, Keyword("missing_words", codes), ".", vouch)


def _is_code(values: np.ndarray, end: float) -> bool:
    """Whether the least or greatest value repeats, and lies far out. Codes come in runs, as 97, 98 and 99 do."""
    if not (end in _NINES or (end <= -50 and end.is_integer())) or (values == end).sum() < 2:
        return False
    rest = values[np.abs(values - end) > 2]
    if not len(rest) or not (spread := np.ptp(rest)):
        return False
    gap, alone_below_zero = np.abs(rest - end).min(), end < 0 <= rest.min()
    return (alone_below_zero or gap > 2 * spread) if end in _NINES else (alone_below_zero and gap > spread)
