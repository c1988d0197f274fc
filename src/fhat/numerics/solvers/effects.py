"""The objective of logistic regression where text columns have many levels, for several penalties at once.

A level's effect is looked up by its code, so a pass costs rows x classes however many levels there are. Unknowns
are (classes, columns): the dense columns, and then each text column's levels. Every column's effects sum to 0
over the classes, and a text column's sum to 0 over its levels too, as they do at the minimum.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.softmax import softmax


@kernel
def _exchange(effects: np.ndarray, places: np.ndarray, scores: np.ndarray, back: bool) -> None:
    """Add the effects at each row's (text columns, rows) places to its (lines, rows) scores, or the other way."""
    for line in range(len(scores)):
        table, own = effects[line], scores[line]
        for column in range(len(places)):
            place = places[column]
            if back:
                for row in range(len(own)):
                    table[place[row]] += own[row]
            else:
                for row in range(len(own)):
                    own[row] += table[place[row]]


def _expected(effects: np.ndarray, matrix: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(settings, 1 + unknowns): the sum of log(sum(exp(scores))), then each column's sum weighted by each chance."""
    found = np.zeros((len(effects), 1 + effects[0].size))
    scores = np.empty((effects.shape[1], matrix.shape[1]))
    places = places.astype(np.uint32, order="C")
    for own, line in zip(effects, found, strict=True):  # one setting's scores stay in the cache
        sums = line[1:].reshape(own.shape)
        np.matmul(own[:, : len(matrix)], matrix, out=scores)
        _exchange(np.require(own, requirements=["C", "A", "W"]), places, scores, False)
        line[:1] = softmax(scores[:, None])
        sums[:, : len(matrix)] = scores @ matrix.T
        _exchange(sums, places, scores, True)
    return found


@dataclass
class Effects:
    """-log-likelihood + sum_j penalties_j |b_j|^2 / 2. The first dense column is ones, and the rest are whitened."""

    scan: Callable[[Callable[[np.ndarray, np.ndarray], np.ndarray]], Any]
    """Sums function(dense columns, places) over the training rows, a piece at a time."""
    observed: np.ndarray
    """(classes, columns): each column's sum in each class. Every level occurs."""
    spans: list[slice]
    """Each text column's levels."""
    penalties: np.ndarray  # (settings, columns)

    def __post_init__(self) -> None:
        self.counts = self.observed[:, 0]
        self.rounding, self.hessian_price = 1e-13 * self.counts.sum(), np.inf
        self.weights = np.empty((len(self.penalties), *self.observed.shape))

    def slope(self, points: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        summed = self.scan(partial(_expected, effects := points.reshape(len(points), *self.observed.shape)))
        self.weights[which] = summed[:, 1:].reshape(effects.shape)
        self.weights[which, :, : self.spans[0].start] = self.counts[:, None]
        gradient, observed = (
            (effects * self.penalties[which, None, :]).reshape(points.shape),
            self.observed.ravel(),
        )
        value = summed[:, 0] - points @ observed + np.vecdot(gradient, points) / 2
        gradient += summed[:, 1:]
        gradient -= observed
        return value, gradient

    def hessian(self, points: np.ndarray, which: np.ndarray) -> np.ndarray:
        raise AssertionError("its price is infinite")

    def rough_solve(self, vectors: np.ndarray, which: np.ndarray) -> np.ndarray:
        """As if each column had the Hessian diag(w + penalty) - w w' / sum(w), for its expected counts w.

        The levels also share that Hessian with the intercepts, which are eliminated first and put back last.
        """
        solved = vectors.reshape(len(vectors), *self.observed.shape).copy()
        for own, setting in zip(solved, which, strict=True):
            weights, levels = self.weights[setting], slice(self.spans[0].start, None)
            tables, totals = weights[:, levels], weights[:, levels].sum(axis=0)
            shift = own[:, 0] / self.counts
            own[:, levels] -= tables * (shift[:, None] - shift @ tables / totals)
            curvatures = weights + self.penalties[setting]
            own /= curvatures
            shares = weights / curvatures
            own -= shares * (own.sum(axis=0) / shares.sum(axis=0))
            moved = tables * own[:, levels]
            own[:, 0] -= (moved.sum(axis=1) - tables @ (moved.sum(axis=0) / totals)) / self.counts
        return self.centred(solved).reshape(vectors.shape)

    def centred(self, effects: np.ndarray) -> np.ndarray:
        """In place, move each text column's mean effect into the intercept, which changes no score."""
        for span in self.spans:
            effects[:, :, span] -= (means := effects[:, :, span].mean(axis=2, keepdims=True))
            effects[:, :, :1] += means
        return effects
