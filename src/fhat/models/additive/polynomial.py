"""Additive polynomials: f(x) = b0 + sum over numeric columns of (b_1 x + ... + b_d x^d) + each level's effect.

The columns are made orthogonal on the training rows, lowest degree first. Each degree then only adds to the
fit of the one before, so one pass serves them all.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fhat.design.axes import scatter_with_target
from fhat.design.formula.arithmetic import column
from fhat.design.formula.terms import Design, plain_design
from fhat.design.formula.variables import Poly
from fhat.design.powers import Powers, powers_of
from fhat.design.recipe import Recipe, recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.schema import Schema
from fhat.models.additive.curves import MOST_TERMS, SEARCHED_TERMS, additive_objection, terms_allowed
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.family import Dial, Family, Ladder, Shape, linear_cost
from fhat.models.protocol.path import Path, Prediction
from fhat.numerics.moments import Scatter
from fhat.numerics.solvers.cholesky import inverse_root

NULL = 1e-12
"""A direction that keeps less than this share of its variance, after lower degrees, adds nothing."""


def _basis(recipe: Recipe, powers: Powers, rows: Rows) -> np.ndarray:
    layout, rows = recipe.layout, replace(rows, numbers=np.ascontiguousarray(rows.numbers))
    matrix = np.empty((layout.width + (len(powers.nodes) - 1) * layout.numbers, len(rows)))
    np.subtract(recipe.columns(rows), recipe.mean[:, None], out=matrix[: layout.width])
    matrix[: layout.width] *= recipe.weight[:, None]
    powers.higher(recipe.filled(rows), matrix[layout.width :])
    return matrix


@dataclass(frozen=True, eq=False)
class Polynomial(Path):
    recipe: Recipe
    powers: Powers
    slopes: np.ndarray  # (dial values, terms)
    offsets: np.ndarray  # (dial values,)

    def predict(self, rows: Rows) -> Prediction:
        fitted = self.slopes @ _basis(self.recipe, self.powers, rows) + self.offsets[:, None]
        return Prediction(fitted.T[:, :, None])

    @property
    def additive(self) -> bool:
        return True

    def check(self, layout: Layout) -> None:
        degree, _ = shaped("nodes", self.powers.nodes, None, layout.numbers)
        require(degree >= 1 and not layout.classes, "powers")
        shaped("scales", self.powers.scales, degree, layout.numbers)
        shaped("slopes", self.slopes, 1, layout.width + (degree - 1) * layout.numbers)
        shaped("offsets", self.offsets, 1)

    def terms(self, schema: Schema, train: Sample, options: Mapping[str, Any]) -> Design:
        nodes, scales, curves = self.powers.nodes, self.powers.scales, {}
        for place, name in enumerate(schema.number_names):
            recurrence = np.column_stack([nodes[:, place], np.zeros(len(nodes)), scales[:, place]])
            curves[name] = Poly(name, column(place), recurrence, "powers")
        return plain_design(schema, recipe_of(train), curves)


def _scatter(recipe: Recipe, powers: Powers, rows: Rows) -> Scatter:
    return scatter_with_target(_basis(recipe, powers, rows), rows, 0)


def _orthonormal(products: np.ndarray, fresh: np.ndarray, rescale: bool) -> np.ndarray:
    """Orthonormal combinations of the columns of `fresh`, without the directions that are null."""
    inner = fresh.T @ products @ fresh
    with suppress(np.linalg.LinAlgError):  # a Cholesky factor shows cheaply that only zeros are null
        varies = inner.diagonal().nonzero()[0]
        root = inverse_root(inner.take(varies, 0).take(varies, 1))
        if np.vdot(root, root) * max(inner.trace(), 1.0) < 1e-3 / NULL:
            return fresh.take(varies, 1) @ root.T
    spectrum, turn = np.linalg.eigh(inner)
    rank = np.count_nonzero(spectrum > NULL * max(spectrum.max(initial=0.0), 1.0))
    if rescale and rank < len(inner):  # at unit length, which directions go does not depend on the nodes
        scale = (np.diag(inner) > NULL) / np.sqrt(np.maximum(np.diag(inner), NULL))
        fresh = fresh * scale
        spectrum, turn = np.linalg.eigh(inner * scale * scale[:, None])
        rank = min(rank, np.count_nonzero(spectrum > NULL))
    kept = slice(len(inner) - rank, None)
    return fresh @ (turn[:, kept] / np.sqrt(spectrum[kept]))


def fit(train: Sample, values: np.ndarray) -> Polynomial:
    layout, degree = train.layout, int(values.max())
    recipe, powers = recipe_of(train), powers_of(train, degree)
    scatter = train.scan(partial(_scatter, recipe, powers))
    variances = np.diag(scatter.within)[:-1] / train.size
    scale = (variances > 0) / np.sqrt(np.maximum(variances, 1e-300))
    scale[: layout.width] = 1.0
    products = scatter.within[:-1, :-1] * scale * scale[:, None] / train.size
    with_target = scatter.within[-1, :-1] * scale / train.size
    basis, slopes, df = np.zeros((len(scale), 0)), [], []
    for power in range(degree):
        stop = layout.width + power * layout.numbers
        own = slice(stop - layout.numbers if power else 0, stop)
        fresh = basis @ -(basis.T @ products[:, own])
        np.einsum("ii->i", fresh[own])[:] += 1.0
        basis = np.concatenate([basis, _orthonormal(products, fresh, rescale=power > 0)], axis=1)
        slopes.append(basis @ (with_target @ basis) * scale)
        df.append(basis.shape[1] + 1.0)
    asked = values.astype(int) - 1
    chosen, means = np.array(slopes)[asked], scatter.means[0]
    return Polynomial(values, np.array(df)[asked], recipe, powers, chosen, means[-1] - chosen @ means[:-1])


def _ladder(shape: Shape) -> Ladder:
    by_rows = terms_allowed(shape, shape.rows - 2)
    most = max(1, min(by_rows, terms_allowed(shape, SEARCHED_TERMS), 15))
    first = 4 if shape.effort == "quick" else min(max(terms_allowed(shape, 40), 4), 10)
    # A symmetric curve gains nothing from every other degree, so one step without a gain is not the end.
    return Ladder(tuple(range(1, most + 1)), slice(first), reach=3, margin=2, capped=(False, most < by_rows))


FAMILY = Family(
    "polynomial",
    "polynomial regression",
    ("regression",),
    fit,
    Dial(
        "degree",
        "degree is the highest power of each column",
        _ladder,
        least=1,
        most=lambda shape: max(1, min(terms_allowed(shape, MOST_TERMS), 30)),
        larger_is_stiffer=False,
        whole=True,
        bound=f"fhat allows 30 powers of a column and {MOST_TERMS:,} terms in all",
    ),
    readability=160,
    objection=additive_objection,
    cost=lambda shape: 10 * linear_cost(shape),
    colour="#009E73",
    swings=True,
    bends=True,
    solved_by="least squares",
)
