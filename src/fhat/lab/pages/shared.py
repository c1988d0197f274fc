"""What several explainers have in common: their worlds, and lines that mean the same on each."""

from fhat.lab.controls import Choice
from fhat.present.figures.theme import DASHED
from fhat.present.figures.world_plots import Layer

CENTRES = 57
"""The seed of the mixture's centres: a draw that fills the map, with a boundary that bends."""
PLACES = 5000
"""The lattice that stands in for all new rows: fine enough for a percentage point."""
TRUTHS = Choice(
    "truth", "Truth", {"curved": "Curved", "nearly-linear": "Nearly linear", "very-curved": "Very curved"}
)

DIAL = Layer("marker", "grey", {"strokeWidth": 1, "opacity": 0.6})
TRUTH = Layer("marker", "ink", {"strokeDash": DASHED, "strokeWidth": 2})
TRAINING_ERROR = Layer("line", "grey", {"strokeWidth": 1.8})
