"""Which rows each fold trains on and which it scores."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from fhat.design.problem import Problem
from fhat.errors import InputError, Keyword, Note, Remedy, cannot_be, counted
from fhat.numerics.hashing import mix
from fhat.validation.splits.order import Shuffled

MOST_BLOCKS = 1024
MOST_FOLDS = 10_000
FEWEST_ROWS = 4
PAST = 1 / 3
"""With time=, this share of the rows comes before the first fold and is only trained on."""
GROUP_PARTS = 3
"""With both time= and group=, each stretch of time is scored in this many sets of groups."""

Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Plan:
    order: np.ndarray
    """The problem's rows, arranged so that every held-out set is one span."""
    splits: tuple[tuple[tuple[Span, ...], Span], ...]
    """Each fold's training spans, and its held-out span."""
    blocks: np.ndarray
    """For each arranged row, the block that its loss is summed into. A block holds whole units."""
    description: str
    notes: tuple[str, ...]
    grouped: bool
    """Whether the rows of a block may err together."""
    thinned: bool = False
    """Some rows are not scored, to save work."""


def _leave_out(keyword: str) -> Note:
    return Note("Leave out ", Keyword(keyword, bare=True), ".")


def _spans(labels: np.ndarray, count: int) -> list[Span]:
    bounds = np.append(0, np.cumsum(np.bincount(labels, minlength=count))).tolist()
    return list(pairwise(bounds))


def _check_folds(folds: int | Literal["loo"], rows: int) -> None:
    if folds != "loo" and (not isinstance(folds, int | np.integer) or folds < 2):
        raise cannot_be("folds", folds, 'Give a whole number from 2 up, or "loo" to leave one out.')
    if rows < FEWEST_ROWS:
        raise InputError(
            f"Too few rows: cross-validation needs {FEWEST_ROWS}, and there are {rows}. Add rows."
        )
    if folds != "loo" and folds > rows:
        raise InputError(
            f"Too few rows: {rows:,} cannot fill {folds:,} folds. Add rows",
            Remedy(", or use ", Keyword("folds", "loo")),
            ".",
        )


def plan(problem: Problem, shuffled: Shuffled, folds: int | Literal["loo"]) -> Plan:
    size, count = len(problem.rows), len(shuffled.order)
    _check_folds(folds, size)
    if problem.groups is not None and count < 3:
        raise InputError(
            f"The rows form only {counted(count, 'group')}, and at least 3 are needed. ", _leave_out("group")
        )
    if problem.times is not None:
        return _forward(problem.times, shuffled, folds)
    notes = []
    if shuffled.copies:
        notes.append(
            f"Found {counted(shuffled.copies, 'row')} equal to another in every column used, more than "
            "chance explains. Copies share a fold, so that no row is tested on a model that has seen it."
        )
    if folds != "loo" and folds > count:
        notes.append(f"The rows form only {count} groups, so there are {count} folds.")
    parts = count if folds == "loo" else min(int(folds), count)
    _refuse_many(parts)
    fold = shuffled.turns() % parts
    # Shuffled again within each fold, so that a block is a random set of units and not one class's.
    order = shuffled.by_key
    if shuffled.unit is not None:
        order = order[np.argsort(mix(shuffled.unit_keys)[shuffled.unit][order], kind="stable")]
    order = order[np.argsort(fold.astype(np.int16)[order], kind="stable")]
    place = (
        np.arange(size)
        if shuffled.unit is None
        else np.cumsum(np.diff(shuffled.unit[order], prepend=-1) != 0) - 1
    )
    splits = tuple((((0, start), (stop, size)), (start, stop)) for start, stop in _spans(fold, parts))
    description = "leave-one-out cross-validation" if folds == "loo" else f"{parts}-fold cross-validation"
    if problem.groups is not None:
        description += f" that keeps each of {count:,} groups whole"
    blocks = place * min(count, MOST_BLOCKS) // count
    return Plan(order, splits, blocks, description, tuple(notes), shuffled.unit is not None)


