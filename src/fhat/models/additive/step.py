"""Additive steps: f(x) = mean + the effect of each number's bin + the effect of each level, by least squares.

Bins are closed on the right. Their edges are training quantiles, or split the training range into equal widths.
Effects average 0 over the training rows, and an empty bin or a new level has effect 0.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from fhat.design.formula.arithmetic import column
from fhat.design.formula.terms import Design, plain_design
from fhat.design.formula.variables import Bins, bin_labels, equal_breaks
from fhat.design.recipe import Recipe, recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.schema import Schema
from fhat.design.summary import summary_of
from fhat.models.additive.curves import MOST_TERMS, SEARCHED_TERMS, additive_objection, terms_allowed
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Shape, linear_cost
from fhat.models.protocol.path import Path, Prediction
from fhat.numerics.solvers import cholesky
from fhat.numerics.tallies import locate, tally

NULL = 1e-11
"""An eigenvalue below this, among cross-products with a unit diagonal, means that some bins coincide."""
LONG = 10_000
"""From this many rows, steps follow a straight line ever better as far as the ladder goes, at great cost."""


def _levels(layout: Layout) -> list[int]:
    """Of the text columns that have few enough to be used."""
    return [count for count, width in zip(layout.levels, layout.widths, strict=True) if width]


def _sizes(recipe: Recipe, edges: np.ndarray) -> np.ndarray:
    return np.array([edges.shape[1] + 1] * len(edges) + _levels(recipe.layout), dtype=int)


def _slots(recipe: Recipe, numbers: np.ndarray, codes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(columns, rows): the bin or level of each value, numbered on through the columns. -1 for a new level."""
    bins = locate(numbers, edges)
    if not len(codes):
        return bins
    levels, codes = np.array(_levels(recipe.layout), np.int32), codes[np.flatnonzero(recipe.layout.widths)]
    starts = len(edges) * (edges.shape[1] + 1) + np.cumsum(levels, dtype=np.int32) - levels
    return np.vstack([bins, np.where(codes < 0, -1, codes + starts[:, None])])


@dataclass(frozen=True, eq=False)
class Steps(Path):
    recipe: Recipe
    mean: float
    edges: tuple[np.ndarray, ...]  # for each dial value, (numeric columns, bins - 1)
    effects: tuple[np.ndarray, ...]  # for each dial value, (slots + 1,); the last is 0, for new levels

    def predict(self, rows: Rows) -> Prediction:
        numbers = np.array(self.recipe.filled(rows), order="C")
        fitted = [
            effects.take(_slots(self.recipe, numbers, rows.codes, edges)).sum(axis=0)
            for edges, effects in zip(self.edges, self.effects, strict=True)
        ]
        return Prediction((np.array(fitted) + self.mean).T[:, :, None])

    @property
    def additive(self) -> bool:
        return True

    def check(self, layout: Layout) -> None:
        require(len(self.edges) == len(self.effects) == 1 and not layout.classes, "bins")
        _, edges = shaped("edges", self.edges[0], layout.numbers, None)
        shaped("effects", self.effects[0], layout.numbers * (edges + 1) + sum(_levels(layout)) + 1)

    def terms(self, schema: Schema, train: Sample, options: Mapping[str, Any]) -> Design:
        summary, found = summary_of(train), {}
        for place, name in enumerate(schema.number_names):
            edges, low, high = self.edges[0][place], summary.low[place], summary.high[place]
            if options.get("edges") == "width":
                title, labels = (
                    f"cut({name}, {len(edges) + 1})",
                    bin_labels(equal_breaks(low, high, len(edges) + 1)),
                )
            else:
                title, edges = name, np.unique(edges)
                labels = _quantile_labels(edges, low, high, summary.rounding[place])
            found[name] = Bins.at(title, column(place), edges, labels)
        counts = train.scan(partial(_counts, plain_design(schema, recipe_of(train), {}), [*found.values()]))
        occupied = {name: bins.occupied(own) for (name, bins), own in zip(found.items(), counts, strict=True)}
        return plain_design(schema, recipe_of(train), occupied)


def _counts(filling: Design, every: list[Bins], rows: Rows) -> np.ndarray:
    rows, counts = filling.filled(rows), np.empty(len(every), object)  # so that + merges each
    for place, bins in enumerate(every):
        counts[place] = bins.counts(rows)
    return counts


def _quantile_labels(edges: np.ndarray, low: float, high: float, rounding: float) -> list[str]:
    breaks = np.array([low, *edges, high])
    breaks[np.abs(breaks) <= 2 * rounding] = 0.0
    words = [f"{value:.{6 if high - low > 1e-3 * abs(high) else 12}g}" for value in breaks]
    # The largest value may have a bin to itself, and the bin before is then open on the right.
    apart = [False, *(high - 2 * rounding <= edge < high for edge in edges), False]
    opens = [f"{'[' if own or not place else '('}{words[place]}" for place, own in enumerate(apart[:-1])]
    closes = [f"{word}{')' if own else ']'}" for word, own in zip(words[1:], apart[1:], strict=True)]
    return [f"{left},{right}" for left, right in zip(opens, closes, strict=True)]


