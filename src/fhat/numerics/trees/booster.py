"""A run of boosting that can be taken further: the rows as bytes, their scores so far, and the trees.

A long table is cut into batches, and each tree learns from one of them. Two batches grow their trees side by
side from the same scores, however many threads there are, so threads change the time and never the trees.
"""

from dataclasses import dataclass, field

import numpy as np

from fhat.numerics import threads
from fhat.numerics.hashing import mix
from fhat.numerics.trees.growing import DRAWS, LAG, SETTINGS, grow, workspace
from fhat.numerics.trees.histograms import CELLS
from fhat.numerics.trees.symmetric import Trees

SMALLEST_BATCH, LARGEST_BATCH = 2**15, 2**19
MOST_SCORES = 2**22
"""Rows x outputs in one batch."""
_WORK = 1e8
"""Roughly the nanoseconds of one call of a kernel, which Ctrl-C must wait for."""

_UNIFORMS = (mix(np.arange(12 * (DRAWS + CELLS), dtype=np.uint64)) >> np.uint64(48)) / 2**16
_NORMALS = (_UNIFORMS.reshape(12, -1).sum(axis=0) - 6).astype(np.float32)
"""A sum of twelve uniform numbers is near enough to normal, and the same on every platform."""


@dataclass(frozen=True)
class Settings:
    """`growing.SETTINGS` explains most of them."""

    loss: int
    seed: int
    tries: int
    again: float
    closer: float
    noise: float
    penalty: float
    depth: int
    rate: float
    """Of the first tree."""
    top_rate: float
    ramp: float
    """The rate rises by its first value over this many trees, until it reaches `top_rate`."""

    def rates(self, first: int, stop: int) -> np.ndarray:
        return np.minimum(self.rate * (1 + np.arange(first, stop) / self.ramp), self.top_rate)

    def tree_cost(self, rows: int, outputs: int) -> float:
        """Roughly the nanoseconds that one tree takes to grow on a batch of this many rows."""
        search = self.tries * (0.5 * rows * self.depth + 40 * self.depth + 10 * 2**self.depth)
        return search + outputs * (2.5 * rows + 8 * 2**self.depth)


def batch_count(rows: int, outputs: int) -> int:
    """One, or an even number. Small batches make noisy leaves, so there are at most four until they grow large."""
    needed = -(-rows // min(LARGEST_BATCH, MOST_SCORES // outputs))
    return max(min(rows // (2 * SMALLEST_BATCH) * 2, 4), needed + needed % 2 if needed > 1 else 1)


@dataclass(eq=False)
class _Batch:
    start: int
    """Its first row."""
    target: np.ndarray
    scores: np.ndarray
    trees: int = 0
    """How many trees the scores hold."""


@dataclass(eq=False)
class Booster:
    settings: Settings
    bins: np.ndarray
    batches: list[_Batch]
    usable: np.ndarray
    ranges: np.ndarray
    trees: Trees = field(init=False)

    def __post_init__(self) -> None:
        self.trees = self._blank(0)
        self._options = np.array(
            [tuple(getattr(self.settings, name) for name in SETTINGS.names or ())], SETTINGS
        )

    @staticmethod
    def of(
        settings: Settings, bins: np.ndarray, keys: np.ndarray, target: np.ndarray, scores: np.ndarray
    ) -> "Booster":
        """`bins` is (columns, rows) with the rows in random order, and `keys` puts its columns in order.

        `scores` is (outputs, rows): where boosting starts from.
        """
        batches = [
            _Batch(
                span.start,
                target[span].astype(np.float32, copy=False),
                scores[:, span].astype(np.float32, "C"),
            )
            for span in threads.spans(len(target), -(-len(target) // batch_count(len(target), len(scores))))
        ]
        ranges = np.stack([bins.min(axis=1), bins.max(axis=1)], axis=1).astype(np.int64)
        order = np.argsort(keys, kind="stable")
        usable = order[ranges[order, 0] < ranges[order, 1]]
        return Booster(
            settings, np.ascontiguousarray(bins), batches, usable if len(usable) else order, ranges
        )

    def grown(self, count: int) -> Trees:
        """The first `count` trees. They are the same whatever was asked for before."""
        if count > len(self.trees):
            done, trees = len(self.trees), self._blank(-(-count // LAG) * LAG)
            for name, old in vars(self.trees).items():
                getattr(trees, name)[:done] = old
            if len(self.batches) == 1:
                self._grow_in_turn(trees, done)
            else:
                for first in range(done, len(trees), LAG):
                    self._grow_abreast(trees, first)
            self.trees = trees
        return self.trees[:count]

    def _blank(self, count: int) -> Trees:
        depth, outputs = self.settings.depth, len(self.batches[0].scores)
        return Trees(
            np.zeros((count, depth), np.int32),
            np.zeros((count, depth), np.uint8),
            np.zeros((count, outputs, 2**depth), np.float32),
        )

    def _grow(self, trees: Trees, batch: _Batch, scores: np.ndarray, first: int, stop: int) -> None:
        given = (
            self.bins,
            batch.start,
            batch.target,
            scores,
            self.usable,
            self.ranges,
            self._options,
            _NORMALS,
        )
        grow(
            *given,
            first,
            self.settings.rates(first, stop),
            trees.columns,
            trees.cuts,
            trees.leaves,
            workspace(scores, len(self.usable)),
        )

    def _grow_in_turn(self, trees: Trees, done: int) -> None:
        (batch,) = self.batches
        at_once = int(_WORK / self.settings.tree_cost(len(batch.target), len(batch.scores)))
        threads.run(
            lambda span: self._grow(trees, batch, batch.scores, done + span.start, done + span.stop),
            threads.spans(len(trees) - done, at_once),
            parallel=False,
        )

    def _grow_abreast(self, trees: Trees, first: int) -> None:
        """Two sets of trees that each take a whole step would overshoot together, so a high rate grows one."""
        sides = 2 if self.settings.top_rate <= 0.5 else 1

        def side(place: int) -> None:
            batch = self.batches[(first // LAG * sides + place) % len(self.batches)]
            trees[batch.trees : first].add(self.bins, batch.scores, batch.start)
            batch.trees, start = first, first + place * LAG // sides
            self._grow(trees, batch, batch.scores.copy(), start, start + LAG // sides)

        threads.run(side, range(sides))
