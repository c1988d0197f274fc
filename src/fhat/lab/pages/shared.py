"""What several explainers have in common: their worlds, and lines that mean the same on each."""

import numpy as np

from fhat.present.figures.theme import DASHED
from fhat.present.figures.worlds.plots import Axis, Drawing, Layer, rows

CENTRES = 57
"""The seed of the mixture's centres: a draw that fills the map, with a boundary that bends."""
PLACES = 5000
"""The lattice that stands in for all new rows: fine enough for a percentage point."""
TRUTHS = {"curved": "Curved", "nearly-linear": "Nearly linear", "very-curved": "Very curved"}

DIAL = Layer("marker", "grey", {"strokeWidth": 1, "opacity": 0.6})
K_AXIS = Axis("neighbours k (more flexible →)", log=True)
ERROR_RATE = Axis("error rate", format="~%")
ERRORS = {
    "dial": DIAL,
    "train": Layer("line", "grey", {"strokeWidth": 1.8}, "training error"),
    "test": Layer("line", "ink", label="test error"),
    "train_here": Layer("here", "grey"),
    "test_here": Layer("here", "ink"),
}


def truth(label: str) -> Layer:
    return Layer("marker", "ink", {"strokeDash": DASHED, "strokeWidth": 2}, label)


def errors(ks: np.ndarray, train: np.ndarray, test: np.ndarray, k: int) -> Drawing:
    """Rows for ERRORS. The largest k is on the left, so that flexibility rises to the right."""
    return {
        "across": [1.2 * float(ks.max()), 0.8],
        "dial": rows(k),
        "train": rows(ks, train),
        "test": rows(ks, test),
        "train_here": rows(k, train[ks == k]),
        "test_here": rows(k, test[ks == k]),
    }
