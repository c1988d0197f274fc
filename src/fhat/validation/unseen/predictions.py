"""One model's predictions for rows that it had not seen: those that a comparison kept, or else fresh ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fhat.design.problem import Problem
from fhat.design.rows import Rows, joined
from fhat.models import registry
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.fitted import predict
from fhat.numerics import threads
from fhat.validation.curves import HeldOut
from fhat.validation.splits.folds import HeldFolds
from fhat.validation.splits.order import shuffle_rows
from fhat.validation.splits.plan import Plan, plan

ENOUGH_ROWS = 3000
"""No more folds are fitted once this many rows have been predicted."""
MOST_ROWS = 20_000
"""Of one fold."""


@dataclass(frozen=True, eq=False)
class Unseen:
    truth: np.ndarray
    values: np.ndarray
    """(rows, 1) predictions, or (rows, classes) probabilities."""
    together: np.ndarray | None
    """Labels for rows that may err together. None if all are independent."""
    rows: Rows | None = None
    """Their inputs, unless those are on a cluster."""

    def thinned(self, most: int) -> "Unseen":
        """At even steps, so that every group and time keeps its share."""
        if len(self.truth) <= most:
            return self
        kept = np.arange(most) * len(self.truth) // most
        together = None if self.together is None else self.together[kept]
        return Unseen(
            self.truth[kept], self.values[kept], together, None if self.rows is None else self.rows[kept]
        )


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """All that it takes to try a model on unseen rows. Nothing is fitted until `unseen` is asked for."""

    problem: Problem
    """The training rows, or a draw of them from a cluster."""
    candidate: Candidate
    value: float
    seed: int
    kept: HeldOut | None = None
    plan: Plan | None = None
    grouped: bool = False
    """What a comparison kept, its folds if they were in memory, and whether its blocks may err together."""
    compared: bool = False
    group: str | None = None
    """An input that marks groups, where the folds did not keep them whole."""

    @property
    def counts(self) -> np.ndarray:
        """The rows in each class."""
        return np.bincount(self.problem.rows.target, minlength=self.problem.schema.layout.classes)

    @cached_property
    def unseen(self) -> Unseen:
        kept = self.kept
        if kept is None or not np.array_equal(kept.value, self.value, equal_nan=True):
            return self._refitted()
        rows = None
        if self.plan is not None and not self.problem.schema.layout.classes:
            order = self.plan.order
            rows = self.problem.rows[np.concatenate([order[slice(*test)] for _, test in self.plan.splits])]
        return Unseen(kept.truth, kept.fair, kept.blocks if self.grouped else None, rows)

    def _refitted(self) -> Unseen:
        problem, size = self.problem, len(self.problem.rows)
        dealt = plan(problem, shuffle_rows(problem, self.seed), min(10 if size < 500 else 5, size))
        family = registry.family(self.candidate.family.name)  # not a cluster's form of it
        candidate = replace(self.candidate, family=family)
        folds, dial = HeldFolds(problem, dealt), family.dial
        shape = candidate.shape(folds.smallest, problem.schema.layout)
        value = self.value if dial is None else min(self.value, dial.most(shape))
        sizes = np.array([stop - start for _, (start, stop) in reversed(dealt.splits)])
        latest = range(folds.count)[-np.count_nonzero(np.cumsum(sizes) - sizes < ENOUGH_ROWS) :]

        def answer(fold: int) -> tuple[Rows, np.ndarray]:
            train, test = folds.split(fold)
            rows = test.rows()[np.arange(0, test.size, -(-test.size // MOST_ROWS))]
            return rows, predict(candidate.fit(train, [value]), rows, problem.schema)[0]

        with threads.serial_blas():
            pieces, values = zip(*threads.run(answer, latest, folds.side_by_side), strict=True)
        rows = joined(pieces)
        return Unseen(rows.target, np.concatenate(values), rows.blocks if dealt.grouped else None, rows)
