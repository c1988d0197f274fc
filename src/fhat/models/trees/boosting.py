"""Gradient boosting: f(x) = a constant + the sum of many small trees, each fitted to what the earlier ones miss.

A tree takes a short step down the loss: squared error, Poisson deviance, or log loss for classes. One run
answers at every number of trees.
"""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.errors import InputError, Keyword
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Shape
from fhat.models.protocol.path import Growing, Prediction
from fhat.models.protocol.scores import chances_of
from fhat.models.trees import boosting_working
from fhat.numerics.trees.binning import EDGES
from fhat.numerics.trees.booster import Booster, Settings, batch_count
from fhat.numerics.trees.gradients import LOGISTIC, POISSON, SOFTMAX, SQUARED
from fhat.numerics.trees.histograms import ABREAST
from fhat.numerics.trees.shapley import leaf_shares, shapley_trees
from fhat.numerics.trees.symmetric import MOST_DEPTH, Trees
from fhat.numerics.trees.training import Encoding, prepare

MOST_TREES = 20_000
MOST_LEAVES = 5e7
"""Trees x outputs x leaves, each of four bytes."""
RUNGS = (1, 4, 10, 20, 30, 45, 65, 90, 120, 160, 220, 300, 400, 550, 750, 1000, 1400, 2000, 2800, 4000)
FIRST_REACH = 220
"""A default search starts with up to this many trees."""


