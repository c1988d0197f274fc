"""What cross-validation finds for one model: its training and held-out loss at every value of its dial."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.design.sample import Sample
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.path import Growing, Path
from fhat.validation.losses import Losses

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many steps of it are done, and how many there are."""

PARTS = 10
"""A choice that must not have seen a row is made on the other parts of the held-out rows."""


def silent(doing: str, done: int, steps: int) -> None:
    """Progress that nobody is watching."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each scored row's prediction from the fit that left it out, fold after fold, at one value of the dial."""

    value: float
    values: np.ndarray
    """(rows, 1) predictions, or (rows, classes) probabilities."""
    choice: np.ndarray
    """The class picked. Zeros for a number."""
    fair: np.ndarray
    """As `values`, but with the dial chosen for each row on other rows, so that they are not flattered."""
    truth: np.ndarray
    blocks: np.ndarray

    @property
    def in_order(self) -> bool:
        """With folds in time, whether the rows run in time. Where groups are held out too, they do not."""
        return not (np.diff(self.blocks) < 0).any()


@dataclass(frozen=True, eq=False)
class Curve:
    candidate: Candidate
    values: np.ndarray
    """Stiffest first."""
    df: np.ndarray
    """NaN for a model that has none."""
    train: Losses
    """Each is (values,): the mean loss on the rows that were fitted."""
    sums: Losses
    """Each is (values, blocks): the held-out loss."""
    rows: int
    """How many held-out rows those are."""
    held_out: HeldOut | None = None
    """At the best value, unless the rows are too many to keep."""
    fits: tuple[Growing, ...] = ()
    """For a path that can grow: each fold's, and then the one for all rows."""
    at_cap: bool = False
    """The best value is at an edge of the range, where cost stopped the search."""
    outrun: bool = False
    """The best value is at an edge of the range, but the values beyond it could not have won."""
    cut_short: bool = False
    """The best value is at an edge of the range, and to save work those beyond were judged unlikely to win."""

    @cached_property
    def cv(self) -> Losses:
        """Each is (values,): the mean held-out loss, pooled over the rows."""
        return {name: own.sum(axis=1) / self.rows for name, own in self.sums.items()}

    def fit(self, train: Sample, values: Sequence[float], fold: int = -1) -> Path:
        """The model on a fold's training rows, or by default on all rows, grown from a kept fit if there is one."""
        if self.fits:
            return train.fitting(lambda own: self.fits[fold].grown(own, np.array(values, np.float64)))
        return self.candidate.fit(train, values)

    def bare(self) -> "Curve":
        """Without the predictions and fits that it kept."""
        return Curve(self.candidate, self.values, self.df, self.train, self.sums, self.rows)


def first_best(scores: np.ndarray, scale: float = 0.0) -> np.ndarray:
    """Along the last axis, the first score that is lowest to within rounding. NaN never wins."""
    lowest = np.fmin.reduce(scores, axis=-1, keepdims=True)
    return np.argmax(scores <= lowest * (1 + 1e-9) + 1e-14 * scale, axis=-1)


def parts_of(sizes: np.ndarray) -> np.ndarray:
    """For each block, which of a few equal parts of the held-out rows it is in."""
    return np.minimum((np.cumsum(sizes) - sizes) * PARTS // max(sizes.sum(), 1), PARTS - 1).astype(np.intp)


def others_sums(sums: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """(parts, ...) from (blocks, ...): for each part, the sum over the blocks of all the other parts."""
    return ((parts != np.arange(PARTS)[:, None]) @ sums.reshape(len(sums), -1)).reshape(
        PARTS, *sums.shape[1:]
    )
