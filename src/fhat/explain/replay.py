"""One model at one setting, fitted again fold by fold, to see what it does with rows that it has not met.

What the comparison kept is used as it is, and the rest is worked out on demand.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fhat.design.problem import Problem
from fhat.design.rows import Rows
from fhat.design.schema import Schema
from fhat.models.blend import Blended
from fhat.models.protocol.fitted import predict
from fhat.models.protocol.path import Path
from fhat.numerics import threads
from fhat.validation.curves import Curve
from fhat.validation.splits.folds import HeldFolds
from fhat.validation.splits.order import shuffle_rows
from fhat.validation.splits.plan import Plan, plan

MOST_FOLDS = 30
"""With more folds than this, as in leave-one-out, what needs many refits uses ten folds instead."""
FIT_BUDGET, FEWEST_FOLDS = 1e9, 0.29
"""The nanoseconds for the refits behind one answer, and the share of the folds that is used whatever they cost."""
FEWEST_BLOCKS = 50
"""Independent sets of rows that an interval should rest on."""


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Each scored row's prediction, from the fit that left it out."""

    positions: np.ndarray
    """Where each row stands in the table, from 0."""
    truth: np.ndarray
    values: np.ndarray
    """(rows, 1) predictions, or (rows, classes) probabilities."""
    choice: np.ndarray


@dataclass(frozen=True, eq=False)
class Replay:
    problem: Problem
    plan: Plan
    curve: Curve
    value: float
    """The dial's value; NaN for a model with no dial."""
    loss: str
    """The name of the loss that the comparison ranked by."""
    seed: int
    final: Path | None = None
    """The fit to all rows, if there is one already."""

    @property
    def schema(self) -> Schema:
        return self.problem.schema

    @cached_property
    def folds(self) -> HeldFolds:
        return HeldFolds(self.problem, self.plan)

    @cached_property
    def path(self) -> Path:
        with threads.serial_blas():
            return self.final or self.curve.fit(self.folds.whole, [self.value])

    @cached_property
    def coarse(self) -> "Replay":
        if len(self.plan.splits) <= MOST_FOLDS:
            return self
        return replace(
            self,
            plan=plan(self.problem, shuffle_rows(self.problem, self.seed), 10),
            curve=self.curve.bare(),
        )

    @property
    def iterates(self) -> bool:
        return self.curve.candidate.family.iterates

    def prime(self, values: np.ndarray | list[float], fits: int) -> None:
        """Before several iterative fits at these values, fit all rows once, to give each of them a warm start."""
        if fits > 3 and self.iterates and not self.curve.fits:
            key = (Replay, np.array(values, float).tobytes())
            self.folds.whole.remember(key, lambda: self.curve.candidate.fit(self.folds.whole, values))

    def fit(self, fold: int) -> Path:
        path = self._fits.get(fold) or self.curve.fit(self.folds.split(fold)[0], [self.value], fold)
        if self.curve.candidate.family.costly:
            self._fits[fold] = path
        return path

    @cached_property
    def _fits(self) -> dict[int, Path]:
        return {}

    def affordable(self, fits: int) -> int:
        """How many held-out rows the budget allows, if each fold that is used takes this many fresh fits."""
        share = max(FIT_BUDGET / (fits * self.folds.count * self.fit_cost), FEWEST_FOLDS)
        return max(int(min(share, 1) * len(self.plan.order)), 1)

    def held_out(self, most: int) -> dict[int, Rows]:
        """About `most` held-out rows, by fold, from as few folds as will do: the last, and so the latest.

        Rows are taken at even steps through a fold, so that all of its groups or times are among them.
        """
        tests: dict[int, range] = {}
        blocks: set[int] = set()
        for fold in reversed(range(self.folds.count)):
            if sum(map(len, tests.values())) < most or len(blocks) < FEWEST_BLOCKS:
                tests[fold] = span = range(*self.plan.splits[fold][1])
                blocks.update(np.flatnonzero(np.bincount(self.plan.blocks[span.start : span.stop])).tolist())
        # In whole numbers, since a fractional step can round to one row past the fold's end.
        total = max(sum(map(len, tests.values())), most)
        return {
            fold: self.folds.rows[at.start + np.arange(0, len(at) * most, total) // most]
            for fold, at in tests.items()
        }

    def some_rows(self, most: int) -> Rows:
        """A sample that does not depend on the table's order."""
        size = len(self.plan.order)
        return self.problem.rows[
            self.plan.order[np.random.default_rng(self.seed).choice(size, min(size, most), replace=False)]
        ]

    @cached_property
    def out_of_fold(self) -> OutOfFold:
        folds = self.folds
        tests = [slice(*test) for _, test in folds.splits]

        def answer(fold: int) -> tuple[np.ndarray, np.ndarray]:
            return predict(self.fit(fold), folds.rows[tests[fold]], self.schema)

        if (kept := self.curve.held_out) is not None and np.array_equal(
            kept.value, self.value, equal_nan=True
        ):
            answers = [(kept.values, kept.choice)]
        else:
            with threads.serial_blas():
                self.prime([self.value], folds.count)
                answers = threads.run(answer, range(folds.count), folds.side_by_side)
        values, choices = zip(*answers, strict=True)
        scored = np.concatenate([self.plan.order[test] for test in tests])
        positions = scored if self.problem.positions is None else self.problem.positions[scored]
        return OutOfFold(
            positions, self.problem.rows.target[scored], np.concatenate(values), np.concatenate(choices)
        )

    @cached_property
    def cost(self) -> float:
        """Roughly the nanoseconds that one prediction takes. Sample sizes follow this, not a clock."""
        return self.path.cost(self.schema.layout)

    @property
    def fit_cost(self) -> float:
        """Roughly the nanoseconds of one fresh fit. A blend's is its members'."""
        candidate, rows, layout = self.curve.candidate, len(self.plan.order), self.schema.layout
        members = (
            [own.candidate for own in candidate.shares] if isinstance(candidate, Blended) else [candidate]
        )
        return sum(own.family.cost(own.shape(rows, layout)) for own in members)

    @property
    def place(self) -> int:
        """Where the dial's value stands on the curve."""
        return int(np.argmax(self.curve.values == self.value))
