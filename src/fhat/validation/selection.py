"""The winner, and an estimate of its error that allows for its having been chosen.

The lowest cross-validated score is too good, because the winner was partly lucky. So the choice is repeated on
bootstrap samples of the held-out losses, and each time scored on the rows that were not drawn (BBC-CV:
Tsamardinos, Greasidou and Borboudakis, 2018). Nothing is refitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fhat.errors import InputError, suggest
from fhat.models.protocol.family import READABLE, Setting
from fhat.validation.curves import Curve, first_best, others_sums, parts_of
from fhat.validation.intervals import Estimate, mean_interval, rate_interval
from fhat.validation.losses import reported as reported_loss

DRAWS = {"quick": 300, "normal": 1000, "thorough": 1000}
SURE = 0.975
MOST_LUCK = 0.15
FEIGNED = 1 / 3
"""At most this share of a lead over guessing, on the log scale, is put down to a chance pattern in every fold."""
NEAR = 1.01
"""A more readable model wins if its loss is within this factor of the lowest."""
OUT_OF_REACH = 2.0
"""A setting with over this many times the winner's MSE is not in the running. Its loss is mostly one wild
prediction, and a draw that misses that row would choose it, which the real choice never could."""


@dataclass(frozen=True)
class Standing:
    """One model at its own best setting."""

    model: str
    key: str
    """The model's name, and its setting where several of one model were compared."""
    title: str
    options: dict[str, Setting]
    dial: str | None
    value: float | None
    df: float | None
    train: float
    cv: Estimate
    """The plain cross-validated error, with no allowance for the choice of setting."""
    score: float
    """What the ranking went by. For a blend, it has the luck of the best single model taken off."""
    wins: float
    """The share of bootstrap samples in which this model came first."""
    close: bool
    """Not clearly worse than the winner."""
    readability: float
    """Lower is easier to read."""


@dataclass(frozen=True)
class Selection:
    standings: tuple[Standing, ...]
    """The winner first."""
    used: Standing
    """The one that the user asked to be given. What follows is about it."""
    error: Estimate
    beats_baseline: bool
    """Its reported error is clearly lower than guessing's."""
    outranks_baseline: bool
    """Its ranking score is. A rare class can have better probabilities than guessing and no better picks."""


def dial_value(curve: Curve, place: int) -> float | None:
    dial = curve.candidate.family.dial
    return None if dial is None else dial.typed(curve.values[place])


def _draws(draws: int, blocks: int, seed: int) -> np.ndarray:
    """(draws, blocks): how often each block is drawn. Every draw leaves at least one out."""
    picks = np.random.default_rng(seed).integers(blocks, size=(draws, blocks), dtype=np.int32)
    picks += np.arange(draws, dtype=np.int32)[:, None] * blocks
    counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    return (counts if blocks > 20 else counts[counts.min(axis=1) == 0]).astype(np.float64)


@dataclass(frozen=True, eq=False)
class _Field:
    """Every setting of every model, with the baseline first and then by df, so that the simpler wins a tie."""

    owner: np.ndarray
    place: np.ndarray
    """Each setting's curve, and its place on it."""
    reported: np.ndarray
    ranking: np.ndarray
    """(settings, blocks) of summed losses."""
    sizes: np.ndarray
    readability: np.ndarray
    is_rate: bool
    grouped: bool
    guess: bool
    """Guessing wins, whatever the losses."""
    wobble: float

    @cached_property
    def totals(self) -> np.ndarray:
        return self.ranking.sum(axis=1)

    def choose(self, scores: np.ndarray, among: np.ndarray) -> np.ndarray:
        """From (..., among) scores: the best setting of the most readable model that is near the lowest."""
        near = scores <= NEAR * np.fmin.reduce(scores, axis=-1, keepdims=True) + 1e-14 * self.totals[0]
        rank = self.readability[among]
        plainest = np.where(near, rank, np.inf).min(axis=-1, keepdims=True)
        return among[first_best(np.where(rank == plainest, scores, np.inf), self.totals[0])]

    @cached_property
    def winner(self) -> int:
        return 0 if self.guess else int(self.choose(self.totals, np.arange(len(self.totals))))

    @cached_property
    def running(self) -> np.ndarray:
        reach = np.inf if self.is_rate else OUT_OF_REACH * self.totals[self.winner] + 1e-14 * self.totals[0]
        return np.isfinite(self.totals) & (self.totals <= reach)

    def interval(self, sums: np.ndarray, allowance: float = 0.0) -> Estimate:
        middle = max(float(sums.sum() / self.sizes.sum()) + allowance, 0.0)
        if self.is_rate:
            return rate_interval(min(middle, 1.0), sums, self.sizes, self.grouped, self.wobble)
        return mean_interval(middle, sums, self.sizes, self.wobble)


