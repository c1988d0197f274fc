"""Learning a model's `Misses` from its predictions for unseen rows.

Small boosted trees predict the size of each miss. A miss is then divided by a size from trees that saw neither it
nor its group, so the quantiles are as wide as a new row needs (normalised conformal prediction).
"""

from dataclasses import replace

import numpy as np

from fhat.design.problem import numbered
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held
from fhat.models.protocol.misses import LOG_ODDS, Misses, NewGroups, size_layout, size_rows
from fhat.models.protocol.path import Path
from fhat.numerics import threads
from fhat.validation.curves import first_best
from fhat.validation.unseen.predictions import MOST_ROWS, Rehearsal, Unseen

FEWEST_ROWS = 60
"""With fewer, every interval is as wide as every other."""
MOST_INPUTS = 200
"""With more, the size of a miss goes by the prediction alone."""
BAND_ROWS, MOST_BANDS = 400, 10
PARTS = 5
TREES = np.array([1.0, 10, 20, 40, 80, 160])
PILE = 0.02
"""Where this share of the rows stands at an end of the target's range, as on a rating scale, that end is a limit."""


def possible_values(target: np.ndarray) -> tuple[float, float]:
    """No sign that the target never had, no share above 1, and nothing beyond an end where rows pile up."""
    low, high = float(target.min()), float(target.max())
    least = 0.0 if low >= 0 else -np.inf
    most = 0.0 if high <= 0 else 1.0 if low >= 0 and 0.5 < high <= 1 else np.inf
    piled = [np.count_nonzero(target == end) >= max(PILE * len(target), 5) for end in (low, high)]
    return low if piled[0] else least, high if piled[1] else most


def quantiles(values: np.ndarray) -> np.ndarray:
    """At LOG_ODDS. The i-th of n values has i / (n + 1) of new ones below it, and the tails fall off exponentially."""
    ordered, ranks = np.sort(values), np.arange(1, len(values) + 1)
    odds, middle = np.log(ranks / ranks[::-1]), np.median(ordered)
    return middle + (np.interp(LOG_ODDS, odds, ordered) - middle) * np.maximum(np.abs(LOG_ODDS) / odds[-1], 1)


def _sizes(rows: Rows, layout: Layout, together: np.ndarray | None, seed: int) -> tuple[Path, np.ndarray]:
    """Trees that predict the rows' targets, and each row's prediction from trees that left out its part."""
    from fhat.models.trees import boosting

    def trees(train: Rows, counts: np.ndarray) -> Path:
        return boosting.fit(Held([train], layout), counts, depth=3, rate=0.06, loss="poisson", seed=seed)

    labels = np.arange(len(rows)) if together is None else np.unique(together, return_inverse=True)[1]
    parts, sizes = labels * PARTS // (labels.max() + 1), np.empty((len(rows), len(TREES)))

    def predict_part(part: int) -> None:
        path = trees(rows[np.flatnonzero(parts != part)], TREES)
        sizes[parts == part] = path.predict(rows[np.flatnonzero(parts == part)]).values[:, :, 0]

    threads.run(predict_part, np.unique(parts))
    # By the likelihood of misses that fall off exponentially, which weighs small and large sizes alike.
    losses = np.mean(np.log(sizes) + rows.target[:, None] / sizes, axis=0)
    best = first_best(np.exp(losses - losses.min()))
    return trees(rows, TREES[best, None]), sizes[:, best]


def misses_of(unseen: Unseen, layout: Layout, target: np.ndarray, seed: int) -> Misses:
    """`target` is the training rows'."""
    unseen = unseen.thinned(MOST_ROWS)
    predictions, together = unseen.values[:, 0], unseen.together
    misses, size = unseen.truth - predictions, None
    by_inputs = unseen.rows is not None and layout.numbers + len(layout.levels) <= MOST_INPUTS
    typical = np.abs(misses).mean()
    if len(misses) >= FEWEST_ROWS and typical > 0 and (together is None or np.ptp(together) > 0):
        rows = size_rows(unseen.rows if by_inputs else None, predictions)
        rows = replace(rows, target=np.maximum(np.abs(misses), 0.001 * typical))  # no size may be 0
        with threads.serial_blas():
            size, sizes = _sizes(rows, size_layout(layout, by_inputs), together, seed)
        misses = misses / sizes
    count = int(np.clip(len(misses) // BAND_ROWS, 1, MOST_BANDS))
    band = np.searchsorted(np.quantile(predictions, np.arange(1, count) / count), predictions)
    # Tied predictions can leave a band nearly empty. It then joins the one before it.
    full = np.flatnonzero(np.bincount(band) >= len(misses) / count / 4)
    band = np.maximum(np.searchsorted(full, band, "right") - 1, 0)
    members = [band == own for own in range(len(full))]
    centres = np.array([np.median(predictions[own]) for own in members])
    by_band = np.array([quantiles(misses[own]) for own in members])
    return Misses(size, by_inputs, centres, by_band, *possible_values(target))


def with_new_groups(misses: Misses, rehearsal: Rehearsal) -> Misses:
    """Try the model on whole groups too, for the intervals of rows from a group that it has not met."""
    if rehearsal.group is None:
        return misses
    problem = rehearsal.problem
    place = problem.schema.places([rehearsal.group])[0]
    line = problem.rows.line(place)
    unseen = replace(rehearsal, problem=replace(problem, groups=numbered(line)), kept=None).unseen
    assert unseen.rows is not None
    predictions = unseen.values[:, 0]
    scaled = (unseen.truth - predictions) / misses.sizes(unseen.rows, predictions)
    return replace(
        misses, new_groups=NewGroups(place, np.unique(line[line == line]) * 1.0, quantiles(scaled))
    )