def _refuse_many(folds: int) -> None:
    if folds > MOST_FOLDS:
        raise InputError(
            f"That is {folds:,} folds, and the limit is {MOST_FOLDS:,}. Use ",
            Keyword("folds", 10),
            ": with so many rows it gives nearly the same answer.",
        )


def _elapsed(times: np.ndarray) -> np.ndarray:
    """The share of the rows that come strictly before each row."""
    return np.searchsorted(np.sort(times), times) / len(times)


def runs_of_time(times: np.ndarray) -> np.ndarray:
    """Neighbours in time err together, so an interval counts runs of them and not rows."""
    return np.floor(_elapsed(times) * np.clip(1.5 * np.sqrt(len(times)), 10, 200)).astype(np.int64)


def _forward(times: np.ndarray, shuffled: Shuffled, folds: int | Literal["loo"]) -> Plan:
    """Each fold scores a stretch of time, and trains on everything before it."""
    elapsed = _elapsed(times)
    if not elapsed.any():
        raise InputError("Every row has the same time, so there is no past to train on. ", _leave_out("time"))
    later = (elapsed - (past := min(PAST, elapsed.max()))) / (1 - past)
    steps = len(times) if folds == "loo" else int(folds)
    stretch = np.unique(np.where(later < 0, -1, np.floor(later * steps)), return_inverse=True)[1]
    stretches, parts = int(stretch.max()) + 1, 1 if shuffled.unit is None else GROUP_PARTS
    _refuse_many((stretches - 1) * parts)
    cell = (shuffled.turns() % parts) * stretches + stretch
    block = runs_of_time(times) if shuffled.unit is None else shuffled.turns() % MOST_BLOCKS
    order = np.lexsort((shuffled.keys, times, block, cell))
    spans = _spans(cell, parts * stretches)
    splits = []
    for own, (start, stop) in enumerate(spans):
        part, step = divmod(own, stretches)
        firsts = [other * stretches for other in range(parts) if other != part or parts == 1]
        train = tuple((spans[first][0], spans[first + step][0]) for first in firsts)
        if stop > start and sum(end - begin for begin, end in train) >= 2:
            splits.append((train, (start, stop)))
    if sum(stop - start for _, (start, stop) in splits) < 2:
        raise InputError(
            "Too few rows have earlier rows to train on. Add rows, or leave out ",
            Keyword("time", bare=True),
            ".",
        )
    description = (
        f"testing on {counted(stretches - 1, 'stretch', 'stretches')} of time, each after its training rows"
    )
    description += "" if shuffled.unit is None else " and from other groups"
    ahead = how_far_ahead(np.bincount(stretch)[1:])
    return Plan(order, tuple(splits), block[order], description, (ahead,), True)


def how_far_ahead(lengths: np.ndarray) -> str:
    """Equal times stay together, so stretches may differ in length. The error holds only as far as most go."""
    usual = lengths[lengths <= 1.25 * np.quantile(lengths, 0.25, method="lower")]
    length = counted(round(usual.mean()), "row")
    return (
        f"The error and any prediction intervals are for the near future: about the next {length}. "
        "Further ahead, the misses may be much larger."
    )


def hold_out(problem: Problem, shuffled: Shuffled, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows to choose a model on, and the rows kept back to score it."""
    if not isinstance(share, float | np.floating) or not 0 < share < 1:
        raise cannot_be("holdout", share, "Give the share of rows to keep back, such as 0.25.")
    turns = shuffled.turns()
    if problem.times is None:
        test = np.floor((turns + 1) * share + 0.5) > np.floor(turns * share + 0.5)
        train = ~test
    else:
        test = _elapsed(problem.times) >= 1 - share - 1e-12
        train = ~test
        if shuffled.unit is not None:
            test, train = test & (turns % GROUP_PARTS == 0), train & (turns % GROUP_PARTS != 0)
    if not test.any() or train.sum() < FEWEST_ROWS:
        raise InputError(
            "Too few rows: ",
            Keyword("holdout", share),
            f" leaves {train.sum():,} to train on and {test.sum():,} to test on. "
            "Change the share, or leave out ",
            Keyword("holdout", bare=True),
            ".",
        )
    return np.flatnonzero(train), np.flatnonzero(test)