def _error(
    field: _Field, reported: np.ndarray, left: np.ndarray, chosen: np.ndarray, winner: int
) -> Estimate:
    """From the blocks `left` out of each draw, and the setting `chosen` on the others."""
    rows = left @ field.sizes
    errors = np.vecdot(left, reported[chosen]) / rows
    # Measured against the winner on the same rows, the allowance is exactly 0 where there was no choice.
    allowance = float(np.mean(errors - left @ reported[winner] / rows))
    plain, raw = field.interval(reported[winner], allowance), field.interval(reported[winner])
    # Unsteady fits can feign a lead over guessing, but with no lead there is nothing to feign.
    guessing = reported[0].sum() / field.sizes.sum()
    feigned = raw.estimate ** (1 - FEIGNED) * guessing**FEIGNED - raw.estimate
    steady = replace(field, wobble=1.0).interval(reported[winner], max(allowance, feigned))
    # The rows left out of a draw are few, so these errors spread more than the estimate does. That serves the
    # upper end, since a table tends to lack the largest losses, and the lower end can do with less.
    low, high = np.quantile(errors, [0.05, 0.975]).tolist()
    return Estimate(plain.estimate, min(low, plain.low, raw.low), max(high, min(plain.high, steady.high)))


def _beats_guessing(sums: np.ndarray, left: np.ndarray, chosen: np.ndarray) -> bool:
    return bool(np.mean(np.vecdot(left, sums[chosen]) < left @ sums[0] * (1 - 1e-9)) >= SURE)


def _standing(field: _Field, number: int, curve: Curve, drawn: np.ndarray, chosen: np.ndarray) -> Standing:
    totals, winner, own = field.totals, field.winner, np.flatnonzero(field.owner == number)
    best = winner if winner in own else own[first_best(totals[own], totals[0])]
    behind = drawn @ (field.ranking[best] - field.ranking[winner]) > 1e-9 * totals[winner] + 1e-14 * totals[0]
    family, place = curve.candidate.family, field.place[best]
    return Standing(
        family.name,
        curve.candidate.key,
        curve.candidate.title,
        dict(curve.candidate.options),
        family.dial.name if family.dial else None,
        dial_value(curve, place),
        None if np.isnan(curve.df[place]) else float(curve.df[place]),
        float(curve.train[reported_loss(field.is_rate)][place]),
        field.interval(field.reported[best]),
        float(totals[best] / field.sizes.sum()),
        float(np.mean(field.owner[chosen] == number)),
        bool(behind.mean() < SURE and field.running[best]),
        curve.candidate.readability,
    )


def _luck(sums: np.ndarray, sizes: np.ndarray) -> float:
    """By how much, for each row, the lowest of these (settings, blocks) losses is flattered by having come first.

    A blend's loss is not flattered, since its choices were made on other rows. So it is ranked with this taken
    off, or else one of many lucky rivals would often come ahead of a blend that is truly better. It gets this help only
    if it is ahead of every readable model without it.
    """
    parts, sums = parts_of(sizes), np.nan_to_num(sums, nan=1e300, posinf=1e300)
    fair = sums[first_best(others_sums(sums.T, parts))[parts], np.arange(len(parts))].sum()
    lowest = sums.sum(axis=1).min()
    return float(np.clip(fair - lowest, 0, MOST_LUCK * lowest) / sizes.sum())


def simplest_of(standings: Sequence[Standing]) -> Standing:
    """The most readable model that is not clearly worse than the first."""
    return min((standings[0], *(own for own in standings if own.close)), key=lambda own: own.readability)


