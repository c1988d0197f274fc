"""Which columns say nothing about a new row: row numbers, identifiers, free text and constants.

In a table sorted by its target, such a column gives the answer away. No test here looks at the rows' order.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fhat.tables.table import Column

MOST_LEVELS = 500

EMPTY = "it is empty"
CONSTANT = "every row has the same value"
ROW_NUMBER = "it is a row number or an identifier: each row has its own whole number"
OWN_VALUE = "nearly every row has its own value"
OWN_DATE = (
    "each row has its own date, which works like a row number; if the rows run in time, name it in time="
)
IDENTIFIER = "it is an identifier that several rows share"
FREE_TEXT = "it is free text"
LABEL = "it only names the rows"

_IDENTIFIES = {"id", "ids", "uuid", "guid", "key", "identifier", "rowid", "userid", "rownames", "rowname"}
_SUBJECTS = {"subject", "patient", "person", "participant", "customer", "user", "respondent", "student"}
_COUNTS = {"row", "rownum", "rownumber", "rowno", "index", "idx", "obs", "observation", "record", "case"}
_COUNTS |= {"no", "nr", "num", "number", "serial", "sno", "sample", "unnamed", "line", "#"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def named_as_identifier(name: str) -> bool:
    words = _words(name)
    if words and words[0] in _SUBJECTS and set(words[1:]) <= {"no", "nr", "number", "code", "name"}:
        return True
    return bool(words) and (words[-1] in _IDENTIFIES or words[0] == "id")


def named_as_label(name: str) -> bool:
    words = _words(name)
    return named_as_identifier(name) or (bool(words) and set(words) <= _COUNTS | {"s", "sr", "sl"})


def text_verdict(name: str, levels: Sequence[str], rows: int, gaps: int) -> str | None:
    """Why to leave out a text column in which these levels occur, if there is a reason."""
    count, present = len(levels), rows - gaps
    if not count or (count == 1 and not gaps):
        return CONSTANT if count else EMPTY
    if 15 <= count < present and named_as_identifier(name):
        return IDENTIFIER
    if count == rows > 4 or count >= max(present / 2, 15):
        return OWN_VALUE
    if count >= max(present / 10, 30) and np.mean([level.count(" ") for level in levels]) >= 5:
        return FREE_TEXT
    if count > MOST_LEVELS:
        return f"it has {count:,} different values, and the limit is {MOST_LEVELS}"
    return None


def text_reason(column: Column, used: np.ndarray | None = None) -> str | None:
    levels, gaps = column.occurring(used)
    return text_verdict(column.name, levels, gaps=gaps, rows=len(column.gaps() if used is None else used))


def worth_sorting(name: str, kind: str, rows: int, low: float, high: float) -> bool:
    """Whether a column of whole numbers or dates could name the rows at all."""
    return high - low >= rows / 10 or kind == "date" or named_as_label(name)


def whole_verdict(
    name: str, kind: str, present: int, distinct: int, low: float, high: float, pasted: Callable[[], bool]
) -> str | None:
    """Why to leave out a column of whole numbers or dates, if there is a reason.

    A row number may repeat by a rare slip, or where its whole record does, which `pasted` tells.
    """
    # n whole numbers drawn from a range R have at least n^2 / 2R repeats on average, and none with chance e^-that.
    slips = present - distinct if present - distinct <= present / 50 else None
    crowded = distinct**2 / (2 * (high - low + 1)) > 7 + 5 * (slips or 0) and not 1700 <= low <= high <= 2100
    suspect = named_as_label(name) or (distinct >= 30 and (crowded or kind == "date"))
    if suspect and distinct > max(present / 5, 3) and (slips is not None or pasted()):
        return OWN_DATE if kind == "date" else ROW_NUMBER
    return IDENTIFIER if distinct >= 15 and named_as_identifier(name) else None


def _whole_reason(
    column: Column, values: np.ndarray, record: Callable[[], Iterable[np.ndarray]]
) -> str | None:
    present = np.flatnonzero(values == values)
    ordered = np.sort(values[present])
    if column.kind == "number" and (ordered != np.rint(ordered)).any():
        return None
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])

    def pasted() -> bool:
        order = present[np.argsort(values[present])]
        these, those = order[repeats], order[repeats + 1]
        return all(np.array_equal(line[these], line[those], equal_nan=True) for line in record())

    distinct = len(ordered) - len(repeats)
    return whole_verdict(column.name, column.kind, len(ordered), distinct, ordered[0], ordered[-1], pasted)


def number_reasons(
    columns: Sequence[Column],
    numbers: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    others: Sequence[Column],
    used: np.ndarray | None = None,
) -> dict[str, str]:
    """`numbers` holds the columns' `used` rows, and `others` the rest of each record."""

    def record() -> Iterator[np.ndarray]:
        yield from numbers
        yield from (other.values if used is None else other.values[used] for other in others)

    head, reasons = numbers[:, :64], {}
    whole = ((head == np.rint(head)) | np.isnan(head)).all(axis=1) & (np.fmax(-low, high) < 1e30)
    for place, column in enumerate(columns):
        if not low[place] < high[place]:
            reasons[column.name] = CONSTANT if low[place] == high[place] else EMPTY
        elif (
            (whole[place] or column.kind == "date")
            and worth_sorting(column.name, column.kind, numbers.shape[1], low[place], high[place])
            and (reason := _whole_reason(column, numbers[place], record))
        ):
            reasons[column.name] = reason
    return reasons
