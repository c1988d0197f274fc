"""Columns that all but give the answer away, such as the target under another name."""

import numpy as np

from fhat.design.problem import Problem
from fhat.validation.splits.order import Shuffled

UNEXPLAINED = {"regression": 0.02, "classification": 0.04}
"""A column gives the answer away if, by itself, it leaves less than this share of guessing's error."""


def giveaways(problem: Problem, shuffled: Shuffled) -> tuple[str, ...]:
    """Sort a sample by each column in turn, and see how well each row's neighbour predicts it."""
    schema, layout = problem.schema, problem.schema.layout
    picked = np.argsort(shuffled.keys) if len(shuffled.keys) < 20_000 else _smallest(shuffled.keys, 20_000)
    if shuffled.unit is not None:  # one row of each unit, or a row's neighbour would be its own copy
        picked = picked[np.sort(np.unique(shuffled.unit[picked], return_index=True)[1])]
    rows = problem.rows[picked[: max(200, min(2000, 10**6 // max(len(schema.features), 1)))]]
    if len(rows) < 20 or len(schema.features) < 2:
        return ()
    orders = np.argsort(np.vstack([rows.numbers, rows.codes]), axis=1, kind="stable")
    if layout.classes:
        shares = np.bincount(rows.target) / len(rows)
        by_chance = len(rows) * (1 - shares @ shares)
        changes = (
            np.count_nonzero(np.diff(rows.target[orders], axis=1), axis=1) - np.count_nonzero(shares) + 1
        )
        found = (changes < UNEXPLAINED["classification"] * by_chance) & (by_chance >= 10)
    else:
        found = np.zeros(len(orders), bool)
        ranks = np.searchsorted(np.sort(rows.target), rows.target)  # a few huge values must not decide
        for values in (rows.target, ranks):
            steps = np.diff(values[orders], axis=1) ** 2
            found |= steps.mean(axis=1) < UNEXPLAINED["regression"] * 2 * values.var()
    names = {
        feature.name for feature, leaks in zip(schema.numbers + schema.texts, found, strict=True) if leaks
    }
    return tuple(feature.name for feature in schema.features if feature.name in names)


def _smallest(keys: np.ndarray, count: int) -> np.ndarray:
    some = np.argpartition(keys, count - 1)[:count]
    return some[np.argsort(keys[some])]
