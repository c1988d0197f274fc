"""A design's columns, centred and made orthonormal on the training rows: the QR behind every test.

As in R, a column is aliased if the columns before it leave less than 1e-7 of it, and gets no coefficient.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fhat.design.axes import scatter_of
from fhat.design.formula.terms import Design
from fhat.design.formula.variables import Poly
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.numerics.double_double import Doubled
from fhat.numerics.moments import NULL, Scatter

SMALL = 3_000
"""Up to this many cells, the most exact method is always used. Beyond, only where the columns call for it."""
MOST_INFLATION = 1e4
"""Cross-products lose about this factor of their precision. Beyond it the rows themselves are factored."""


@dataclass(frozen=True, eq=False)
class Basis:
    design: Design
    centre: np.ndarray  # (terms,)
    kept: np.ndarray
    """The places of the terms that are not aliased."""
    factor: np.ndarray
    """(rank, rank): the R of their centred columns."""
    whiten: np.ndarray
    """(terms, rank): its inverse, with a row of zeros for each aliased term."""
    aliases: np.ndarray
    """(terms, aliased terms): combinations of the centred columns that are 0 in training."""

    @cached_property
    def aliased(self) -> np.ndarray:
        return np.logical_not(self.whiten.any(axis=1)).nonzero()[0]

    @property
    def inflation(self) -> float:
        """The largest factor by which overlap with the other columns magnifies a coefficient's variance."""
        return float(
            ((self.whiten[self.kept] ** 2).sum(axis=1) * (self.factor**2).sum(axis=0)).max(initial=0.0)
        )

    def positions(self, rows: Rows) -> np.ndarray:
        """(rank, rows): each row's coordinates on the basis. For the training rows, that is Q' of the QR."""
        columns = self.design.columns(rows)
        columns -= self.centre[:, None]
        return self.whiten.T @ columns

    def _uncentred(self, weights: np.ndarray) -> np.ndarray:
        raw = as_powers(self.design, weights)
        if self.design.intercept:
            raw[0] -= self.centre @ weights
        return raw

    def _without_aliased(self, raw: np.ndarray) -> np.ndarray:
        """A power's basis holds the lower powers. If one of those is aliased, its part goes to its aliases."""
        aliased = self.aliased
        if not len(aliased):
            return raw
        if len(moved := np.flatnonzero(raw[aliased].any(axis=1))):
            nulls = self._uncentred(self.aliases[:, : moved[-1] + 1])
            aliased = aliased[: moved[-1] + 1]
            raw = raw - nulls @ np.linalg.solve(nulls[aliased], raw[aliased])
        raw[self.aliased] = np.nan
        return raw

    def raw(self, weights: np.ndarray) -> np.ndarray:
        """(terms, any): weights on the centred columns, as coefficients of the named terms."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self._without_aliased(self._uncentred(weights))

    def exactly_raw(self, weights: Doubled) -> np.ndarray:
        """(terms,): as `raw`, in doubled precision. The intercept and low powers can be differences of large sums."""
        raw = weights + 0.0
        if self.design.intercept:
            raw[0] = raw[0] - (weights * self.centre).sum()
        with np.errstate(over="ignore", invalid="ignore"):
            for span, poly in self.design.steadied.values():
                own = (_in_powers(poly) * weights[span, None]).sum()
                raw[0], raw[span] = raw[0] + own[0], own[1:]
            return self._without_aliased(raw.high[:, None])[:, 0]


Projected = tuple[Basis, np.ndarray, np.ndarray]
"""The basis, and the position on it of each term and then any target, with the target's sum of squares left over."""


def _in_powers(poly: Poly) -> Doubled:
    """(degree, degree + 1): each of the basis's polynomials, as coefficients of 1, x, x^2 and so on."""
    degree = len(poly.recurrence)
    table = Doubled.of(np.zeros((degree + 2, degree + 1)))
    table.high[1, 0] = 1.0
    times_x = np.arange(degree + 1) - 1
    for row, (centre, lag, scale) in enumerate(poly.recurrence.tolist(), start=1):
        table[row + 1] = (table[row, times_x] - table[row] * centre - table[row - 1] * lag) * (scale or 1.0)
    return table[2:]


def as_powers(design: Design, weights: np.ndarray) -> np.ndarray:
    """(terms, any): with each polynomial's weights on its basis turned into coefficients of raw powers."""
    raw = weights.copy()
    for span, poly in design.steadied.values():
        powers = _in_powers(poly).high
        raw[0] += powers[:, 0] @ weights[span]
        raw[span] = powers[:, 1:].T @ weights[span]
    return raw


def _scatter(design: Design, factored: bool, rows: Rows) -> Scatter:
    matrix = design.columns(rows, spare=1)
    matrix[-1] = rows.target
    return Scatter.of(matrix[design.intercept :], rows.member(0), factored)


