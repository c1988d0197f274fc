"""Words as numbers, as dates or as missing values.

`1,234` and `01/02/2024` can be read in two ways, so a word gets both readings, with NaN for one that is impossible.
Which of them holds is a matter for the whole column. Polars parses the dates.
"""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from math import nan
from typing import Any
from unicodedata import normalize

import numpy as np

from fhat.tables.limits import polars
from fhat.tables.table import Column, Kind

_SPREADSHEET_ERRORS = "#n/a #na #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert!"
NEVER_A_LEVEL = frozenset(f"? n/a n.a. n.a null nan nat <na> (null) \\n {_SPREADSHEET_ERRORS}".split())
_OTHER_GAPS = "na none missing n.d. nd - -- --- – — . .. ... ?? *"
MISSING = NEVER_A_LEVEL | frozenset(_OTHER_GAPS.split())
"""Among numbers and dates. In a text column "None" and "-" may well be categories."""

TRUTHS = dict.fromkeys(["true", "yes", "t", "y"], "1") | dict.fromkeys(["false", "no", "f", "n"], "0")
DIGIT = re.compile(r"\d")
PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_NUMERAL = re.compile(r"[^\w#]*\d[\d\W]*(?:[eET][-+]?\d[\d\W]*Z?)?")
CURRENCY = r"(?:[A-Z]{1,2} ?)?[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|kr\.?|zł|Kč|Rs\.?"
UNITS = (
    "%|‰|°[CF]?|[kmcµμn]?m[23]?|[kmµμ]?g|lbs?|oz|ft|mi|[md]?[lL]|m?s|sec|min|h|hrs?|yrs?|kWh?|hp|mph|mpg|cc"
)

