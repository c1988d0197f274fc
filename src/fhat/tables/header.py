"""Which of a sheet's first rows names the columns, and where the values begin."""

import re
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from fhat.errors import InputError, Keyword, Note
from fhat.tables.columns.cells import Needs
from fhat.tables.columns.spellings import CURRENCY, MISSING, PLAIN, UNITS, is_numeral
from fhat.tables.table import tidied
from fhat.tables.wording import cited

SAMPLE_ROWS = 120
_JUDGED_COLUMNS = 60
_UNIT = re.compile(rf"{CURRENCY}|(?:{UNITS})(?:/\w+)?|[(\[].*[)\]]|years?|days?")
_HEADING = re.compile(r':?[-=]{3,}:?|\{"ImportId":.*|continuous|discrete|string|class|meta|ignore')
"""What only a header holds: a rule, the last row of a Qualtrics header, and Orange's types and roles."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    """As written, and "" where a column has none."""
    body: int
    """The position of the first row of values."""
    notes: list[str]


class _Sample:
    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = [[cell.strip() for cell in row[:_JUDGED_COLUMNS]] for row in rows]
        self.there = [index for index, row in enumerate(self.rows) if any(row)]
        later = [self.rows[index] for index in self.there[len(self.there) // 2 :]]
        columns = [[row[at] for row in later if at < len(row) and row[at]] for at in range(_JUDGED_COLUMNS)]
        self.used = [at for at, cells in enumerate(columns) if cells]
        self.numeric = [
            at
            for at in self.used
            if sum(map(is_numeral, columns[at])) >= max(sum(map(_is_word, columns[at])), 1)
        ]

    def cells(self, index: int, columns: list[int]) -> list[str]:
        row = self.rows[index]
        return [row[at] if at < len(row) else "" for at in columns]

    def wordy(self, index: int) -> bool:
        """It has words where the rows below have numbers."""
        cells = self.cells(index, self.numeric)
        top = index == self.there[0]  # where "Na" is sodium
        return sum(_is_word(cell) or (top and cell.isalpha()) for cell in cells) > sum(map(is_numeral, cells))

    def names(self, index: int) -> int:
        """How many columns it would name. A saved index has no name, and R leaves out its cell."""
        filled = set(self.rows[index]) - {""}
        unnamed_first = not self.cells(index, self.used)[0] or len(self.rows[index]) == self.used[-1] > 1
        return min(len(filled) + unnamed_first, len(self.used))

    def filled(self, index: int) -> int:
        return sum(map(bool, self.rows[index]))

    def of_values(self, index: int) -> bool:
        cells = self.cells(index, self.numeric)
        full = self.filled(index) >= min(3, len(self.used))
        return full and any(map(is_numeral, cells)) and not self.wordy(index)

    def describes(self, index: int) -> bool:
        """A row of units or of longer names."""
        cells = [cell for cell in self.cells(index, self.numeric) if cell]
        return self.is_new(index) and (
            any(map(_UNIT.fullmatch, cells)) or len(set(filter(_is_word, cells))) > 1
        )

    def is_new(self, index: int) -> bool:
        """It has no number, and no word that comes again further down its column."""
        own = {(at, cell) for at, cell in enumerate(self.rows[index]) if _is_word(cell)}
        recurs = any(not own.isdisjoint(enumerate(row)) for row in self.rows[index + 1 :])
        return not recurs and not any(map(is_numeral, self.rows[index]))

    def under_names(self, start: int) -> list[int]:
        """The rows that belong to the header. A row that does takes the one above it along."""
        rows, count = [index for index in self.there if index > start][:2], 0
        for position, index in enumerate(rows):
            heading = self.is_new(index) and all(map(_HEADING.fullmatch, filter(None, self.rows[index])))
            if (heading and not self.of_values(rows[0])) or (count == position and self.describes(index)):
                count = position + 1
        return rows[:count]


def _is_word(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MISSING and not is_numeral(cell)


def find_header(rows: list[list[str]], numbers: list[int], word: str, needs: Needs, source: str) -> Header:
    """`numbers` gives each row's place as a `word`, "line" or "row"."""
    asked = needs.options.header
    sample = _Sample(rows)
    if not sample.there:
        raise InputError(f"There is nothing in {source}. Check that it was saved or exported whole.")
    if asked and (asked not in numbers or numbers.index(asked) not in sample.there):
        raise InputError(
            f"There are no column names in {word} {asked} of {source}. Check ", Keyword("header"), "."
        )
    if asked is None:
        # In prediction the names are known, so the row that has them is the header.
        full = (
            index for index in sample.there[:40] if needs.like and 2 * sample.names(index) > len(sample.used)
        )
        known = next((index for index in full if needs.finds_all(rows[index])), None)
        start, named_there = _guess(sample) if known is None else (known, True)
    else:
        start, named_there = (numbers.index(asked), True) if asked else (sample.there[0], False)

    notes = []
    if above := [index for index in sample.there if index < start]:
        text = cited(" ".join(rows[above[0]]))
        notes.append(f"The table starts at {word} {numbers[start]}. Left out what is above it, from {text}.")
    if not named_there:
        width = max(len(row) for row in rows[start : start + 5])
        if asked is None:
            found = (
                f"Found no column names, so the columns are V1 to V{width}. If {word} {numbers[start]} holds"
            )
            notes.append(Note(found, " the names, add ", Keyword("header", numbers[start]), "."))
        return Header([f"V{at + 1}" for at in range(width)], start, notes)

    names = [tidied(cell) for cell in rows[start]]
    if needs.like:  # only a column that the model takes as numbers can show that a row is no case
        measured = {name for name, kind in needs.kinds(names).items() if kind in ("number", "date")}
        sample.numeric = [at for at in sample.numeric if at < len(names) and names[at] in measured]
    under = sample.under_names(start)
    notes += [
        f"Left out {word} {numbers[at]}, which describes the columns and holds no values." for at in under
    ]
    return Header(names, max([start, *under]) + 1, notes)


