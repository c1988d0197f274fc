"""A model's coefficients, tests and diagnostics. They are imported and worked out only when asked for."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from fhat.design.problem import Problem
from fhat.design.sample import Held
from fhat.errors import InputError, Keyword, Remedy
from fhat.models import registry
from fhat.models.protocol.core import Core
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.record import Coefficients, Record
from fhat.numerics.threads import serial_blas
from fhat.tables.frames import frame
from fhat.tables.table import Backend

if TYPE_CHECKING:
    from fhat.inference.analysis import Analysis
    from fhat.present.document import Shown
    from fhat.present.model.summary import Summary


@dataclass(frozen=True, eq=False, repr=False)
class Inference:
    fitted: Fitted
    training: Problem | None = None
    """The rows that it was fitted on. A loaded model does not have them."""

    @property
    def backend(self) -> Backend:
        return "polars" if self.training is None else self.training.backend

    @cached_property
    def _analysis(self) -> "Analysis":
        from fhat.inference.analysis import Analysis
        from fhat.validation.guards.dependence import searched

        if (problem := self.training) is None:
            raise InputError(
                "That needs the training rows, which this model does not hold. Fit it again on its table."
            )
        if registry.family(self.fitted.name).solved_by:
            with serial_blas():
                problem = searched(problem)
        dependent = problem.groups is not None or problem.times is not None
        sample = Held([problem.rows], problem.schema.layout)
        places = np.arange(self.fitted.rows) if problem.positions is None else problem.positions
        return Analysis(self.fitted, sample, problem.groups, problem.times, dependent, places, problem.found)

    @cached_property
    def record(self) -> Record:
        if self.fitted.record:
            return self.fitted.record
        with serial_blas():
            return self._analysis.record()

    def _coefficients(self, errors: str | None = None) -> Coefficients:
        if (found := self.record.coefficients) is None:
            raise InputError(
                f'The model "{self.fitted.name}" is not a sum of terms, so it has no coefficients. See its summary',
                Remedy(", or fit ", Keyword("model", registry.default(self.fitted.schema.task).name)),
                ".",
            )
        errors = errors.lower() if isinstance(errors, str) else errors  # other software writes "HC3"
        return found if errors in (None, found.errors) else self._analysis.coefficients(errors)

    def _coefficients_aloud(self, errors: str | None) -> Coefficients:
        """A frame cannot hold a note, so warn if its numbers would mislead, or if the errors asked for are gaps."""
        from fhat.inference.analysis import CHOSEN

        found = self._coefficients(errors)
        if found.separated or CHOSEN in found.cautions or (errors and found.withheld):
            warnings.warn(found.withheld or CHOSEN, stacklevel=3)
        return found

    def _frame(self, columns: dict[str, Any]) -> Any:
        return frame(columns, self.backend, gaps=True)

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
            raise InputError(f'The model "{self.fitted.name}" does not add up log-odds.', remedy)
        return self._frame(tables.odds_ratios(self._coefficients_aloud(None), level))

    def with_errors(self, errors: str) -> Self:
        """This model, with "hc3", "bootstrap" or "classical" errors in its summary, its intervals and its file."""
        record = replace(self.record, coefficients=self._coefficients(errors))
        return replace(self, fitted=replace(self.fitted, record=record))

    def summary(self) -> "Summary":
        """What the model has learned, to print. Its `statistics` hold R squared, F, deviance, AIC and BIC."""
        from fhat.present.model.summary import summarise

        return summarise(self.fitted, self.record)

    def vif(self) -> Any:
        """A frame: term, vif, df. Above 5 or 10, a term overlaps heavily with the others."""
        from fhat.inference import diagnostics

        return self._frame(diagnostics.vif(self._analysis))

    def influence(self) -> Any:
        """A frame with each training row's place in the table, residuals, leverage and Cook's distance."""
        from fhat.inference import diagnostics

        return self._frame(diagnostics.influence(self._analysis))

    def diagnostics(self) -> "Shown":
        """The VIFs and the most influential rows, to print."""
        from fhat.present.model.diagnostics import checkup

        return checkup(self._analysis)

    def anova(self, other: Self, *others: Self) -> Any:
        """A frame that tests each of these nested models against the next smaller one."""
        from fhat.inference import diagnostics

        return self._frame(diagnostics.anova([model._analysis for model in (self, other, *others)]))
