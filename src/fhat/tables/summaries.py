"""Rows that sum, average or count the rows above them, and are not called totals."""

import re
from collections.abc import Sequence

import numpy as np

from fhat.tables.table import Column

_LABEL = re.compile(r"^(?:average|avg|mean|count)\b|\b(?:average|avg|mean|count)\W*$|^n\W*$", re.IGNORECASE)
_MOST_ROWS = 2000


def summary_rows(leading: Sequence[Column], numbers: Sequence[np.ndarray]) -> list[int]:
    """A gap or a word such as Average in a `leading` column makes a row a suspect. Its numbers decide."""
    labelled = _labelled(leading)
    suspects = sorted({*labelled, *_unlabelled(leading, numbers)})
    if not suspects or not numbers:
        return []
    # Sums and counts from the top down to each suspect, and of the summaries among those rows.
    above = np.array([_running(values, suspects) for values in numbers]).transpose(2, 1, 0)
    left_out = start = run = np.zeros((2, len(numbers)))
    found: dict[int, int] = {}
    with np.errstate(all="ignore"):
        for row, reached in zip(suspects, above, strict=True):
            whole = reached - left_out
            own, before = np.array([values[[row, row - 1]] for values in numbers]).T
            latest = run if row - 1 in found else whole - start  # an average may stand under a sum
            if agreeing := max(_agreeing(own, before, span, row in labelled) for span in (latest, whole)):
                found[row], start, run = agreeing, whole, latest
                left_out = left_out + np.array([np.where(np.isfinite(own), own, 0), np.isfinite(own)])
    # Where the word is just a level, a few of its rows will agree by chance, and so may one number alone.
    if len(labelled & found.keys()) <= 0.7 * len(labelled):
        found = {row: count for row, count in found.items() if row not in labelled}
    return list(found) if sum(found.values()) > 1 else []


def _labelled(leading: Sequence[Column]) -> set[int]:
    rows: set[int] = set()
    for column in leading:
        if column.coded and not column.crowded:
            codes = [code for code, level in enumerate(column.levels) if _LABEL.search(level)]
            if codes and len(own := np.flatnonzero(np.isin(column.values, codes))) < _MOST_ROWS:
                rows.update(own.tolist())
    return rows


def _unlabelled(leading: Sequence[Column], numbers: Sequence[np.ndarray]) -> list[int]:
    """A sum exceeds the terms just above it, which spares most tables the summing."""
    rows: set[int] = set()
    for column in leading:
        gaps = np.flatnonzero(column.gaps()[2:]) + 2
        if 0 < len(gaps) < _MOST_ROWS and numbers:
            own, last, other = (np.abs([values[gaps - up] for values in numbers]) for up in range(3))
            larger = (own > np.fmax(last, other)).sum(axis=0)
            rows.update(gaps[2 * larger > np.isfinite(own).sum(axis=0)].tolist())
    return list(rows)


def _running(values: np.ndarray, rows: list[int]) -> np.ndarray:
    there = np.isfinite(values)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array(
            [np.append(0, np.cumsum(terms))[rows] for terms in (np.where(there, values, 0), there)]
        )


def _agreeing(own: np.ndarray, before: np.ndarray, span: np.ndarray, labelled: bool) -> int:
    """How many of a row's numbers summarise a span of rows, or 0 if too few do."""
    total, count = span
    filled, several = np.isfinite(own).sum(), count > 1
    sums = (several & (total != 0) & (np.abs(own - total) <= 1e-3 * np.abs(total))).sum()
    if 2 * sums > filled:
        return int(sums)
    mean = total / count
    means = np.abs(own - mean) <= 1e-3 * np.abs(mean)
    for places in (1, 2, 3):
        means |= own == mean.round(places)
    # A row that repeats the one above may equal the mean too.
    fits = max((means & several).sum(), ((own == count) & several).sum()) == filled and (own != before).any()
    return int(filled) if labelled and fits else 0
