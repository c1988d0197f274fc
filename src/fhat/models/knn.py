"""k nearest neighbours: f(x) = the average target, or the class shares, of the k training rows nearest to x.

Rows tied at the k-th distance share the remaining weight, and a tied vote goes to the nearer class.
"""

from dataclasses import dataclass
from threading import Lock

import numpy as np

from fhat.design.recipe import Recipe, recipe_of
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.protocol.path import Dial, Family, Ladder, Path, Prediction, Shape
from fhat.numerics import threads
from fhat.numerics.neighbours import METRICS, WEIGHTS, LocalAverage

MOST_NEIGHBOURS = 5e7
"""A default search stops where rows x k would pass this."""
MOST_CELLS = 5e8


@dataclass(frozen=True, eq=False)
class Neighbours(Path):
    recipe: Recipe
    points: np.ndarray  # (training rows, width), scaled
    targets: np.ndarray
    metric: str
    weights: str
    noise: float  # how far rounding alone can move a distance

    @property
    def index(self) -> LocalAverage:
        """Built at the first prediction, once, however many threads ask for it."""
        kept = vars(self)
        with kept.setdefault("_lock", Lock()):
            if "_index" not in kept:
                classes = self.recipe.layout.classes
                kept["_index"] = LocalAverage(
                    self.points, self.targets, classes, self.metric, self.weights, self.noise
                )
        return kept["_index"]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def predict(self, rows: Rows) -> Prediction:
        values, choice = self.index.predict(points_of(self.recipe, rows), self.values.astype(np.int64))
        return Prediction(values, settled=choice)


def points_of(recipe: Recipe, rows: Rows) -> np.ndarray:
    """(rows, width): where the rows lie in the space that distances are measured in."""
    points = np.empty((len(rows), recipe.layout.width))

    def place(span: slice) -> None:
        points[span] = recipe.standardised(rows[span]).T

    threads.run(place, threads.spans(len(rows), recipe.layout.chunk))
    return points


def ruler(train: Sample, metric: str, scale: bool) -> tuple[Recipe, float]:
    """The recipe for distances, and their rounding error.

    Two levels of a wide text column differ in two 0/1 columns. Weighted like this, they lie as far apart as
    they would in one.
    """
    recipe, layout = recipe_of(train), train.layout
    wide = np.repeat([False, *(width > 1 for width in layout.widths)], [layout.numbers, *layout.widths])
    weight = recipe.weight if scale else (recipe.weight > 0) * np.where(wide, 0.5**0.5, 1.0)
    if metric == "manhattan":
        weight = weight * np.where(wide, 0.5**0.5, 1.0)
    errors = summary_of(train).rounding * weight[: layout.numbers]
    noise = float(np.linalg.norm(errors, 1 if metric == "manhattan" else 2))
    return Recipe(layout, recipe.mean, weight), noise


def fit(
    train: Sample, values: np.ndarray, metric: str = "euclidean", weights: str = "uniform", scale: bool = True
) -> Neighbours:
    recipe, noise = ruler(train, metric, scale)
    rows = train.rows()
    points = points_of(recipe, rows)
    return Neighbours(values, train.size / values, recipe, points, rows.target.copy(), metric, weights, noise)


def _ladder(shape: Shape) -> Ladder:
    most = int(min(shape.rows, max(MOST_NEIGHBOURS / shape.rows, 100)))
    every = [*range(1, 10), 11, 13, 15, 17, 20, 25, 30, 35, 40, 50, 60, 80]
    every += [step * 10**power for power in (1, 2) for step in (10, 13, 16, 20, 25, 30, 40, 50, 60, 80)]
    rungs = (most, *(k for k in reversed(every) if k < most))
    return Ladder(rungs, slice(sum(k > 50 for k in rungs), None), reach=5, capped=(most < shape.rows, False))


def _objection(shape: Shape) -> str | None:
    if shape.rows * shape.layout.width > MOST_CELLS:
        return f"it must hold every row, and {shape.rows:,} x {shape.layout.width:,} numbers is too many"
    return None


FAMILY = Family(
    "knn",
    "nearest neighbours",
    ("regression", "classification"),
    fit,
    Dial(
        "k",
        _ladder,
        least=1,
        most=lambda shape: shape.rows,
        larger_is_stiffer=True,
        whole=True,
        bound="that is how many training rows there are to be neighbours",
    ),
    options={"metric": METRICS, "weights": WEIGHTS, "scale": (True, False)},
    objection=_objection,
    keeps_rows=True,
)
