"""A fitted model, as users hold it: what it is, and its file. It inherits its predictions and its inference."""

import os
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.api.predictor import Predictor
from fhat.design.decision import Decision
from fhat.design.problem import Problem
from fhat.document import Document
from fhat.models import registry
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.core import Core
from fhat.models.protocol.family import Task
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.path import Path
from fhat.present.records import records

if TYPE_CHECKING:
    from fhat.present.figures.theme import Chart, Panels
    from fhat.validation.curves import Curve
    from fhat.validation.unseen.predictions import Rehearsal


@dataclass(frozen=True, eq=False, repr=False)
class Model(Predictor):
    curve: "Curve | None" = field(default=None, kw_only=True)
    """The cross-validation that chose its dial, if one did. A loaded model does not have it."""

    @staticmethod
    def of(
        problem: Problem, candidate: Candidate, path: Path, notes: tuple[str, ...] = (), formula: str = ""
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

    def plot(self, figure: str | None = None, **options: Any) -> "Chart | Panels":
        """An Altair chart, which shows in Jupyter, and which `.save` writes as SVG, PNG or PDF.

        By default it is the first of these that the model has: a figure of its own, such as a tree's "diagram";
        "dial", the error at each value that cross-validation tried; "residuals" or "confusion" on its training rows.
        """
        from fhat.api.plotting import plot_model

        return plot_model(self, figure, options)

    def save(self, path: str | os.PathLike[str]) -> None:
        from fhat.store import archive

        archive.write(path, self.complete())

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
            "coefficients": records(**table),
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
