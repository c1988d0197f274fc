"""Which columns say nothing about a new row: row numbers, identifiers, free text and constants.

In a table sorted by its target, such a column gives the answer away. No test here looks at the rows' order.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from fhat.errors import Keyword, Note, Remedy
from fhat.tables.table import Column

MOST_LEVELS = 100_000

EMPTY = "it is empty"
CONSTANT = "every row has the same value"
ROW_NUMBER = "it is a row number or an identifier: each row has its own whole number"
OWN_VALUE = "nearly every row has its own value"
OWN_DATE = Note(
    "each row has its own date, which works like a row number",
    Remedy("; if the rows run in time, name it in ", Keyword("time")),
)
IDENTIFIER = "it is an identifier that several rows share"
FREE_TEXT = "it is free text"
LABEL = "it only names the rows"
FEWEST_IDENTIFIED = 15
"""With fewer values, a column that is named as an identifier is an ordinary input."""

_IDENTIFIES = {"id", "ids", "uuid", "guid", "key", "identifier", "rowid", "userid", "rownames", "rowname"}
_SUBJECTS = {"subject", "patient", "person", "participant", "customer", "user", "respondent", "student"}
_COUNTS = {"row", "rownum", "rownumber", "rowno", "index", "idx", "obs", "observation", "record", "case"}
_COUNTS |= {"no", "nr", "num", "number", "serial", "sno", "sample", "unnamed", "line", "#"}

_CLASSES = {"class", "type", "category", "label", "kind", "species", "variety", "cluster", "segment"}
_UNITS = {unit: unit for unit in ("year", "quarter", "month", "week", "day", "hour")}
_UNITS |= {"yr": "year", "qtr": "quarter", "mnth": "month", "mo": "month", "hr": "hour"}
_UNITS |= dict.fromkeys(("time", "timestamp", "t", "date", "period"), "tick")
NO_TIME = -1e300
"""Stands for a gap in a time that fhat found by itself. Such rows come first, and so are only trained on."""
SKETCHED = 4096
"""On a cluster, a column of whole numbers is judged on this many of its distinct values."""
_WORD, _HUMP = re.compile(r"[^\W\d_]+|#"), re.compile(r"(?<=[a-z])(?=[A-Z])")


@lru_cache(maxsize=2**14)
def _words(name: str) -> tuple[str, ...]:
    return tuple(_WORD.findall((name if name.islower() else _HUMP.sub(" ", name)).casefold()))


def named_as_identifier(name: str) -> bool:
    words = _words(name)
    if words and words[0] in _SUBJECTS and set(words[1:]) <= {"no", "nr", "number", "code", "name", "#"}:
        return True
    return bool(words) and (words[-1] in _IDENTIFIES or words[0] == "id")


def named_as_label(name: str) -> bool:
    words = _words(name)
    return named_as_identifier(name) or (bool(words) and set(words) <= _COUNTS | {"s", "sr", "sl"})


def named_as_class(name: str) -> bool:
    """Such as "Class", "glass_type", "class id" or "Type of glass", and not "class size"."""
    words = [word for word in _words(name) if word not in ("id", "code", "no")]
    if "of" in words:
        words = words[: words.index("of")]
    return bool(words) and words[-1] in _CLASSES


def named_as_birth(name: str) -> bool:
    """Such a date gives an age, and not the time of the row."""
    return any(word.startswith("birth") or word in ("born", "dob") for word in _words(name))


def unit_of_time(name: str) -> str | None:
    """Such as "month" for "Mo_Sold", and none for "visits per month". A plain count of time is in "tick"s."""
    if _UNITS.keys().isdisjoint(words := _words(name)) or "per" in words or named_as_birth(name):
        return None
    calendar = [_UNITS[word] for word in words if _UNITS.get(word, "tick") != "tick"]
    return calendar[0] if calendar else "tick" if len(words) == 1 else None


def moments(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Numbers in the order of time, from one column, or from a date's parts with the largest first."""
    return np.nan_to_num(reduce(lambda larger, part: 1000.0 * larger + part, parts), nan=NO_TIME)


def text_verdict(name: str, levels: Sequence[str], rows: int, gaps: int) -> str | None:
    """Why to leave out a text column in which these levels occur, if there is a reason."""
    count, present = len(levels), rows - gaps
    if not count or (count == 1 and not gaps):
        return CONSTANT if count else EMPTY
    if FEWEST_IDENTIFIED <= count < present and named_as_identifier(name):
        return IDENTIFIER
    if count == rows > 4 or count >= max(present / 2, 15):
        return OWN_VALUE
    if count >= max(present / 10, 30) and np.mean([level.count(" ") for level in levels]) >= 5:
        return FREE_TEXT
    return None


