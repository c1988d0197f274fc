"""Cross-validation: every model's training and held-out loss at every value of its dial."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fhat.design.sample import Sample
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.family import Ladder
from fhat.models.protocol.path import Growing, Path
from fhat.validation.losses import BlockSums, Losses, block_loss, total_loss
from fhat.validation.splits.folds import Folds

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many steps of it are done, and how many there are."""

MOST_KEPT = 250_000
"""Held-out predictions are kept for up to this many rows x classes."""
MOST_KEPT_ALONG_DIAL = 10_000_000
"""The same, times the dial's values, which are all kept until the best of them is known."""
MOST_KEPT_FITS = 32


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each scored row's prediction from the fit that left it out, fold after fold, at one value of the dial."""

    value: float
    values: np.ndarray
    """(rows, 1) predictions, or (rows, classes) probabilities."""
    choice: np.ndarray
    """The class picked. Zeros for a number."""
    truth: np.ndarray
    blocks: np.ndarray

    @staticmethod
    def of(parts: Sequence[BlockSums], place: int, value: float) -> "HeldOut":
        predictions, rows = zip(*(pair for part in parts for pair in part.kept), strict=True)
        values = np.concatenate([own.values[:, place] for own in predictions])
        picks = [own.choice[:, place] for own in predictions] if values.shape[1] > 1 else None
        return HeldOut(
            value,
            values,
            np.concatenate(picks) if picks else np.zeros(len(values), np.int32),
            np.concatenate([own.target for own in rows]),
            np.concatenate([own.blocks for own in rows]),
        )


@dataclass(frozen=True, eq=False)
class Curve:
    candidate: Candidate
    values: np.ndarray
    """Stiffest first."""
    df: np.ndarray
    """NaN for a model that has none."""
    train: Losses
    """Each is (values,): the mean loss on the rows that were fitted."""
    sums: Losses
    """Each is (values, blocks): the held-out loss."""
    rows: int
    """How many held-out rows those are."""
    held_out: HeldOut | None = None
    """At the best value, unless the rows are too many to keep."""
    fits: tuple[Growing, ...] = ()
    """For a path that can grow: each fold's, and then the one for all rows."""
    at_cap: bool = False
    """The best value is at an edge of the range, where cost stopped the search."""
    outrun: bool = False
    """The best value is at an edge of the range, but the values beyond it could not have won."""
    wild: tuple[int, ...] = ()
    """The places of values that swing too wildly beyond the training range to be chosen."""

    @cached_property
    def cv(self) -> Losses:
        """Each is (values,): the mean held-out loss, pooled over the rows."""
        return {name: own.sum(axis=1) / self.rows for name, own in self.sums.items()}

    def fit(self, train: Sample, values: Sequence[float], fold: int = -1) -> Path:
        """The model on a fold's training rows, or by default on all rows, grown from a kept fit if there is one."""
        if self.fits:
            return self.fits[fold].grown(train, np.array(values, np.float64))
        return self.candidate.fit(train, values)

    def first(self, count: int) -> "Curve":
        """This curve, cut short after its first few values."""
        return replace(
            self,
            values=self.values[:count],
            df=self.df[:count],
            train={name: own[:count] for name, own in self.train.items()},
            sums={name: own[:count] for name, own in self.sums.items()},
            at_cap=self.at_cap and count == len(self.values),
        )


def first_best(scores: np.ndarray, scale: float = 0.0) -> np.ndarray:
    """Along the last axis, the first score that is lowest to within rounding. NaN never wins."""
    lowest = np.fmin.reduce(scores, axis=-1, keepdims=True)
    return np.argmax(scores <= lowest * (1 + 1e-9) + 1e-14 * scale, axis=-1)


def _training_loss(folds: Folds, path: Path) -> Losses:
    """For a path that was fitted on all rows."""
    found = folds.scored.scan(partial(total_loss, path, folds.whole.layout.classes))
    return {name: own[:, 0] / folds.scored.size for name, own in found.sums.items()}


Job = tuple[Curve, Sequence[float]]
"""A curve so far, and more values to measure it at."""


