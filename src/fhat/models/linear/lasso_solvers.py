"""The lasso's fits. For a number they come from the merged cross-products, with no other pass over the rows.

On a wide table only a few columns can matter at any one penalty. The fit is made on those that the residuals
pull hardest, and one pass then checks that no other column's pull outweighs the penalty. So it is still exact.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from fhat.design.axes import scatter_of
from fhat.design.recipe import Recipe, recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError
from fhat.models.linear.affine import Affine
from fhat.models.linear.logistic import scan_of
from fhat.numerics.solvers.active_set import FLOOR, minima
from fhat.numerics.solvers.multinomial import MOST_HESSIAN_CELLS, Multinomial
from fhat.numerics.solvers.proximal import EveryClass, minimise

NARROW = 150
"""Up to this many columns, all are used at once."""
FRESH = 200
"""About how many columns are tried beside those that have slopes. Classes, whose fits cost more, get fewer."""
STRETCH = 0.35
"""One choice of columns serves the penalties down to this share of the last."""


def _standardised(recipe: Recipe, columns: np.ndarray, rows: Rows) -> np.ndarray:
    """A column of ones, and then the chosen ones."""
    matrix = np.empty((len(columns) + 1, len(rows)))
    matrix[0] = 1.0
    np.subtract(recipe.columns(rows)[columns], recipe.mean[columns, None], out=matrix[1:])
    matrix[1:] *= recipe.weight[columns, None]
    return matrix


def _cross_products(recipe: Recipe, columns: np.ndarray, mean: float, rows: Rows) -> np.ndarray:
    matrix = _standardised(recipe, columns, rows)
    matrix[0] = rows.target - mean
    return matrix @ matrix.T


def _ranks(gram: np.ndarray, used: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """The degrees of freedom of ridge regression on each fit's own columns (Zou, Hastie and Tibshirani, 2007)."""
    spectra = {own.tobytes(): own for own in used}
    spectra = {key: np.linalg.eigvalsh(gram[own][:, own]) for key, own in spectra.items()}
    each = (spectra[own.tobytes()] for own in used)
    floor = 1e-8 * gram.diagonal().max(initial=0.0)
    return np.array(
        [
            ((own > floor) * own / (np.maximum(own, floor) + ridge)).sum()
            for own, ridge in zip(each, ridges, strict=True)
        ]
    )


def _for_a_number(
    train: Sample, columns: np.ndarray, values: np.ndarray, mix: float, start: Affine
) -> Affine:
    recipe, mean = start.recipe, start.offsets[0, -1]
    weight = recipe.weight[columns]
    if _all_at_once(train):
        within = scatter_of(train).within
        gram, products = within[columns][:, columns] * weight * weight[:, None], within[-1, columns] * weight
    else:
        both = train.scan(partial(_cross_products, recipe, columns, mean))
        gram, products = both[1:, 1:], both[0, 1:]
    each = np.ones(len(columns))
    l1, l2 = np.outer(values * mix / 2, each), np.outer(values * (1 - mix) + FLOOR * train.size, each)
    found = minima(gram, products, l1, l2, start.slopes[0, -1, columns] / weight)
    slopes = np.zeros((1, len(values), train.layout.width))
    slopes[0][:, columns] = found * weight
    exact = mix < 1 and train.whole is None  # a fold's degrees of freedom are never shown
    df = _ranks(gram, found != 0, values * (1 - mix)) if exact else _free(slopes, recipe)
    return replace(start, values=values, df=df + 1, slopes=slopes, offsets=np.full((1, len(values)), mean))


def _free(slopes: np.ndarray, recipe: Recipe) -> np.ndarray:
    """How many slopes are not 0. If all of a text column's levels have one, then one of those is spare."""
    used, layout = slopes != 0, recipe.layout
    count = used.sum(axis=(0, 2)) * 1.0
    for own, width in zip(layout.spans, layout.widths, strict=True):
        if width > 1 and (varies := recipe.weight[own] > 0).any():
            count -= used[:, :, own][:, :, varies].all(axis=2).sum(axis=0)
    return count


def _ready(recipe: Recipe, columns: np.ndarray, renumbered: np.ndarray, rows: Rows) -> Rows:
    return Rows.of(_standardised(recipe, columns, rows), renumbered[rows.target])


