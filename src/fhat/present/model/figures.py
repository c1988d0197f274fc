"""A fitted model's figures: its own, its error against its dial, and its misses on the training rows."""

from functools import partial

import altair as alt
import numpy as np

from fhat.design.rows import Rows
from fhat.errors import InputError
from fhat.models.protocol.drawings import Diagram, Drawing, Lines
from fhat.models.protocol.fitted import Fitted, predict
from fhat.present.figures import diagram, effects, marks, outcomes, theme
from fhat.present.figures.theme import Chart, Panels
from fhat.present.records import records
from fhat.validation.curves import Curve
from fhat.validation.losses import TITLES

_TRAINING = "On the training rows"


def own(drawing: Drawing) -> Chart | Panels:
    """A figure that a model describes as plain data."""
    if isinstance(drawing, Diagram):
        return diagram.chart(drawing)
    return effects.together([drawing] if isinstance(drawing, Lines) else drawing)


def _dial_axis(title: str, values: np.ndarray, whole: bool) -> alt.X:
    axis = partial(marks.measure, alt.X, "x", title, room=60, nice=False, padding=12)
    positive = values[values > 0]
    if not len(positive) or values.max() <= 20 * positive.min():
        return axis().axis(tickMinStep=1, format=",d") if whole else axis()
    if len(positive) < len(values):
        return marks.log_ticks(axis(type="symlog", constant=float(positive.min()) / 10), values)
    return marks.log_ticks(axis(type="log"), values)


def dial(curve: Curve, chosen: float, loss: str) -> Chart:
    """The errors along the dial, stiffest first, with the `chosen` value ringed."""
    if (dial := curve.candidate.family.dial) is None:
        raise InputError(f'The model "{curve.candidate.key}" has no dial. Try "residuals" or "confusion".')
    title = f"{dial.name} (more flexible to the {'left' if dial.larger_is_stiffer else 'right'})"
    values, held_out, train = curve.values, curve.cv[loss], curve.train.get(loss)
    series = {"cross-validation": (theme.BLUE, records(x=values, y=held_out))}
    if train is not None:
        series["training"] = (theme.ORANGE, records(x=values, y=train))
    best = float(held_out[np.argmin(np.abs(values - chosen))])
    errors = held_out if train is None else np.append(held_out, train)
    # One wild setting must not flatten the rest.
    low, high = np.nanmin(errors), min(np.nanmax(errors), np.fmax(held_out[0], 3 * best))
    margin = 0.05 * (high - low or high or 1.0)
    span = [float(max(low - margin, 0)), float(high + margin)]
    error = f"cross-validated {TITLES[loss]}" if train is None else TITLES[loss]
    y = marks.measure(alt.Y, "y", error, loss == "error", domain=span, nice=False)
    return marks.lines(
        _dial_axis(title, values, dial.whole), y, series, [{"x": float(chosen), "y": best}], clip=True
    )


def residuals(fitted: Fitted, rows: Rows) -> Chart:
    if (target := fitted.schema.target).levels:
        raise InputError(f'"{target.name}" holds classes, so it has no residuals. Try "confusion".')
    values, _ = predict(fitted.path, rows, fitted.schema)
    chart = outcomes.residuals(values[:, 0], rows.target, target.name)
    chart.title = _TRAINING
    return chart


def confusion(fitted: Fitted, rows: Rows) -> Chart:
    if not (classes := fitted.schema.layout.classes):
        raise InputError(f'"{fitted.schema.target.name}" is a number, so it has no classes. Try "residuals".')
    _, picks = predict(fitted.path, rows, fitted.schema)
    counts = np.bincount(rows.target * classes + picks, minlength=classes**2).reshape(classes, classes)
    chart = outcomes.confusion(counts, fitted.schema.target.levels)
    chart.title = _TRAINING
    return chart
