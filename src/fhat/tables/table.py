"""A table as fhat holds it: named, typed columns, and how its words are matched and quoted."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal
from unicodedata import normalize

import numpy as np

from fhat.errors import InputError, Keyword, Note, listing, suggest
from fhat.tables.options import Habits

Kind = Literal["number", "date", "text", "boolean"]
Backend = Literal["polars", "pandas", "pyarrow"]
CROWD = 20_000
"""More different words than this are identifiers or free text, and stay as they are written."""


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers and dates (days since 1970) are float64 with NaN for a gap.

    Text and booleans are int32 positions in `levels`, with -1 for a gap. Each level occurs. They are in the
    order that the source declares, or else sorted by code point. A boolean's are among "False" and "True".
    """

    name: str
    kind: Kind
    values: np.ndarray
    levels: tuple[str, ...] = ()
    whole: bool = False
    """The source held integers, so class labels taken from this column are integers too."""
    unit: str = ""
    """What the numbers came with, such as % or kg."""
    declared: tuple[str, ...] | None = None
    """If the source holds it as categories: the order that it gives them, which may be none."""
    value_labels: dict[str, str] = field(default_factory=dict)
    """The level that each code stands for, in a file of SPSS or Stata."""
    missing_codes: tuple[tuple[float, float], ...] = ()
    """The ranges of numbers that a file of SPSS declares to mean a gap."""

    @property
    def coded(self) -> bool:
        return self.kind in ("text", "boolean")

    def gaps(self) -> np.ndarray:
        return self.values < 0 if self.coded else np.isnan(self.values)

    def occurring(self, used: np.ndarray | None = None) -> tuple[Sequence[str], int]:
        """The levels that these rows have, in order unless there are over `CROWD`, and how many rows have none."""
        codes = self.values if used is None else self.values[used]
        gaps, *counts = np.bincount(codes + 1, minlength=len(self.levels) + 1).tolist()
        return tuple(compress(self.levels, counts)), gaps


@dataclass(frozen=True, eq=False)
class Places:
    """Where the rows stand in their source: at `numbers`, or else one after another from `first`."""

    word: str = "row"
    first: int = 1
    numbers: np.ndarray | None = None

    def name(self, row: int) -> str:
        return f"{self.word} {self.first + row if self.numbers is None else self.numbers[row]}"


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    rows: int
    source: str = "the table"
    """What messages call it: a file's name, or "the table"."""
    backend: Backend = "polars"
    """The kind of frame that results go back as."""
    notes: tuple[str, ...] = ()
    labels: dict[str, Column] = field(default_factory=dict)
    """Columns that only name the rows, such as a saved index. They are not among `columns`."""
    habits: Habits = field(default_factory=Habits)
    places: Places = field(default_factory=Places)
    missed: frozenset[str] = frozenset()
    """The words that were read as a missing value."""

    def column(self, name: str) -> Column:
        """Letter case and stray spaces are forgiven, so take the table's own spelling from `.name`."""
        if (found := find(name, self.columns)) is not None:
            return self.columns[found]
        if name in self.labels:
            raise InputError(f'"{name}" only names the rows of {self.source}. Choose another column.')
        hint = suggest(str(name), self.columns)
        if len(self.columns) == 1 and re.search("[,;|]", "".join(self.columns)):
            cause = "Each line was read as one value."
            hint = Note(cause, " Remove any quotes around whole lines, or give ", Keyword("separator"), ".")
        raise InputError(f'No column "{name}" in {self.source}. ', hint)

    def place(self, row: int) -> str:
        """A row, counted from 0, as the user would find it: "line 12" of a text file, or "row 11"."""
        return self.places.name(row)


def tidied(word: str) -> str:
    """With single spaces inside, none around, and one encoding for each accent."""
    if not word.isascii():
        word = normalize("NFC", word).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(word.replace("\0", "").split())


def folded(word: str) -> str:
    """What is left of a name or level when letter case, spacing and the encoding of accents are ignored."""
    return tidied(word).casefold().replace("’", "'")


def find(name: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that differs from it in nothing but case and spacing."""
    return name if name in names else match([name], names).get(name)


def match(wanted: Iterable[str], names: Collection[str]) -> dict[str, str]:
    """`find` for many names at once, without those that are not found."""
    found: dict[str, str] = {}
    alike: dict[str, list[str]] = {}
    for name in wanted:
        if name in names:
            found[name] = name
            continue
        if not alike:
            for other in names:
                alike.setdefault(folded(other.replace("_", " ")), []).append(other)
        if len(others := alike.get(folded(str(name).replace("_", " ")), [])) == 1:
            found[name] = others[0]
    return found


def cited(word: str) -> str:
    word = " ".join(word.split())
    return f'"{word}"' if len(word) <= 60 else f'"{word[:57]}..."'


def named(words: Iterable[str], most: int = 5) -> str:
    return listing(map(cited, words), most)


def about(names: Iterable[str], note: str) -> str:
    """The note, with these columns in place of its {}."""
    first, *rest = Note(note).parts
    return Note(str(first).replace("{}", named(names), 1), *rest)
