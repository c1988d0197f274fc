"""Subset selection: least squares on the `size` terms that fit best. A text column is one term, with all its levels.

"forward" adds the term that lowers the RSS most, one at a time. "best" finds the lowest RSS of any set of that size.
Both need only the merged cross-products.
"""

import numpy as np

from fhat.design.axes import scatter_of
from fhat.design.recipe import recipe_of
from fhat.design.rows import Layout
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError, Keyword
from fhat.models.linear.affine import Affine
from fhat.models.linear.slopes import coefficient_path, inputs_kept
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Shape
from fhat.numerics.solvers import cholesky, subsets

MOST_SEARCHED, MOST_SEARCHED_COLUMNS = 25, 100
MOST_COMPARED, MOST_COLUMNS = 500, 10_000
STEADY = 1e-12
"""A ridge penalty just large enough that columns which repeat each other share a slope."""


def _widths(layout: Layout) -> list[int]:
    return [1] * layout.numbers + [width for width in layout.widths if width]


def _refuse_too_many(layout: Layout, search: str) -> None:
    terms = len(_widths(layout))
    if search == "best" and (terms > MOST_SEARCHED or layout.width > MOST_SEARCHED_COLUMNS):
        raise InputError(
            f"The search for the best subset takes up to {MOST_SEARCHED} terms and {MOST_SEARCHED_COLUMNS} columns, "
            f"and here are {terms:,} and {layout.width:,}. Use fewer, or give ",
            Keyword("search", "forward"),
            ".",
        )
    if layout.width > MOST_COLUMNS:
        raise InputError(f"Subset selection takes up to {MOST_COLUMNS:,} columns. Use the lasso for more.")


def _nested(matrix: np.ndarray, starts: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """(terms + 1, columns): the slopes with none of these terms, with the first, with the first two, and so on.

    The columns are made orthonormal in that order, so that each only adds to the fit of those before it.
    """
    columns, ends = subsets.columns_of(starts, terms)
    root = cholesky.inverse_root(matrix.take(columns, 0).take(columns, 1) + STEADY * np.eye(len(columns)))
    root *= (root @ matrix[-1, columns])[:, None]
    slopes = np.zeros((len(ends), len(matrix) - 1))
    slopes[1:, columns] = root.cumsum(axis=0)[ends[1:] - 1]
    return slopes


def fit(train: Sample, values: np.ndarray, search: str) -> Affine:
    _refuse_too_many(train.layout, search)
    recipe, summary, widths = recipe_of(train), summary_of(train), _widths(train.layout)
    within = scatter_of(train).within
    scale = np.append(recipe.weight / np.sqrt(train.size), 1 / np.sqrt(within[-1, -1] or 1.0))
    matrix, starts = within * scale * scale[:, None], np.cumsum([0, *widths], dtype=np.int64)
    count, places = min(int(values.max()), len(widths)), np.minimum(values, len(widths)).astype(int)
    if search == "best" and count:
        fits = [_nested(matrix, starts, terms)[-1] for terms in subsets.best(matrix, starts, count)]
        by_size = np.array([np.zeros(train.layout.width), *fits])
    else:
        by_size = _nested(matrix, starts, subsets.forward(matrix, starts, count))
    slopes, df = by_size[None, places] * (scale[:-1] / scale[-1]), np.ones(len(values))
    if train.whole is None:  # a fold's degrees of freedom are never shown
        grams = (matrix[:-1, :-1][used][:, used] for used in slopes[0] != 0)
        df += [(np.linalg.eigvalsh(gram) > subsets.SPENT).sum() for gram in grams]
    offsets = np.full((1, len(values)), summary.target_mean)
    return Affine(values, df, recipe, slopes, offsets, summary.counts, "identity")


def _ladder(shape: Shape) -> Ladder:
    terms = len(_widths(shape.layout))
    most = min(terms, max(shape.rows // 2, 1))
    spaced = (round(25 * 1.2**step) for step in range(1, 16))
    rungs = sorted({size for size in (*range(1, 26), *spaced) if size < most} | {most})
    return Ladder(tuple(rungs), slice(25), reach=6, margin=2)


def _objection(shape: Shape) -> str | None:
    if shape.layout.width > MOST_COMPARED:
        return f"it would take too long with over {MOST_COMPARED} columns"
    return "there is only one input to choose from" if len(_widths(shape.layout)) < 2 else None


FAMILY = Family(
    "subset",
    "subset selection",
    ("regression",),
    fit,
    Dial(
        "size",
        "size is how many inputs are kept",
        _ladder,
        least=0,
        most=lambda shape: len(_widths(shape.layout)),
        larger_is_stiffer=False,
        whole=True,
        bound="there are no more terms",
    ),
    options={"search": Option("how the inputs are chosen", "forward", ("forward", "best"))},
    readability=20,
    objection=_objection,
    colour="#6699CC",
    untested=lambda value, classes: (
        "These inputs were selected because they fit these rows best, so the usual tests would make them look "
        "surer than they are. To test them, fit least squares on them with new rows."
    ),
    summary=inputs_kept,
    figures={"coefficients": coefficient_path},
)
