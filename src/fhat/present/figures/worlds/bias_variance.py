"""Bias and variance in pictures: many fits over the truth, and the three parts along the dial."""

import numpy as np

from fhat.present.figures.theme import DASHED, Chart
from fhat.present.figures.worlds.plots import Axis, Drawing, Layer, plot, rows

FLEXIBILITY = Axis("degrees of freedom (more flexible →)", log=True)


def fits_drawing(grid: np.ndarray, truth: np.ndarray, fits: np.ndarray, shown: int = 20) -> Drawing:
    """`fits` is (samples, grid). The first few are drawn, with the mean of all."""
    some = fits[:shown].round(4)
    reach = float(np.abs(truth).max()) + 1
    return {
        "across": [-1, 1],
        "up": [-reach, reach],
        "fits": rows(grid.round(4), some, piece=np.arange(len(some))[:, None]),
        "mean": rows(grid, fits.mean(axis=0)),
        "truth": rows(grid, truth),
    }


def fits_chart(drawing: Drawing | None = None) -> Chart:
    layers = {
        "sample": Layer("dots", "grey", {"size": 28, "opacity": 0.75}),
        "fits": Layer("lines", "blue", label="one fit a sample"),
        "truth": Layer("line", "ink", {"strokeDash": DASHED, "strokeWidth": 2}, "the truth"),
        "mean": Layer("line", "orange", {"strokeWidth": 2.8}, "their mean"),
        "place": Layer("marker", "grey", {"strokeWidth": 1}),
    }
    return plot(Axis("input x"), Axis("output y"), layers, drawing)


def parts_drawing(df: np.ndarray, bias2: np.ndarray, variance: np.ndarray, noise: np.ndarray) -> Drawing:
    """The parts, stacked. The axis stops short of a variance that runs away."""
    df = np.maximum(df, 1)
    test = noise + bias2 + variance
    top = min(test.max(), max(1.3 * test[df.argmin()], 3 * test.min()))
    return {
        "across": [float(df.min()), float(df.max())],
        "up": [0, 1.08 * float(top) or 1],
        "noise": rows(df, noise, y2=0),
        "bias": rows(df, noise + bias2, y2=noise),
        "variance": rows(df, test, y2=noise + bias2),
        "test": rows(df, test),
    }


def parts_chart(drawing: Drawing | None = None, classes: bool = False) -> Chart:
    layers = {
        "noise": Layer("area", "grey", {"opacity": 0.35}, "noise"),
        "bias": Layer("area", "orange", {"opacity": 0.7}, "bias" if classes else "squared bias"),
        "variance": Layer("area", "blue", {"opacity": 0.6}, "variance"),
        "test": Layer("line", "ink", {"strokeWidth": 2}, "test error"),
        "dial": Layer("marker", "ink", {"strokeWidth": 1}),
        "chosen": Layer("here", "ink", {"clip": True}),
    }
    up = Axis("error rate", format="~%") if classes else Axis("mean squared error")
    return plot(FLEXIBILITY, up, layers, drawing)
