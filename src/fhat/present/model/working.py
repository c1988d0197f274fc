"""One prediction's working, as numbered steps. The model's family says what they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import value_of
from fhat.document import Block, Bullets, Document, Grid, Steps
from fhat.errors import InputError, counted
from fhat.explain.reasons import Reasons, signed
from fhat.explain.terms import sum_of_terms
from fhat.models import registry
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.fitted import Fitted, predict
from fhat.models.protocol.record import Record
from fhat.models.protocol.steps.bounded import unbounded
from fhat.models.protocol.steps.transformed import TRANSFORMS
from fhat.plain import figure, number
from fhat.present.document import Shown
from fhat.present.model.decision import rule
from fhat.present.model.summary import heading
from fhat.tables.columns.levels import GAP
from fhat.tables.table import Table

MOST_REASONS = 10


@dataclass(frozen=True, repr=False)
class Working(Shown):
    row: int
    prediction: Any
    probabilities: dict[str, float] | None

    @property
    def steps(self) -> dict[str, Any]:
        return self.numbers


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
    return [f'The model "{fitted.name}" has no working to show.'], {}


def _why(reasons_of: Callable[[Rows], Reasons], row: Rows) -> tuple[Block, dict[str, Any]]:
    try:
        found = reasons_of(row)
    except InputError:  # some models give no reasons, and the steps are still worth showing
        return "", {}
    parts, base, order = found.parts[:, 0], found.base[0], found.largest(0)
    levels = found.schema.target.levels
    lines = [[found.inputs[at].name, found.value(at, 0), signed(parts[at])] for at in order[:MOST_REASONS]]
    if rest := order[MOST_REASONS:]:
        lines.append([counted(len(rest), "other input"), "", signed(parts[rest].sum())])
    what = f'chance of "{levels[found.outputs[0]]}"' if levels else "prediction"
    said = f"Why: the average {what} in training is {number(base, 4)}"
    said += f", and this row's values move it to {number(base + parts.sum(), 4)}."
    said += "" if found.exact else " The parts are estimates."
    by_name = {name: float(parts[found.schema.places([name])[0]]) for name in found.schema.kinds}
    block = (said, Grid(["input", "value", "adds"], lines, words=2)) if lines else ""
    return block, {"base": float(base), "contributions": by_name}


def _gaps(fitted: Fitted, row: Rows) -> tuple[list[str], dict[str, float | None]]:
    """What became of each of the row's gaps, and the number that filled it, where one did."""
    core, schema, said, filled = Core.of(fitted), fitted.schema, [], dict[str, float | None]()
    recipe = getattr(core.projection or core.path, "recipe", None)
    means = core.formula.fill if core.formula else recipe and recipe.mean
    own_rule = "It was not filled, as this model has its own rule for a gap"
    for place in np.flatnonzero(np.isnan(row.numbers[:, 0])).tolist():
        name = schema.number_names[place]
        if means is None:
            filled[name], how = None, own_rule
        else:
            filled[name] = float(means[place])
            mean = value_of(schema, Rows.of(means[: len(row.numbers), None]), place, 0)
            how = f"It was filled with {mean}, the training average"
        said.append(f'"{name}" had a gap. {how}.')
    for feature, code in zip(schema.texts, row.codes[:, 0], strict=True):
        if code == (len(feature.levels) if feature.gap_level else GAP):
            how = own_rule if means is None else "It counted as an average of the levels"
            if feature.gap_level:
                how = "It counted as a level of its own, as in training"
            filled[feature.name] = None
            said.append(f'"{feature.name}" had a gap. {how}.')
    return said, filled


def explain(
    fitted: Fitted, record: Record, table: Table, row: int, reasons_of: Callable[[Rows], Reasons]
) -> Working:
    if not isinstance(row, Integral) or not 0 <= row < table.rows:
        remedy = f" Give a whole number from 0 to {table.rows - 1:,}." if table.rows else ""
        raise InputError(
            f"There is no row {row!r}: {table.source} has {counted(table.rows, 'row')}, counted from 0.{remedy}"
        )
    target, one = fitted.schema.target, fitted.rows_of(table)[row : row + 1]
    (values,), (choice,) = fitted.predict(one)
    free = predict(unbounded(fitted.path), one, fitted.schema)[0][0]
    steps, numbers = _work(fitted, record, one, free)
    why, told = _why(reasons_of, one)
    gaps, filled = _gaps(fitted, one)
    numbers = numbers | told | {"filled": filled}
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
        f'Prediction: "{target.name}" is {answer}. {rule(fitted.decision, target.levels)}'.strip(),
        why,
        Bullets([*gaps, *replace(fitted.cautions(one), gaps=0).notes("This row")], "Notes"),
    ]
    chances = dict(zip(target.levels, values.tolist(), strict=True)) if target.levels else None
    numbers = {"row": int(row), "prediction": prediction, "probabilities": chances} | numbers
    numbers = {name: own.tolist() if isinstance(own, np.ndarray) else own for name, own in numbers.items()}
    return Working(Document(blocks), numbers, int(row), prediction, chances)