def _guess(sample: _Sample) -> tuple[int, bool]:
    """The first row of the table, and whether it holds names."""
    width = len(sample.used)
    enough = max(width // 2 + 1, min(2, width))
    rows = _after_preamble(sample)
    values = next((index for index in rows if sample.of_values(index)), None)
    if values is None:
        return next((index for index in rows if sample.names(index) >= enough), rows[0]), True
    above = [index for index in rows if index < values and sample.wordy(index)]
    if width == 1 and above:
        return above[0] if values - above[0] == len(above) else above[-1], True

    def rank(index: int) -> tuple[int, int, int, int]:
        """The fullest row; of equals, the first one after the last empty row. Over a narrow table, a title with a
        comma in it is as full as the header, but has more words."""
        words = len(" ".join(sample.rows[index]).split())
        titled = width <= 3 and not any(map(_UNIT.fullmatch, sample.rows[above[-1]]))
        return sample.names(index), index - sample.there.index(index), -words * titled, -index

    if fitting := [index for index in above if max(sample.names(index), sample.filled(index)) >= enough]:
        return max(fitting, key=rank), True
    if _numbers_as_names(sample, values):
        return values, True
    # Names that are few, repeated or like "NA" still beat none.
    before = [index for index in sample.there if index < values and sample.filled(index) > 1]
    return (before[-1], True) if before and not _is_caption(sample, before[-1]) else (values, False)


def _after_preamble(sample: _Sample) -> list[int]:
    """The filled rows, without leading comments, a title with a number in it, or details above an empty row."""
    rows = list(dropwhile(lambda index: sample.rows[index][0].startswith("#"), sample.there))
    if not rows or not sample.wordy(rows[0]):  # the header itself may start with #
        rows = sample.there
    for count, (before, index) in enumerate(pairwise(rows[:10]), 1):
        titled = (
            count == 1
            and not sample.wordy(before)
            and any(map(_is_word, sample.cells(before, sample.numeric)))
        )
        if (titled or index > before + 1) and sample.wordy(index) and sample.names(index) == len(sample.used):
            return rows[count:] if count <= 2 or not sample.wordy(rows[0]) else rows
    return rows


def _is_caption(sample: _Sample, index: int) -> bool:
    return len(sample.rows[index]) < len(sample.used) - 1 or any(map(is_numeral, sample.rows[index]))


def _numbers_as_names(sample: _Sample, index: int) -> bool:
    """Years, wavelengths and 0, 1, 2 can head columns. A first row like those below it does not."""
    below = [later for later in sample.there if later > index]
    if any(map(_is_word, sample.cells(index, sample.numeric))) or not sample.cells(index, sample.used)[0]:
        return True
    if _in_sequence(first := sample.cells(index, sample.numeric)):
        return _are_years(first) or not (below and _in_sequence(sample.cells(below[0], sample.numeric)))
    text = [at for at in sample.used if at not in sample.numeric]
    first = sample.cells(index, text)
    recurs = any(a == b for later in below for a, b in zip(first, sample.cells(later, text), strict=True))
    return bool(text) and not recurs and sample.there[0] == index


def _in_sequence(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(map(PLAIN.fullmatch, cells)):
        return False
    values = [float(cell) for cell in cells]
    steps = {later - earlier for earlier, later in pairwise(values)}
    if min(steps) <= 0 <= max(steps):
        return False
    return _are_years(cells) or len(cells) >= 8 or (steps == {1} and cells[0] in ("0", "1"))


def _are_years(cells: list[str]) -> bool:
    return all(cell.isdigit() and 1900 <= int(cell) <= 2100 for cell in cells)


def distinct_names(names: list[str]) -> list[str]:
    """A name for every column, each its own."""
    taken, made = set(names), []
    copies: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        fresh = stem = name or f"column {position}"
        while fresh in taken and (not name or name in copies):
            copies[stem] = copies.get(stem, 1) + 1
            fresh = f"{stem} ({copies[stem]})"
        copies.setdefault(name, 1)
        taken.add(fresh)
        made.append(fresh)
    return made
