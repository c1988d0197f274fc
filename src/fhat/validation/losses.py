"""How wrong each prediction is, and those losses summed into blocks."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.errors import InputError, Keyword
from fhat.models.protocol.path import Path, Prediction

TITLES = {"mse": "mean squared error", "brier": "Brier score", "error": "error rate"}
"""The losses, by name. The Brier score is the squared error of the probabilities, summed over the classes."""

Losses = dict[str, np.ndarray]
"""An array for each loss that suits the task, by name."""


def reported(classes: int) -> str:
    """The loss that the answer is given in."""
    return "error" if classes else "mse"


def ranking(rank_by: str | None, classes: int) -> str:
    """The loss that chooses the winner."""
    choices = ("brier", "error") if classes else ("mse",)
    if rank_by not in (None, *choices):
        task = "classes" if classes else "a number"
        listed = " or ".join(f'"{choice}"' for choice in choices)
        raise InputError(
            Keyword("rank_by", rank_by), f" cannot be used to predict {task}. Use {listed}, or leave it out."
        )
    return rank_by or choices[0]


def losses(prediction: Prediction, target: np.ndarray, classes: int) -> Losses:
    """Each is (dial values, rows)."""
    values = prediction.values.T
    if not classes:
        errors = values[0] - target
        errors *= errors
        return {"mse": errors}
    errors = values - (target == np.arange(classes)[:, None, None])
    brier = np.einsum("kvr,kvr->vr", errors, errors)
    return {"error": (target != prediction.choice.T) * 1.0, "brier": brier}


@dataclass(frozen=True, eq=False)
class BlockSums:
    first: int
    sums: Losses
    """Each is (dial values, blocks), for the blocks from `first` on."""
    kept: tuple[tuple[Prediction, Rows], ...] = ()
    """If asked for, the predictions themselves, each beside its rows' targets and blocks."""

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + next(iter(self.sums.values())).shape[1])

    def __add__(self, other: "BlockSums") -> "BlockSums":
        first, stop = min(self.first, other.first), max(self.span.stop, other.span.stop)
        sums = {name: np.zeros((len(own), stop - first)) for name, own in self.sums.items()}
        for part in (self, other):
            for name, own in part.sums.items():
                sums[name][:, part.first - first : part.span.stop - first] += own
        return BlockSums(first, sums, self.kept + other.kept)


def total_loss(path: Path, classes: int, rows: Rows) -> BlockSums:
    """With all of the rows in one block."""
    each = losses(path.predict(rows), rows.target, classes)
    return BlockSums(0, {name: own.sum(axis=1, keepdims=True) for name, own in each.items()})


def block_loss(path: Path, classes: int, rows: Rows, keep: bool = False) -> BlockSums:
    assert rows.blocks is not None
    prediction = path.predict(rows)
    each = losses(prediction, rows.target, classes)
    kept = ((prediction, Rows(rows.numbers[:0], rows.codes[:0], rows.target, False, rows.blocks)),) * keep
    first, count = int(rows.blocks[0]), int(rows.blocks[-1] - rows.blocks[0]) + 1
    bounds = rows.blocks.searchsorted(np.arange(first, first + count + 1))
    filled = bounds[:-1] < bounds[1:]
    if len(starts := bounds[:-1][filled]) == count:
        if count < len(rows):
            each = {name: np.add.reduceat(own, starts, axis=1) for name, own in each.items()}
        return BlockSums(first, each, kept)
    sums = {name: np.zeros((len(own), count)) for name, own in each.items()}
    for name, own in each.items():
        sums[name][:, filled] = np.add.reduceat(own, starts, axis=1)
    return BlockSums(first, sums, kept)
