"""Kernel ridge: f(x) = b0 + the sum over landmarks z of w_z * k(x, z), with the Matérn 3/2 kernel k.

It minimises RSS + penalty * w'Kw, where K is the kernel among the landmarks. A landmark is an average of a few
neighbouring rows, so a saved model holds none of them. One eigendecomposition serves all penalties. Classes are
fitted as 0/1 columns, and their leave-one-out fits show how to turn those into probabilities.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fhat.design.draw import identities, shuffled, uniform
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.kernel import working
from fhat.models.kernel.calibration import calibrated, lifts
from fhat.models.kernel.learning import JITTER, Trial, learned
from fhat.models.kernel.space import MOST_LEVELS, Space, first_space
from fhat.models.protocol.checks import shaped
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.scores import predicted
from fhat.numerics import threads
from fhat.numerics.hashing import mix
from fhat.numerics.matern import likeness
from fhat.numerics.solvers.cholesky import inverse_root

SMALL = 250
"""Up to this many rows, there are as many landmarks as rows."""
AVERAGED = 3
"""The rows behind one landmark."""
MOST_INPUTS = 500
"""A comparison skips this model on a table with more inputs than this."""
CELLS = 2**18
"""How many likenesses to hold at once, so that they stay in the cache."""


@dataclass(frozen=True, eq=False)
class KernelRidge(Path):
    space: Space
    landmarks: np.ndarray
    """(dimensions, landmarks)."""
    weights: np.ndarray
    """(dial values, 1 or classes, landmarks)."""
    offsets: np.ndarray
    """(dial values, 1 or classes)."""
    calibration: np.ndarray | None
    """(dial values, 2), for classes."""
    counts: np.ndarray
    low: float
    high: float
    """The target's training range, within which a number's prediction is held."""

    def predict(self, rows: Rows) -> Prediction:
        points, weights = self.space.points(rows), self.weights.reshape(-1, self.weights.shape[2])
        scores = np.empty((len(weights), len(rows)))
        for span in threads.spans(len(rows), CELLS // weights.shape[1]):
            scores[:, span] = weights @ likeness(points[:, span], self.landmarks).T
        sums = scores.reshape(*self.offsets.shape, -1) + self.offsets[:, :, None]
        return predicted(self.scores(sums), self.counts, self.low, self.high)

    def scores(self, sums: np.ndarray) -> np.ndarray:
        """(dial values, 1 or classes, rows), from sums of that shape."""
        if self.calibration is None:
            return sums
        shares, (slopes, priors) = self.counts / self.counts.sum(), self.calibration.T[:, :, None, None]
        scores = slopes * lifts(sums, shares) + priors * np.log(np.maximum(shares, 1e-300))[:, None]
        scores[:, shares == 0] = -np.inf
        return scores

    def check(self, layout: Layout) -> None:
        self.space.check(layout)
        _, count = shaped("landmarks", self.landmarks, len(self.space.weights), None)
        shaped("weights", self.weights, 1, max(layout.classes, 1), max(count, 1))
        shaped("weights", self.offsets, 1, max(layout.classes, 1))
        if self.calibration is not None:
            shaped("weights", self.calibration, 1, 2)

    def cost(self, layout: Layout) -> float:
        return 10 * layout.width + self.landmarks.shape[1] * (
            2.5 + (len(self.landmarks) + layout.classes) / 20
        )


@dataclass(frozen=True, eq=False)
class _Factored:
    """The fit at penalty p has the weights `turn @ (reach / (spectrum + p))`."""

    space: Space
    landmarks: np.ndarray
    centre: np.ndarray
    """The training rows' mean likeness to each landmark."""
    turn: np.ndarray
    spectrum: np.ndarray
    reach: np.ndarray
    """(outputs, landmarks)."""
    few: Rows
    """Some of the training rows, for calibration."""


def _targets(rows: Rows, classes: int, means: np.ndarray) -> np.ndarray:
    return (rows.member(classes) if classes else rows.target) - means[:, None]


def _means(train: Sample) -> np.ndarray:
    summary = summary_of(train)
    return summary.counts / train.size if train.layout.classes else np.array([summary.target_mean])


