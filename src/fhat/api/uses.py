"""A model's intervals and contributions. What they need of the training rows is worked out once, and saved."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.design.background import Background
from fhat.design.decision import class_place
from fhat.design.draw import draw
from fhat.design.problem import Problem
from fhat.design.rows import Rows
from fhat.design.sample import Held
from fhat.errors import InputError
from fhat.explain.contributions import Explainer, background_of
from fhat.explain.reasons import Reasons
from fhat.inference import tables
from fhat.inference.scatter import uneven_scatter
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.misses import Misses
from fhat.models.protocol.record import Coefficients, Record
from fhat.numerics import threads

if TYPE_CHECKING:
    from fhat.validation.unseen.predictions import Rehearsal

Columns = dict[str, Any]
CHECKED_ROWS = 20_000


def _lacks(what: str) -> InputError:
    return InputError(
        f"This model has no {what}: it was saved by an earlier release, or fitted on a cluster or on very few rows. "
        "A model from a new comparison has them."
    )


@dataclass(frozen=True, eq=False)
class Uses:
    fitted: Fitted
    record: Record
    rehearsal: "Rehearsal | None" = None
    training: Problem | None = None

    @property
    def _rows(self) -> Rows | None:
        """The training rows, or a draw of them from a cluster."""
        problem = self.training or (self.rehearsal.problem if self.rehearsal else None)
        return None if problem is None else problem.rows

    @property
    def _tested(self) -> Coefficients | None:
        """The coefficients, if they give confidence intervals."""
        found = self.record.coefficients
        return None if found is None or found.withheld or found.band is None else found

    @property
    def _by_formula(self) -> bool:
        """A model with tests, such as least squares, has classical prediction intervals if it is from `fit`."""
        compared = self.fitted.misses is not None or (self.rehearsal is not None and self.rehearsal.compared)
        return self._tested is not None and not compared

    @cached_property
    def misses(self) -> Misses | None:
        from fhat.validation.unseen.misses import misses_of, possible_values

        layout, rehearsal, rows = self.fitted.schema.layout, self.rehearsal, self._rows
        if rehearsal is None or rows is None or layout.classes or self._by_formula:
            return self.fitted.misses
        try:
            unseen = rehearsal.unseen
        except InputError:  # too few rows to hold any out
            return None
        with threads.serial_blas():
            return misses_of(unseen, layout, possible_values(rows.target), rehearsal.seed)

    @cached_property
    def uneven(self) -> str:
        layout, rows, found = self.fitted.schema.layout, self._rows, self._tested
        if rows is None or found is None or layout.classes or not self._by_formula:
            return self.fitted.uneven
        return uneven_scatter(self.fitted, found, draw(Held([rows], layout), CHECKED_ROWS, 0))

    @cached_property
    def background(self) -> Background | None:
        if (rows := self._rows) is None:
            return self.fitted.background
        seed = self.rehearsal.seed if self.rehearsal else 0
        return background_of(self.fitted.path, rows, self.fitted.schema.layout, seed)

    def complete(self) -> Fitted:
        """All that the model needs once its rows are gone."""
        return replace(
            self.fitted,
            record=self.record,
            misses=self.misses,
            uneven=self.uneven,
            background=self.background,
        )

    def intervals(self, rows: Rows, level: float) -> Columns:
        fitted, found = self.fitted, self.record.coefficients
        tables.reach(0, level)  # refuses a level that is no share
        if fitted.schema.layout.classes and found is None:
            raise InputError("Intervals are for a number, or for logistic regression on two classes.")
        if found is not None and (fitted.schema.layout.classes or self._by_formula):
            return tables.intervals(fitted, found, rows, level)
        if (misses := self.misses) is None:
            raise _lacks("prediction intervals")
        predictions, ends = fitted.predict(rows)[0][:, 0], np.empty((2, len(rows)))

        def fill(span: slice) -> None:
            ends[:, span] = misses.interval(rows[span], predictions[span], level)

        threads.run(fill, threads.spans(len(rows), fitted.schema.layout.chunk))
        confidence = {} if self._tested is None else tables.intervals(fitted, self._tested, rows, level)
        return confidence | {"prediction": predictions, "prediction_low": ends[0], "prediction_high": ends[1]}

    @cached_property
    def _explainer(self) -> Explainer:
        if self.background is None:
            raise _lacks("contributions")
        return Explainer(self.fitted.path, self.background, self.fitted.schema.layout)

    def reasons(self, rows: Rows, positive: int | None = None) -> Reasons:
        """By default, of the model's `positive` class, or the second of two, or else the class that it picks."""
        explainer, (values, outputs) = self._explainer, self.fitted.predict(rows)
        schema, positive = self.fitted.schema, self.fitted.decision.positive if positive is None else positive
        if positive is not None or values.shape[1] == 2:
            outputs = np.full(len(rows), 1 if positive is None else positive)
        parts = explainer.contributions(rows, values[np.arange(len(rows)), outputs], outputs)
        for own, *marks in (schema.places([name]) for name in schema.kinds):  # a gap counts for its column
            parts[own], parts[marks] = parts[own] + parts[marks].sum(axis=0), 0.0
        return Reasons(
            self.fitted.schema, rows, outputs, explainer.background.base[outputs], parts, explainer.exact
        )

    def contributions(self, rows: Rows, positive: Any) -> Columns:
        schema = self.fitted.schema
        place = self.fitted.decision.changed(schema.target, None, None, positive).positive
        if schema.layout.classes and place is None:
            place = class_place(schema.target, None)
        found, first = self.reasons(rows, place), "base"
        while first in schema.kinds:
            first += "_"
        return {first: found.base} | {name: found.parts[schema.places([name])[0]] for name in schema.kinds}
