"""Words as numbers, as dates or as missing values.

`1,234` can be read in two ways, so a word gets both readings, with NaN for one that is impossible. Which of them
holds is a matter for the whole column.
"""

import re
from collections import Counter
from dataclasses import dataclass
from math import nan
from unicodedata import normalize

import numpy as np

from fhat.tables.columns import dates
from fhat.tables.table import Kind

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