@dataclass(frozen=True, eq=False)
class Boosted(Growing):
    encoding: Encoding
    trees: Trees
    counts: np.ndarray
    """Training rows in each class. Regression has one class."""
    low: float
    high: float
    """The range of a numeric target, which no prediction leaves."""
    loss: str
    depth: int
    rate: float | None
    seed: int

    def scores(self, rows: Rows) -> np.ndarray:
        """(dial values, outputs, rows): the constant plus that many trees."""
        bins, done = self.encoding.bins(rows.numbers, rows.codes), 0
        running = np.repeat(self.encoding.base[:, None], len(rows), axis=1)
        scores = np.empty((len(self.values), *running.shape))
        for place in np.argsort(self.values):
            self.trees[done : (done := int(self.values[place]))].add(bins, running)
            scores[place] = running
        return scores

    def predict(self, rows: Rows) -> Prediction:
        return self.from_scores(self.scores(rows))

    def from_scores(self, scores: np.ndarray) -> Prediction:
        encoding = self.encoding
        if not len(encoding.classes):
            values = encoding.centre + encoding.scale * (np.exp(scores) if self.loss == "poisson" else scores)
            return Prediction(values.clip(self.low, self.high, out=values).transpose(2, 0, 1))
        if len(encoding.classes) == 2:
            scores = np.concatenate([scores, np.zeros_like(scores)], axis=1)
        chances = np.zeros((len(scores), len(self.counts), scores.shape[2]))
        chances[:, encoding.classes] = chances_of(scores)
        return Prediction(chances.transpose(2, 0, 1), self.counts)

    def averages(self, rows: Rows) -> np.ndarray:
        if (
            len(self.encoding.classes)
            or self.loss == "poisson"
            or not len(self.encoding.numbers.sources) + len(self.encoding.levels.sources)
        ):
            return np.empty(0)  # the trees' sum is not the prediction
        return leaf_shares(self.trees, self.encoding.bins(rows.numbers, rows.codes))

    def contributor(self, averages: np.ndarray) -> Callable[[Rows], np.ndarray]:
        encoding = self.encoding
        # Text columns are counted from -1 down, since only the rows say how many numeric ones come first.
        by_source = shapley_trees(
            self.trees, averages, np.append(encoding.numbers.sources, ~encoding.levels.sources)
        )

        def contributions(rows: Rows) -> np.ndarray:
            bins = encoding.bins(rows.numbers, rows.codes)
            found = np.zeros((len(rows.numbers) + len(rows.codes), 1, len(rows)), np.float32)
            for source, trees in by_source.items():
                trees.add(bins, found[source if source >= 0 else len(rows.numbers) + ~source])
            return found[:, 0].astype(np.float64) * encoding.scale

        return contributions

    def grown(self, train: Sample, values: np.ndarray) -> "Boosted":
        booster: Booster | None = vars(self).get("_booster")
        if values.max() <= len(self.trees):
            return replace(self, values=values, trees=self.trees[: int(values.max())])
        if booster is None:
            return fit(train, values, self.depth, self.rate, self.loss, self.seed)
        return replace(self, values=values, trees=booster.grown(int(values.max())))._holding(booster)

    def _holding(self, booster: Booster) -> "Boosted":
        """The booster holds the training rows. It is no field, so it is never saved or sent."""
        vars(self)["_booster"] = booster
        return self

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_booster"}

    def check(self, layout: Layout) -> None:
        numbers, levels, trees, classes = (
            self.encoding.numbers,
            self.encoding.levels,
            self.trees,
            self.encoding.classes,
        )
        (made,) = shaped("columns", numbers.sources, None, dtype=np.int64)
        shaped("edges", numbers.edges, made, EDGES)
        shaped("edges", numbers.gap_bins, made, dtype=np.uint8)
        require(_within(numbers.sources, layout.numbers), "columns")
        (coded,) = shaped("columns", levels.sources, None, dtype=np.int64)
        shaped("levels", levels.starts, coded, dtype=np.int64)
        (slots,) = shaped("levels", levels.lookup, None, dtype=np.uint8)
        require(_within(levels.sources, len(layout.levels)) and _within(levels.starts, slots), "levels")
        require(_within(levels.starts + np.array(layout.levels, np.int64)[levels.sources], slots), "levels")
        (known,) = shaped("classes", classes, None, dtype=np.int64)
        require(_within(classes, layout.classes) and bool(known) == bool(layout.classes), "classes")
        (outputs,) = shaped("scores", self.encoding.base, known if known > 2 else 1, dtype=np.float32)
        count, depth = shaped("trees", trees.columns, None, self.depth, dtype=np.int32)
        require(1 <= depth <= MOST_DEPTH and 1 <= count == self.values[0], "trees")
        require(_within(trees.columns, max(made + coded, 1)), "trees")
        shaped("trees", trees.cuts, count, depth, dtype=np.uint8)
        shaped("leaves", trees.leaves, count, outputs, 2**depth, dtype=np.float32)
        scalars = [self.encoding.centre, self.encoding.scale, self.low, self.high, *self.encoding.base]
        require(np.isfinite(trees.leaves).all() and np.isfinite(scalars).all(), "leaves")

    def cost(self, layout: Layout) -> float:
        columns = len(self.encoding.numbers.sources) + len(self.encoding.levels.sources)
        return 20 + 5 * columns + len(self.trees) * (0.1 + 0.35 * len(self.encoding.base))


def _within(places: np.ndarray, limit: int) -> bool:
    return bool(((places >= 0) & (places < limit)).all())