def _edges(train: Sample, values: np.ndarray, kind: str) -> list[np.ndarray]:
    """Each is raised by a rounding error, so that a value on an edge stays on it in any units."""
    summary, fill = summary_of(train), recipe_of(train).mean[: train.layout.numbers]
    low, high = np.fmin(summary.low, fill)[:, None], np.fmax(summary.high, fill)[:, None]
    rounding = summary.rounding[:, None]
    bins = values.astype(int)
    steps, of = np.concatenate([np.arange(1, count) for count in bins]), np.repeat(bins, bins - 1)
    if kind == "width":
        edges = low + (high - low) * (steps / of) + rounding
    else:
        below, rest = np.divmod(steps * (train.size - 1), of)
        ranks = np.concatenate([below, np.minimum(below + 1, train.size - 1)])
        lower, upper = train.ranked(ranks, fill).reshape(len(fill), 2, len(of)).transpose(1, 0, 2)
        edges = lower + (upper - lower) * (rest / of) + rounding
        # A quantile at the largest value would part nothing, so that value gets a bin of its own.
        edges = np.where((edges >= high) & (high - low > 2 * rounding), high - rounding, edges)
    return [edges[:, start:stop].copy() for start, stop in pairwise([0, *(bins - 1).cumsum()])]


def _tallies(recipe: Recipe, mean: float, every: list[np.ndarray], rows: Rows) -> np.ndarray:
    numbers, target = np.array(recipe.filled(rows), order="C"), rows.target - mean
    tables = np.empty(len(every), object)  # an array of arrays, so that + merges each
    for place, edges in enumerate(every):
        tables[place] = tally(_slots(recipe, numbers, rows.codes, edges), target, _sizes(recipe, edges).sum())
    return tables


def _effects(table: np.ndarray, sizes: np.ndarray, rows: int) -> tuple[np.ndarray, float]:
    used = np.flatnonzero(np.diagonal(table))
    pairs = table.take(used, 0).take(used, 1)
    root, column = np.sqrt(np.diagonal(pairs)), np.repeat(np.arange(len(sizes)), sizes)[used]
    # Correlation-like cross-products. Leaving a column's own block uncentred holds its effects to average 0.
    roots = root * root[:, None]
    products = (pairs + pairs.T) / roots - roots / rows
    products *= column != column[:, None]
    products.ravel()[:: len(used) + 1] = 1.0
    solution, rank = _smallest_solution(products, table[-1, used] / root)
    effects = np.zeros(table.shape[1] + 1)
    effects[used] = solution / root
    return effects, rank - len(sizes) + 1.0


def _smallest_solution(products: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, int]:
    with suppress(np.linalg.LinAlgError):  # a Cholesky factor shows cheaply that no bins coincide
        if (lower := np.linalg.cholesky(products)).diagonal().min(initial=1.0) > 1e-4:
            return cholesky.solve(lower, right[None])[0], len(right)
    spectrum, turn = np.linalg.eigh(products)
    kept = spectrum > NULL
    return turn[:, kept] @ (right @ turn[:, kept] / spectrum[kept]), int(kept.sum())


def fit(train: Sample, values: np.ndarray, edges: str) -> Steps:
    recipe, mean = recipe_of(train), summary_of(train).target_mean
    every = _edges(train, values, edges)
    tables = train.scan(partial(_tallies, recipe, mean, every))
    solved = [
        _effects(table, _sizes(recipe, own), train.size) for table, own in zip(tables, every, strict=True)
    ]
    effects, df = zip(*solved, strict=True)
    return Steps(values, np.array(df), recipe, float(mean), tuple(every), effects)


def _ladder(shape: Shape) -> Ladder:
    by_rows, by_cost = terms_allowed(shape, shape.rows // 2), terms_allowed(shape, SEARCHED_TERMS)
    every = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
    rungs = tuple(bins for bins in every if bins <= max(2, min(by_rows, by_cost)))
    first = sum(bins <= max(6, min(terms_allowed(shape, 64), 32)) for bins in rungs)
    if shape.effort == "quick":  # it seldom widens, so it takes longer strides, and more of them at first
        rungs = tuple(bins for bins in rungs if bins.bit_count() == 1)
        first = sum(bins <= max(8, terms_allowed(shape, 100)) for bins in rungs)
    capped = False, min(by_cost, every[-1]) < by_rows
    return Ladder(rungs, slice(first), reach=2, capped=capped, screened=shape.rows >= LONG)


FAMILY = Family(
    "step",
    "step functions",
    ("regression",),
    fit,
    Dial(
        "bins",
        "bins is how many ranges each column is cut into",
        _ladder,
        least=1,
        most=lambda shape: max(1, terms_allowed(shape, MOST_TERMS)),
        larger_is_stiffer=False,
        whole=True,
        bound=f"fhat allows {MOST_TERMS:,} bins and levels in all",
    ),
    options={
        "edges": Option(
            "whether bins hold equal shares of the rows, or have equal widths",
            "quantile",
            ("quantile", "width"),
        )
    },
    readability=170,
    objection=additive_objection,
    cost=lambda shape: 10 * linear_cost(shape),
    colour="#CC79A7",
    bends=True,
    solved_by="least squares",
)