def _for_classes(
    train: Sample, columns: np.ndarray, values: np.ndarray, mix: float, start: Affine, tolerance: float
) -> Affine:
    recipe, counts, size = start.recipe, start.counts, len(columns) + 1
    seen, weight = np.flatnonzero(counts), recipe.weight[columns]
    if len(values) * (size * (len(seen) if len(seen) > 2 else 1)) ** 2 > MOST_HESSIAN_CELLS:
        raise InputError(
            f"The lasso would need too much memory for {size - 1:,} columns of {len(seen)} classes. Use fewer of "
            "either, or a larger penalty, or logistic regression with a penalty."
        )
    renumbered = (np.cumsum(counts > 0) - 1).astype(np.int32)
    ready = train.map(partial(_ready, recipe, columns, renumbered), Layout(size, (), len(seen)))
    likelihood = EveryClass(Multinomial(scan_of(ready), counts[seen], np.zeros((len(values), size))))
    fitted = seen[-likelihood.equations :]
    penalised = np.tile(np.arange(size) > 0, len(fitted))
    l1, l2 = (
        np.outer(values * mix / 2, penalised),
        np.outer(values * (1 - mix), penalised) + FLOOR * train.size,
    )
    key = (EveryClass, values.tobytes(), mix, columns.tobytes(), seen.tobytes())
    # The minimum is unique, so a start from the fit to all rows leaves no trace.
    if train.whole is not None and key in train.whole.known:
        first, hessians = train.whole.known[key]
        hessians = hessians * (train.size / train.whole.size)
    else:
        first = np.c_[start.offsets[fitted, -1], start.slopes[fitted, -1][:, columns] / weight].reshape(1, -1)
        first, hessians = (np.repeat(own, len(values), axis=0) for own in (first, likelihood.hessian(first)))
    points = minimise(likelihood, l1, l2, first, hessians, tolerance)
    if train.has_folds and _all_at_once(train):
        train.known[key] = points, likelihood.hessian(points)
    found = points.reshape(len(values), len(fitted), size).transpose(1, 0, 2)
    slopes = np.zeros((len(counts), len(values), train.layout.width))
    offsets = np.repeat(start.offsets[:, -1:], len(values), axis=1)
    slopes[np.ix_(fitted, np.arange(len(values)), columns)], offsets[fitted] = (
        found[:, :, 1:] * weight,
        found[:, :, 0],
    )
    # Where every class has a slope on a column, only their differences count.
    df = _free(slopes, recipe) - (slopes[seen] != 0).all(axis=0).sum(axis=1) + len(seen) - 1
    return replace(start, values=values, df=np.maximum(df, len(seen) - 1), slopes=slopes, offsets=offsets)


def _all_at_once(train: Sample) -> bool:
    width = train.layout.width
    return width < train.size if not train.layout.classes else width <= NARROW


def _flat(train: Sample, values: np.ndarray) -> Affine:
    """With every slope at 0."""
    summary, classes = summary_of(train), train.layout.classes
    counts, offsets = summary.counts, np.array([summary.target_mean])
    if classes:
        with np.errstate(divide="ignore"):
            offsets = np.log(counts / counts[counts > 0][0])
    slopes, offsets = (
        np.zeros((len(counts), len(values), train.layout.width)),
        np.repeat(offsets[:, None], len(values), 1),
    )
    return Affine(
        values,
        np.ones(len(values)),
        recipe_of(train),
        slopes,
        offsets,
        counts,
        "softmax" if classes else "identity",
    )


def _pulls(path: Affine, columns: np.ndarray, rows: Rows) -> np.ndarray:
    """(equations, penalties, width): each standardised column times the residuals. Only `columns` have slopes."""
    recipe, matrix = path.recipe, path.recipe.columns(rows)
    scores = (
        path.slopes[:, :, columns] @ (matrix[columns] - recipe.mean[columns, None]) + path.offsets[:, :, None]
    )
    if classes := recipe.layout.classes:
        residuals = rows.member(classes)[:, None] - np.exp(scores - np.logaddexp.reduce(scores, axis=0))
    else:
        residuals = rows.target - scores
    flat = residuals.reshape(-1, len(rows))
    pulls = flat @ matrix.T
    pulls -= flat.sum(axis=1, keepdims=True) * recipe.mean
    pulls *= recipe.weight
    return pulls.reshape(*residuals.shape[:2], -1)


def picked(path: Affine, places: np.ndarray) -> Affine:
    """At only these places of the dial."""
    slopes, offsets = path.slopes.take(places, axis=1), path.offsets.take(places, axis=1)
    return replace(path, values=path.values[places], df=path.degrees[places], slopes=slopes, offsets=offsets)


def solved(train: Sample, values: np.ndarray, mix: float, tolerance: float) -> Affine:
    """`values` go from large to small."""
    last, varies = _flat(train, values[:1]), recipe_of(train).weight > 0
    solve = partial(_for_classes, tolerance=tolerance) if train.layout.classes else _for_a_number
    if not varies.any() or (train.layout.classes and np.count_nonzero(last.counts) < 2):
        return _flat(train, values)
    if _all_at_once(train):
        return solve(train, np.flatnonzero(varies), values, mix, last)
    pulls = np.abs(train.scan(partial(_pulls, last, np.arange(0)))).max(axis=(0, 1))
    pieces, kept = list[Affine](), np.zeros(len(varies), bool)
    while len(values):
        kept |= (last.slopes[:, -1] != 0).any(axis=0)
        more = min(FRESH // max(2 * train.layout.classes, 1) + kept.sum() // 2 + 1, len(kept) - 1)
        kept[np.argpartition(np.where(kept, np.inf, -pulls), more)[: more + 1]] = True
        columns = np.flatnonzero(kept & varies)
        path = solve(train, columns, values[values >= STRETCH * values[0]], mix, last)
        found = np.abs(train.scan(partial(_pulls, path, columns))).max(axis=0)
        missed = ((found > path.values[:, None] * mix / 2) & ~kept).any(axis=1)
        good, pulls = int(np.argmax(np.append(missed, True))), found[-1]
        if good:
            pieces.append(last := picked(path, np.arange(good)))
            values, kept = values[good:], np.zeros_like(kept)
        if missed.any():
            pulls = (found[good:] / np.maximum(path.values[good:, None], 1e-100)).max(axis=0)
    return replace(
        last,
        values=np.concatenate([own.values for own in pieces]),
        df=np.concatenate([own.degrees for own in pieces]),
        slopes=np.concatenate([own.slopes for own in pieces], axis=1),
        offsets=np.concatenate([own.offsets for own in pieces], axis=1),
    )
