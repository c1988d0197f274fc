"""The column to predict, and the task that it sets."""

import numpy as np

from fhat.design.schema import Target, refuse_extremes
from fhat.errors import InputError
from fhat.tables.columns.levels import spelled
from fhat.tables.table import Column, Table

MOST_CLASSES = 200


def _two_valued(values: np.ndarray, low: float, high: float) -> bool:
    return all(((part == low) | (part == high)).all() for part in (values[:100], values))


def learn_target(
    table: Table, column: Column, used: np.ndarray | None, task: str | None
) -> tuple[Target, np.ndarray]:
    """Text, booleans and two-valued numbers are classes, unless `task` says otherwise."""
    if task not in (None, "regression", "classification"):
        raise InputError(f'task cannot be "{task}". Use "regression" or "classification".')
    values = column.values if used is None else column.values[used]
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
        raise InputError(
            f'The target "{column.name}" holds text, so it cannot be a regression. Leave out task.'
        )
    if task == "regression" or (task is None and not column.coded and not _two_valued(values, low, high)):
        return Target(column.name), values.astype(np.float64)

    if column.coded:
        occurs = np.bincount(values, minlength=len(column.levels)) > 0
        codes = values if occurs.all() else (np.cumsum(occurs, dtype=np.int32) - 1)[values]
        levels = tuple(level for level, kept in zip(column.levels, occurs, strict=True) if kept)
        target = Target(column.name, "boolean" if column.kind == "boolean" else "text", levels)
    else:
        two = task is None or _two_valued(values, low, high)
        labels, codes = (
            (np.array([low, high]), values == high) if two else np.unique(values, return_inverse=True)
        )
        whole = column.whole and max(-low, high) < 2**53
        target = Target(column.name, "whole" if whole else "number", tuple(map(spelled, labels.tolist())))
    count = len(target.levels)
    if count > MOST_CLASSES or count > max(20, len(values) / 2):
        beyond = (
            f"the limit is {MOST_CLASSES}" if count > MOST_CLASSES else "too few rows of each to learn from"
        )
        remedy = "Merge rare classes, or choose another target." if column.coded else "Leave out task."
        raise InputError(
            f'The target "{column.name}" has {count:,} classes in {len(values):,} rows: {beyond}. {remedy}'
        )
    return target, codes.astype(np.int32)