def settings_for(
    shape: Shape, depth: int | None = None, rate: float | None = None, loss: int = SQUARED, seed: int = 0
) -> Settings:
    """More rows bear deeper trees, greedier cuts and longer steps.

    Unless it is given, the rate rises from tree to tree. A noisy table is then done in short steps, and one
    with much to learn does not need thousands of them.
    """
    rows, columns = shape.rows, shape.layout.numbers + len(shape.layout.levels)
    outputs = _outputs(shape)
    length = float(np.clip(np.log10(rows / 600), 0, 1))  # from 0 at 600 rows to 1 at 6,000
    tries = min(max(4 if rows < 2000 or columns <= 4 else 8, columns // 16), 256)
    return Settings(
        loss,
        seed,
        tries=-(-tries // ABREAST) * ABREAST,
        again=0.35 + 0.15 * length,
        closer=0.8 * length,
        noise=6 - 3 * length,
        penalty=2.0 if loss in (SQUARED, POISSON) else 0.6,
        depth=depth or 4 + bisect((300, 1000, 2**15 * outputs, 2**16 * outputs), rows),
        rate=rate or min(0.03 * max(rows / 3000, 1) ** 0.3, 0.12),
        top_rate=rate or (0.3 if batch_count(rows, outputs) == 1 else 0.2),
        ramp=100,
    )


def _loss(loss: str, target: np.ndarray, counts: np.ndarray, classes: int) -> int:
    if loss == "poisson" and (classes or target.min() < 0):
        held = "classes" if classes else "numbers below 0"
        raise InputError(Keyword("loss", loss), f" is for counts, and the target holds {held}. Leave it out.")
    if classes:
        return LOGISTIC if np.count_nonzero(counts) == 2 else SOFTMAX
    return POISSON if loss == "poisson" else SQUARED


def fit(
    train: Sample,
    values: np.ndarray,
    depth: int | None = None,
    rate: float | None = None,
    loss: str = "auto",
    seed: int = 0,
) -> Boosted:
    rows, layout = train.rows(), train.layout
    counts = np.bincount(rows.target, minlength=layout.classes) if layout.classes else np.array([len(rows)])
    settings = settings_for(
        Shape(len(rows), layout), depth, rate, _loss(loss, rows.target, counts, layout.classes), seed
    )
    encoding, booster = prepare(rows.numbers, rows.codes, layout.levels, rows.target, settings)
    low, high = (0.0, 1.0) if layout.classes else (float(rows.target.min()), float(rows.target.max()))
    trees = booster.grown(int(values.max()))
    return Boosted(
        values, None, encoding, trees, counts, low, high, loss, settings.depth, rate, seed
    )._holding(booster)


def _outputs(shape: Shape) -> int:
    return shape.layout.classes if shape.layout.classes > 2 else 1


def _most(shape: Shape) -> float:
    return min(MOST_TREES, max(MOST_LEAVES // (_outputs(shape) * 2**MOST_DEPTH), 1))


def _ladder(shape: Shape) -> Ladder:
    rungs = tuple(rung for rung in RUNGS if rung <= _most(shape))
    first = slice(sum(rung <= FIRST_REACH for rung in rungs))
    return Ladder(rungs, first, reach=1, capped=(False, True), worthwhile=0.002)


def _contenders(shape: Shape) -> list[dict[str, int]]:
    """Other depths are seldom better alone, but they err differently, which a blend can use."""
    depths = (2, 4, 6, 8) if shape.effort == "thorough" else ()
    return [{}, *({"depth": depth} for depth in depths if depth != settings_for(shape).depth)]


def _cost(shape: Shape) -> float:
    """Most tables stop at about twice the trees that a search starts with."""
    columns, outputs = shape.layout.numbers + len(shape.layout.levels), _outputs(shape)
    tree = settings_for(shape).tree_cost(shape.rows // batch_count(shape.rows, outputs), outputs)
    return 1e6 + columns * (3e4 + 30 * shape.rows) + 2 * FIRST_REACH * (tree + 0.4 * shape.rows * outputs)


FAMILY = Family(
    "boosting",
    "gradient boosting",
    ("regression", "classification"),
    fit,
    Dial(
        "trees",
        "trees is how many small trees are added up",
        _ladder,
        least=1,
        most=_most,
        larger_is_stiffer=False,
        whole=True,
        bound="more would not fit in a model file",
    ),
    options={
        "depth": Option("how many questions each tree asks", None, span=(1, MOST_DEPTH), whole=True),
        "rate": Option("the share of each tree's correction that is kept", None, span=(0.001, 1)),
        "loss": Option(
            'what the trees lower: squared error or log loss ("auto"), or Poisson deviance for counts',
            "auto",
            choices=("auto", "poisson"),
        ),
    },
    readability=700,
    settings=_contenders,
    cost=_cost,
    costly=True,
    logs=True,
    colour="#882255",
    versatile=True,
    iterates=True,
    uncoded=True,
    summary=boosting_working.summary,
    working=boosting_working.working,
)
