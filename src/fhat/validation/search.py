"""Cross-validation: each model is measured along its dial, and its range widens while the best value is at an edge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from fhat.design.sample import Sample
from fhat.errors import listing
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.family import Ladder
from fhat.models.protocol.path import Growing, Path
from fhat.validation.curves import Curve, HeldOut, Progress, first_best, others_sums, parts_of
from fhat.validation.intervals import standard_error
from fhat.validation.losses import BlockSums, block_loss, total_loss
from fhat.validation.splits.folds import Folds

ALL_ROWS = -1
"""Stands in for a fold, for the fit to all rows that gives the training loss."""
MOST_KEPT = 500_000
"""Held-out predictions are kept for up to this many rows x classes."""
MOST_STORED = 2_000_000
"""Beyond this many predictions along the dial, a path that can is asked again for the few that are needed."""
MOST_KEPT_FITS = 32
LEAD = 0.01
"""A thrifty search widens only in the hope of leading by this share of the loss."""
HUGE = 2e7
"""Beyond this many cells one more rung costs seconds, so the quick models are thrifty at the normal effort too."""


@dataclass(frozen=True, eq=False)
class _Stretch:
    """Some rungs in a row, measured on one fold."""

    rungs: range
    found: BlockSums | None
    df: np.ndarray
    path: Path | None
    """Kept in place of its predictions."""


@dataclass(eq=False)
class Search:
    """One candidate's measurements so far."""

    folds: Folds
    candidate: Candidate
    ladder: Ladder
    loss: str
    training: bool
    """Whether to find the training loss, and to keep the held-out predictions."""
    span: range
    """The rungs that are wanted."""
    thrifty: bool
    """Whether to widen only where that is likely to change the winner."""
    stretches: dict[int, list[_Stretch]] = field(default_factory=dict)
    """By fold, stiffest first."""
    summed: dict[tuple[object, ...], np.ndarray] = field(default_factory=dict)
    """What `sums` has given since the last measurement."""
    fits: dict[int, Growing] = field(default_factory=dict)
    at_cap: bool = False
    outrun: bool = False
    cut_short: bool = False

    @staticmethod
    def of(
        folds: Folds, candidate: Candidate, loss: str, training: bool = True, spared: bool = False
    ) -> "Search":
        ladder = candidate.ladder(folds.smallest, folds.whole.layout, folds.whole)
        huge = training and not candidate.family.costly and folds.whole.size * folds.whole.layout.width > HUGE
        thrifty = not spared and {"quick": True, "normal": huge, "thorough": False}[candidate.effort]
        span = range(len(ladder.rungs))[ladder.start]
        return Search(folds, candidate, ladder, loss, training, span, thrifty)

    def lacking(self, fold: int) -> list[range]:
        if not (done := self.stretches.get(fold)):
            return [self.span]
        ends = range(self.span.start, done[0].rungs.start), range(done[-1].rungs.stop, self.span.stop)
        return [rungs for rungs in ends if rungs]

    def _fit(self, fold: int, train: Sample, rungs: range) -> Path:
        values = np.array(self.ladder.rungs[rungs.start : rungs.stop], np.float64)
        if fold in self.fits:
            path: Path = train.fitting(lambda own: self.fits[fold].grown(own, values))
        else:
            path = self.candidate.fit(train, values)
        if isinstance(path, Growing) and self.folds.count <= MOST_KEPT_FITS and rungs.stop == self.span.stop:
            self.fits[fold] = path
        return path

    def measure(self, fold: int, train: Sample, test: Sample) -> None:
        classes = train.layout.classes
        cells = self.folds.block_sizes.sum() * max(classes, 1)
        keep = bool(self.training and cells <= MOST_KEPT)
        many = keep and cells * len(self.ladder.rungs[self.ladder.start]) > MOST_STORED
        for rungs in self.lacking(fold):
            path, found = self._fit(fold, train, rungs), None
            later = path if many and path.at(np.arange(1)) else None
            if fold != ALL_ROWS:
                found = test.scan(partial(block_loss, path, classes, keep=keep and later is None))
            elif self.training:
                found = test.scan(partial(total_loss, path, classes))
            every = [*self.stretches.get(fold, []), _Stretch(rungs, found, path.degrees, later)]
            self.stretches[fold] = sorted(every, key=lambda own: own.rungs.start)
            self.summed.clear()

    def _found(self, fold: int) -> list[BlockSums]:
        return [own.found for own in self.stretches.get(fold, []) if own.found is not None]

    def sums(self, loss: str, folds: Sequence[int]) -> np.ndarray:
        """(values, blocks), over these folds alone."""
        if (key := (loss, *folds)) in self.summed:
            return self.summed[key]
        sums = self.summed[key] = np.zeros((len(self.span), len(self.folds.block_sizes)))
        for fold in folds:
            for own in self.stretches[fold]:
                assert own.found is not None
                first = own.rungs.start - self.span.start
                sums[first : first + len(own.rungs), own.found.span] += own.found.sums[loss]
        return sums

    def _predicted(self, fold: int, places: np.ndarray) -> Iterator[BlockSums]:
        """Afresh from a fold's kept paths, at only these places in the span."""
        test = self.folds.split(fold)[1]
        for own in self.stretches[fold]:
            (inside,) = np.isin(own.rungs, places + self.span.start).nonzero()
            if own.path and len(inside) and (path := own.path.at(inside)):
                yield test.scan(partial(block_loss, path, test.layout.classes, keep=True))

    def held_out(self, folds: Sequence[int]) -> HeldOut | None:
        if not ((again := self.stretches[folds[0]][0].path is not None) or self._found(folds[0])[0].kept):
            return None
        sums = self.sums(self.loss, folds)
        parts = parts_of(self.folds.block_sizes * sums.any(axis=0))
        best, fairly = int(first_best(sums.sum(axis=1))), first_best(others_sums(sums.T, parts))[parts]
        value, pieces = self.ladder.rungs[self.span[best]], []
        found: Iterable[list[BlockSums]] = map(self._found, folds)
        if again:
            needed = np.union1d(fairly, [best])
            best, fairly = int(needed.searchsorted(best)), needed.searchsorted(fairly)
            found = self.folds.each(lambda fold: [*self._predicted(fold, needed)], folds, parallel=True)
        for stretches in found:
            for chunk in zip(*(part.kept for part in stretches), strict=True):
                rows, first = chunk[0][1], 0
                places, fair = fairly[rows.blocks], np.empty_like(chunk[0][0].values[:, 0], order="C")
                for own, _ in chunk:
                    stop = first + own.values.shape[1]
                    if first <= best < stop:
                        values = own.values[:, best - first]
                        choice = (
                            own.choice[:, best - first]
                            if fair.shape[1] > 1
                            else np.zeros(len(rows), np.int32)
                        )
                    (here,) = ((first <= places) & (places < stop)).nonzero()
                    fair[here], first = own.values[here, places[here] - first], stop
                pieces.append((values, choice, fair, rows.target, rows.blocks))
        return HeldOut(value, *map(np.concatenate, zip(*pieces, strict=True)))

    def widen(self, folds: Sequence[int], scale: float, lowest: float) -> None:
        """Ask for more rungs if the best value so far is at an edge.

        `scale` is guessing's total loss, and `lowest` is the leader's.
        """
        ladder, span, sums = self.ladder, self.span, self.sums(self.loss, folds)
        totals, self.at_cap = sums.sum(axis=1), False
        best = span[place := int(first_best(totals, scale))]
        if self.outrun or (
            ladder.worthwhile and len(span) > 1 and totals[-1] > totals[-2] * (1 - ladder.worthwhile)
        ):
            return
        if best == span.start > 0:
            wider, before = range(max(best - ladder.reach, 0), span.stop), slice(place, None)
        elif span.stop <= best + ladder.margin and span.stop < len(ladder.rungs):
            wider, before = (
                range(span.start, min(span.stop + ladder.reach, len(ladder.rungs))),
                slice(place, None, -1),
            )
        else:
            self.at_cap = (best == 0 and ladder.capped[0]) or (
                best + 1 == len(ladder.rungs) and ladder.capped[1]
            )
            return
        if not self.thrifty or len(sums := sums[before]) < 2:
            self.span = wider
            return
        # Where the step to the best rung was no clear gain, the curve has levelled out. Otherwise the next step
        # must be likely to take the lead, and gains that are shrinking are taken to go on shrinking.
        (gain, *earlier), sizes = np.diff(totals[before][:3]), self.folds.block_sizes
        if gain > standard_error(sums[1] - sums[0], sizes) * sizes.sum():
            self.cut_short = bool(totals[place] - gain**2 / max([gain, *earlier]) >= (1 - LEAD) * lowest)
            self.span = span if self.cut_short else wider

    def screen(self, rival: float, scale: float) -> None:
        """Stop a range that would widen in vain: every further rung has more training error than `rival`.

        That takes one fit, where cross-validation takes one for each fold as well.
        """
        folds, further = self.folds, self.ladder.rungs[self.span.stop :]
        totals = self.sums(self.loss, range(folds.count)).sum(axis=1)
        # Components turn from fold to fold, so a fold's columns are not those that the floor was measured on.
        if (
            not further
            or self.candidate.components
            or self.candidate.transform
            or first_best(totals, scale) + 1 < len(totals)
            or totals[-1] <= rival
        ):
            return
        path = self.candidate.fit(folds.whole, further)
        floor = folds.scored.scan(partial(total_loss, path, folds.whole.layout.classes)).sums[self.loss].min()
        self.outrun = bool(floor / folds.scored.size > rival / folds.block_sizes.sum())

    def lowest(self, folds: Sequence[int]) -> float:
        return float(np.fmin.reduce(self.sums(self.loss, folds).sum(axis=1)))

    def curve(self) -> Curve:
        folds, names, seen = range(self.folds.count), self._found(0)[0].sums, self._found(ALL_ROWS)
        size = self.folds.scored.size
        return Curve(
            self.candidate,
            np.array(self.ladder.rungs[self.span.start : self.span.stop], np.float64),
            np.concatenate([own.df for own in self.stretches[ALL_ROWS]]),
            {name: np.concatenate([part.sums[name][:, 0] for part in seen]) / size for name in names if seen},
            {name: self.sums(name, folds) for name in names},
            int(self.folds.block_sizes.sum()),
            self.held_out(folds),
            tuple(self.fits[fold] for fold in (*folds, ALL_ROWS)) if self.fits else (),
            self.at_cap,
            self.outrun,
            self.cut_short,
        )