def _products(design: Design, sample: Sample, factored: bool, target: bool) -> tuple[np.ndarray, np.ndarray]:
    """The centre of the design's columns and then any target, and their cross-products about it or a factor of those.

    For plain columns the fit has already worked them out.
    """
    places = None if factored or (target and sample.layout.classes) else design.plain_places(sample.layout)
    if places is None:
        scatter = sample.scan(partial(_scatter, design, factored))
        places = [*range(design.width - design.intercept)]
    else:
        scatter = scatter_of(sample)
    centre = scatter.counts @ scatter.means * (design.intercept / sample.size)
    about, used = scatter.about(centre), np.array(places + [-1] * target, int)
    return centre[used], about[:, used] if factored else about[used[:, None], used]


def _with_ones(inner: np.ndarray, length: float) -> np.ndarray:
    """The column of ones comes first, and is orthogonal to the centred columns."""
    whole = np.zeros((len(inner) + 1, inner.shape[1] + 1))
    whole[0, 0], whole[1:, 1:] = length, inner
    return whole


def _by_products(design: Design, sample: Sample, target: bool) -> Projected | None:
    """By Cholesky's method, which serves if the columns are far from collinear and from constant."""
    centre, products = _products(design, sample, False, target)
    if design.intercept:
        centre, products = np.concatenate([[0.0], centre]), _with_ones(products, sample.size)
    lengths, width = np.sqrt(products.diagonal()), design.width
    if not (lengths > MOST_INFLATION * _rounding(centre, sample.size)).all():
        return None
    try:
        upper = np.linalg.cholesky(products / lengths / lengths[:, None], upper=True)
    except np.linalg.LinAlgError:
        return None
    inverse = np.linalg.inv(upper)
    if np.vecdot(inverse, inverse).max(initial=0.0) > MOST_INFLATION:
        return None
    factor, whiten = upper * lengths, inverse[:width, :width] / lengths[:width, None]
    basis = Basis(
        design, centre[:width], np.arange(width), factor[:width, :width], whiten, np.zeros((width, 0))
    )
    return basis, factor[:width] + factor[:width, :1] * centre, factor.diagonal()[width:] ** 2


def _rounding(centre: np.ndarray, rows: int) -> np.ndarray:
    """The length that centring can leave of a constant column."""
    return 2e-15 * rows**0.5 * np.abs(centre)


def _independent(columns: np.ndarray, pivots: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """The places of the columns that have more than their floor left, after the kept ones before them."""
    if len(pivots) == len(floors) and (pivots > floors).all():
        return np.arange(len(floors))
    found, kept = np.empty((len(pivots), len(columns))), list[int]()
    for place, rest in enumerate(columns.T):
        for _ in range(2):  # once more removes what rounding left
            rest = rest - (found[: len(kept)] @ rest) @ found[: len(kept)]
        if len(kept) < len(found) and (length := np.linalg.norm(rest)) > floors[place]:
            found[len(kept)] = rest / length
            kept.append(place)
    return np.array(kept, dtype=int)


def _by_rows(design: Design, sample: Sample, target: bool) -> Projected:
    """By QR, which keeps every digit and finds the aliased columns."""
    centre, factor = _products(design, sample, True, target)
    if design.intercept:
        centre, factor = np.concatenate([[0.0], centre]), _with_ones(factor, np.sqrt(sample.size))
    width = design.width
    lengths = np.linalg.norm(factor[:, :width], axis=0)
    floors = np.maximum(np.sqrt(NULL) * lengths, _rounding(centre[:width], sample.size))
    turn, upper = np.linalg.qr(factor[:, :width])
    kept = _independent(factor[:, :width], np.abs(np.diag(upper)), floors)
    if len(kept) < width:
        turn, upper = np.linalg.qr(factor[:, kept])
    whiten, points = np.zeros((width, len(kept))), turn.T @ factor
    whiten[kept] = np.linalg.inv(upper / lengths[kept]) / lengths[kept, None]
    aliases = np.zeros((width, 0))
    if len(kept) < width:
        aliased = np.delete(np.arange(width), kept)
        aliases = -whiten @ points[:, aliased]
        aliases[np.abs(aliases) * lengths[:, None] <= floors[aliased]] = 0.0
        aliases[aliased, np.arange(len(aliased))] = 1.0
        aliases /= np.where(floors[aliased] > 0, floors[aliased] / np.sqrt(NULL), 1.0)
    left = ((factor[:, width:] - turn @ points[:, width:]) ** 2).sum(axis=0)
    points += points[:, :1] * centre  # the first column is the ones, unless nothing was centred
    return Basis(design, centre[:width], kept, upper, whiten, aliases), points, left


def project(design: Design, sample: Sample, target: bool = False) -> Projected:
    long = sample.size * design.width > SMALL and sample.size > design.width
    return (_by_products(design, sample, target) if long else None) or _by_rows(design, sample, target)
