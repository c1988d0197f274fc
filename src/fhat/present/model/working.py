"""One prediction's working, as numbered steps. The model's family says what they are."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from fhat.design.rows import Rows
from fhat.document import Bullets, Document, Steps
from fhat.errors import InputError, counted
from fhat.explain.terms import sum_of_terms
from fhat.models import registry
from fhat.models.protocol.bounded import unbounded
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.fitted import Fitted, predict
from fhat.models.protocol.record import Record
from fhat.models.protocol.transformed import TRANSFORMS
from fhat.plain import figure
from fhat.present.document import Shown
from fhat.present.model.summary import heading
from fhat.tables.table import Table


@dataclass(frozen=True, repr=False)
class Working(Shown):
    row: int
    prediction: Any
    probabilities: dict[str, float] | None
    steps: dict[str, Any]
    """The numbers behind the text, unrounded."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "row": self.row,
            "prediction": self.prediction,
            "probabilities": self.probabilities,
        } | self.steps


def _work(fitted: Fitted, record: Record, row: Rows, values: np.ndarray) -> Work:
    core, family = Core.of(fitted), registry.family(fitted.name)
    if (transform := core.transform) is not None:
        inner = transform.inner.predict(row).values[0, 0]
        steps, numbers = _work(core.fitted, record, row, inner)
        undone, factor = transform.undo(inner)[0], transform.factors[0]
        written = TRANSFORMS[transform.name].undoing.format(f"({figure(inner[0], 6)})")
        last = (
            f"That predicts {core.schema.target.name}. In the target's units it is {written}, or {figure(undone, 6)}. "
            f"Multiply by {figure(factor, 6)}, which makes the training rows' predictions right on average."
        )
        return [*steps, last], numbers | {"transformed": inner[0], "factor": factor}
    if family.working is not None:
        return family.working(core, record, core.inputs(row), values)
    if record.coefficients is not None:
        return sum_of_terms(core, record.coefficients, row, values)
    return [f'The model "{fitted.name}" has no working to show, so only its prediction is given.'], {}


def explain(fitted: Fitted, record: Record, table: Table, row: int) -> Working:
    if not isinstance(row, Integral) or not 0 <= row < table.rows:
        remedy = f" Give a whole number from 0 to {table.rows - 1:,}." if table.rows else ""
        raise InputError(
            f"There is no row {row!r}: {table.source} has {counted(table.rows, 'row')}, counted from 0.{remedy}"
        )
    target, one = fitted.schema.target, fitted.rows_of(table)[row : row + 1]
    (values,), (choice,) = predict(fitted.path, one, fitted.schema)
    free = predict(unbounded(fitted.path), one, fitted.schema)[0][0]
    steps, numbers = _work(fitted, record, one, free)
    prediction, answer = float(values[0]), figure(values[0], 6)
    if free[0] != values[0]:
        said = f"That gives {figure(free[0], 6)}, which the training rows cannot support, so it is held at {answer}."
        steps = [*steps, said]
    if target.levels:
        prediction = target.classes.tolist()[choice]
        answer = f'"{target.levels[choice]}", with probability {figure(values[choice], 4)}'
    where = f" ({table.place(row)} of {table.source})" if table.places.word == "line" else ""
    blocks = [
        (heading(fitted), f"The working for row {row:,}, counting from 0{where}:"),
        Steps(steps),
        f'Prediction: "{target.name}" is {answer}.',
        Bullets(fitted.cautions(one).notes("This row"), "Notes"),
    ]
    return Working(
        Document(blocks),
        int(row),
        prediction,
        dict(zip(target.levels, values.tolist(), strict=True)) if target.levels else None,
        {name: own.tolist() if isinstance(own, np.ndarray) else own for name, own in numbers.items()},
    )
