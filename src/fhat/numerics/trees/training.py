"""From training rows to a booster: the same bytes, in the same order, however the table was arranged."""

from dataclasses import dataclass

import numpy as np

from fhat.numerics import threads
from fhat.numerics.hashing import mix
from fhat.numerics.trees.booster import Booster, Settings
from fhat.numerics.trees.encoding import (
    MOST_MEANS,
    LevelColumns,
    NumberColumns,
    level_columns,
    number_columns,
)
from fhat.numerics.trees.gradients import LOGISTIC, POISSON, SOFTMAX, SQUARED
from fhat.numerics.trees.ordering import keys_of

_GRID = 2**22
"""A target is rounded to this many steps of its range, so that its units leave no trace in the rounding."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """How a table's inputs become the trees' byte columns, and how the trees' scores become predictions."""

    numbers: NumberColumns
    levels: LevelColumns
    base: np.ndarray
    """(outputs,) float32: every row's scores before the first tree."""
    classes: np.ndarray
    """The class of each output. With just two, one output gives the first one's log odds against the second."""
    centre: float
    scale: float
    """A number is centre + scale * score, or with Poisson deviance, scale * exp(score)."""

    def bins(self, numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """(columns, rows) uint8."""
        return _stacked(self.numbers.bins(numbers), self.levels.bins(codes))


def _stacked(numbers: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A table with no inputs gets one column of zeros, so that a tree always has something to look at."""
    if not len(levels):
        return numbers if len(numbers) else np.zeros((1, numbers.shape[1]), np.uint8)
    return np.vstack([numbers, levels])


def _rounded(target: np.ndarray, loss: int) -> tuple[np.ndarray, float, float]:
    """Whole numbers, and the value of 0 and of one step. The odd offset keeps round numbers from a tie."""
    low = 0.0 if loss == POISSON else float(target.min())
    step = (float(target.max()) - low) / _GRID
    return np.floor((target - low) / (step or 1) + 0.4987654321).astype(np.int32), low, step


def prepare(
    numbers: np.ndarray,
    codes: np.ndarray,
    sizes: tuple[int, ...],
    target: np.ndarray,
    settings: Settings,
) -> tuple[Encoding, Booster]:
    """`numbers` and `codes` are (columns, rows), and `sizes` is how many codes each text column can have."""
    by_class = settings.loss in (LOGISTIC, SOFTMAX)
    marks, low, step = (
        (np.zeros(len(target), np.int32), 0.0, 1.0) if by_class else _rounded(target, settings.loss)
    )
    number_part, number_bins = number_columns(numbers)
    keys = keys_of(number_bins[: len(numbers)], [*codes, *[target] * by_class], marks, settings.seed)
    order = keys.shuffle()

    classes, centre, scale = np.empty(0, np.int64), 0.0, 1.0
    if by_class:
        counts = np.bincount(target)
        classes = np.lexsort((keys.levels[-1], -counts))[: np.count_nonzero(counts)]
        places = np.zeros(len(counts), np.int64)
        places[classes] = np.arange(len(classes))
        goal, shares = places[target[order]], counts[classes] / len(target)
        base = np.log(shares[:1] / shares[1]) if settings.loss == LOGISTIC else np.log(shares)
        means = [(goal == place) - shares[place] for place in range(min(len(base), MOST_MEANS) * bool(sizes))]
    else:
        mean, base = int(marks.sum(dtype=np.int64)) / len(marks), np.zeros(1)
        if settings.loss == SQUARED:
            goal, centre, scale = (marks[order] - mean) / _GRID, low + mean * step, step * _GRID
        else:
            goal, scale = marks[order] / (mean or 1), mean * step
        means = [goal - goal.mean()] if sizes else []

    texts, goal = len(sizes), goal.astype(np.float32)
    level_part, level_bins = level_columns(codes[:, order], sizes, keys.levels[:texts], means)
    threads.run(
        lambda span: np.copyto(number_bins[span], number_bins[span].take(order, axis=1)),
        threads.spans(len(number_bins), 2**19 // len(order)),
    )
    bins = _stacked(number_bins, np.array(level_bins, np.uint8).reshape(-1, len(order)))
    sources = np.append(number_part.sources, len(numbers) + level_part.sources)
    column_keys = _told_apart(np.append(keys.numbers, keys.texts[:texts]), sources)

    scores = np.broadcast_to(base[:, None], (len(base), len(order)))
    encoding = Encoding(number_part, level_part, base.astype(np.float32), classes, centre, scale)
    return encoding, Booster.of(settings, bins, np.resize(column_keys, len(bins)), goal, scores)


def _told_apart(keys: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """A key for each byte column: its input's key, and its place among the columns made from that input."""
    order = np.argsort(sources, kind="stable")
    places = np.empty(len(sources), np.uint64)
    places[order] = np.arange(len(order)) - np.searchsorted(sources[order], sources[order])
    return mix(keys[sources] + places)
