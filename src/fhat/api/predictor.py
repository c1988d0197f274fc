"""What a model says of new rows: predictions, intervals and reasons.

What those need of the training rows is worked out when it is first wanted, and is saved with the model.
"""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.api.inference import Inference
from fhat.design.background import Background
from fhat.design.decision import class_place
from fhat.design.draw import draw
from fhat.design.rows import Rows
from fhat.design.sample import Held
from fhat.errors import InputError, PredictionWarning
from fhat.explain.contributions import Explainer, background_of
from fhat.explain.reasons import Reasons
from fhat.models import registry
from fhat.models.protocol.fitted import Answers, Fitted
from fhat.models.protocol.misses import Misses
from fhat.tables.frames import frame, unused_name
from fhat.tables.options import DEFAULTS, ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Table

if TYPE_CHECKING:
    from fhat.present.model.working import Working
    from fhat.validation.unseen.predictions import Rehearsal

CHECKED_ROWS = 20_000


def _lacks(what: str) -> InputError:
    return InputError(
        f"This model has no {what}: it was saved by an earlier release, or fitted on a cluster or on very few rows. "
        "A model from a new comparison has them."
    )


def _beside(rows: Any, columns: dict[str, np.ndarray], table: Table) -> Any:
    """A frame with a line for each row. pandas lines frames up by their index, so it gets that of the rows."""
    made = frame(columns, table.backend, gaps=True)
    return made.set_axis(rows.index) if table.backend == "pandas" and isinstance(rows, type(made)) else made