def too_many(count: int, most: int) -> str | None:
    """Why to leave out a text column with this many levels, if there is a reason."""
    return f"it has {count:,} different values, and the limit is {most:,}" if count > most else None


def text_reason(column: Column) -> str | None:
    levels, gaps = column.occurring()
    return text_verdict(column.name, levels, gaps=gaps, rows=len(column.gaps()))


def worth_sorting(name: str, kind: str, rows: int, low: float, high: float) -> bool:
    """Whether a column of whole numbers or dates could name the rows at all."""
    return high - low >= rows / 10 or kind == "date" or named_as_label(name)


def sorts_target(numbers: np.ndarray, target: np.ndarray) -> bool:
    """Whether these numbers count the rows of a table that was sorted by its target."""
    target = target[np.unique(numbers, return_index=True)[1]]
    steps, shares = np.diff(target), np.unique(target, return_counts=True)[1] / len(target)
    if len(shares) <= len(target) / 5:  # each class is one run, bar a few strays
        return bool(np.count_nonzero(steps) - len(shares) + 1 <= len(target) * (1 - shares @ shares) / 25)
    # Sorted values rise in uneven steps. A precise law, such as a response to a dose, rises in even ones.
    even = len(target) < SKETCHED and np.median(np.abs(np.diff(steps))) < np.median(np.abs(steps)) / 2
    return bool(min((steps > 0).sum(), (steps < 0).sum()) <= len(steps) / 100 and not even)


@dataclass(frozen=True)
class WholeNumbers:
    """A column of whole numbers or dates. `pasted` and `sorts_target` are slow, so they run only if needed."""

    name: str
    kind: str
    present: int
    distinct: int
    low: float
    high: float
    pasted: Callable[[], bool]
    """Whether rows with the same value here are the same in every column."""
    sorts_target: Callable[[], bool]

    def _one_a_row(self) -> bool:
        """A row number may repeat by a rare slip, or where its whole row does."""
        slips = self.present - self.distinct <= self.present / 50
        return self.distinct > max(self.present / 5, 3) and (slips or self.pasted())

    def verdict(self) -> str | None:
        """Why to leave it out, if there is a reason."""
        span, years = self.high - self.low + 1, 1700 <= self.low <= self.high <= 2100
        run = self.distinct >= 30 and span <= 3 * self.distinct and not years
        # R gives the name X to a column that has none.
        named = named_as_label(self.name) or (run and (self.name == "X" or not _words(self.name)))
        evident = named or (self.kind == "date" and self.distinct >= 30)
        # A dose of 1..50 is a run too, so a run with any other name goes only if the table is sorted along it.
        if (evident or run) and self._one_a_row() and (evident or self.sorts_target()):
            return OWN_DATE if self.kind == "date" else ROW_NUMBER
        return IDENTIFIER if self.distinct >= FEWEST_IDENTIFIED and named_as_identifier(self.name) else None


def _whole_reason(
    column: Column, values: np.ndarray, record: Sequence[Column | np.ndarray], target: Column | None
) -> str | None:
    present = np.flatnonzero(values == values)
    ordered = np.sort(values[present])
    if column.kind == "number" and (ordered != np.rint(ordered)).any():
        return None
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])

    def pasted() -> bool:
        order = present[np.argsort(values[present])]
        these, those = order[repeats], order[repeats + 1]
        # A generator, since a column of identifiers is coded only when its values are asked for.
        lines = (line.values if isinstance(line, Column) else line for line in record)
        return all(np.array_equal(line[these], line[those], equal_nan=True) for line in lines)

    def sorts() -> bool:
        return target is None or sorts_target(values[present], target.values[present])

    counts = len(ordered), len(ordered) - len(repeats)
    return WholeNumbers(column.name, column.kind, *counts, ordered[0], ordered[-1], pasted, sorts).verdict()


def number_reasons(
    columns: Sequence[Column],
    numbers: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    texts: Sequence[Column],
    target: Column | None = None,
) -> dict[str, str]:
    """`numbers` holds the columns' values. With no target, any run of whole numbers is a row number."""
    record = [*numbers, *(column for column in (*texts, target) if column is not None)]
    head, reasons = numbers[:, :64], {}
    whole = ((head == np.rint(head)) | np.isnan(head)).all(axis=1) & (np.fmax(-low, high) < 1e30)
    flat, dates = ~(low < high), np.array([column.kind == "date" for column in columns], bool)
    for place in np.flatnonzero(flat | whole | dates).tolist():
        column = columns[place]
        if flat[place]:
            reasons[column.name] = CONSTANT if low[place] == high[place] else EMPTY
        elif worth_sorting(column.name, column.kind, numbers.shape[1], low[place], high[place]) and (
            reason := _whole_reason(column, numbers[place], record, target)
        ):
            reasons[column.name] = reason
    return reasons
