"""What each column means: numbers, dates, true and false, or categories.

A doubt is settled by the column's other values, then by the user's option, then by the table's other
columns, then by the habits of the table that a model was fitted on. Otherwise it is refused.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from fhat.errors import InputError, counted
from fhat.tables.columns import levels, refusals, spellings
from fhat.tables.columns.cells import Cells, Raw, Written, encoded, numbers, parsed
from fhat.tables.columns.levels import NEW, as_text, categories, coded, recode
from fhat.tables.columns.spellings import DIGIT, Readings, may_be_measured, readings
from fhat.tables.options import Habits, ReadOptions
from fhat.tables.table import Column, Kind, about, cited, folded, named

FEW = 12
"""Up to this many different values may well be categories."""
_LABEL = re.compile(r"\d{4}[-/]\d\d|\d+[-/]\d{4}|\d+\.\d+\.\d+\.\d+")
"""Seasons, case numbers and network addresses, of which only some can pass for dates or numbers."""


class Interpreter:
    """Types the columns of one table, and keeps what it decided."""

    def __init__(self, cells: Cells, options: ReadOptions, habits: Habits) -> None:
        self.cells, self.options, self.habits = cells, options, habits
        self.missing_words = tuple(dict.fromkeys((*options.missing_words, *habits.missing_words)))
        self.missing = {folded(word) for word in self.missing_words}
        self.units, self.centuries = dict(habits.units), dict(habits.centuries)
        self.decided: dict[str, list[str]] = {}
        """Each note, with {} for the columns that it is about."""
        self._na = cells.na
        """NA stood among numbers or dates, as it does in a file that R saved."""
        self.missed: Counter[str] = Counter()
        self.chosen: dict[Kind, set[bool]] = {"number": {True} if cells.pointed else set(), "date": set()}
        """The readings that columns took: True for a decimal point or the day first, False for the other."""

    def note(self, text: str, name: str) -> None:
        self.decided.setdefault(text, []).append(name)

    def notes(self) -> list[str]:
        notes = [about(names, text) for text, names in self.decided.items()]
        if self.missed:
            count = "at least " * self.cells.na + counted(self.missed.total(), "value")
            notes.append(f"Read {named(sorted(self.missed))} as missing: {count}.")
        return notes

    def learned(self) -> Habits:
        point, day_first = (self._preferred(kind, self.chosen[kind]) for kind in ("number", "date"))
        decimal = None if point is None else "." if point else ","
        units, centuries = tuple(self.units.items()), tuple(self.centuries.items())
        return Habits(decimal, day_first, self.missing_words, units, centuries, self.habits.in_hours)

    def _preferred(self, kind: Kind, shown: set[bool]) -> bool | None:
        asked, usual = (
            source.day_first if kind == "date" else None if source.decimal is None else source.decimal == "."
            for source in (self.options, self.habits)
        )
        return asked if asked is not None else next(iter(shown)) if len(shown) == 1 else usual

    def unused(self, name: str, raw: Raw) -> Column:
        """Typed if that can be done, and with nothing refused or noted."""
        quiet = Interpreter(self.cells, self.options, self.habits)
        try:
            return quiet._without_missing(name, quiet._typed(name, raw, None))
        except InputError:
            return quiet.column(name, raw, "text")

    def column(self, name: str, raw: Raw, kind: Kind | None = None) -> Column:
        """The column as `kind`, or else as what it seems to be."""
        if kind in ("text", "boolean"):
            if not isinstance(raw, Column):  # as it is written, but for the spaces around a word
                written = _words(raw)
                raw = coded(name, [word.strip() for word in written.words], written.codes)
            column = as_text(self._without_missing(name, raw))
            if kind == "text" or ((codes := recode(column, ("False", "True"))) == NEW).any():
                return column  # beside any other word, they count as levels
            return coded(name, ("False", "True"), codes, "boolean")
        found = spellings.from_numbers(self.unused(name, raw), serials=True) if kind == "date" else None
        if found is None:
            column = self._without_missing(name, self._typed(name, raw, kind))
            if kind == "number" and self.units.get(name) == "%" and not column.unit:
                refusals.check_fractions(self.cells, name, column.values)
            if kind or self.cells.typed or not (found := spellings.from_numbers(column, serials=False)):
                return column
        self.note(found[1], name)
        return found[0]

    def _take_unit(self, name: str, unit: str, found: str, kind: Kind | None) -> None:
        refusals.check_unit(found, unit, self.units.get(name, None if kind else unit))
        self.units.setdefault(name, unit)
        said = {"%": "as fractions: 50% is 0.5", spellings.HOURS: "as hours: 1:30 is 1.5"}
        self.note(f"Read {{}} {said.get(unit, f'as numbers, without the {cited(unit)}')}.", name)

    def _typed(self, name: str, raw: Raw, kind: Kind | None) -> Column:
        if isinstance(raw, Column):
            if raw.unit and kind == "number" and name not in self.units and not self.habits.in_hours:
                return replace(raw, values=raw.values / 24)
            if raw.unit and kind != "date":
                found = f"Column {cited(name)} of {self.cells.source} has durations"
                self._take_unit(name, raw.unit, found, kind)
            if kind is None or kind == raw.kind:
                return raw
            raw = as_text(raw)
            raw = Written(list(raw.levels), raw.values)
        if kind is None and not isinstance(raw, Written) and levels.are_identifiers(raw):
            return levels.Identifiers(name, raw)
        written = raw if isinstance(raw, Written) else parsed(raw)
        if kind not in (None, written.kind) and written.known is not None:
            written = _words(raw)
        if (column := self._measured(name, written, kind)) is None:
            written = written if written.known is None else _words(raw)
            column, missed, notes = categories(name, written, lambda: self._na or (self._alone or self)._na)
            self.missed.update(missed)
            for text in notes:
                self.note(text, name)
        return column

    def _without_missing(self, name: str, column: Column) -> Column:
        """Under this name, and with the user's own words for a missing value, such as -999, applied."""
        for word in self.missing_words if column.kind != "date" else ():
            before, column = column.gaps().sum(), levels.without_word(column, word)
            self.missed += Counter({word: int(column.gaps().sum() - before)})
        return column if column.name == name else replace(column, name=name)

    def _measured(self, name: str, written: Written, kind: Kind | None) -> Column | None:
        """The column as numbers or dates, or None if it is text."""
        if kind is None and written.known is None and not may_be_measured(written.words):
            return None
        words = [word.strip(" \t\r\n\0\xa0\ufeff\x1a") for word in written.words]
        if kind == "number" and written.known is None and not re.search("[2-9]", "".join(words)):
            words = [word if word in "fF" else spellings.TRUTHS.get(word.lower(), word) for word in words]
        counts = np.bincount(written.codes + 1, minlength=len(words) + 1)[1:]
        gaps = spellings.MISSING | self.missing | {""}
        missing = np.array([word.lower() in gaps for word in words], bool) | (counts == 0)
        known = np.empty(0) if written.known is None else written.known[~np.isnan(written.known)]
        counts_there = np.where(missing, 0, counts)

        read = readings(kind or written.kind, words, counts_there, self.centuries.get(name))
        if kind is None and not len(known) and 2 * counts_there[read.understood].sum() <= counts_there.sum():
            as_dates = readings("date", words, counts_there, self.centuries.get(name))
            read = max(read, as_dates, key=lambda reading: counts_there[reading.understood].sum())
        if read.kind == "date" and kind is None and spellings.are_days_of_months(words):
            return None
        read.first[missing] = read.second[missing] = np.nan
        odd = ~read.understood & ~missing
        if odd.any() and read.kind == "number":
            refusals.check_signs(self.cells, name, written, words, counts_there > 0)
        gappy = bool(counts[missing].any())
        if kind is None and self._is_text(name, words, counts_there, read, known, gappy):
            return None
        if odd.any():
            raise refusals.word_among(self.cells, name, read.kind, written, odd, expected=kind is not None)

        for index in np.flatnonzero(missing & (counts > 0)).tolist():
            if words[index].lower() not in ("", "nan"):
                self.missed[words[index]] += int(counts[index])
        self._na |= "NA" in words and bool(len(known) or counts_there.any())
        values = np.append(self._settled(name, written, words, read), np.nan)[written.codes]
        if written.known is not None:
            values = np.where(written.codes < 0, written.known, values) if words else written.known
        if read.kind == "date":
            if read.years:
                self.centuries[name] = read.since
                span = " to ".join(map(str, sorted({read.years[0], read.years[-1]})))
                self.note(f"Read the two-digit years in {{}} as {span}.", name)
            return Column(name, "date", values)
        if read.unit:
            marked = np.array([read.unit in word for word in words]) | (read.unit == spellings.HOURS)
            found = refusals.first_marked(self.cells, name, written, marked & read.understood)[1]
            self._take_unit(name, read.unit, found, kind)
        elif self.cells.typed and kind is None:
            self.note("Read the text in {} as numbers.", name)
        return numbers(name, values, read.unit)

    def _is_text(
        self, name: str, words: list[str], counts: np.ndarray, read: Readings, known: np.ndarray, gaps: bool
    ) -> bool:
        """Whether it is safe to take the column as categories. If it is mostly numbers, a note says why."""
        good, odd = read.understood, ~read.understood & (counts > 0)
        good_rows, odd_rows = counts[good].sum() + len(known), counts[odd].sum()
        different = good.sum() + len(np.unique(known[:100_000] if odd_rows else known[:50]))
        values = [words[index] for index in np.flatnonzero(good).tolist()]
        if not good_rows:
            return bool(odd_rows)
        if read.unit and different <= FEW and (odd_rows or self.cells.typed):
            return True  # labels such as "3 months" and "1 year"
        if odd_rows and not len(known) and all(map(_LABEL.fullmatch, compress(words, counts))):
            return True
        if odd_rows >= good_rows:
            return not (different > FEW and odd.sum() <= 3)
        why = None
        if odd_rows:
            example = cited(min(words[index] for index in np.flatnonzero(odd).tolist()))
            # "3+" is a level if it comes twice, and "more" if it is as common as a level would be.
            usual = max(good_rows / different / 3, 1)
            often = [1 if DIGIT.search(word) else usual for word in compress(words, odd)]
            many = odd.sum() > FEW and odd_rows > 0.1 * (good_rows + odd_rows)
            if many or (different <= FEW and ((counts[odd] > often).any() or self.cells.typed)):
                why = f"beside {refusals.NOUNS[read.kind]} there are values such as {example}"
        if why is None and read.kind == "number" and all(map(str.isdigit, values)):
            if any(len(word) > 1 and word[0] == "0" for word in values):
                why = "numbers that start with 0 are codes"
            elif any(len(word) > 15 for word in values) and len(set(read.first[good])) < len(set(values)):
                why = "numbers so long are codes"
        repeated = different <= 20 and good_rows >= 2 * different
        if self.cells.typed and read.kind == "number" and repeated and not (odd_rows or gaps or len(known)):
            why = why or ("the table holds these numbers as text" if not read.unit else None)
        if why is not None:
            self.note(f"Took {{}} as categories: {why}.", name)
        return why is not None

    def _settled(self, name: str, written: Written, words: list[str], read: Readings) -> np.ndarray:
        shown = read.shown | ({written.mark == "."} if written.mark else set())
        doubtful = read.doubtful
        first = next(iter(shown)) if len(shown) == 1 else None
        if first is None and doubtful.any():
            if self._alone is None:
                raise refusals.doubt(self.cells, name, written, read)
            others = set() if shown else self._alone.chosen[read.kind]
            first = self._preferred(read.kind, others)
            unsaid = read.kind == "number" and self.options.decimal is None
            open_to_points = first is None or (self.cells.separator == "," and others != {False})
            if unsaid and open_to_points and self._surely_points(words, doubtful):
                first = True
            if first is None:
                raise refusals.doubt(self.cells, name, written, read)
            shown = shown | {first}
        self.chosen[read.kind] |= shown
        if read.kind == "date":
            for day_first in shown:
                self.note(f"Read the dates in {{}} with the {'day' if day_first else 'month'} first.", name)
        else:
            text = "".join(compress(words, read.understood))
            if False in shown and (written.mark or "," in text):
                self.note("Read the comma in {} as the decimal mark.", name)
            if len(shown) == 1 and ("," if first else ".") in text:
                self.note(f"Read the {'comma' if first else 'point'} in {{}} as a thousands mark.", name)
        preferred, other = (read.second, read.first) if first is False else (read.first, read.second)
        return np.where(np.isnan(preferred), other, preferred)

    def _surely_points(self, words: list[str], doubtful: np.ndarray) -> bool:
        """1.234 is what it seems, except among semicolons, or where 2.850 stands beside a bare 993."""
        marked = [words[index] for index in np.flatnonzero(doubtful).tolist()]
        if self.cells.separator == ";" or any("," in word for word in marked):
            return False
        grouped = any(word.endswith("0") for word in marked) and any(map(str.isdigit, words))
        return self.cells.separator == "," or not grouped

    @cached_property
    def _alone(self) -> "Interpreter | None":
        """What the table's columns show, each with no help from the others. None while that is being found."""
        alone = Interpreter(self.cells, self.options, self.habits)
        alone._alone = None
        for name, raw in self.cells.columns.items():
            with suppress(InputError):
                alone._typed(name, raw, None)
        return alone


def _words(raw: Any) -> Written:
    """With every cell as a word, even those that are known to be numbers."""
    written = raw if isinstance(raw, Written) else encoded(raw)
    if written.known is None:
        return written
    known = as_text(Column("", "number", written.known))
    codes = np.where(known.gaps(), written.codes, len(written.words) + known.values)
    return Written([*written.words, *known.levels], codes)
