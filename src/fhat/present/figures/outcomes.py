"""How predictions turned out: the misses for a number, or the mix-ups between classes."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.present.figures import theme
from fhat.present.figures.marks import measure, shaded_table
from fhat.present.figures.theme import Chart, layer
from fhat.present.records import records

MOST_CLASSES = 15


def residuals(predicted: np.ndarray, truth: np.ndarray, target: str) -> Chart:
    """Each miss against its prediction. The line, an average in bands of equal size, uses every row."""
    misses = truth - predicted
    bands = int(np.clip(len(misses) // 50, 2, 20))
    band = np.searchsorted(np.quantile(predicted, np.arange(1, bands) / bands), predicted)
    sizes = np.bincount(band)
    across, up = (np.bincount(band, values)[sizes > 0] / sizes[sizes > 0] for values in (predicted, misses))
    x = measure(alt.X, "x", f"predicted {target}", padding=8, nice=False)
    y = measure(alt.Y, "y", "actual minus predicted")
    shown = theme.thinned(len(misses))
    layers = [
        theme.dots(records(x=predicted[shown], y=misses[shown]), opacity=0.45, color=theme.BLUE).encode(x, y),
        layer("zero", "rule", [{"y": 0}], strokeDash=[2, 2]).encode(y),
        layer("average", "line", records(x=across, y=up), color=theme.RED, strokeWidth=2.2).encode(x, y),
    ]
    return theme.finish(layers)


def confusion(counts: np.ndarray, classes: Sequence[Any]) -> Chart:
    """Shaded by the share of each true class: blue where right, orange where wrong."""
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1) * (2 * np.eye(len(counts)) - 1)
    names, square = [classes[position] for position in shown], np.ix_(shown, shown)
    texts = [[f"{count:,}" for count in line] for line in counts[square].tolist()]
    return shaded_table(names, names, shares[square], texts, ("true class", "predicted class"))