def named(standings: Sequence[Standing]) -> dict[str, Standing]:
    """By "best", by "simplest", by its key, or else the best contender of the model with this name."""
    by_name = {own.model: own for own in reversed(standings)} | {own.key: own for own in standings}
    return by_name | {"best": standings[0], "simplest": simplest_of(standings)}


def find(standings: Sequence[Standing], name: str) -> Standing:
    if name not in (by_name := named(standings)):
        raise InputError(f'The model "{name}" was not in this comparison. {suggest(str(name), by_name)}')
    return by_name[name]


def select(
    curves: Sequence[Curve],
    sizes: np.ndarray,
    ranked_by: str,
    classes: int,
    grouped: bool,
    seed: int,
    steady: np.ndarray | None = None,
    use: str = "best",
    lone: np.ndarray | None = None,
    wobble: float = 1.0,
    guess: bool = False,
) -> Selection:
    """`curves` starts with the baseline's, and `sizes` holds the blocks' sizes.

    `steady`, if given, is guessing's true errors in each block. It stands in for any setting that seems worse.
    In the blocks marked `lone`, all settings are ranked as if they had the same loss. With `guess`, guessing wins.
    """
    owner = np.concatenate([np.full(len(curve.values), number) for number, curve in enumerate(curves)])
    place = np.concatenate([np.arange(len(curve.values)) for curve in curves])
    df = np.concatenate([curve.df for curve in curves])
    order, filled = np.lexsort((place, owner, np.where(owner == 0, -1.0, df.round(6)))), sizes > 0
    sums = {
        name: np.concatenate([curve.sums[name] for curve in curves])[order].compress(filled, axis=1)
        for name in curves[0].sums
    }
    ranking = sums[ranked_by]
    if lone is not None and lone.any():
        ranking = np.where(lone[filled], ranking[np.nanargmin(ranking.sum(axis=1))], ranking)
    levelled = ranking
    blends = np.array([curve.candidate.family.combines for curve in curves])[owner[order]]
    readability, totals = (
        np.array([curve.candidate.readability for curve in curves])[owner[order]],
        ranking.sum(axis=1),
    )
    if blends.any() and totals[blends].min() < np.nanmin(totals[readability <= READABLE]):
        ranking = ranking - _luck(ranking[~blends], sizes[filled]) * np.outer(blends, sizes[filled])
    field = _Field(
        owner[order],
        place[order],
        sums[reported_loss(classes)],
        ranking,
        sizes[filled] * 1.0,
        readability,
        bool(classes),
        grouped,
        guess,
        wobble,
    )
    reported = field.reported
    if steady is not None:
        reported = np.where(reported.sum(axis=1, keepdims=True) > steady.sum(), steady[filled], reported)

    if len(field.sizes) < 2:
        raise InputError("Too few rows: all that can be held out belong together. Add rows.")
    drawn = _draws(DRAWS[curves[0].candidate.effort], len(field.sizes), seed)
    rivals = np.flatnonzero(field.running[: 1 if guess else None])
    chosen, left = field.choose(drawn @ field.ranking[rivals].T, rivals), (drawn == 0).astype(np.float64)
    each = [_standing(field, number, curve, drawn, chosen) for number, curve in enumerate(curves)]
    first, winner = each[field.owner[field.winner]], field.winner
    others = sorted((own for own in each if own is not first), key=lambda own: float(f"{own.score:.9g}"))
    # A steady model can trail more surely than an erratic one that is further behind. It is no worse for that.
    doubt = max((own.score for own in others if own.close), default=-np.inf)
    others = [replace(own, close=own.close or own.score < doubt) for own in others]
    used = find([first, *others], use)
    if used is not first:  # only its dial is chosen again on each draw
        own = np.flatnonzero(field.owner == [own.key for own in each].index(used.key))
        winner, chosen = (
            int(field.choose(field.totals[own], own)),
            field.choose(drawn @ field.ranking[own].T, own),
        )
    beats = winner > 0 and _beats_guessing(reported if classes else levelled, left, chosen)
    outranks = (
        beats
        if ranked_by == reported_loss(classes)
        else winner > 0 and _beats_guessing(field.ranking, left, chosen)
    )
    return Selection((first, *others), used, _error(field, reported, left, chosen, winner), beats, outranks)
