"""What a user can say about a file, where the file itself leaves a doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from fhat.errors import cannot_be, no_such


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | int | None = None
    """A workbook's sheet, by name or by position from 1."""
    header: int | None = None
    """The line that holds the column names, from 1; 0 if there is none."""
    separator: str | None = None
    """One character, or "tab" or "space"."""
    encoding: str | None = None
    decimal: str | None = None
    """The decimal mark, "." or ",". The other one then marks thousands."""
    day_first: bool | None = None
    missing_words: Sequence[str] = ()
    """More words or numbers that mean a missing value, in every column."""
    not_missing: Sequence[str] = ()
    """Numbers such as 999 that are real, though they look like codes for a missing value; or "all"."""
    as_text: Sequence[str] = ()
    """Columns whose values are categories, exactly as they are written."""
    skip: Sequence[str] = ()
    """Columns that will not be used. They stay in the table, and nothing in them is refused or noted."""

    def __post_init__(self) -> None:
        for name in ("missing_words", "not_missing", "as_text", "skip"):
            given = getattr(self, name)
            words = () if given is None else (given,) if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, words)))
        if self.decimal not in (None, ".", ","):
            raise cannot_be("decimal", self.decimal, 'It is the decimal mark: "." or ",".')
        if self.day_first not in (None, True, False):
            raise cannot_be("day_first", self.day_first, "It is True or False.")
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise cannot_be("header", self.header, "Give the line of the column names, or 0 for none.")
        named = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.separator or "", self.separator)
        if named is not None and (len(named) != 1 or not named.isascii() or named in '"\r\n'):
            raise cannot_be("separator", named, 'Give one character such as ";", or "tab" or "space".')
        object.__setattr__(self, "separator", named)

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "ReadOptions":
        """From a function's extra keywords, where an unknown one is the user's slip."""
        for keyword in keywords:
            if keyword not in KEYWORDS:
                raise no_such("option", keyword, KEYWORDS)
        return cls(**keywords)


KEYWORDS = tuple(field.name for field in fields(ReadOptions))
DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Habits:
    """How a table spelled its values. A model keeps them, for later files that leave a doubt."""

    decimal: str | None = None
    day_first: bool | None = None
    missing_words: tuple[str, ...] = ()
    units: tuple[tuple[str, str], ...] = ()
    """Each column whose numbers had a unit, and the unit."""
    centuries: tuple[tuple[str, int], ...] = ()
    """Each column whose years had two digits, and the first of the hundred years that they stand for."""
    in_hours: bool = False
    """Durations are hours. Models that were saved without this took a frame's durations as days."""


FRESH = Habits(in_hours=True)
