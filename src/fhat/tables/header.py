"""Which of a sheet's first rows names the columns, and where the values begin."""

import re
from collections import Counter
from itertools import islice, pairwise, zip_longest

import numpy as np

from fhat.errors import InputError, Keyword, Note
from fhat.tables.columns.cells import Needs
from fhat.tables.columns.spellings import CURRENCY, MISSING, PLAIN, UNITS, is_numeral
from fhat.tables.table import cited, tidied

SAMPLE_ROWS = 120
_JUDGED_COLUMNS = 60
_GAPS = MISSING | {""}
_UNIT = re.compile(rf"{CURRENCY}|(?:{UNITS})(?:/\w+)?|[(\[].*[)\]]|years?|days?")
_HEADING = re.compile(r':?[-=]{3,}:?|\{"ImportId":.*|continuous|discrete|string|class|meta|ignore')
"""What only a header holds: a rule, the last row of a Qualtrics header, and Orange's types and roles."""


class _Sample:
    """The first rows as a grid of words, and which cells of it are of each sort."""

    def __init__(self, rows: list[list[str]]) -> None:
        columns = islice(zip_longest(*rows, [""], fillvalue=""), _JUDGED_COLUMNS)
        self.cells = np.array([list(map(str.strip, cells)) for cells in columns], object).T
        self.filled, self.numerals = self.cells != "", np.vectorize(is_numeral)(self.cells)
        self.words = ~self.numerals & np.vectorize(lambda cell: cell.lower() not in _GAPS)(self.cells)
        self.there: list[int] = np.flatnonzero(self.filled.any(axis=1)).tolist()
        later = self.there[len(self.there) // 2 :]
        self.used = self.filled[later].any(axis=0)
        self.width = int(self.used.sum())
        self.numeric = self.numerals[later].sum(axis=0) >= self.words[later].sum(axis=0).clip(1)

    def names(self, row: int) -> int:
        """How many columns it would name. A saved index has no name."""
        return min(len(set(self.cells[row]) - {""}) + (not self.cells[row, self.used][0]), self.width)

    def under_names(self, start: int) -> list[int]:
        """The rows of units, types or longer names. They have no number, and no word that comes again below."""
        rows, taken = [row for row in self.there if row > start][:2], 0
        for position, row in enumerate(rows):
            cells, words = self.cells[row], self.words[row]
            if self.numerals[row].any() or (self.cells[row + 1 :, words] == cells[words]).any():
                continue
            units = any(map(_UNIT.fullmatch, cells[self.numeric]))
            describes = units or len(set(cells[self.numeric & words])) > 1
            # A row that only a header can hold takes the full row of words above it along.
            full = 2 * (self.filled[rows[0]] & ~self.numerals[rows[0]]).sum() > self.width
            heading = full and all(map(_HEADING.fullmatch, filter(None, cells)))
            if heading or (describes and taken == position):
                taken = position + 1
        return rows[:taken]


def find_header(
    rows: list[list[str]], numbers: list[int], word: str, needs: Needs, source: str, notes: list[str]
) -> tuple[list[str], int]:
    """The names, with "" where a column has none, and the position of the first row of values.

    `numbers` gives each row's place as a `word`, "line" or "row".
    """
    asked = needs.options.header
    sample = _Sample(rows)
    if not sample.there:
        raise InputError(f"There is nothing in {source}. Check that it was saved or exported whole.")
    if asked and (asked not in numbers or numbers.index(asked) not in sample.there):
        cause = f"There are no column names in {word} {asked} of {source}."
        raise InputError(cause, " Check ", Keyword("header"), ".")
    if asked is None:
        # In prediction the names are known, so the row that has them is the header.
        full = (row for row in sample.there[:40] if needs.like and 2 * sample.names(row) > sample.width)
        known = next((row for row in full if needs.finds_all(rows[row])), None)
        start, named_there = _guess(sample) if known is None else (known, True)
    else:
        start, named_there = (numbers.index(asked), True) if asked else (sample.there[0], False)

    if start > sample.there[0]:
        text = cited(" ".join(rows[sample.there[0]]))
        notes.append(f"The table starts at {word} {numbers[start]}. Left out what is above it, from {text}.")
    if not named_there:
        width = max(len(row) for row in rows[start : start + 5])
        if asked is None:
            found = f"Found no column names, so the columns are V1 to V{width}. If {word} {numbers[start]} "
            notes.append(Note(found, "holds the names, add ", Keyword("header", numbers[start]), "."))
        return [f"V{at + 1}" for at in range(width)], start

    names = [tidied(cell) for cell in rows[start]]
    if needs.like:  # only a column that the model takes as numbers can show that a row is no case
        kinds, judged = needs.kinds(names), (names + [""] * _JUDGED_COLUMNS)[: len(sample.numeric)]
        sample.numeric &= [kinds.get(name) in ("number", "date") for name in judged]
    under = sample.under_names(start)
    for row in under:
        notes.append(f"Left out {word} {numbers[row]}, which describes the columns and holds no values.")
    return names, max([start, *under]) + 1


def _guess(sample: _Sample) -> tuple[int, bool]:
    """The first row of the table, and whether it holds names."""
    rows, width, filled = sample.there, sample.width, sample.filled.sum(axis=1)
    words, numerals = (sort[:, sample.numeric].sum(axis=1) for sort in (sample.words, sample.numerals))
    wordy = words > numerals
    # Details of an export may look like values, but an empty row parts them from a full row of names.
    for above, (before, row) in enumerate(pairwise(rows[:10]), 1):
        if row > before + 1 and wordy[row] and sample.names(row) == width:
            rows = rows[above:] if above <= 2 or not wordy[rows[0]] else rows
            break
    # A row with a number in it is a title unless it has a cell for every column.
    enough = np.where(sample.numerals.any(axis=1) & ~wordy, width, width // 2 + 1)
    full = [row for row in rows if max(sample.names(row), filled[row]) >= enough[row]]
    comment = np.array([first.startswith("# ") for first in sample.cells[:, 0]])
    of_values = (filled >= min(3, width)) & (numerals > 0) & (words == 0) & ~comment
    values = next((row for row in rows if of_values[row]), None)
    if values is None:
        return (full or rows)[0], True
    if not (full := [row for row in full if row < values]):
        return values, _numbers_as_names(sample, values)
    narrow = 1 < width <= 3 and not any(map(_UNIT.fullmatch, sample.cells[full[-1]]))

    def rank(row: int) -> tuple[int, ...]:
        """The fullest row that is no comment; of equals, the first after the last empty row. Over a narrow table,
        a title with a comma in it is as full as the header, but has more words."""
        length = len(" ".join(sample.cells[row]).split())
        return not comment[row], sample.names(row), row - rows.index(row), -length * narrow, -row

    return max((row for row in full if wordy[row]), key=rank, default=full[0]), True


def _numbers_as_names(sample: _Sample, start: int) -> bool:
    """Years, wavelengths and 0, 1, 2 can head columns. A first row like those below it does not."""
    rows = sample.cells[sample.there[sample.there.index(start) :]]
    if not rows[0, sample.used][0]:
        return True
    first, *second = rows[:2, sample.numeric].tolist()
    if _in_sequence(first):
        return _are_years(first) or not any(map(_in_sequence, second))
    text = rows[:, sample.used & ~sample.numeric]
    return bool(text.size) and not (text[1:] == text[0]).any() and start == sample.there[0]


def _in_sequence(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(map(PLAIN.fullmatch, cells)):
        return False
    steps = set(np.diff(np.array(cells, float)).tolist())
    long = _are_years(cells) or len(cells) >= 8 or (steps == {1} and cells[0] in ("0", "1"))
    return long and not min(steps) <= 0 <= max(steps)


def _are_years(cells: list[str]) -> bool:
    return all(cell.isdigit() and 1900 <= int(cell) <= 2100 for cell in cells)


def distinct_names(names: list[str]) -> list[str]:
    """A name for every column, each its own."""
    taken, made, copies = set(names), dict[str, None](), Counter[str]()
    for position, name in enumerate(names, 1):
        fresh = stem = name or f"column {position}"
        while fresh in made or (fresh != name and fresh in taken):
            copies[stem] += 1
            fresh = f"{stem} ({copies[stem] + 1})"
        made[fresh] = None
    return [*made]
