"""Would more rows help? The same held-out rows, predicted from ever more of the training rows."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows, joined
from fhat.design.sample import Held
from fhat.errors import InputError
from fhat.explain.replay import Replay
from fhat.numerics import threads
from fhat.validation.curves import first_best
from fhat.validation.intervals import Estimate, standard_error, student
from fhat.validation.losses import block_loss, total_loss

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
FEWEST_ROWS = 8
BUDGET = 2e8
"""For the predictions, in the units of `Replay.cost`."""


@dataclass(frozen=True, eq=False)
class Learning:
    """Losses are those that the comparison ranked by."""

    rows: np.ndarray
    """Training rows in a fold, on average."""
    values: np.ndarray
    """The dial's best value at each size."""
    train: np.ndarray
    held_out: np.ndarray
    margin: np.ndarray
    """Half the width of a 95% interval for `held_out`."""
    gain: Estimate | None
    """The share of the held-out loss that the last doubling of the rows removed, if there was one."""


def _training(replay: Replay, fold: int, share: float) -> list[Rows]:
    """The training rows just before the fold's own: other rows for each fold, or with time= the latest."""
    spans = replay.plan.splits[fold][0]
    wanted, pieces = round(share * sum(stop - start for start, stop in spans)), []
    for start, stop in spans:
        if taken := min(wanted, stop - start):
            pieces.append(replay.folds.rows[stop - taken : stop])
            wanted -= taken
    return pieces


def _settings(replay: Replay, rows: int) -> np.ndarray:
    """Dial values to try on so few rows: the chosen one, and some that suit fewer rows better."""
    candidate, tried = replay.curve.candidate, replay.curve.values
    family = candidate.family
    if rows < FEWEST_ROWS or rows <= (candidate.components or 0):
        return tried[:0]
    if family.objection(shape := candidate.shape(rows, replay.schema.layout)):
        return tried[:0]
    if family.dial is None:
        return tried
    steps = np.array([0, 1, 2, 4, 6, 9] if family.keeps_rows else [-8, -4, -2, -1, 0])
    if replay.iterates:  # such a fit is very slow with no penalty, once few rows make the classes separable
        steps = np.array([-6, -3, -1 if replay.value == 0 else 0])
        if not tried.any() and rows < 10 * replay.curve.df[0]:
            return tried[:0]
    near = tried[np.unique(np.clip(replay.place + steps, 0, len(tried) - 1))]
    return near[near <= family.dial.most(shape)]


def _losses(
    replay: Replay, tests: dict[int, Rows], share: float, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At each value: the mean training loss, and the held-out loss in each block."""
    layout, candidate = replay.schema.layout, replay.curve.candidate
    most_seen = int(np.clip(BUDGET / (len(SHARES) * len(tests) * replay.cost), 200, 50_000))

    def score(fold: int) -> tuple[np.ndarray, np.ndarray]:
        pieces, test = _training(replay, fold, share), tests[fold]
        path = (
            replay.fit(fold)
            if share == 1
            else candidate.fit(Held(pieces, layout, whole=replay.folds.whole), values)
        )
        step = -(-sum(map(len, pieces)) // most_seen)
        seen = Held([joined([piece[::step] for piece in pieces])], layout)
        train = (
            seen.scan(lambda rows: total_loss(path, layout.classes, rows)).sums[replay.loss][:, 0] / seen.size
        )
        part = Held([test], layout).scan(lambda rows: block_loss(path, layout.classes, rows))
        sums = np.zeros((len(values), replay.plan.blocks.max() + 1))
        sums[:, part.span] = part.sums[replay.loss]
        return train, sums

    with threads.serial_blas():
        replay.prime(values, len(tests))
        train, sums = zip(
            *threads.each(score, tests, len(tests) > 1 and replay.folds.side_by_side), strict=True
        )
    return np.mean(train, axis=0), np.sum(sums, axis=0)


def learning_curve(replay: Replay) -> Learning:
    replay = replay.coarse
    most = np.clip(BUDGET / (len(SHARES) * replay.cost), 2000, 50_000)
    tests = replay.held_out(min(int(most), replay.affordable(len(SHARES))))
    sizes = np.bincount(np.concatenate([np.asarray(test.blocks) for test in tests.values()]))
    used = np.flatnonzero(sizes)
    sizes, points = sizes[used], []
    for share in SHARES:
        rows = [sum(map(len, _training(replay, fold, share))) for fold in tests]
        values = np.array([replay.value]) if share == 1 else _settings(replay, min(rows))
        if len(values):
            try:
                train, sums = _losses(replay, tests, share, values)
            except InputError:  # the model refuses so few rows
                continue
            best = first_best(sums.sum(axis=1))
            points.append((round(np.mean(rows)), values[best], train[best], sums[best, used]))
    counts, values, train, sums = map(np.array, zip(*points, strict=True))
    reach = student(len(sizes) - 1)
    held_out, gain = sums.sum(axis=1) / sizes.sum(), None
    if len(points) > 1:
        before = max(held_out[-2], 1e-300)
        share = (held_out[-2] - held_out[-1]) / before
        margin = reach * standard_error(sums[-2] - sums[-1], sizes) / before
        gain = Estimate(float(share), float(share - margin), float(min(share + margin, 1)))
    margins = np.array([reach * standard_error(line, sizes) for line in sums])
    return Learning(counts, values, train, held_out, margins, gain)
