"""Rows that sum, average or count other rows.

A label only makes a row a suspect, since it may be a name or a level. Its rows go if the numbers of every one of
them fit, and fit too well for chance.
"""

import math
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from fhat.errors import listing
from fhat.tables.columns.categories import Identifiers
from fhat.tables.columns.cells import Cells, Written
from fhat.tables.columns.levels import taken
from fhat.tables.table import Column, Table

TOTAL = r"(?:grand |sub-?)?(?:total[set]?|totaal|sum|summe|suma|soma|gesamt(?:ergebnis)?|итого|合计|合計)"
_SUM = rf"(?i)^\s*{TOTAL}\b|\btotal\s*$"
_SUMMARY = rf"{_SUM}|^\s*(?:average|avg|mean|count)\b|\b(?:average|avg|mean|count)\W*$"
_MOST_ROWS, _MOST_COLUMNS, _MOST_ROUNDS = 2000, 30, 20


def without_totals(table: Table, cells: Cells) -> Table:
    numbers = [column.values for column in table.columns.values() if column.kind == "number"][:_MOST_COLUMNS]
    suspects = _suspects(table, cells, numbers) if numbers and table.rows > 2 else {}
    # A suspect that is a case spoils the sums for the others, so they are judged again without it.
    for _ in range(_MOST_ROUNDS):
        chances = _chances(numbers, {row: label for label, rows in suspects.items() for row in rows})
        if not (cases := [label for label, rows in suspects.items() if not _summarise(label, rows, chances)]):
            break
        del suspects[max(cases, key=lambda label: len(suspects[label]))]
    if not (totals := sorted({row for label in suspects.keys() - cases for row in suspects[label]})):
        return table
    kept = np.delete(np.arange(table.rows), totals)
    assert table.places.numbers is not None
    return replace(
        table,
        columns={name: taken(column, kept) for name, column in table.columns.items()},
        labels={name: taken(column, kept) for name, column in table.labels.items()},
        rows=len(kept),
        places=replace(table.places, numbers=table.places.numbers[kept]),
        notes=(*table.notes, f"Left out the totals in {listing([table.place(row) for row in totals])}."),
    )


def _summarise(label: str, rows: list[int], chances: dict[int, float]) -> bool:
    """Few cases are called Total, so that word needs less proof."""
    own = [chances[row] for row in rows]
    return max(own) < 1 and math.prod(own) < (0.2 if re.search(_SUM, label) else 0.002)


def _suspects(table: Table, cells: Cells, numbers: list[np.ndarray]) -> dict[str, list[int]]:
    """The rows of each label such as Total, the rows with no label, and a last row with a label of its own."""
    found: dict[str, list[int]] = {}
    for raw in [*cells.labels.values(), *cells.columns.values()][:3]:
        if isinstance(raw, Written):
            codes = (code for code, word in enumerate(raw.words) if re.search(_SUMMARY, word))
            for code in islice(codes, _MOST_ROWS):
                found.setdefault(raw.words[code], []).extend(np.flatnonzero(raw.codes == code).tolist())
        elif not isinstance(raw, Column):
            frame = pl.LazyFrame({"label": raw}).with_row_index()
            for row, label in frame.filter(pl.nth(1).str.contains(_SUMMARY)).collect()[:_MOST_ROWS].rows():
                found.setdefault(label, []).append(row)

    def large(row: int) -> bool:
        """A sum exceeds the terms just above it, which spares most tables the summing."""
        sizes = np.abs([values[max(row - 2, 0) : row + 1] for values in numbers])
        larger = sizes[:, -1] > np.fmax(sizes[:, 0], sizes[:, 1]) if row > 1 else np.zeros(1)
        return 2 * larger.sum() > np.isfinite(sizes[:, -1]).sum()

    first, last = next(iter((table.labels | table.columns).values())), table.rows - 1
    worded = {row for rows in found.values() for row in rows}
    blank = [row for row in np.flatnonzero(first.gaps())[: _MOST_ROWS + 1].tolist() if row not in worded]
    if blank and all(map(large, blank)):
        found[""] = blank
    elif last not in worded and last not in blank and large(last):
        doubles = any(values[last] == 2 * values[last - 1] != 0 for values in numbers)  # 8 sums 1, 1, 2 and 4
        alone = isinstance(first, Identifiers) or (first.values == first.values[last]).sum() == 1
        if alone and not doubles:
            found["\0"] = [last]
    return found if sum(map(len, found.values())) < _MOST_ROWS else {}


def _chances(numbers: list[np.ndarray], labels: dict[int, str]) -> dict[int, float]:
    """For each suspect, how often a case's numbers would fit so well. 1 if they do not fit."""
    if not (rows := sorted(labels)):
        return {}
    own = np.array([values[rows] for values in numbers])
    worded = np.array([re.search(_SUMMARY, labels[row]) is not None for row in rows])
    chances = np.ones(len(rows))
    with np.errstate(all="ignore"):
        spread = np.array([[np.fmax.reduce(values) - np.fmin.reduce(values)] for values in numbers])
        for total, count in np.array([_spans(values, rows) for values in numbers]).transpose(1, 2, 0, 3):
            # A shown total may be the sum of values that were rounded afterwards.
            fits = [(total, np.abs(total) * np.where(worded, 1e-3, 1e-9), np.ones_like(worded))]
            fits += [(total / count, 0.501 * _last_digit(own), worded), (count, 0 * own, worded)]
            for value, slack, allowed in fits:
                agree = (np.abs(own - value) <= slack) & (count > 1) & (value != 0) & allowed
                width = np.maximum(_last_digit(own), 2 * np.abs(own - value))
                chance = np.where(agree, np.minimum(width / spread, 0.99), 1).prod(axis=0)
                # A total may stand beside an average or a year, which do not add up.
                most = (2 * agree.sum(axis=0) > np.isfinite(own).sum(axis=0)) | (worded & (value is total))
                chances = np.where(most, np.minimum(chances, chance), chances)
    return dict(zip(rows, chances.tolist(), strict=True))


def _spans(values: np.ndarray, rows: list[int]) -> np.ndarray:
    """(3, 2, suspects): the sum and count of all the cases, of those above each suspect, and of its own group."""
    cases = np.isfinite(values)
    cases[rows] = False
    running = np.cumsum([np.where(cases, values, 0), cases], axis=1)
    above = running[:, rows]
    runs = np.diff(rows, prepend=-2) > 1  # an average under a sum is about the same group
    groups = np.diff(above[:, runs], prepend=0)[:, np.cumsum(runs) - 1]
    return np.array([np.broadcast_to(running[:, -1:], above.shape), above, groups])


def _last_digit(values: np.ndarray) -> np.ndarray:
    """0.1 for 3.5, and 1 for 300."""
    return 10.0 ** -np.sum([values.round(digits) != values for digits in range(8)], axis=0)