def _side_by_side(searches: Sequence[Search]) -> bool:
    folds = searches[0].folds
    return folds.side_by_side and not (folds.small and searches[0].candidate.effort == "quick")


def measure(searches: Sequence[Search], chosen: Sequence[int], doing: str, progress: Progress) -> None:
    """Whatever these searches lack on the chosen folds.

    A fold's quick models share its sums. On a small table all folds are kept, and one model goes through them
    before the next starts, which keeps its code in the processor's cache. Otherwise they run together, a fold at
    a time. A costly model on one fold is a piece of work by itself.
    """
    folds, work = searches[0].folds, list[tuple[int, list[Search]]]()
    parallel = _side_by_side(searches) or any(own.candidate.family.costly for own in searches)
    split: Callable[[int], tuple[Sample, Sample]] = folds.split
    if not parallel and folds.count <= MOST_KEPT_FITS:
        split = cache(split)
        work = [(fold, [search]) for search in searches for fold in chosen if search.lacking(fold)]
    else:
        for fold in chosen:
            waiting = [search for search in searches if search.lacking(fold)]
            work += [(fold, [search]) for search in waiting if search.candidate.family.costly]
            if quick := [search for search in waiting if not search.candidate.family.costly]:
                work.append((fold, quick))

    def run(fold: int, together: list[Search]) -> None:
        train, test = (folds.whole, folds.scored) if fold == ALL_ROWS else split(fold)
        for _ in folds.each(lambda search: search.measure(fold, train, test), together, parallel=False):
            pass

    progress(doing, 0, len(work))
    for done, _ in enumerate(folds.each(lambda item: run(*item), work, parallel), start=1):
        progress(doing, done, len(work))


