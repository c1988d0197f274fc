"""How wrong each prediction is, and those losses summed into blocks."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.models.protocol.path import Path, Prediction

REPORTED, BRIER = 0, 1
"""Positions among the losses. The reported one is squared error, or for classes whether the pick is wrong."""


def losses(prediction: Prediction, target: np.ndarray, classes: int) -> np.ndarray:
    """(losses, dial values, rows). The Brier score is the squared error of the probabilities, over all classes."""
    values = prediction.values.T
    if not classes:
        errors = values - target
        errors *= errors
        return errors
    result = np.zeros((2, *values.shape[1:]))
    result[REPORTED] = target != prediction.choice.T
    for label, chances in enumerate(values):
        errors = chances - (target == label)
        errors *= errors
        result[BRIER] += errors
    return result


@dataclass(frozen=True, eq=False)
class BlockSums:
    first: int
    sums: np.ndarray
    """(losses, dial values, blocks), for the blocks from `first` on."""

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + self.sums.shape[2])

    def __add__(self, other: "BlockSums") -> "BlockSums":
        first, stop = min(self.first, other.first), max(self.span.stop, other.span.stop)
        sums = np.zeros((*self.sums.shape[:2], stop - first))
        for part in (self, other):
            sums[:, :, part.first - first : part.span.stop - first] += part.sums
        return BlockSums(first, sums)


def total_loss(path: Path, classes: int, rows: Rows) -> np.ndarray:
    return losses(path.predict(rows), rows.target, classes).sum(axis=2)


def block_loss(path: Path, classes: int, rows: Rows) -> BlockSums:
    assert rows.blocks is not None
    each = losses(path.predict(rows), rows.target, classes)
    first, count = int(rows.blocks[0]), int(rows.blocks[-1] - rows.blocks[0]) + 1
    starts = np.flatnonzero(np.append(True, rows.blocks[1:] != rows.blocks[:-1]))
    if count == len(starts) == len(rows):
        return BlockSums(first, each)
    sums = np.zeros((*each.shape[:2], count))
    sums[:, :, rows.blocks[starts] - first] = np.add.reduceat(each, starts, axis=2)
    return BlockSums(first, sums)
