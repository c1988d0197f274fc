"""How the predictions for held-out rows turned out."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.present.figures import theme
from fhat.present.figures.marks import banded_lines, measure, shaded_table
from fhat.present.figures.theme import Chart, source
from fhat.present.gaps import records

MOST_CLASSES = 15


def residuals(predicted: np.ndarray, truth: np.ndarray, target: str) -> Chart:
    """Each miss against its prediction. The line, an average in bands of equal size, uses every row."""
    misses = truth - predicted
    bands = int(np.clip(len(misses) // 50, 2, 20))
    band = np.searchsorted(np.quantile(predicted, np.arange(1, bands) / bands), predicted)
    sizes = np.bincount(band)
    across, up = (np.bincount(band, values)[sizes > 0] / sizes[sizes > 0] for values in (predicted, misses))
    axes = {
        "x": measure(alt.X, "x", f"predicted {target}", padding=8, nice=False),
        "y": measure(alt.Y, "y", "actual minus predicted"),
    }
    shown = theme.thinned(len(misses))
    layers = [
        source("points")
        .mark_circle(size=theme.dot(len(shown)), opacity=0.45, color=theme.BLUE)
        .encode(**axes),
        source("zero").mark_rule(strokeDash=[2, 2]).encode(y=axes["y"]),
        source("average").mark_line(color=theme.RED, strokeWidth=2.2).encode(**axes),
    ]
    datasets = {
        "points": records(x=predicted[shown], y=misses[shown]),
        "zero": [{"y": 0}],
        "average": records(x=across, y=up),
    }
    return theme.finish(layers, datasets)


def confusion(counts: np.ndarray, classes: Sequence[Any]) -> Chart:
    """Shaded by the share of each true class: blue where right, orange where wrong."""
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) * (2 * np.eye(len(counts)) - 1)
    names, square = [classes[position] for position in shown], np.ix_(shown, shown)
    texts = [[f"{count:,}" for count in line] for line in counts[square].tolist()]
    return shaded_table(names, names, shares[square], texts, ("true class", "predicted class"))


def _square(across: str, up: str) -> tuple[Any, Any, Any]:
    """Two axes from 0 to 100%, and their diagonal."""
    x, y = measure(alt.X, "x", across, True, domain=[0, 1]), measure(alt.Y, "y", up, True, domain=[0, 1])
    return (
        x,
        y,
        source("diagonal").mark_line(color=theme.GREY, strokeDash=[2, 2], strokeWidth=1).encode(x=x, y=y),
    )


_DIAGONAL = [{"x": 0, "y": 0}, {"x": 1, "y": 1}]


def roc(false_alarms: np.ndarray, caught: np.ndarray, usual: tuple[float, float], positive: str) -> Chart:
    """`usual` is the (false alarms, caught) of the threshold in use."""
    x, y, diagonal = _square("false alarms: other rows flagged", f'caught: "{positive}" rows flagged')
    line = source("curve").mark_line(color=theme.BLUE, strokeWidth=2.2).encode(x=x, y=y, order="step:Q")
    datasets = {
        "diagonal": _DIAGONAL,
        "curve": records(x=false_alarms, y=caught, step=range(len(caught))),
        "usual": [{"x": float(usual[0]), "y": float(usual[1])}],
    }
    return theme.finish([diagonal, line, theme.ring("usual").encode(x=x, y=y)], datasets)


def calibration(
    predicted: np.ndarray, observed: np.ndarray, low: np.ndarray, high: np.ndarray, positive: str
) -> Chart:
    x, y, diagonal = _square(f'predicted chance of "{positive}"', f'share that were "{positive}"')
    bands = source("bands")
    layers = [
        diagonal,
        bands.mark_rule(color=theme.BLUE, strokeWidth=1.5).encode(x=x, y="low:Q", y2="high:Q"),
        bands.mark_circle(color=theme.BLUE, size=60, opacity=1).encode(x=x, y=y),
    ]
    datasets = {"diagonal": _DIAGONAL, "bands": records(x=predicted, y=observed, low=low, high=high)}
    return theme.finish(layers, datasets)


def learning(
    rows: np.ndarray, train: np.ndarray, held_out: np.ndarray, margin: np.ndarray, error: str, share: bool
) -> Chart:
    """Error against the number of training rows."""
    x = measure(alt.X, "x", "training rows", type="log", nice=False, padding=12)
    x = x.axis(values=[int(count) for count in rows], format=",d")
    low, high = np.maximum(held_out - margin, 0), held_out + margin
    lines = records(x=rows, y=held_out, low=low, high=high, series=["held-out rows"] * len(rows))
    lines += records(x=rows, y=train, low=train, high=train, series=["training rows"] * len(rows))
    series = {"held-out rows": theme.BLUE, "training rows": theme.ORANGE}
    return theme.finish(banded_lines(x, measure(alt.Y, "y", error, share), series), {"lines": lines})
