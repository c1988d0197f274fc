"""The figures that any fitted model may have: its error against its dial, and its misses on the training rows."""

import numpy as np

from fhat.design.rows import Rows
from fhat.errors import InputError
from fhat.models.protocol.fitted import Fitted, predict
from fhat.present.figures import flexibility, outcomes
from fhat.present.figures.theme import Chart
from fhat.validation.curves import Curve
from fhat.validation.losses import TITLES

_TRAINING = "On the training rows"


def dial(curve: Curve, chosen: float, loss: str) -> Chart:
    if (own := curve.candidate.family.dial) is None:
        raise InputError(f'The model "{curve.candidate.key}" has no dial. Try "residuals" or "confusion".')
    title = f"{own.name} (more flexible to the {'left' if own.larger_is_stiffer else 'right'})"
    errors = curve.train.get(loss), curve.cv[loss]
    return flexibility.dial_curve(
        title,
        curve.values,
        *errors,
        chosen,
        f"cross-validated {TITLES[loss]}" if errors[0] is None else TITLES[loss],
        loss == "error",
        own.whole,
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
