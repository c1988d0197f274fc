"""k nearest neighbours: f(x) = the average target, or the class shares, of the k training rows nearest to x.

Rows tied at the k-th distance share the remaining weight, and a tied vote goes to the nearer class.
"""

from dataclasses import dataclass, replace
from functools import partial
from threading import Lock

import numpy as np

from fhat.design.recipe import Recipe, recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.neighbours.working import summary, working
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.classes import class_means
from fhat.models.protocol.core import Core
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.record import Record
from fhat.numerics import threads
from fhat.numerics.neighbours import METRICS, WEIGHTS, LocalAverage
from fhat.numerics.neighbours.index import LARGEST
from fhat.numerics.neighbours.partitioned import Nearest, search
from fhat.numerics.neighbours.weighing import Averages

MOST_NEIGHBOURS = 5e7
"""A default search stops where rows x k would pass this."""
MOST_CELLS = 5e8
MOST_FOUND = 2.6e6
"""Queries x k in one pass over a cluster. Each takes 20 bytes in every partition's answer."""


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

    def check(self, layout: Layout) -> None:
        rows, _ = shaped("rows", self.points, None, layout.width)
        shaped("targets", self.targets, rows, dtype=np.integer if layout.classes else np.float64)
        require(1 <= self.values[0] <= rows and self.values[0] % 1 == 0, "neighbours")
        require(np.isfinite([self.points.min(initial=0), self.points.max(initial=0)]).all(), "rows")
        classes, targets = layout.classes, self.targets
        require(((targets >= 0) & (targets < classes) if classes else np.isfinite(targets)).all(), "targets")
        require(self.metric in METRICS and self.weights in WEIGHTS, "options")
        require(0 <= self.noise < np.inf, "distances")

    def cost(self, layout: Layout) -> float:
        return _search_cost(len(self.points), self.points.shape[1], self.values[0])


def _search_cost(rows: int, width: int, k: float) -> float:
    """For one query. With up to four columns, a tree rules out nearly all of the rows."""
    return 1000 + 10 * width + 60 * k + (rows * width / 20 if width > 4 else 0)


def points_of(recipe: Recipe, rows: Rows) -> np.ndarray:
    """(rows, width): where the rows lie in the space that distances are measured in."""
    points = np.empty((len(rows), recipe.layout.width))

    def place(span: slice) -> None:
        np.subtract(recipe.columns(rows[span]).T, recipe.mean, out=points[span])
        points[span] *= recipe.weight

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


def fit(train: Sample, values: np.ndarray, metric: str, weights: str, scale: bool) -> Neighbours:
    recipe, noise = ruler(train, metric, scale)
    rows = train.rows()
    points = points_of(recipe, rows)
    return Neighbours(values, train.size / values, recipe, points, rows.target.copy(), metric, weights, noise)


def _profile(core: Core[Neighbours], sample: Sample, places: np.ndarray | None, record: Record) -> Record:
    """Cross-validation may have rearranged the rows that the model keeps, so they are matched by their values."""
    record = class_means(core, sample, places, record)
    if places is None:
        return record
    path, rows = core.path, sample.rows()
    spans = np.maximum(np.ptp(path.points, axis=0), 1e-300)
    mixture = np.random.default_rng(0).uniform(1, 2, len(spans)) / spans
    own, given = (
        np.argsort(np.vecdot(points, mixture) + targets / np.abs(targets).max() / np.pi, kind="stable")
        for points, targets in ((path.points, path.targets), (points_of(path.recipe, rows), rows.target))
    )
    found = np.empty(len(rows), np.int64)
    found[own] = places[given]
    return replace(record, places=found)


@dataclass(frozen=True, eq=False)
class DistributedNeighbours(Neighbours):
    """It holds no points. It predicts by a pass over the training rows, wherever those are."""

    train: Sample
    frequencies: np.ndarray

    def predict(self, rows: Rows) -> Prediction:
        queries, ks = points_of(self.recipe, rows).clip(-LARGEST, LARGEST), self.values.astype(np.int64)
        averages = Averages(len(rows), ks, self.frequencies, self.weights, self.noise)
        for span in threads.spans(len(rows), int(MOST_FOUND / self.train.sharing / ks.max())):
            job = partial(_search, self.recipe, self.metric, self.noise, int(ks.max()), queries[span])
            self.train.scan_partitions(job).weigh_into(averages, span)
        return Prediction(averages.values, settled=averages.choice)


def _search(recipe: Recipe, metric: str, noise: float, k: int, queries: np.ndarray, rows: Rows) -> Nearest:
    return search(points_of(recipe, rows), rows.target, recipe.layout.classes > 0, metric, noise, k, queries)


def fit_distributed(
    train: Sample, values: np.ndarray, metric: str, weights: str, scale: bool
) -> DistributedNeighbours:
    recipe, noise = ruler(train, metric, scale)
    frequencies = summary_of(train).counts[: train.layout.classes]
    points, targets = np.empty((0, train.layout.width)), np.empty(0)
    return DistributedNeighbours(
        values, train.size / values, recipe, points, targets, metric, weights, noise, train, frequencies
    )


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
        "k is how many similar rows each prediction draws on",
        _ladder,
        least=1,
        most=lambda shape: shape.rows,
        larger_is_stiffer=True,
        whole=True,
        bound="that is how many training rows there are to be neighbours",
    ),
    options={
        "metric": Option("how distance is measured", "euclidean", METRICS),
        "weights": Option("how much each neighbour counts", "uniform", WEIGHTS),
        "scale": Option("whether the columns are standardised first", True, (True, False)),
    },
    readability=400,
    cost=lambda shape: shape.rows * _search_cost(shape.rows, shape.layout.width, 50) / 9,
    colour="#0072B2",
    objection=_objection,
    keeps_rows=True,
    profile=_profile,
    summary=summary,
    working=working,
    distributed=fit_distributed,
)
