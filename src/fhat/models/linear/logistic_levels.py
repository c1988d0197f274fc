"""Logistic regression where text columns have many levels. Those keep their codes, and the rest go onto axes."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from fhat.design.axes import Axes, axes_of
from fhat.design.recipe import recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.linear.affine import Affine
from fhat.numerics.solvers.effects import Effects
from fhat.numerics.solvers.multinomial import FLOOR, degrees_of_freedom
from fhat.numerics.solvers.newton import FOLD_TOLERANCE, TOLERANCE, minimise


def _ready(layout: Layout, axes: Axes, places: np.ndarray, rows: Rows) -> Rows:
    """A column of ones and the axes, with each level's place among the unknowns as its code."""
    matrix = np.vstack([np.ones(len(rows)), axes.positions(layout.narrowed(rows))])
    codes = [places[span][rows.codes[column]] for column, span in layout.looked_up.items()]
    return Rows(matrix, np.array(codes, np.int32), rows.target)


def _on_arrays(function: Callable[[np.ndarray, np.ndarray], np.ndarray], rows: Rows) -> np.ndarray:
    return function(rows.numbers, rows.codes)


def fit(train: Sample, values: np.ndarray) -> Affine:
    layout, recipe, summary = train.layout, recipe_of(train), summary_of(train)
    axes, seen = axes_of(train.map(layout.narrowed, layout.narrow)), np.flatnonzero(summary.counts)
    occurs, dense = ~layout.dense & (recipe.mean > 0), len(axes.variances) + 1
    tables = [own[:, own.any(axis=0)] for own in (summary.levels[column] for column in layout.looked_up)]
    counts = summary.counts[:, None]
    observed = np.hstack([counts, counts * axes.class_means, *tables])[seen]
    spans = [slice(*ends) for ends in pairwise(accumulate((own.shape[1] for own in tables), initial=dense))]
    scales = np.r_[axes.variances, np.maximum(recipe.weight[occurs], 1.0) ** 2]
    penalties = np.c_[np.zeros(len(values)), values[:, None] / scales + FLOOR]
    # With two classes the penalty is on the one slope, which is twice each class's effect.
    ready = train.map(
        partial(_ready, layout, axes, np.cumsum(occurs) + dense - 1), Layout(dense, (), len(seen))
    )
    problem = Effects(
        lambda function: ready.scan(partial(_on_arrays, function)),
        observed,
        spans,
        penalties * (1 + (len(seen) == 2)),
    )
    start, key = np.zeros((len(values), *observed.shape)), (Effects, values.tobytes())
    start[:, :, 0] = np.log(counts[seen, 0])
    if train.whole is not None and (nearby := train.whole.known.get(key)):
        own = nearby.slopes[seen].transpose(1, 0, 2)
        start[:, :, 0] = nearby.offsets[seen].T - own[:, :, occurs] @ recipe.mean[occurs]
        start[:, :, 1:] = np.concatenate([axes.on_axes(own[:, :, layout.dense]), own[:, :, occurs]], axis=2)
    start = problem.centred(start - start.mean(axis=1, keepdims=True))
    tolerance = TOLERANCE if train.whole is None else FOLD_TOLERANCE
    found = minimise(problem, start.reshape(len(values), -1), None, tolerance).reshape(start.shape)
    found = (found - found[:, :1]).transpose(1, 0, 2)
    slopes = np.zeros((len(counts), len(values), layout.width))
    slopes[np.ix_(seen, np.arange(len(values)), layout.dense)] = axes.in_columns(found[:, :, 1:dense])
    slopes[np.ix_(seen, np.arange(len(values)), occurs)] = found[:, :, dense:]
    offsets = np.full(slopes.shape[:2], -np.inf)
    offsets[seen] = found[:, :, 0] + found[:, :, dense:] @ recipe.mean[occurs]
    # A text column's variances along its own axes lie between its levels' shares.
    shares = (np.sort(own.sum(axis=0)) / train.size for own in tables)
    sizes = np.concatenate([np.ones(dense), *((own[1:] + own[:-1]) / 2 for own in shares)])
    spare = [span.start for span in spans]
    df = degrees_of_freedom(counts[seen, 0], np.delete(penalties, spare, axis=1) / sizes)
    path = Affine(values, df, recipe, slopes, offsets, summary.counts, "softmax")
    if train.has_folds:
        train.known[key] = path
    return path
