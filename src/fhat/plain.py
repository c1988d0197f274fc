"""Numbers, settings and users' text as plain words."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from unicodedata import combining, east_asian_width

from fhat.errors import Note, quoted

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would otherwise obey."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def listed(words: str) -> list[str]:
    """A comma-separated list, as a user types it. A word that holds a comma goes in double quotes."""
    return [word.strip() for row in csv.reader(words.splitlines(), skipinitialspace=True) for word in row]


def width_of(text: str) -> int:
    """In letters, of which a Chinese or Japanese character takes two."""
    return sum(0 if combining(letter) else 1 + (east_asian_width(letter) in "WF") for letter in text)


def number(value: float, digits: int = 3) -> str:
    """Rounded to `digits` significant digits, but never to fewer than its whole part has."""
    if value == 0 or not math.isfinite(value) or not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def large(value: float, digits: int = 3) -> str:
    """As `number`, for a size whose later digits mean nothing, such as an MSE: "1.23 billion"."""
    rounded = float(f"{value:.{digits}g}")
    for size, name in (1e12, "trillion"), (1e9, "billion"), (1e6, "million"):
        if size <= abs(rounded) < 1e15:
            return f"{number(rounded / size, digits)} {name}"
    return number(value, digits)


def figure(value: float, digits: int = 5) -> str:
    """A number for a worked calculation: no trailing zeros, and no whole digits rounded away."""
    if value != value:
        return "NA"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"


def figures(name: str, values: Iterable[float], digits: int = 5) -> list[str]:
    """A named row of a table."""
    return [name, *(figure(value, digits) for value in values)]


def from_log(log: float, show: Callable[[float], str] = figure) -> str:
    """e to the power `log`, as text, even where that is too small or too large for a float."""
    if not math.isfinite(log) or abs(log) < 600:
        return show(math.exp(log))
    power = math.floor(log / math.log(10))
    return f"{10 ** (log / math.log(10) - power):.3g}e{power:+.15g}"


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if 0 < share < 0.01 else f"{100 * share:.1f}%"


def setting(dial: str | None, value: Any) -> str:
    """To four digits, which tell any two settings of a dial apart. A whole part is never rounded away."""
    if not dial:
        return ""
    return f"{dial} = {value:,.0f}" if 1000 <= value < 1e12 else f"{dial} = {value:.4g}"


def with_setting(title: str, dial: str | None, value: float | None) -> str:
    """Such as "nearest neighbours with k = 7"."""
    return f"{title} with {setting(dial, value)}" if dial else title


def labelled(row: Mapping[str, Any]) -> str:
    """A model with its dial: "knn, k = 7"."""
    return row["model"] + (f", {setting(row['dial'], row['value'])}" if row["dial"] else "")


def left_out(excluded: dict[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in excluded.items():
        by_reason.setdefault(reason, []).append(name)
    return [Note(f"Left out {quoted(names)}: ", reason, ".") for reason, names in by_reason.items()]