_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{CURRENCY})? ?(?P<inner>-?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)"
    rf"(?P<power>[eE][-+]?\d+)?(?P<trailing>-?)(?: ?(?P<after>{CURRENCY}|{UNITS})|(?<![.,]) (?P<word>[^\W\d][\w/]*))?"
)
_NO_MONEY = re.compile(rf"({CURRENCY}) *-|- *({CURRENCY})")
"""How a spreadsheet's accounting format shows zero."""
_UNMARKED = re.compile(r"[-+]?(?:\d+|inf|infinity)", re.IGNORECASE | re.ASCII)
_DECIMAL = re.compile(r"-?\d+([.,])(?:\d{4,}|\d\d?)", re.ASCII)
_MARKS = str.maketrans("−–’", "--'")
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:[{0}' ]\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}})(?:{1}\d*)?"
_WITH_POINT = re.compile(_GROUPED.format(",", r"\."))
_WITH_COMMA = re.compile(_GROUPED.format(r"\.", ","))
_POINT_DIGITS = str.maketrans("", "", ",' ")
_COMMA_DIGITS = str.maketrans(",", ".", ".' ")
_CLOCK = re.compile(
    r"(?i)(-?)(?:(\d+) days?,? )?(\d{1,5}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?"
)
HOURS = "hours and minutes"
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


def is_numeral(word: str) -> bool:
    """Whether it is surely a value, and not a name: 12, $1,234.50, 2024-01-31 10:00."""
    return len(word) < 50 and _NUMERAL.fullmatch(word) is not None


def number(word: str) -> tuple[float, float, str]:
    """Its value if the decimal mark is a point, its value if the mark is a comma, and its unit."""
    if found := _DECIMAL.fullmatch(word):
        return (float(word), nan, "") if found[1] == "." else (nan, float(word.replace(",", ".")), "")
    if not word.isascii():
        word = normalize("NFKC", word).translate(_MARKS)
    if _UNMARKED.fullmatch(word):
        return float(word), float(word), ""
    bracketed = word.endswith(")") and word.count("(") == 1 and not word.partition("(")[0].strip(" $€£")
    found = _AMOUNT.fullmatch(word.replace("(", "")[:-1].strip() if bracketed else word)
    if found is None and (nothing := _NO_MONEY.fullmatch(word)):
        return 0, 0, nothing[1] or nothing[2]
    if found is None:
        hours = _hours(word)
        return hours, hours, HOURS
    sign, before, inner, digits, power, trailing, after, noun = found.groups("")
    minuses = (sign + inner + trailing).count("-") + bracketed
    if minuses > 1:
        return nan, nan, ""
    unit = before + after + noun
    front = "-" * minuses
    back = "e-2" if unit == "%" and not power else power
    scale = 0.01 if unit == "%" and power else 1
    point = comma = nan
    if _WITH_POINT.fullmatch(digits) and not (power and "," in digits):
        point = float(front + digits.translate(_POINT_DIGITS) + back) * scale
    if _WITH_COMMA.fullmatch(digits) and not (power and "." in digits):
        comma = float(front + digits.translate(_COMMA_DIGITS) + back) * scale
    return point, comma, unit


def _hours(word: str) -> float:
    if (found := _CLOCK.fullmatch(word)) is None:
        return nan
    minus, days, hour, minutes, seconds, half = found.groups("")
    hours: float = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    hours += int(minutes) / 60 + float(seconds or 0) / 3600
    return 24 * int(minus + days) + hours if days else -hours if minus else hours


def shows_mark(word: str, mark: str) -> bool:
    """Whether it is a bare number whose `mark` can only be the decimal mark."""
    point, comma, unit = number(word)
    return not unit and (point == point, comma == comma) == (mark == ".", mark == ",")


@dataclass(frozen=True)
class Readings:
    """Two values for each word: with a decimal point and a comma, or with the day and the month first."""

    kind: Kind
    first: np.ndarray
    second: np.ndarray
    unit: str = ""
    since: int = 0
    years: tuple[int, ...] = ()
    """The full years that any two-digit ones became. They lie in the hundred years that start at `since`."""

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
        (first, second), since, years = _dates(words, since)
        return Readings(kind, first, second, since=since, years=tuple(years.tolist()))
    read = [number(word) for word in words]
    values = np.array([reading[:2] for reading in read]).reshape(-1, 2)
    units: Counter[str] = Counter()
    for (point, comma, unit), count in zip(read, counts.tolist(), strict=True):
        if point == point or comma == comma:
            units[unit] += count
    money = [unit for unit in units if re.fullmatch(CURRENCY, unit)]
    common = max(sorted(money or units), key=units.__getitem__, default="")
    if len(units) > 1:
        # A sign or symbol is often left out. A word such as "million" may change the number.
        bare = "" if common != "%" and re.fullmatch(f"{CURRENCY}|{UNITS}", common) else common
        values[[unit not in (common, bare) and (unit, point) != ("", 0) for point, _, unit in read]] = np.nan
    return Readings(kind, values[:, 0], values[:, 1], common)


def may_be_measured(words: list[str]) -> bool:
    """A quick look, which spares plain text the parsing of every word."""
    if len(words) <= 200:
        return any(map(DIGIT.search, words)) or all(word.strip().lower() in MISSING for word in words)
    some = [word.strip() for word in words[:: len(words) // 100]]
    ones = np.ones(len(some), int)
    return any(readings(kind, some, ones).understood.mean() > 0.2 for kind in ("number", "date"))


def milliseconds(words: Any, form: str) -> Any:
    """A Polars series of the time since 1970, in UTC if there is a zone, with a gap where a word has another format."""
    moments = (
        polars().Series(words, dtype=str).str.to_datetime(form, time_unit="ms", strict=False, cache=False)
    )
    return moments.to_physical().cast(float)


def _dates(words: list[str], since: int | None) -> tuple[np.ndarray, int, np.ndarray]:
    """(2, words) days since 1970, with the day first and with the month first.

    Two-digit years fall in the hundred years from `since`. Also returns `since`, and the full years they became.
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
    """The start of a hundred years that have these two-digit years in their middle.

    The years are taken to lie close together, and at most `_YEARS_AHEAD` in the future, as due dates may.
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
    """The column as dates, and a note, if its numbers are like 20240131 or, with `serials`, a spreadsheet's days."""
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
