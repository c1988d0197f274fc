"""The ways in which people write a missing value, a number and a date.

`1,234` and `01/02/2024` can each be read in two ways, so a word gets both readings, with NaN for one that
is impossible. Which of them holds is a matter for the whole column.
"""

import re
from datetime import UTC, datetime
from functools import lru_cache
from math import nan
from typing import Any
from unicodedata import normalize

_SPREADSHEET_ERRORS = "#n/a #na #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert!"
NEVER_A_LEVEL = frozenset(f"? n/a n.a. n.a null nan nat <na> (null) \\n {_SPREADSHEET_ERRORS}".split())
_OTHER_GAPS = "na none missing n.d. nd - -- --- – — . .. ... ?? *"
MISSING = NEVER_A_LEVEL | frozenset(_OTHER_GAPS.split())
"""Among numbers and dates. In a text column "None" and "-" may well be categories."""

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
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)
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
    hour = int(found[1])
    if found[4]:
        hour = hour % 12 + 12 * (found[4] in "pP")
    return hour + int(found[2]) / 60 + float(found[3] or 0) / 3600


_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, len(name))
}
_TIMED = re.compile(
    r"(.{6,40}?)(?:T|,? (?:at )?)(\d\d?:\d\d(?::[\d.]+)?(?: ?[aApP]\.?[mM]\.?)?)"
    r" ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)?"
)
_YEAR_FIRST = re.compile(r"([12]\d{3})([-/.])(\d\d?)\2(\d\d?)")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/]((?:19|20)\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?([12]\d{3}|\d\d)")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
_NAMED = [
    re.compile(rf"{_WEEKDAY}{_DAY}[- /]?{_MONTH},?[- /]?(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_WEEKDAY}{_MONTH}[- /]{_DAY},?[- /](?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<year>\d{{4}})[- /]{_MONTH}(?:[- /]{_DAY})?"),
    re.compile(rf"{_MONTH},?[- /](?P<year>\d{{4}})(?P<day>)"),
    re.compile(rf"{_MONTH}-(?P<year>\d\d)(?P<day>)"),
]


def date(word: str, since: int = 1969) -> tuple[float, float]:
    """Days since 1970 if the day comes first, and if the month does. A time with a zone is taken to UTC.

    A year of two digits is the first such one `since` that year.
    """
    if ":" not in word:
        return _calendar(word, since)
    if (found := _TIMED.fullmatch(word)) is None:
        return nan, nan
    offset = int(found[4] or 0) + int(found[5] or 0) / 60
    hours = _hours(found[2]) + (offset if found[3] == "-" else -offset)
    if hours != hours:
        return nan, nan
    day_first, month_first = _calendar(found[1], since)
    milliseconds = round(hours * 3_600_000)
    return days(day_first * 86_400_000 + milliseconds), days(month_first * 86_400_000 + milliseconds)


def days(milliseconds: Any) -> Any:
    """Every source's dates go through this one division, so that equal moments are equal numbers."""
    return milliseconds / 86_400_000


@lru_cache(maxsize=4096)
def _calendar(word: str, since: int) -> tuple[float, float]:
    def counted(year: str, month: int, day: int) -> float:
        full = int(year) if len(year) == 4 else since + (int(year) - since) % 100
        try:
            return datetime(full, month, day, tzinfo=UTC).timestamp() // 86400
        except (ValueError, OverflowError):
            return nan

    day = nan
    if found := _YEAR_FIRST.fullmatch(word):
        day = counted(found[1], int(found[3]), int(found[4]))
    elif found := _YEAR_AND_MONTH.fullmatch(word):
        day = counted(found[1], int(found[2]), 1)
    elif found := _MONTH_AND_YEAR.fullmatch(word):
        day = counted(found[2], int(found[1]), 1)
    elif found := _YEAR_LAST.fullmatch(word):
        if found[2] == "." and len(word) < 8:  # 1.2.10 is a version
            return nan, nan
        first, second = int(found[1]), int(found[3])
        day_first, month_first = counted(found[4], second, first), counted(found[4], first, second)
        # Those who write dates with points put the day first.
        return day_first, nan if found[2] == "." and day_first == day_first else month_first
    else:
        for pattern in _NAMED:
            if found := pattern.fullmatch(word.lower()):
                day = counted(found["year"], _MONTHS.get(found["month"], 0), int(found["day"] or 1))
                break
    return day, day


def shows_mark(word: str, mark: str) -> bool:
    """Whether it is a bare number whose `mark` can only be the decimal mark."""
    point, comma, unit = number(word)
    return not unit and (point == point, comma == comma) == (mark == ".", mark == ",")
