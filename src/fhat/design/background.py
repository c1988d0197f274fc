"""What contributions are measured against, in a form that holds no training row.

Stand-ins take the rows' place. A number that few rows share is averaged with its neighbours. The rows are then cut
into groups of similar ones, and within a group each column is shuffled by itself. So every column keeps its spread,
and columns that go together still do, but no row's own numbers are left, nor the link between its values.
"""

from dataclasses import dataclass, replace

import numpy as np

from fhat.design.recipe import recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held
from fhat.numerics.hashing import mix

STAND_INS = 256
MOST_GROUPS, FEWEST_IN_GROUP = 16, 16
SHARED = 3
"""The fewest rows that a stand-in's number stands for."""


@dataclass(frozen=True, eq=False)
class Orders:
    """The stand-ins whose random orders give sampled contributions, and their weights."""

    donors: np.ndarray
    shares: np.ndarray
    correction: np.ndarray
    """(1 or classes, inputs), to add to every row's."""


@dataclass(frozen=True, eq=False)
class Background:
    base: np.ndarray
    """(1 or classes,): the average prediction for the training rows."""
    averages: tuple[np.ndarray, ...]
    """For each part of the model, what its exact contributions need. Empty for a part that has none."""
    sampled_base: np.ndarray
    """What the other parts add to `base`."""
    numbers: np.ndarray
    codes: np.ndarray
    """The stand-ins' columns. There are no stand-ins if every part is exact."""
    keys: np.ndarray
    """(inputs,) uint64, from what each input holds. Random orders follow from these, and not from its place."""
    orders: Orders | None = None
    """None if none are needed, or if they are yet to be chosen."""

    @property
    def stand_ins(self) -> Rows:
        gappy = bool(np.isnan(self.numbers).any())
        return Rows(self.numbers, self.codes, np.zeros(self.numbers.shape[1]), gappy)


def blurred(rows: Rows) -> Rows:
    """Each column's rare numbers are sorted into short runs, and become their run's mean."""
    numbers = rows.numbers.copy()
    for line in numbers:
        _, places, counts = np.unique(line, return_inverse=True, return_counts=True)
        rare = np.flatnonzero((counts[places] < SHARED) & ~np.isnan(line))
        rare = rare[np.argsort(line[rare], kind="stable")]
        if len(rare) >= SHARED:
            runs = np.minimum(np.arange(len(rare)) // SHARED, len(rare) // SHARED - 1)
            line[rare] = (np.bincount(runs, line[rare]) / np.bincount(runs))[runs]
        elif len(rare):
            line[rare] = np.nanmean(line)
    return replace(rows, numbers=numbers)


def _groups(rows: Rows, layout: Layout, predictions: np.ndarray) -> list[np.ndarray]:
    """Halve the rows again and again, across the direction in which they and their predictions vary most."""
    columns = recipe_of(Held([rows], layout)).standardised(rows)
    spread = predictions.var(axis=0).sum()
    weight = np.sqrt(len(columns) / 2 / spread) if spread > 1e-24 * np.mean(predictions**2) else 0.0
    points, groups = np.vstack([columns, weight * predictions.T]), [np.arange(len(rows))]
    while len(groups) < MOST_GROUPS and len(groups[0]) >= 2 * FEWEST_IN_GROUP:
        halves: list[np.ndarray] = []
        for group in groups:
            centred = points[:, group] - points[:, group].mean(axis=1, keepdims=True)
            along = centred[:, 0] @ centred
            for _ in range(4):  # power iteration
                along = (centred @ along) @ centred
                along /= np.abs(along).max() or 1.0
            halves += map(np.sort, np.array_split(group[np.argsort(along.round(6), kind="stable")], 2)[::-1])
        groups = sorted(halves, key=len)
    return groups


def _ranks(rows: Rows) -> list[np.ndarray]:
    """For each input, whole numbers that order its values. Levels go by the row in which each is first met."""
    ranks = [np.unique(values, return_inverse=True)[1] for values in rows.numbers]
    for codes in rows.codes:
        _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        ranks.append(firsts[places])
    return ranks


def stand_ins(rows: Rows, layout: Layout, predictions: np.ndarray) -> tuple[Rows, np.ndarray]:
    """From rows in a random order. Also a key for each input. Neighbouring stand-ins are from different groups."""
    groups, ranks = _groups(rows, layout, predictions), np.array(_ranks(rows))
    keys = mix(ranks.astype(np.uint64) + mix(np.arange(len(rows), dtype=np.uint64))).sum(axis=1)
    donors, turns = [], []
    for number, group in enumerate(groups):
        count = len(group) if len(rows) <= STAND_INS else STAND_INS // len(groups)
        rising = group[np.argsort(ranks[:, group], axis=1, kind="stable")]
        # Even steps through each column. They start elsewhere in each group, so that rare values get their share.
        steps = (np.arange(count) + (number + 0.5) / len(groups)) * len(group) / count
        salts = mix(np.arange(count, dtype=np.uint64) + np.uint64(number * STAND_INS))
        donors.append(
            np.take_along_axis(rising, steps.astype(int)[np.argsort(mix(keys[:, None] + salts))], 1)
        )
        turns.append(np.arange(count))
    taken = np.concatenate(donors, axis=1)[:, np.argsort(np.concatenate(turns), kind="stable")]
    numbers = np.take_along_axis(rows.numbers, taken[: layout.numbers], 1)
    codes = np.take_along_axis(rows.codes, taken[layout.numbers :], 1)
    return Rows(
        np.ascontiguousarray(numbers), np.ascontiguousarray(codes), np.zeros(taken.shape[1]), rows.gappy
    ), keys
