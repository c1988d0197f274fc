"""Dates that leave something out: the century, the day, or the marks between their parts."""

import re
from datetime import UTC, datetime

import numpy as np

from fhat.tables.columns import spellings
from fhat.tables.table import Column

_FULL_YEAR = re.compile(r"[^:]*\d{4}")
_MONTH_AND_NUMBER = re.compile(r"([A-Za-z]{3,9})-(\d\d)")
_YEARS_AHEAD = 10


def short_years(words: list[str], days: np.ndarray) -> np.ndarray:
    """The last two digits of the years that were written with no more, each once and in order."""
    short = np.array([_FULL_YEAR.match(word) is None for word in words], bool) & ~np.isnan(days)
    years = np.floor(days[short]).astype(np.int64).astype("datetime64[D]").astype("datetime64[Y]")
    return np.unique((years.astype(np.int64) + 1970) % 100)


def first_year(short: np.ndarray) -> int:
    """The first of the hundred years that these lie in the middle of, when they are close together and past.

    Due dates may lie a few years ahead.
    """
    latest = datetime.now(UTC).year + _YEARS_AHEAD
    years = np.sort(latest - (latest - short) % 100)
    gaps = np.diff(years)
    if len(gaps) and gaps.max() > 2 * (100 - gaps.sum()):  # a run was cut in two, and its start put last
        years[gaps.argmax() + 1 :] -= 100
    return int(years.min() - (99 - np.ptp(years)) // 2)


def are_days_of_months(words: list[str]) -> bool:
    """Jul-15 is July 2015, as a spreadsheet writes it, unless the numbers look more like days."""
    parts = [found.groups() for word in words if (found := _MONTH_AND_NUMBER.fullmatch(word))]
    months, numbers = {month for month, _ in parts}, {int(number) for _, number in parts}
    return bool(parts) and numbers <= set(range(1, 32)) and len(numbers) >= 2 * len(months)


def compact_dates(column: Column) -> Column | None:
    """Its dates, if every number is one like 20240131."""
    if not column.whole or (column.values[:8] < 19000101).any():
        return None
    distinct = np.unique(column.values[:1000])
    if not len(distinct) or np.isnan(distinct[0]) or _days(distinct) is None:
        return None
    distinct, codes = np.unique(column.values, return_inverse=True)
    return None if (days := _days(distinct)) is None else Column(column.name, "date", days[codes])


def _days(numbers: np.ndarray) -> np.ndarray | None:
    days = np.full(len(numbers), np.nan)
    for at in np.flatnonzero(~np.isnan(numbers)):
        if 19000101 <= (number := int(numbers[at])) <= 20991231:
            days[at] = spellings.date(f"{number // 10000}-{number // 100 % 100}-{number % 100}")[0]
        if np.isnan(days[at]):
            return None
    return days