def _trial_size(rows: int) -> tuple[int, int]:
    """How many rows and landmarks the trial fits get."""
    return int(np.clip(rows // 5, 1500, 10_000)), int(np.clip(rows**0.5, 100, 200))


def _most_landmarks(rows: int) -> int:
    return int(max(250, min(max(4 * rows**0.5, 400), (2e10 / rows) ** 0.5)))


def _sites(
    trial: Trial, targets: np.ndarray, distinct: np.ndarray, keys: np.ndarray, rows: int, asked: int | None
) -> np.ndarray:
    """The rows to put landmarks near: the trial's own, and then rows that it missed or had nothing like.

    The clearer the signal, the more detail is worth fitting, and so the more landmarks there are.
    """
    misses = np.sum((targets - trial.fits) ** 2, axis=0) + 1e-12 * np.mean(targets**2) + 1e-300
    signal = max(np.sum(targets**2) / misses.sum() - 1, 0.0)
    count = (
        rows if rows <= SMALL else int(np.clip(16 * (rows * signal) ** (1 / 3), 100, _most_landmarks(rows)))
    )
    waits = -np.log(uniform(keys)) / (trial.novelty() * (misses / misses.mean() + 1))
    waits[trial.landmarks] = 0.0
    return distinct[np.argsort(waits[distinct], kind="stable")[: asked or count]]


def _landmarks(points: np.ndarray, keys: np.ndarray, sites: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """For each site, an average of the different rows nearest to it.

    The weights are random and are not kept, so the rows cannot be solved for. Of three rows, none has over half.
    """
    others, near = points[:, distinct], np.empty((len(sites), min(AVERAGED, len(distinct))), np.intp)
    lengths = np.sum(points**2, axis=0) + 1e-9
    # This settles ties in distance, which rounding would settle otherwise.
    blur = 1 + 0.01 * uniform(keys[distinct])
    for span in threads.spans(len(sites), CELLS // len(distinct)):
        squares = -2 * points[:, sites[span]].T @ others + lengths[distinct] + lengths[sites[span], None]
        squares *= blur
        for nearest in near[span].T:
            nearest[:] = squares.argmin(axis=1)
            squares[np.arange(len(squares)), nearest] = np.inf
    weights = 1 + uniform(mix(keys[sites, None]) + keys[distinct[near]])
    return np.sum(others[:, near] * weights, axis=2) / weights.sum(axis=1)


@dataclass(frozen=True, eq=False)
class _Columns:
    """A row's likeness to each landmark, less a shift that roughly centres it, and mixed if there is a `mix`."""

    space: Space
    landmarks: np.ndarray
    shift: np.ndarray
    mix: np.ndarray | None

    def sums(self, classes: int, means: np.ndarray, rows: Rows) -> np.ndarray:
        """Their cross-products with themselves, with 1 and with the targets."""
        points, count = self.space.points(rows), len(self.shift)
        others = np.vstack([np.ones(len(rows)), _targets(rows, classes, means)])
        sums = np.zeros((count + len(others), count))
        for span in threads.spans(len(rows), max(CELLS // count, 2 * count)):
            columns = likeness(points[:, span], self.landmarks)
            columns -= self.shift
            columns = columns if self.mix is None else columns @ self.mix.T
            sums[:count] += columns.T @ columns
            sums[count:] += others[:, span] @ columns
        return sums


def _factored(train: Sample, asked: int | None, seed: int) -> _Factored:
    classes, means = train.layout.classes, _means(train)
    size, count = _trial_size(train.size)
    rows, keys = shuffled(train, max(size, asked or 0), seed)
    distinct = np.sort(np.unique(identities(rows), return_index=True)[1])
    targets = _targets(rows, classes, means)[classes == 2 :]
    targets -= targets.mean(axis=1, keepdims=True)
    space, trial = learned(
        first_space(summary_of(train), train.layout, rows), rows, targets, distinct[:count]
    )
    sites = _sites(trial, targets, distinct, keys, train.size, asked)
    landmarks = _landmarks(trial.points, keys, sites, distinct)
    among, count = likeness(landmarks, landmarks), landmarks.shape[1]
    # Mixing the columns by `root` turns the penalty into a plain ridge. Mixing their sums instead is quicker, but
    # loses digits that matter when the landmarks are enough to pass through nearly every row.
    root, early = inverse_root(among + JITTER * np.eye(count)), train.size <= 2 * count
    columns = _Columns(space, landmarks, among.mean(axis=0), root if early else None)
    sums = train.scan(partial(columns.sums, classes, means))
    if not early:
        sums = sums @ root.T
        sums[:count] = root @ sums[:count]
    middle = sums[count] / train.size
    spectrum, turn = np.linalg.eigh(sums[:count] - train.size * np.outer(middle, middle))
    centre = columns.shift + (among + JITTER * np.eye(count)) @ (middle @ root)
    return _Factored(
        space, landmarks, centre, root.T @ turn, np.maximum(spectrum, 0), sums[count + 1 :] @ turn, rows
    )


def _calibration(found: _Factored, shrunk: np.ndarray, shares: np.ndarray, size: int) -> np.ndarray:
    """(dial values, 2), from leave-one-out fits, which ridge gives without refitting."""
    rows, seen = found.few, shares > 0
    columns = ((likeness(found.space.points(rows), found.landmarks) - found.centre) @ found.turn).T
    member, own = rows.member(len(shares))[seen], 1 / size
    leverages, centred = np.minimum(shrunk @ columns**2 + own, 1 - 1e-9)[:, None], member - shares[seen, None]
    pairs = []
    for span in threads.spans(len(shrunk), CELLS // member.size):
        fits = (found.reach[seen] * shrunk[span, None]) @ columns
        # Leaving a row out also moves the shares away from its class, which is no sign of that class.
        fits = (fits - leverages[span] * centred) / (1 - leverages[span]) + own * centred
        pairs.append(calibrated(lifts(fits, shares[seen]), member, shares[seen]))
    return np.concatenate(pairs)


def fit(train: Sample, values: np.ndarray, landmarks: int | None, seed: int) -> KernelRidge:
    found = train.remember((KernelRidge, landmarks, seed), lambda: _factored(train, landmarks, seed))
    shrunk, means = 1 / (found.spectrum + values[:, None]), _means(train)
    weights = (found.reach * shrunk[:, None]) @ found.turn.T
    offsets = (0.0 if train.layout.classes else means) - weights @ found.centre
    calibration = _calibration(found, shrunk, means, train.size) if train.layout.classes else None
    df = (1 + shrunk @ found.spectrum) * max(np.count_nonzero(means) - 1, 1)
    parts = found.space, found.landmarks, weights, offsets, calibration
    return KernelRidge(values, df, *parts, summary_of(train).counts, *summary_of(train).target_range)


def _dimensions(layout: Layout) -> int:
    return layout.numbers + sum(min(width, MOST_LEVELS) for width in layout.widths)


def _objection(shape: Shape) -> str | None:
    if shape.layout.numbers + len(shape.layout.levels) > MOST_INPUTS:
        return f"it learns a scale for each input, and there are over {MOST_INPUTS}"
    return None


def _settings(shape: Shape) -> list[dict[str, int]]:
    return [{"landmarks": 3 * _most_landmarks(shape.rows)} if shape.effort == "thorough" else {}]


def _cost(shape: Shape) -> float:
    layout, dimensions = shape.layout, _dimensions(shape.layout)
    size, few = _trial_size(shape.rows)
    size, count = (
        min(size, shape.rows),
        min(shape.rows, (3 if shape.effort == "thorough" else 0.7) * _most_landmarks(shape.rows)),
    )
    trials = 4 * size * few * (7 + few / 40 + dimensions / 8) + 4e5 * layout.numbers
    sums = shape.rows * count * (3 + count / 40 + (dimensions + layout.classes) / 20)
    return 2e6 + trials + 1.6 * sums + 0.7 * count**3 + size * layout.classes * 1000


FAMILY = Family(
    "kernel",
    "kernel ridge",
    ("regression", "classification"),
    fit,
    Dial(
        "penalty",
        "penalty is how strongly the surface is smoothed",
        lambda shape: Ladder((100, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 1e-4, 1e-5), slice(None)),
        least=1e-6,
        most=lambda shape: 1e12,
        larger_is_stiffer=True,
    ),
    options={
        "landmarks": Option("how many points the surface is built on", None, span=(1, 5000), whole=True)
    },
    readability=500,
    settings=_settings,
    costly=True,
    objection=_objection,
    cost=_cost,
    logs=True,
    colour="#332288",
    versatile=True,
    iterates=True,
    summary=working.summary,
    working=working.working,
)