@dataclass(frozen=True, eq=False, repr=False)
class Predictor(Inference):
    rehearsal: "Rehearsal | None" = field(default=None, kw_only=True)
    """What its intervals and contributions are worked out from. A loaded model has the results instead."""

    def read(self, rows: Any, options: ReadOptions = DEFAULTS) -> Table:
        """The columns that the model needs, by name, with the types that training gave them."""
        return read(rows, options, like=self.fitted.schema.kinds, habits=self.fitted.habits)

    def answer(self, rows: Any, **reading: Any) -> Answers:
        """Predictions, probabilities, and counts of the rows with gaps, new levels or extrapolation."""
        return self.fitted.answer(self.read(rows, ReadOptions.of(reading) if reading else DEFAULTS))

    def _answer_aloud(self, rows: Any, reading: dict[str, Any]) -> Answers:
        answers = self.answer(rows, **reading)
        for note in (*self.fitted.caveats, *answers.cautions.notes()):
            warnings.warn(note, PredictionWarning, stacklevel=3)
        return answers

    def predict(
        self,
        rows: Any,
        *,
        costs: Any = None,
        threshold: float | None = None,
        positive: Any = None,
        **reading: Any,
    ) -> np.ndarray:
        """A number or a class for every row, in order.

        `costs`, or `threshold` with `positive`, say which class to pick, in place of the model's own rule.
        """
        target, own = self.fitted.schema.target, self.fitted.decision
        decision, answers = own.changed(target, costs, threshold, positive), self._answer_aloud(rows, reading)
        if answers.probabilities is None or decision == own or not decision.chooses:
            return answers.predictions
        return target.classes[decision.choose(answers.probabilities)]

    def predict_proba(self, rows: Any, **reading: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes`."""
        if (probabilities := self._answer_aloud(rows, reading).probabilities) is None:
            raise InputError(
                f'"{self.fitted.schema.target.name}" is a number, so it has no class probabilities. Use predict.'
            )
        return probabilities

    def _read_aloud(self, rows: Any, reading: dict[str, Any], *notes: str) -> tuple[Table, Rows]:
        table = self.read(rows, ReadOptions.of(reading))
        found = self.fitted.rows_of(table)
        for note in filter(None, (*self.fitted.caveats, *self.fitted.cautions(found).notes(), *notes)):
            warnings.warn(note, PredictionWarning, stacklevel=3)
        return table, found

    def intervals(self, rows: Any, level: float = 0.95, **reading: Any) -> Any:
        """A frame with each row's prediction, and from prediction_low to prediction_high, where its target should lie.

        They come from the model's misses on unseen rows, except that least squares from `fit` has R's. A model
        with tests also gets a confidence interval, for the average target of such rows.
        """
        table, found = self._read_aloud(rows, reading, self._uneven)
        return _beside(rows, self.interval_ends(found, level), table)

    def contributions(self, rows: Any, *, positive: Any = None, **reading: Any) -> Any:
        """A frame: base, the average prediction in training, and then what each input adds to it for each row.

        These are Shapley values, and add up to the prediction, or to the chance of the class `positive`.
        """
        (table, found), schema = self._read_aloud(rows, reading), self.fitted.schema
        place = self.fitted.decision.changed(schema.target, None, None, positive).positive
        if schema.layout.classes and place is None:
            place = class_place(schema.target, None)
        reasons = self.reasons(found, place)
        parts = {name: reasons.parts[schema.places([name])[0]] for name in schema.kinds}
        return _beside(rows, {unused_name("base", parts): reasons.base} | parts, table)

    def explain(self, rows: Any, row: int = 0, **reading: Any) -> "Working":
        """How the prediction for one row, counted from 0, comes about, step by step."""
        from fhat.present.model.working import explain

        return explain(self.fitted, self.record, self.read(rows, ReadOptions.of(reading)), row, self.reasons)

    def interval_ends(self, rows: Rows, level: float) -> dict[str, np.ndarray]:
        """The columns of `intervals`, for rows that are already read."""
        from fhat.inference import tables

        fitted, found, classes = self.fitted, self.record.coefficients, self.fitted.schema.layout.classes
        tables.reach(0, level)  # refuses a level that is no share
        if classes and found is None:
            raise InputError("Intervals are for a number, or for logistic regression on two classes.")
        if found is not None and (classes or self._classical):
            return tables.intervals(fitted, found, rows, level)
        if self._misses is None:
            raise _lacks("prediction intervals")
        predictions = fitted.predict(rows)[0][:, 0]
        low, high = self._misses.intervals(rows, predictions, level)
        confidence = tables.intervals(fitted, found, rows, level) if found and found.gives_intervals else {}
        return confidence | {"prediction": predictions, "prediction_low": low, "prediction_high": high}

    def reasons(self, rows: Rows, positive: int | None = None) -> Reasons:
        """By default, of the model's `positive` class, or the second of two, or else the class that it picks."""
        explainer, (values, outputs) = self._explainer, self.fitted.predict(rows)
        schema, positive = self.fitted.schema, self.fitted.decision.positive if positive is None else positive
        if positive is not None or values.shape[1] == 2:
            outputs = np.full(len(rows), 1 if positive is None else positive)
        parts = explainer.contributions(rows, values[np.arange(len(rows)), outputs], outputs)
        for own, *marks in (schema.places([name]) for name in schema.kinds):  # a gap counts for its column
            parts[own], parts[marks] = parts[own] + parts[marks].sum(axis=0), 0.0
        return Reasons(schema, rows, outputs, explainer.background.base[outputs], parts, explainer.exact)

    def complete(self) -> Fitted:
        """All that the model needs once its rows are gone."""
        return replace(
            self.fitted,
            record=self.record,
            misses=self._misses,
            uneven=self._uneven,
            background=self._background,
        )

    @property
    def _rows(self) -> Rows | None:
        """The training rows, or a draw of them from a cluster."""
        problem = self.training or (self.rehearsal.problem if self.rehearsal else None)
        return None if problem is None else problem.rows

    @property
    def _classical(self) -> bool:
        """A model with tests, such as least squares, has classical prediction intervals if it is from `fit`."""
        compared = self.fitted.misses is not None or (self.rehearsal is not None and self.rehearsal.compared)
        return not compared and (found := self.record.coefficients) is not None and found.gives_intervals

    @cached_property
    def _misses(self) -> Misses | None:
        from fhat.validation.unseen.misses import misses_of, with_new_groups

        layout, rehearsal, rows = self.fitted.schema.layout, self.rehearsal, self._rows
        if rehearsal is None or rows is None or layout.classes or self._classical:
            return self.fitted.misses
        try:
            return with_new_groups(
                misses_of(rehearsal.unseen, layout, rows.target, rehearsal.seed), rehearsal
            )
        except InputError:  # too few rows to hold any out
            return None

    @cached_property
    def _uneven(self) -> str:
        from fhat.inference.scatter import uneven_scatter

        layout, rows, found = self.fitted.schema.layout, self._rows, self.record.coefficients
        if rows is None or found is None or layout.classes or not self._classical:
            return self.fitted.uneven
        return uneven_scatter(self.fitted, found, draw(Held([rows], layout), CHECKED_ROWS, 0))

    @cached_property
    def _background(self) -> Background | None:
        if self._rows is None:
            return self.fitted.background
        seed = self.rehearsal.seed if self.rehearsal else 0
        keeps_rows = registry.family(self.fitted.name).keeps_rows
        return background_of(self.fitted.path, self._rows, self.fitted.schema.layout, seed, keeps_rows)

    @cached_property
    def _explainer(self) -> Explainer:
        if self._background is None:
            raise _lacks("contributions")
        return Explainer(self.fitted.path, self._background, self.fitted.schema.layout)
