"""Choosing a blend's weights from held-out predictions, and scoring it fairly.

A blend's squared error is w'Cw, where C holds the cross-products of its members' misses. So weights can be chosen
on any set of blocks without going back to the rows. The blend's own score comes from dials and weights that were
chosen, for each tenth of the rows, on the other nine tenths.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fhat.design.sample import Sample
from fhat.models.blend import Blended, Share, blend_of
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.family import Family
from fhat.models.protocol.path import Path, Prediction
from fhat.numerics.moments import membership
from fhat.validation.curves import PARTS, Curve, HeldOut, others_sums, parts_of
from fhat.validation.losses import losses, total_loss
from fhat.validation.splits.folds import Folds

STEPS = 20
"""Weights are multiples of 1 / STEPS, which keeps out a member that would add next to nothing."""
PRIOR_ROWS = 60
"""Weights are noisy, so they lean toward equal shares of the versatile models, with the pull of this many rows."""


def may_join(family: Family) -> bool:
    """A model that keeps its rows would put them in the blend's file."""
    return not family.keeps_rows


def cross_products(held: Sequence[HeldOut], parts: np.ndarray) -> np.ndarray:
    """(parts, members, members), of the misses in each part of the rows."""
    truth, outputs = held[0].truth, held[0].fair.shape[1]
    wanted = truth[:, None] if outputs == 1 else membership(truth, outputs).T
    misses, part = np.array([own.fair - wanted for own in held]), parts[held[0].blocks]
    each = (misses[:, part == own].reshape(len(held), -1) for own in range(PARTS))
    return np.array([own @ own.T for own in each])


def weights_of(products: np.ndarray) -> np.ndarray:
    """(sets, members) from (sets, members, members).

    One equal share after another goes to the member that it helps most (Caruana and others, 2004).
    """
    shares, own = np.zeros(products.shape[:2]), np.diagonal(products, axis1=1, axis2=2)
    for _ in range(STEPS):
        rises = 2 * np.vecdot(products, shares[:, None]) + own
        rises -= rises.min(axis=1, keepdims=True)
        # Among equals to within rounding, the first and so the most readable.
        shares[np.arange(len(shares)), np.argmax(rises <= 1e-9 * own.min(axis=1, keepdims=True), axis=1)] += 1
    return shares / STEPS


def leaning(products: np.ndarray, versatile: np.ndarray, rows: int) -> np.ndarray:
    """What to add to the cross-products of so many rows, so that w'Cw also charges for |w - equal shares|^2."""
    if versatile.sum() < 2:
        return np.zeros_like(products)
    away = np.eye(len(products)) - (versatile / versatile.sum())[:, None]
    return PRIOR_ROWS * products.diagonal().min() / rows * away.T @ away


@dataclass(frozen=True, eq=False)
class BlendCurve(Curve):
    members: tuple[Curve, ...] = field(kw_only=True)

    def fit(self, train: Sample, values: Sequence[float], fold: int = -1) -> Path:
        assert isinstance(self.candidate, Blended)
        each = zip(self.candidate.shares, self.members, strict=True)
        return blend_of((share.member(curve.fit(train, [share.value], fold)) for share, curve in each), train)


def blended(candidate: Candidate, curves: Sequence[Curve], folds: Folds) -> BlendCurve | str:
    """The blend of these curves, or why there is none."""
    curves = [own for own in curves if may_join(own.candidate.family) and not _broken(own)]
    held = [own.held_out for own in curves if own.held_out is not None]
    if len(held) < len(curves):
        return "the held-out predictions are too many to keep"
    parts, classes = parts_of(folds.block_sizes), folds.whole.layout.classes
    products = cross_products(held, parts)
    total, versatile = products.sum(axis=0), np.array([own.candidate.family.versatile for own in curves])
    sets = np.concatenate([[total], others_sums(products, np.arange(PARTS))])
    final, *by_part = weights_of(sets + leaning(total, versatile, len(held[0].truth)))
    used = [place for place in np.argsort(-final, kind="stable") if final[place]]
    if sum(not curves[place].candidate.family.guesses for place in used) < 2:
        return "no average of models did better than one of them alone"
    first = held[0]
    weights = np.array(by_part)[parts[first.blocks]]
    values = np.asarray(sum(weights[:, place, None] * own.fair for place, own in enumerate(held)))
    prediction = Prediction(values[:, None], np.bincount(first.truth, minlength=classes) if classes else None)
    choice = prediction.choice[:, 0] if classes else first.choice
    shares = tuple(Share(curves[place].candidate, held[place].value, float(final[place])) for place in used)
    sums = {
        name: np.bincount(first.blocks, own[0], len(parts))[None]
        for name, own in losses(prediction, first.truth, classes).items()
    }
    nothing, kept = np.array([np.nan]), HeldOut(np.nan, values, choice, values, first.truth, first.blocks)
    curve = BlendCurve(
        Blended(**vars(candidate), shares=shares),
        nothing,
        nothing,
        {},
        sums,
        len(values),
        kept,
        members=tuple(curves[place] for place in used),
    )
    seen = folds.scored.scan(partial(total_loss, curve.fit(folds.whole, [np.nan]), classes))
    return replace(curve, train={name: own[:, 0] / folds.scored.size for name, own in seen.sums.items()})


def _broken(curve: Curve) -> bool:
    return curve.held_out is not None and not np.isfinite(curve.held_out.fair).all()
