"""Permutation importance: how much worse held-out rows are predicted with an input shuffled among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fhat.design.recipe import Recipe
from fhat.design.rows import Layout, Rows, joined
from fhat.explain.replay import Replay
from fhat.models.linear.affine import Affine
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.steps.bounded import Bounded, unbounded
from fhat.numerics import threads
from fhat.validation.intervals import standard_error, student
from fhat.validation.losses import losses

BUDGET = 4e8
"""The work that a default run aims for, in the units of `Replay.cost`."""
FEWEST_ROWS, MOST_ROWS, MOST_REPEATS = 300, 50_000, 10
ENOUGH_DRAWS = 20_000
"""Beyond this many shuffled rows for an input, more repeats hardly narrow its interval."""
BOTH_WAYS = 2**0.5
"""A chance likeness of two rows counts twice, since each is scored by a fit that saw the other. For an input that
tells nothing, that doubles the variance which the rows' scatter shows."""

Groups = Sequence[np.ndarray]
"""Each holds the places of inputs that are shuffled together, counting the numeric ones first."""
Shuffler = Callable[[Groups], Prediction]
"""Gives the predictions with each group shuffled in turn, one after another."""


@dataclass(frozen=True)
class Importance:
    features: tuple[str, ...]
    """One input, or several nearly collinear ones."""
    rise: float
    """In the loss that the comparison ranked by."""
    low: float
    high: float
    clear: bool
    """Above 0 even after allowing for how many inputs were tried."""


@dataclass(frozen=True)
class Importances:
    inputs: tuple[Importance, ...]
    """The largest first."""
    rows: int
    repeats: int


def _by_predicting(path: Path, rows: Rows, donors: Rows) -> Shuffler:
    def shuffled(inputs: Groups) -> Prediction:
        numbers, codes = np.tile(rows.numbers, len(inputs)), np.tile(rows.codes, len(inputs))
        for turn, group in enumerate(inputs):
            span = slice(turn * len(rows), (turn + 1) * len(rows))
            own, texts = group[group < len(numbers)], group[group >= len(numbers)] - len(numbers)
            numbers[own, span], codes[texts, span] = donors.numbers[own], donors.codes[texts]
        return path.predict(Rows(numbers, codes, np.zeros(numbers.shape[1]), rows.gappy))

    return shuffled


def _by_adding(whole: Path, path: Affine, rows: Rows, donors: Rows) -> Shuffler:
    """A weighted sum changes only in the shuffled input's terms, so the others are not added up again."""
    layout, slopes = path.recipe.layout, path.slopes[:, 0]
    own = path.recipe.centred(rows)
    scores, change = slopes @ own, path.recipe.centred(donors) - own
    edges = np.cumsum([0, *[1] * layout.numbers, *layout.widths])
    unchanged = Recipe(Layout(len(slopes), (), layout.classes), np.zeros(len(slopes)), np.ones(len(slopes)))
    link: Path = replace(path, recipe=unchanged, slopes=np.eye(len(slopes))[:, None])
    if isinstance(whole, Bounded):
        link = replace(whole, inner=link)

    def shuffled(inputs: Groups) -> Prediction:
        if len(places := np.concatenate(inputs)) == len(inputs) and places.max() < layout.numbers:
            moved = slopes[:, places, None] * change[places]
        else:
            terms = (np.concatenate([*map(np.arange, edges[own], edges[own + 1])]) for own in inputs)
            moved = np.stack([slopes[:, own] @ change[own] for own in terms], axis=1)
        moved += scores[:, None]
        return link.predict(Rows.of(moved.reshape(len(slopes), -1)))

    return shuffled


def rises(path: Path, layout: Layout, loss: str, rows: Rows, donors: Rows, inputs: Groups) -> np.ndarray:
    """(inputs, rows): the rise in each row's loss when that input takes the value in the donor's row."""
    before = losses(path.predict(rows), rows.target, layout.classes)[loss][0]
    if isinstance(inner := unbounded(path), Affine):
        shuffled, at_once = (
            _by_adding(path, inner, rows, donors),
            2**16 // max(layout.classes, 1) // len(rows),
        )
    else:
        shuffled, at_once = _by_predicting(path, rows, donors), layout.chunk // len(rows)

    def batch(span: slice) -> np.ndarray:
        target = np.tile(rows.target, len(inputs[span]))
        return losses(shuffled(inputs[span]), target, layout.classes)[loss].reshape(-1, len(rows)) - before

    return np.concatenate(threads.run(batch, threads.spans(len(inputs), at_once)))


def affordable_rows(replay: Replay, inputs: int) -> int:
    """How many shuffled predictions each input can have within the budget."""
    cost = (
        30 * max(replay.schema.layout.classes, 1)
        if isinstance(unbounded(replay.path), Affine)
        else replay.cost
    )
    return int(BUDGET / (inputs * cost))


def importances(replay: Replay, groups: Sequence[tuple[str, ...]], repeats: int | None = None) -> Importances:
    """Each fold's own fit predicts its held-out rows. A text column is shuffled whole, not by level."""
    from scipy.special import stdtrit

    replay, layout = replay.coarse, replay.schema.layout
    inputs = [replay.schema.places(group) for group in groups]
    draws = int(np.clip(affordable_rows(replay, len(inputs)), FEWEST_ROWS, MOST_ROWS))
    tests = replay.held_out(draws if replay.curve.fits else min(draws, replay.affordable(2)))
    pool = joined(list(tests.values()))
    repeats = repeats or int(np.clip(min(draws, ENOUGH_DRAWS) // len(pool), 1, MOST_REPEATS))
    random = np.random.default_rng(replay.seed)
    donors = np.array([random.permutation(len(pool)) for _ in range(repeats)])
    blocks = np.unique(np.asarray(pool.blocks), return_inverse=True)[1]
    starts = np.cumsum([0, *map(len, tests.values())])

    def summed(turn: int) -> np.ndarray:
        path, sums = replay.fit(list(tests)[turn]), np.zeros((len(inputs), blocks.max() + 1))
        own = np.repeat(np.arange(starts[turn], starts[turn + 1]), repeats)
        given = donors[:, starts[turn] : starts[turn + 1]].T.ravel()
        for span in threads.spans(len(own), layout.chunk):
            each = rises(path, layout, replay.loss, pool[own[span]], pool[given[span]], inputs)
            labels = blocks[own[span]]
            firsts = np.flatnonzero(np.diff(labels, prepend=-1))
            sums[:, labels[firsts]] += np.add.reduceat(each, firsts, axis=1)
        return sums / repeats

    with threads.serial_blas():
        replay.prime([replay.value], len(tests))
        sums = np.asarray(sum(threads.each(summed, range(len(tests)), len(tests) > 3)))
    sizes = np.bincount(blocks)
    reach, strict = student(len(sizes) - 1), stdtrit(max(len(sizes) - 1, 1), 1 - 0.025 / len(inputs))
    means = (sums.sum(axis=1) / len(pool)).tolist()
    errors = [BOTH_WAYS * standard_error(line, sizes) for line in sums]
    found = [
        Importance(group, rise, rise - reach * error, rise + reach * error, bool(rise > strict * error > 0))
        for group, rise, error in zip(groups, means, errors, strict=True)
    ]
    return Importances(tuple(sorted(found, key=lambda each: (-each.rise, each.features))), len(pool), repeats)