def _measure(
    folds: Folds, jobs: Sequence[Job], loss: str, doing: str, progress: Progress, training: bool
) -> list[Curve]:
    classes, steps, rows = folds.whole.layout.classes, len(jobs) + folds.count, int(folds.block_sizes.sum())
    cells = rows * max(classes, 1)

    def kept(path: Path) -> tuple[Growing, ...]:
        affordable = folds.count <= MOST_KEPT_FITS and folds.at_hand() is not None
        return (path,) if isinstance(path, Growing) and affordable else ()

    def on_all_rows(job: Job) -> Curve:
        path = job[0].fit(folds.whole, job[1])
        train = _training_loss(folds, path) if training else {}
        return Curve(job[0].candidate, path.values, path.degrees, train, {}, rows, fits=kept(path))

    def on_fold(fold: int) -> list[tuple[BlockSums, tuple[Growing, ...]]]:
        train, test = folds.split(fold)

        def score(job: Job) -> tuple[BlockSums, tuple[Growing, ...]]:
            path = job[0].fit(train, job[1], fold)
            keep = training and cells <= MOST_KEPT and cells * len(job[1]) <= MOST_KEPT_ALONG_DIAL
            return test.scan(partial(block_loss, path, classes, keep=keep)), kept(path)

        return list(folds.each(score, jobs, parallel=False))

    def gathered(curve: Curve, parts: Sequence[BlockSums], fits: Sequence[tuple[Growing, ...]]) -> Curve:
        sums = {name: np.zeros((len(curve.values), len(folds.block_sizes))) for name in parts[0].sums}
        for part in parts:
            for name, own in part.sums.items():
                sums[name][:, part.span] += own
        best = int(first_best(sums[loss].sum(axis=1)))
        held_out = HeldOut.of(parts, best, curve.values[best]) if parts[0].kept else None
        return replace(curve, sums=sums, held_out=held_out, fits=(*sum(fits, ()), *curve.fits))

    curves, scored = list[Curve](), []
    progress(doing, 0, steps)
    # All rows come first, because the folds reuse what those fits leave behind.
    for curve in folds.each(on_all_rows, jobs, parallel=False):
        curves.append(curve)
        progress(doing, len(curves), steps)
    for results in folds.each(on_fold, range(folds.count), folds.side_by_side):
        scored.append(results)
        progress(doing, len(jobs) + len(scored), steps)
    return [gathered(curve, *zip(*own, strict=True)) for curve, *own in zip(curves, *scored, strict=True)]


def _joined(stiff: Curve, flexible: Curve, loss: str) -> Curve:
    better = min(stiff, flexible, key=lambda curve: np.fmin.reduce(curve.cv[loss], initial=np.inf))
    return replace(
        stiff,
        values=np.append(stiff.values, flexible.values),
        df=np.append(stiff.df, flexible.df),
        train={name: np.append(own, flexible.train[name]) for name, own in stiff.train.items()},
        sums={name: np.vstack([own, flexible.sums[name]]) for name, own in stiff.sums.items()},
        held_out=better.held_out,
        fits=flexible.fits,
    )


def _outrun(folds: Folds, curve: Curve, ladder: Ladder, curves: Sequence[Curve], loss: str) -> bool:
    """Whether a range would widen in vain: every further rung has more training error than a rival has CV error.

    That takes one fit, where cross-validation takes one for each fold as well.
    """
    cv, further = curve.cv[loss], ladder.rungs[ladder.start.stop :]
    # Components turn from fold to fold, so a fold's columns are not those that the floor was measured on.
    if not (ladder.screened and further and curve.candidate.components is None):
        return False
    # A model that swings may yet be cut short, so it is no rival.
    rival = min(np.fmin.reduce(other.cv[loss]) for other in curves if not other.candidate.family.swings)
    if first_best(cv, curves[0].cv[loss][0]) + 1 < len(cv) or cv[-1] <= rival:
        return False
    return bool(_training_loss(folds, curve.fit(folds.whole, further))[loss].min() > rival)


def cross_validate(
    folds: Folds,
    candidates: Sequence[Candidate],
    loss: str,
    progress: Progress,
    training: bool = True,
    in_time: bool = False,
) -> list[Curve]:
    """One curve for each candidate. A default range grows while its best value, by `loss`, is at an edge.

    Without `training`, only the held-out losses are found. Folds `in_time` score only the later rows, so the
    training loss says nothing about theirs.
    """
    ladders = [candidate.ladder(folds.smallest, folds.whole.layout) for candidate in candidates]
    tried = [range(len(ladder.rungs))[ladder.start] for ladder in ladders]
    jobs: list[Job] = [
        (Curve(candidate, np.empty(0), np.empty(0), {}, {}, 0), ladder.rungs[ladder.start])
        for candidate, ladder in zip(candidates, ladders, strict=True)
    ]
    curves = _measure(folds, jobs, loss, "Trying the models", progress, training)
    for place, ladder in enumerate(ladders):
        if not in_time and _outrun(folds, curves[place], ladder, curves, loss):
            curves[place] = replace(curves[place], outrun=True)
    while True:
        wider = {}
        for place, (curve, ladder, span) in enumerate(zip(curves, ladders, tried, strict=True)):
            cv = curve.cv[loss]
            if curve.outrun or (
                ladder.worthwhile and len(cv) > 1 and cv[-1] > cv[-2] * (1 - ladder.worthwhile)
            ):
                continue
            best = span[first_best(cv, curves[0].cv[loss][0])]
            if best == span.start > 0:
                wider[place] = range(max(best - ladder.reach, 0), best)
            elif span.stop <= best + ladder.margin and span.stop < len(ladder.rungs):
                wider[place] = range(span.stop, min(span.stop + ladder.reach, len(ladder.rungs)))
            elif (best == 0 and ladder.capped[0]) or (best + 1 == len(ladder.rungs) and ladder.capped[1]):
                curves[place] = replace(curve, at_cap=True)
        if not wider:
            return curves
        jobs = [
            (curves[place], ladders[place].rungs[more.start : more.stop]) for place, more in wider.items()
        ]
        measured = _measure(folds, jobs, loss, "Widening the ranges", progress, training)
        for (place, more), curve in zip(wider.items(), measured, strict=True):
            stiff, flexible = (
                (curve, curves[place]) if more.start < tried[place].start else (curves[place], curve)
            )
            curves[place] = _joined(stiff, flexible, loss)
            tried[place] = range(min(more.start, tried[place].start), max(more.stop, tried[place].stop))
