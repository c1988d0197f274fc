"""The error of predictions that were made elsewhere."""

from dataclasses import dataclass

import numpy as np

from fhat.design.schema import refuse_extremes
from fhat.errors import InputError, Keyword, counted
from fhat.tables.columns.levels import as_text, recode
from fhat.tables.table import Column, Table
from fhat.validation.intervals import Estimate, estimate, has_heavy_tail

WORKED_ROWS = 12


@dataclass(frozen=True, repr=False)
class Scored(Estimate):
    metric: str
    """ "mse" or "error_rate"."""
    rows: int
    total: float
    """The sum of squared errors, or the number of wrong picks."""
    working: tuple[tuple[str | float, str | float, float], ...]
    """For a short list: each row's truth, prediction and loss."""
    notes: tuple[str, ...]
    median_miss: float | None = None
    """For a number, the size that half of the misses stay under."""

    @property
    def rmse(self) -> float | None:
        return self.estimate**0.5 if self.metric == "mse" else None

    @property
    def accuracy(self) -> float | None:
        return 1 - self.estimate if self.metric == "error_rate" else None


def _are_classes(truth: Column, predicted: Column, used: np.ndarray, task: str | None) -> bool:
    """As for a target, except that guesses between a two-valued truth's values make it a regression."""
    if task not in (None, "regression", "classification"):
        raise InputError(
            Keyword("task", bare=True), f' cannot be "{task}". Use "regression" or "classification".'
        )
    if truth.coded or predicted.coded:
        if task == "regression":
            raise InputError("The values hold text, so they have no squared error. Leave out task.")
        return True
    if task is not None:
        return task == "classification"
    both = np.concatenate([truth.values[used], predicted.values[used]])
    return len(np.unique(both[:100])) <= 2 and len(np.unique(both)) == 2


def score_columns(table: Table, truth: Column, predicted: Column, task: str | None) -> Scored:
    used, notes = np.flatnonzero(~truth.gaps()), list(table.notes)
    if not len(used):
        raise InputError("There are no true values to score against. Give at least one.")
    if len(used) < table.rows:
        notes.append(f"Left out {counted(table.rows - len(used), 'row')} with no true value.")
    if (unanswered := predicted.gaps()[used]).any():
        raise InputError(
            f"There is no prediction in {table.place(used[unanswered.argmax()])}, and leaving such rows out would "
            "flatter the score. Predict every row."
        )
    shown: list[list]
    if classes := _are_classes(truth, predicted, used, task):
        truth, predicted = as_text(truth), as_text(predicted)
        codes = recode(predicted, truth.levels)[used]
        if codes.max() < 0 and len(truth.levels) > 1 and len(predicted.levels) > 1:
            raise InputError(
                f'No prediction is one of the true classes: they look like "{predicted.levels[0]}", and the classes '
                f'like "{truth.levels[0]}". Give both in the same labels.'
            )
        losses = (codes != truth.values[used]) * 1.0
        shown = [
            [column.levels[code] for code in column.values[used[:WORKED_ROWS]]]
            for column in (truth, predicted)
        ]
    else:
        sizes = np.array([np.abs(column.values[used]).max() for column in (truth, predicted)])
        refuse_extremes(table, [truth.name, predicted.name], sizes)
        losses = (misses := truth.values[used] - predicted.values[used]) ** 2
        if has_heavy_tail(misses):
            notes.append(
                "A few huge misses make up much of the MSE, so only its interval's lower end is sure."
            )
        shown = [column.values[used[:WORKED_ROWS]].tolist() for column in (truth, predicted)]
    working = tuple(zip(shown[0], shown[1], losses.tolist(), strict=True)) if len(used) <= WORKED_ROWS else ()
    found = estimate(losses, classes)
    metric = "error_rate" if classes else "mse"
    total, median = float(losses.sum()), None if classes else float(np.median(np.sqrt(losses)))
    return Scored(
        found.estimate, found.low, found.high, metric, len(used), total, working, tuple(notes), median
    )
