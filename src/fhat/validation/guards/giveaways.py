"""Columns that all but give the answer away, such as the target under another name, or the parts of a total."""

import numpy as np

from fhat.design.problem import Problem
from fhat.numerics import threads
from fhat.validation.guards.probe import standardised
from fhat.validation.splits.order import Shuffled

UNEXPLAINED = {"regression": 0.02, "classification": 0.04}
"""A column gives the answer away if, by itself, it leaves less than this share of guessing's error."""
IN_STEP = 0.95
"""The rank correlation of a number that restates the target. One that the target rises and falls along is a cause."""
EXACT = 1e-6
"""The share that a sum or product of columns may leave, which is what rounding does."""
MOST_SUMMED = 200


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), values)


def _alone(lines: np.ndarray, target: np.ndarray, classes: int, ordered: bool) -> np.ndarray:
    """Sort the rows by each line in turn, and see how well each row's neighbour predicts it."""
    tied, orders = ~(np.diff(np.sort(lines)) > 0).all(axis=1), np.empty(lines.shape, np.intp)
    # A stable sort is several times slower, and only ties need it.
    orders[tied], orders[~tied] = np.argsort(lines[tied], kind="stable"), np.argsort(lines[~tied])
    if classes:
        shares = np.bincount(target) / len(target)
        by_chance = len(target) * (1 - shares @ shares)
        changes = np.count_nonzero(np.diff(target[orders], axis=1), axis=1) - np.count_nonzero(shares) + 1
        return (changes < UNEXPLAINED["classification"] * by_chance) & (by_chance >= 10)
    found, ranks = np.zeros(len(orders), bool), _ranks(target)
    for values in (target, ranks * 1.0):  # by ranks, a few huge values cannot decide
        steps = np.diff(values.take(orders), axis=1)
        found |= np.vecdot(steps, steps) / steps.shape[1] < UNEXPLAINED["regression"] * 2 * values.var()
    for place in np.flatnonzero(found & ordered):
        found[place] = abs(np.corrcoef(_ranks(lines[place]), ranks)[0, 1]) > IN_STEP
    return found


def _summed(numbers: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Which columns the target is exactly a weighted sum of."""
    if not 0 < len(numbers) <= min(MOST_SUMMED, len(target) / 2 - 5):
        return np.zeros(len(numbers), bool)
    columns, wanted = standardised(numbers), standardised(target[None])[0]
    slopes = np.linalg.solve(
        columns @ columns.T + 1e-9 * len(target) * np.eye(len(columns)), columns @ wanted
    )
    return (slopes**2 > EXACT) & (np.mean((wanted - slopes @ columns) ** 2) < EXACT)


def giveaways(problem: Problem, shuffled: Shuffled) -> tuple[str, ...]:
    schema, layout = problem.schema, problem.schema.layout
    picked = np.argsort(shuffled.keys) if len(shuffled.keys) < 20_000 else _smallest(shuffled.keys, 20_000)
    if shuffled.unit is not None:  # one row of each unit, or a row's neighbour would be its own copy
        picked = picked[np.sort(np.unique(shuffled.unit[picked], return_index=True)[1])]
    rows = problem.rows[picked[: max(200, min(2000, 10**6 // max(len(schema.features), 1)))]]
    if len(rows) < 20 or len(schema.kinds) < 2:
        return ()
    parts = [(rows.numbers[span], True) for span in threads.spans(layout.numbers, 2**16 // len(rows))]
    parts += [(rows.codes, False)] if layout.levels else []
    found = np.concatenate(
        threads.run(lambda own: _alone(own[0], rows.target, layout.classes, own[1]), parts)
    )
    if not layout.classes:
        rest = np.flatnonzero(~found[: layout.numbers])
        found[rest] = _summed(rows.numbers[rest], rows.target)
        if rows.target.min() > 0:  # a product is a sum of logarithms
            rest = np.flatnonzero(~found[: layout.numbers] & (rows.numbers.min(axis=1) > 0))
            found[rest] = _summed(np.log(rows.numbers[rest]), np.log(rows.target))
    names = {
        own.gaps_of or own.name
        for own, leaks in zip(schema.numbers + schema.texts, found, strict=True)
        if leaks
    }
    return tuple(name for name in schema.kinds if name in names)


def _smallest(keys: np.ndarray, count: int) -> np.ndarray:
    some = np.argpartition(keys, count - 1)[:count]
    return some[np.argsort(keys[some])]
