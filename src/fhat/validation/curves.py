"""Cross-validation: every model's training and held-out loss at every value of its dial."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.path import Ladder, Path
from fhat.validation.losses import REPORTED, BlockSums, block_loss, total_loss
from fhat.validation.splits.folds import Folds

Job = tuple[Candidate, Sequence[float]]
Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many steps of it are done, and how many there are."""


@dataclass(frozen=True, eq=False)
class Curve:
    candidate: Candidate
    values: np.ndarray
    """Stiffest first."""
    df: np.ndarray
    train: np.ndarray
    """(losses, values): mean loss on the rows that were fitted."""
    sums: np.ndarray
    """(losses, values, blocks): held-out loss."""
    rows: int
    """How many held-out rows those are."""
    at_cap: bool = False
    """The best value is at an edge of the range, where cost stopped the search."""
    outrun: bool = False
    """The best value is at an edge of the range, but the values beyond it could not have won."""
    wild: tuple[int, ...] = ()
    """The places of values that swing too wildly beyond the training range to be chosen."""

    @property
    def cv(self) -> np.ndarray:
        """(losses, values): mean held-out loss, pooled over the rows."""
        return self.sums.sum(axis=2) / self.rows


def first_best(scores: np.ndarray, scale: float = 0.0) -> np.ndarray:
    """Along the last axis, the first score that is lowest to within rounding. NaN never wins."""
    lowest = np.fmin.reduce(scores, axis=-1, keepdims=True)
    return np.argmax(scores <= lowest * (1 + 1e-9) + 1e-14 * scale, axis=-1)


def _training_loss(folds: Folds, path: Path) -> np.ndarray:
    """(losses, values), for a path that was fitted on all rows."""
    return folds.scored.scan(partial(total_loss, path, folds.whole.layout.classes)) / folds.scored.size


def _measure(
    folds: Folds, jobs: Sequence[Job], doing: str, progress: Progress, training: bool
) -> list[Curve]:
    classes, steps = folds.whole.layout.classes, len(jobs) + folds.count

    def on_all_rows(job: Job) -> Curve:
        path = job[0].fit(folds.whole, job[1])
        train = np.full((2 if classes else 1, len(path.values)), np.nan)
        if training:
            train = _training_loss(folds, path)
        sums = np.zeros((*train.shape, len(folds.block_sizes)))
        return Curve(job[0], path.values, path.df, train, sums, int(folds.block_sizes.sum()))

    def on_fold(fold: int) -> list[BlockSums]:
        train, test = folds.split(fold)

        def score(job: Job) -> BlockSums:
            return test.scan(partial(block_loss, job[0].fit(train, job[1]), classes))

        return list(folds.each(score, jobs, parallel=False))

    curves: list[Curve] = []
    progress(doing, 0, steps)
    # All rows come first, because the folds reuse what those fits leave behind.
    for curve in folds.each(on_all_rows, jobs, parallel=False):
        curves.append(curve)
        progress(doing, len(curves), steps)
    for fold, scored in enumerate(folds.each(on_fold, range(folds.count), folds.side_by_side), start=1):
        for curve, part in zip(curves, scored, strict=True):
            curve.sums[:, :, part.span] += part.sums
        progress(doing, len(jobs) + fold, steps)
    return curves


def _joined(stiff: Curve, flexible: Curve) -> Curve:
    return replace(
        stiff,
        values=np.append(stiff.values, flexible.values),
        df=np.append(stiff.df, flexible.df),
        train=np.concatenate([stiff.train, flexible.train], axis=1),
        sums=np.concatenate([stiff.sums, flexible.sums], axis=1),
    )


def _outrun(folds: Folds, curve: Curve, ladder: Ladder, curves: Sequence[Curve]) -> bool:
    """Whether a range would widen in vain: every further rung has more training error than a rival has CV error.

    That takes one fit, where cross-validation takes one for each fold as well.
    """
    cv, further = curve.cv[REPORTED], ladder.rungs[ladder.start.stop :]
    # Components turn from fold to fold, so a fold's columns are not those that the floor was measured on.
    if not (ladder.screened and further and curve.candidate.components is None):
        return False
    # A model that swings may yet be cut short, so it is no rival.
    rival = min(np.fmin.reduce(other.cv[REPORTED]) for other in curves if not other.candidate.family.swings)
    if first_best(cv, curves[0].cv[REPORTED, 0]) + 1 < len(cv) or cv[-1] <= rival:
        return False
    return bool(_training_loss(folds, curve.candidate.fit(folds.whole, further)).min() > rival)


def cross_validate(
    folds: Folds,
    candidates: Sequence[Candidate],
    rank: int,
    progress: Progress,
    training: bool = True,
    in_time: bool = False,
) -> list[Curve]:
    """One curve for each candidate. A default range grows while its best value, by loss `rank`, is at an edge.

    Without `training`, the training loss is left as NaN. Folds `in_time` score only the later rows, so the
    training loss says nothing about theirs.
    """
    ladders = [candidate.ladder(folds.smallest, folds.whole.layout) for candidate in candidates]
    tried = [range(len(ladder.rungs))[ladder.start] for ladder in ladders]
    jobs = [
        (candidate, ladder.rungs[ladder.start]) for candidate, ladder in zip(candidates, ladders, strict=True)
    ]
    curves = _measure(folds, jobs, "Trying the models", progress, training)
    for place, ladder in enumerate(ladders):
        if not in_time and _outrun(folds, curves[place], ladder, curves):
            curves[place] = replace(curves[place], outrun=True)
    while True:
        wider = {}
        for place, (curve, ladder, span) in enumerate(zip(curves, ladders, tried, strict=True)):
            if curve.outrun:
                continue
            best = span[first_best(curve.cv[rank], curves[0].cv[rank, 0])]
            if best == span.start > 0:
                wider[place] = range(max(best - ladder.reach, 0), best)
            elif span.stop <= best + ladder.margin and span.stop < len(ladder.rungs):
                wider[place] = range(span.stop, min(span.stop + ladder.reach, len(ladder.rungs)))
            elif (best == 0 and ladder.capped[0]) or (best + 1 == len(ladder.rungs) and ladder.capped[1]):
                curves[place] = replace(curve, at_cap=True)
        if not wider:
            return curves
        jobs = [
            (candidates[place], ladders[place].rungs[more.start : more.stop]) for place, more in wider.items()
        ]
        for (place, more), curve in zip(
            wider.items(), _measure(folds, jobs, "Widening the ranges", progress, training), strict=True
        ):
            stiffer = more.start < tried[place].start
            curves[place] = _joined(curve, curves[place]) if stiffer else _joined(curves[place], curve)
            tried[place] = range(min(more.start, tried[place].start), max(more.stop, tried[place].stop))
