"""Numbers such as -99 and 9999, which often stand for a missing value and sometimes for themselves."""

from collections.abc import Sequence

import numpy as np

from fhat.errors import Keyword, counted, listing
from fhat.tables.columns.cells import Cells
from fhat.tables.columns.levels import spelled
from fhat.tables.columns.refusals import ColumnError
from fhat.tables.columns.spellings import number
from fhat.tables.table import Column
from fhat.tables.wording import cited

_NINES = {-9.0} | {
    float(sign + "9" * size + end) for sign in "+-" for size in range(2, 11) for end in ("", ".9", ".99")
}
_SEARCHED_ROWS = 5000
"""Evenly spaced. A pass over every row would take as long as fitting a line to them."""


def refuse_codes(cells: Cells, columns: Sequence[Column], real: Sequence[str]) -> None:
    """`real` are the numbers that the user vouches for."""
    if not columns or not cells.rows or "all" in real:
        return
    sample = np.array([column.values[:: cells.rows // _SEARCHED_ROWS + 1] for column in columns])
    ends = zip(np.fmin.reduce(sample, axis=1).tolist(), np.fmax.reduce(sample, axis=1).tolist(), strict=True)
    for column, own, (low, high) in zip(columns, sample, ends, strict=True):
        for end in {low, high} if low in _NINES or high in _NINES or low <= -50 else ():
            vouched = any(number(word)[0] == end for word in real)
            if not vouched and _is_code(own, end) and _is_code(column.values, end):
                rows = np.flatnonzero(np.abs(column.values - end) <= 2)
                codes = [spelled(code) for code in np.unique(column.values[rows]).tolist()]
                raise ColumnError(
                    f"Column {cited(column.name)} has {listing(codes)} in {counted(len(rows), 'row')}, from "
                    f"{cells.places.name(rows[0])} of {cells.source}, and far from its other values. If that marks a "
                    "missing value, say so with ",
                    *(
                        Keyword("missing_words", codes),
                        ". If it is real, use ",
                        Keyword("not_missing", codes),
                        ".",
                    ),
                )


def _is_code(values: np.ndarray, end: float) -> bool:
    """Whether the least or greatest value repeats, and lies far out. Codes come in runs, as 97, 98 and 99 do."""
    if not (end in _NINES or (end <= -50 and end.is_integer())) or (values == end).sum() < 2:
        return False
    rest = values[np.abs(values - end) > 2]
    if not len(rest) or not (spread := np.ptp(rest)):
        return False
    gap, alone_below_zero = np.abs(rest - end).min(), end < 0 <= rest.min()
    return (alone_below_zero or gap > 2 * spread) if end in _NINES else (alone_below_zero and gap > spread)