def settle(
    searches: Sequence[Search],
    chosen: Sequence[int],
    doing: str,
    progress: Progress,
    between: Callable[[], None] = lambda: None,
) -> None:
    """Measure and widen until no best value is at an edge. `between` runs before the first widening."""
    scale, quick = None, [search for search in searches if not search.candidate.family.costly]
    while waiting := [search for search in searches if any(map(search.lacking, chosen))]:
        # A quick model's folds reuse what its fit to all rows leaves behind, so they must not overtake it.
        if quick and ALL_ROWS in chosen and _side_by_side(searches):
            measure(quick, [ALL_ROWS], doing, progress)
        measure(searches, chosen, doing, progress)
        scored = [fold for fold in chosen if fold != ALL_ROWS]
        if scale is None:
            scale = float(searches[0].sums(searches[0].loss, scored)[0].sum())
            waiting = list(searches)
            between()
        lowest = float(np.fmin.reduce([search.lowest(scored) for search in searches]))
        for search in waiting:
            search.widen(scored, scale, lowest)


def titles(searches: Iterable[Search]) -> str:
    return listing(dict.fromkeys(search.candidate.family.title for search in searches), 3)


def cross_validate(
    folds: Folds, candidates: Sequence[Candidate], loss: str, progress: Progress
) -> list[Curve]:
    """The held-out losses alone, to choose one model's settings."""
    searches = [Search.of(folds, candidate, loss, training=False) for candidate in candidates]
    settle(searches, [ALL_ROWS, *range(folds.count)], f"Trying {titles(searches)}", progress)
    return [search.curve() for search in searches]
