"""A fitted model, as users hold it. Inference is imported and worked out only when it is asked for."""

import os
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fhat.design.decision import Decision
from fhat.design.problem import Problem
from fhat.design.rows import Rows
from fhat.design.sample import Held
from fhat.document import Document
from fhat.errors import InputError, Keyword, PredictionWarning, Remedy
from fhat.models import registry
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.core import Core
from fhat.models.protocol.family import Task
from fhat.models.protocol.fitted import Answers, Fitted
from fhat.models.protocol.path import Path
from fhat.models.protocol.record import Coefficients, Record
from fhat.numerics.threads import serial_blas
from fhat.present import gaps
from fhat.tables.frames import gappy_frame
from fhat.tables.options import DEFAULTS, ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Backend, Table

if TYPE_CHECKING:
    from fhat.api.uses import Uses
    from fhat.inference.analysis import Analysis
    from fhat.present.figures.theme import Chart, Panels
    from fhat.present.model.diagnostics import Checkup
    from fhat.present.model.summary import Summary
    from fhat.present.model.working import Working
    from fhat.validation.curves import Curve
    from fhat.validation.unseen.predictions import Rehearsal


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    fitted: Fitted
    training: Problem | None = None
    """The rows that it was fitted on. A loaded model does not have them."""
    curve: "Curve | None" = field(default=None, kw_only=True)
    """The cross-validation that chose its dial, if one did. A loaded model does not have it."""
    rehearsal: "Rehearsal | None" = field(default=None, kw_only=True)
    """What its intervals and contributions are worked out from. A loaded model has the results instead."""

    @staticmethod
    def of(
        problem: Problem,
        candidate: Candidate,
        path: Path,
        notes: tuple[str, ...] = (),
        formula: str = "",
    ) -> "Model":
        """`notes` say how the model or its dial was chosen on these rows. There are none if nothing was."""
        fitted = Fitted(
            candidate.family.name,
            tuple((key, value) for key, value in candidate.options.items() if value is not None),
            problem.schema,
            path,
            len(problem.rows),
            problem.low,
            problem.high,
            problem.habits,
            tuple(problem.excluded.items()),
            (*problem.notes, *notes),
            formula or getattr(candidate, "formula", ""),
            bool(notes),
        )
        return Model(fitted, problem)

    def prepared(self, decision: Decision, rehearsal: "Rehearsal | None") -> "Model":
        return replace(self, fitted=replace(self.fitted, decision=decision), rehearsal=rehearsal)

    @cached_property
    def uses(self) -> "Uses":
        from fhat.api.uses import Uses

        return Uses(self.fitted, self.record, self.rehearsal, self.training)

    @property
    def name(self) -> str:
        return self.fitted.name

    @property
    def dial(self) -> str | None:
        dial = registry.family(self.name).dial
        return dial.name if dial else None

    @property
    def value(self) -> float | None:
        """Where the dial is set."""
        dial = registry.family(self.name).dial
        return None if dial is None else dial.typed(self.fitted.path.values[0])

    @property
    def df(self) -> float | None:
        """Effective degrees of freedom, the intercept included. None if they cannot be counted."""
        return None if self.fitted.path.df is None else float(self.fitted.path.df[0])

    @property
    def task(self) -> Task:
        return self.fitted.schema.task

    @property
    def target(self) -> str:
        return self.fitted.schema.target.name

    @property
    def features(self) -> list[str]:
        return list(self.fitted.schema.kinds)

    @property
    def classes(self) -> np.ndarray | None:
        """Sorted, or in a categorical's own order. None for regression."""
        return self.fitted.schema.target.classes.copy() if self.task == "classification" else None

    @property
    def rows(self) -> int:
        return self.fitted.rows

    @property
    def excluded(self) -> dict[str, str]:
        return dict(self.fitted.excluded)

    @property
    def notes(self) -> list[str]:
        return list(self.fitted.notes)

    @property
    def cautions(self) -> list[str]:
        """What whoever uses its predictions must know. `predict` warns of each."""
        return list(self.fitted.caveats)

    def cautioning(self, cautions: tuple[str, ...]) -> "Model":
        return replace(self, fitted=replace(self.fitted, caveats=cautions))

    @property
    def backend(self) -> Backend:
        return "polars" if self.training is None else self.training.backend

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
            raise InputError(f'"{self.target}" is a number, so it has no class probabilities. Use predict.')
        return probabilities

    @cached_property
    def _analysis(self) -> "Analysis":
        from fhat.inference.analysis import Analysis
        from fhat.validation.guards.dependence import searched

        if (problem := self.training) is None:
            raise InputError(
                "That needs the training rows, which this model does not hold. Fit it again on its table."
            )
        if registry.family(self.name).solved_by:
            with serial_blas():
                problem = searched(problem)
        dependent = problem.groups is not None or problem.times is not None
        sample = Held([problem.rows], problem.schema.layout)
        places = np.arange(self.rows) if problem.positions is None else problem.positions
        return Analysis(self.fitted, sample, problem.groups, problem.times, dependent, places, problem.found)

    @cached_property
    def record(self) -> Record:
        return self.fitted.record or self._analysis.record()

    def _coefficients(self, errors: str | None = None) -> Coefficients:
        if (found := self.record.coefficients) is None:
            raise InputError(
                f'The model "{self.name}" is not a sum of terms, so it has no coefficients. See its summary',
                Remedy(", or fit ", Keyword("model", registry.default(self.task).name)),
                ".",
            )
        errors = errors.lower() if isinstance(errors, str) else errors  # other software writes "HC3"
        return found if errors in (None, found.errors) else self._analysis.coefficients(errors)

    def _coefficients_aloud(self, errors: str | None) -> Coefficients:
        """A frame has no room for what would make its numbers mislead, or for why the errors asked for are gaps."""
        from fhat.inference.analysis import CHOSEN

        found = self._coefficients(errors)
        if found.separated or CHOSEN in found.cautions or (errors and found.withheld):
            warnings.warn(found.withheld or CHOSEN, stacklevel=3)
        return found

    def _frame(self, columns: dict[str, Any], backend: Backend | None = None) -> Any:
        return gappy_frame(columns, backend or self.backend)

    def coefficients(
        self, level: float = 0.95, errors: Literal["classical", "hc3", "bootstrap", "quasi"] | None = None
    ) -> Any:
        """A frame: term, estimate, std_error, statistic, p_value, low, high. `summary` says why any are gaps."""
        from fhat.inference import tables

        return self._frame(tables.coefficient_table(self._coefficients_aloud(errors), level))

    def odds_ratios(self, level: float = 0.95) -> Any:
        """A frame: term, odds_ratio, low, high."""
        from fhat.inference import tables
        from fhat.inference.terms import adds_log_odds

        if not adds_log_odds(Core.of(self.fitted)):
            remedy = Remedy(" Fit ", Keyword("model", registry.default("classification").name), ".")
            raise InputError(f'The model "{self.name}" does not add up log-odds.', remedy)
        return self._frame(tables.odds_ratios(self._coefficients_aloud(None), level))

    def with_errors(self, errors: str) -> "Model":
        """This model, with "hc3", "bootstrap" or "classical" errors in its summary, its intervals and its file."""
        record = replace(self.record, coefficients=self._coefficients(errors))
        return replace(self, fitted=replace(self.fitted, record=record))

    def summary(self) -> "Summary":
        """What the model has learned, to print. Its `statistics` hold R squared, F, deviance, AIC and BIC."""
        from fhat.present.model.summary import summarise

        return summarise(self.fitted, self.record)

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
        table, found = self._read_aloud(rows, reading, self.uses.uneven)
        return self._frame(self.uses.intervals(found, level), table.backend)

    def contributions(self, rows: Any, *, positive: Any = None, **reading: Any) -> Any:
        """A frame: base, the average prediction in training, and then what each input adds to it for each row.

        These are Shapley values, and add up to the prediction, or to the chance of the class `positive`.
        """
        table, found = self._read_aloud(rows, reading)
        return self._frame(self.uses.contributions(found, positive), table.backend)

    def explain(self, rows: Any, row: int = 0, **reading: Any) -> "Working":
        """How the prediction for one row, counted from 0, comes about, step by step."""
        from fhat.present.model.working import explain

        return explain(
            self.fitted, self.record, self.read(rows, ReadOptions.of(reading)), row, self.uses.reasons
        )

    def plot(self, figure: str | None = None, **options: Any) -> "Chart | Panels":
        """An Altair chart, which shows in Jupyter, and which `.save` writes as SVG, PNG or PDF.

        By default it is the first of these that the model has: a figure of its own, such as a tree's "diagram";
        "dial", the error at each value that cross-validation tried; "residuals" or "confusion" on its training rows.
        """
        from fhat.api.plotting import plot

        return plot(self, figure, options)

    def vif(self) -> Any:
        """A frame: term, vif, df. Above 5 or 10, a term overlaps heavily with the others."""
        from fhat.inference import diagnostics

        return self._frame(diagnostics.vif(self._analysis))

    def influence(self) -> Any:
        """A frame with each training row's place in the table, residuals, leverage and Cook's distance."""
        from fhat.inference import diagnostics

        return self._frame(diagnostics.influence(self._analysis))

    def diagnostics(self) -> "Checkup":
        """The VIFs and the most influential rows, to print."""
        from fhat.present.model.diagnostics import checkup

        return checkup(self._analysis)

    def anova(self, other: "Model", *others: "Model") -> Any:
        """A frame that tests each of these nested models against the next smaller one."""
        from fhat.inference import diagnostics

        return self._frame(diagnostics.anova([model._analysis for model in (self, other, *others)]))

    def save(self, path: str | os.PathLike[str]) -> None:
        from fhat.store import archive

        archive.write(path, self.uses.complete())

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        from fhat.inference import tables

        summary, found = self.summary(), self.record.coefficients
        decision, levels = self.fitted.decision, self.fitted.schema.target.levels
        table = {} if found is None else tables.coefficient_table(found)
        return {
            "model": self.name,
            "dial": self.dial,
            "value": self.value,
            "df": self.df,
            "options": dict(self.fitted.options),
            "task": self.task,
            "target": self.target,
            "classes": list(self.fitted.schema.target.levels),
            "rows": self.rows,
            "features": self.features,
            "excluded": self.excluded,
            "notes": self.notes,
            "formula": self.fitted.formula or None,
            "transform": transform.name if (transform := Core.of(self.fitted).transform) else None,
            "costs": dict(zip(levels, decision.costs, strict=False)) or None,
            "threshold": decision.threshold,
            "positive": None if decision.positive is None else levels[decision.positive],
            "coefficients": gaps.records(**table),
            "statistics": summary.statistics,
            "withheld": summary.withheld or None,
            "cautions": [*self.cautions, *summary.cautions],
        }

    def __repr__(self) -> str:
        """What can be said with no pass over the rows."""
        from fhat.present.document import terminal
        from fhat.present.model.summary import heading, notes

        return terminal.text(Document([heading(self.fitted), notes(self.fitted)]))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a file that `Model.save` wrote. Nothing in it is run."""
    from fhat.store import archive

    return Model(archive.read(path))
