"""A column's words taken as numbers or as dates, in each of the two ways that they might be meant."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from fhat.tables.columns import dates, spellings
from fhat.tables.table import Kind

DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Readings:
    """Two values for each word: with a decimal point and a comma, or with the day and the month first."""

    kind: Kind
    first: np.ndarray
    second: np.ndarray
    unit: str = ""
    since: int = 0
    years: tuple[int, ...] = ()
    """What any two-digit years became: the first such ones `since` that year."""

    @property
    def understood(self) -> np.ndarray:
        return ~(np.isnan(self.first) & np.isnan(self.second))

    @property
    def doubtful(self) -> np.ndarray:
        return (self.first < self.second) | (self.first > self.second)

    @property
    def shown(self) -> set[bool]:
        """True is in it if some word has only the first reading, and False if some has only the second."""
        return set(np.isnan(self.second)[np.isnan(self.first) != np.isnan(self.second)].tolist())


def readings(kind: Kind, words: list[str], counts: np.ndarray, since: int | None = None) -> Readings:
    """Of numbers in several units, only those in the commonest one are understood."""
    if kind == "date":
        (first, second), since, years = dates.dates(words, since)
        return Readings(kind, first, second, since=since, years=tuple(years.tolist()))
    read = [spellings.number(word) for word in words]
    values = np.array([reading[:2] for reading in read]).reshape(-1, 2)
    units: Counter[str] = Counter()
    for (point, comma, unit), count in zip(read, counts.tolist(), strict=True):
        if point == point or comma == comma:
            units[unit] += count
    money = [unit for unit in units if re.fullmatch(spellings.CURRENCY, unit)]
    common = max(sorted(money or units), key=units.__getitem__, default="")
    if len(units) > 1:
        # A sign or symbol is often left out. A word such as "million" may change the number.
        bare = (
            ""
            if common != "%" and re.fullmatch(f"{spellings.CURRENCY}|{spellings.UNITS}", common)
            else common
        )
        values[[unit not in (common, bare) and (unit, point) != ("", 0) for point, _, unit in read]] = np.nan
    return Readings(kind, values[:, 0], values[:, 1], common)


def may_be_measured(words: list[str]) -> bool:
    """A quick look, which spares plain text the parsing of every word."""
    if len(words) <= 200:
        return DIGIT.search("".join(words)) is not None or all(
            word.strip().lower() in spellings.MISSING for word in words
        )
    some = [word.strip() for word in words[:: len(words) // 100]]
    ones = np.ones(len(some), int)
    return any(readings(kind, some, ones).understood.mean() > 0.2 for kind in ("number", "date"))
