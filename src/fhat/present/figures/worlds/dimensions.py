"""The curse of dimensionality in pictures, each against the number of inputs p."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds.plots import Axis, Drawing, Layer, plot, rows

_INPUTS = Axis("number of inputs p", log=True)


def _span(dimensions: Sequence[float]) -> list[float]:
    return [0.9 * dimensions[0], 1.1 * dimensions[-1]]


def law_drawing(dimensions: Sequence[float], formula: Any, simulated: Any) -> Drawing:
    return {
        "across": _span(dimensions),
        "up": [0, 1.04],
        "formula": rows(dimensions, formula),
        "simulated": rows(dimensions, simulated),
    }


def law_chart(title: str, share: bool = False, drawing: Drawing | None = None) -> Chart:
    layers = {
        "formula": Layer("line", "blue", label="formula"),
        "simulated": Layer("dots", "orange", {"stroke": "white", "strokeWidth": 1, "size": 52}, "simulated"),
        "chosen": Layer("here", "ink"),
    }
    return plot(_INPUTS, Axis(title, format="~%" if share else "~g"), layers, drawing)


def contest_drawing(dimensions: Sequence[float], errors: np.ndarray, floor: float) -> Drawing:
    """`errors` is (dimensions, 2): kNN's, then the linear model's. The axis cuts off a runaway."""
    top = min(errors.max(), 3 * errors[:, 0].max())
    return {
        "across": _span(dimensions),
        "up": [0, 1.1 * float(top) or 1],
        "floor": rows(y=floor),
        "knn": rows(dimensions, errors[:, 0]),
        "linear": rows(dimensions, errors[:, 1]),
    }


def contest_chart(drawing: Drawing | None = None) -> Chart:
    layers = {
        "floor": Layer("level", "grey", label="noise"),
        "knn": Layer("line", "blue", label="kNN at its best k"),
        "linear": Layer("line", "green", label="linear"),
        "chosen": Layer("here", "ink"),
    }
    return plot(_INPUTS, Axis("test mean squared error"), layers, drawing)
