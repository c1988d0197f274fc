"""The order in which rows are dealt out, to folds or to a holdout."""

from dataclasses import dataclass

import numpy as np

from fhat.design.problem import Problem
from fhat.validation.splits.duplicates import units
from fhat.validation.splits.keys import keys_of, summed_by


@dataclass(frozen=True, eq=False)
class Shuffled:
    """The rows, shuffled, in units that must stay whole: a group, or a row with its copies."""

    keys: np.ndarray
    """For each row. Sorting by them shuffles the rows."""
    by_key: np.ndarray
    """The rows in that order."""
    unit: np.ndarray | None
    """Each row's unit, or None if each row is its own."""
    unit_keys: np.ndarray
    order: np.ndarray
    """The units class by class, so that dealing them out in turn gives each fold its share of every class."""
    copies: int
    """How many rows repeat another, more than by chance."""

    def turns(self) -> np.ndarray:
        """For each row, when its unit is dealt."""
        turn = np.empty(len(self.order), np.int64)
        turn[self.order] = np.arange(len(turn))
        return turn if self.unit is None else turn[self.unit]


def shuffle_rows(problem: Problem, seed: int) -> Shuffled:
    keys, rows, classes = keys_of(problem, seed), problem.rows, problem.schema.layout.classes
    if problem.times is None:
        unit, copies = units(rows, keys.record, keys.shuffle, problem.groups)
    else:  # a copy has the same time, and equal times stay together
        unit, copies = problem.groups, 0
    unit_keys = keys.shuffle if unit is None else summed_by(unit, keys.shuffle)
    order = by_key = np.argsort(keys.shuffle)
    if unit is not None:
        order = np.argsort(unit_keys)
        order = order[np.argsort(-np.bincount(unit)[order], kind="stable")]
    if classes:
        rarity = np.lexsort((summed_by(rows.target, keys.shuffle), np.bincount(rows.target)))
        rank = np.argsort(rarity).astype(np.int16)[rows.target]
        if unit is not None:  # a unit counts as the rarest class in it
            rank, by_row = np.full(len(unit_keys), classes, np.int16), rank
            np.minimum.at(rank, unit, by_row)
        order = order[np.argsort(rank[order], kind="stable")]
    return Shuffled(keys.shuffle, by_key, unit, unit_keys, order, copies)
