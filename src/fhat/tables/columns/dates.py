"""Words as dates. Polars parses them. What is left to decide is the century, and which of day and month is first."""

import re
from datetime import UTC, datetime
from typing import Any

import numpy as np

from fhat.tables.limits import polars
from fhat.tables.table import Column

SPREADSHEET_1970 = 25_569
_YEARS_AHEAD = 10
_PARTS = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.{6,30}?)(?:(?:t|,? (?:at )?)(\d\d?:\d\d.{0,20}))?",
    re.ASCII,
)
_SHORT_YEAR = re.compile(
    r"(\d\d?[-/] ?\d\d?[-/] ?|\d\d\.\d\d\.|\d\d?\W?[a-z]+\W?|[a-z]+\W\d\d?,?\W|[a-z]+-)(\d\d)"
)
_CALENDARS = {
    r"[12]\d{3}([-/.])\d\d?\1\d\d?": ("%Y %m %d", "%Y %m %d"),
    r"\d\d?([-/]) ?\d\d?\1 ?[12]\d{3}": ("%d %m %Y", "%m %d %Y"),
    r"\d\d?\. ?\d\d?\. ?[12]\d{3}": ("%d %m %Y", ""),  # those who write points put the day first
    r"\d\d?\W{0,2}[a-z]{3,9}\W{0,2}\d{4}": ("%d %B %Y", "%d %B %Y"),
    r"[a-z]{3,9}\W{1,2}\d\d?\W{1,2}\d{4}": ("%B %d %Y", "%B %d %Y"),
    r"\d{4}\W[a-z]{3,9}\W\d\d?": ("%Y %B %d", "%Y %B %d"),
    r"(?:19|20)\d\d[-/]\d\d": ("%Y %m", "%Y %m"),
    r"\d\d?[-/](?:19|20)\d\d": ("%m %Y", "%m %Y"),
    r"[a-z]{3,9}\W{1,2}\d{4}": ("%B %Y", "%B %Y"),
    r"\d{4}\W[a-z]{3,9}": ("%Y %B", "%Y %B"),
}
"""What a date looks like, and its format if the day comes first and if the month does."""
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f %#z", "%H:%M %#z")
DAY = 86_400_000
"""In milliseconds. Every source's dates are divided by it, so that equal moments are equal numbers."""


def milliseconds(words: Any, form: str) -> Any:
    """A Polars series of the time since 1970, in UTC if there is a zone, with a gap where a word has another format."""
    moments = (
        polars().Series(words, dtype=str).str.to_datetime(form, time_unit="ms", strict=False, cache=False)
    )
    return moments.to_physical().cast(float)


def dates(words: list[str], since: int | None) -> tuple[np.ndarray, int, np.ndarray]:
    """(2, words) days since 1970, with the day first and with the month first.

    A two-digit year is the first such one `since` that year. Also returns that year, and what they became.
    """
    parts = [found.groups("") if (found := _PARTS.fullmatch(word.lower())) else ("", "") for word in words]
    calendars, calendar_of = np.unique([calendar for calendar, _ in parts], return_inverse=True)
    clocks, clock_of = np.unique([clock for _, clock in parts], return_inverse=True)
    texts = [re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b", "", text) for text in calendars.tolist()]
    short = {at: int(found[2]) for at, text in enumerate(texts) if (found := _SHORT_YEAR.fullmatch(text))}
    since = since or first_year(np.unique([*short.values()] or [0]))
    years = {at: since + (year - since) % 100 for at, year in short.items()}
    for at, year in years.items():
        texts[at] = f"{texts[at][:-2]}{year}"
    moments = np.full((2, len(texts)), np.nan)
    for pattern, forms in _CALENDARS.items():
        if found_at := [at for at, text in enumerate(texts) if re.fullmatch(pattern, text)]:
            plain = [re.sub(r"\W+", " ", texts[at]) for at in found_at]
            for line, form in zip(moments, forms, strict=True):
                day, lead = ("", "") if "%d" in form else ("1 ", "%d ")  # a month stands for its first day
                line[found_at] = milliseconds([day + text for text in plain], lead + form) if form else np.nan
    times = np.where(clocks == "", 0, np.nan)
    plain = ["1970-01-01 " + re.sub("utc|gmt", "z", re.sub(r"\.(?!\d)", "", clock)) for clock in clocks]
    for form in _CLOCKS:
        if np.isnan(times).any():
            times = np.fmin(times, milliseconds(plain, f"%Y-%m-%d {form}").to_numpy())
    understood = [year for at, year in years.items() if not np.isnan(moments[:, at]).all()]
    return (moments[:, calendar_of] + times[clock_of]) / DAY, since, np.unique(understood)


def first_year(short: np.ndarray) -> int:
    """The first of the hundred years that these two-digit ones lie in the middle of, if close together and past.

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
    parts = [found.groups() for word in words if (found := re.fullmatch(r"([A-Za-z]{3,9})-(\d\d)", word))]
    months, numbers = {month for month, _ in parts}, {int(number) for _, number in parts}
    return bool(parts) and numbers <= set(range(1, 32)) and len(numbers) >= 2 * len(months)


def from_numbers(column: Column, serials: bool) -> tuple[Column, str] | None:
    """Its dates and a note, if every number is one like 20240131 or, with `serials`, a spreadsheet's 1927 to 2118."""
    if column.kind != "number" or not (serials or (column.whole and not (column.values[:8] < 19e6).any())):
        return None
    low, high = np.fmin.reduce(column.values, initial=np.nan), np.fmax.reduce(column.values, initial=np.nan)
    if serials and 10_000 <= low <= high < 80_000:
        note = "Read the numbers in {} as a spreadsheet's dates: 45292 is 2024-01-01."
        return Column(column.name, "date", column.values - SPREADSHEET_1970), note
    if not (column.whole and 19e6 < low <= high < 21e6):
        return None
    distinct, codes = np.unique(column.values, return_inverse=True)
    values = milliseconds([f"{number:.0f}" for number in distinct], "%Y%m%d").to_numpy()[codes] / DAY
    note = "Read the numbers in {} as dates: 20240131 is 2024-01-31."
    return (Column(column.name, "date", values), note) if (np.isnan(values) == column.gaps()).all() else None
