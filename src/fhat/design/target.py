"""The column to predict, and the task that it sets."""

import numpy as np

from fhat.design.schema import Target, refuse_extremes, refuse_tiny
from fhat.errors import InputError, Keyword, Note, cannot_be
from fhat.tables.columns.levels import spelled
from fhat.tables.table import Column, Table

MOST_CLASSES = 200
MOST_CODES, LARGEST_CODE = 12, 20
_NO_TASK = Note("Leave out ", Keyword("task", bare=True), ".")


def _two_valued(values: np.ndarray, low: float, high: float) -> bool:
    return all(((part == low) | (part == high)).all() for part in (values[:100], values))


def may_be_codes(values: np.ndarray) -> bool:
    """Whether a numeric target holds only a few small whole numbers, each in several rows."""
    if (
        values.min() < -LARGEST_CODE
        or values.max() > LARGEST_CODE
        or any((own != np.rint(own)).any() for own in (values[:100], values))
    ):
        return False
    return len(np.unique(values)) <= min(MOST_CODES, len(values) / 3)


def learn_target(table: Table, column: Column, task: str | None) -> tuple[Target, np.ndarray]:
    """Text, booleans and two-valued numbers are classes, unless `task` says otherwise."""
    if task not in (None, "regression", "classification"):
        raise cannot_be("task", task, 'Use "regression" or "classification".')
    values = column.values
    low, high = values.min(), values.max()
    if not column.coded:
        refuse_extremes(table, [column.name], np.array([max(-low, high)]))
    if low == high:
        only = f'"{column.levels[low]}"' if column.coded else spelled(float(low))
        raise InputError(
            f'The target "{column.name}" is constant: it is {only} in every row used, so there is nothing to '
            "predict. Choose another target, or add rows with other values."
        )
    if column.kind == "date":
        raise InputError(
            f'The target "{column.name}" holds dates. Predict a number instead, such as the days from a start.'
        )
    if task == "regression" and column.kind == "text":
        raise InputError(f'The target "{column.name}" holds text, so it cannot be a regression. ', _NO_TASK)
    if task == "regression" or (task is None and not column.coded and not _two_valued(values, low, high)):
        refuse_tiny([column.name], np.array([high - low]))
        return Target(column.name), values.astype(np.float64)

    if column.coded:
        occurs = np.bincount(values, minlength=len(column.levels)) > 0
        codes = values if occurs.all() else (np.cumsum(occurs, dtype=np.int32) - 1)[values]
        levels = tuple(level for level, kept in zip(column.levels, occurs, strict=True) if kept)
        target = Target(
            column.name,
            "boolean" if column.kind == "boolean" else "whole" if column.whole else "text",
            levels,
        )
    else:
        two = task is None or _two_valued(values, low, high)
        labels, codes = (
            (np.array([low, high]), values == high) if two else np.unique(values, return_inverse=True)
        )
        whole = column.whole and max(-low, high) < 2**53
        target = Target(column.name, "whole" if whole else "number", tuple(map(spelled, labels.tolist())))
    count = len(target.levels)
    remedy = "Merge rare classes, or choose another target." if column.coded else _NO_TASK
    if count > MOST_CLASSES:
        raise InputError(
            f'The target "{column.name}" has too many classes: the limit is {MOST_CLASSES}. ', remedy
        )
    if count > max(20, len(values) / 2):
        raise InputError(
            f'The target "{column.name}" has {count:,} classes in {len(values):,} rows: too few rows of each to '
            "learn from. ",
            remedy,
        )
    return target, codes.astype(np.int32)
