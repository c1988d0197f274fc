"""What the fitted rule looks like: the average prediction as one input moves (partial dependence)."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import MOST_CODED, Rows
from fhat.design.schema import Feature
from fhat.explain.replay import Replay
from fhat.models.protocol.fitted import predict

STEPS = 40
BUDGET = 3e7
FEWEST_ROWS, MOST_ROWS = 50, 500


@dataclass(frozen=True, eq=False)
class Effect:
    feature: Feature
    grid: np.ndarray
    """Numbers, or the codes of the levels: the commonest, if they are very many."""
    values: np.ndarray
    """(grid, 1) average predictions, or (grid, classes) average probabilities."""

    @property
    def levels(self) -> list[str]:
        return [self.feature.labels[code] for code in self.grid]


def _grid(values: np.ndarray) -> np.ndarray:
    """A column's own values if it has few, or else even steps through all but its outer 1% at each end."""
    values = values[~np.isnan(values)]
    if len(distinct := np.unique(values)) <= STEPS:
        return distinct
    low, high = np.quantile(values, [0.01, 0.99])
    return np.linspace(low, high, STEPS) if low < high else np.linspace(distinct[0], distinct[-1], STEPS)


def effect(replay: Replay, name: str) -> Effect:
    """Give a sample of rows each value of the input in turn, leave the rest as they are, and average."""
    schema, every = replay.schema, replay.problem.rows
    feature = next(feature for feature in schema.features if feature.name == name)
    if feature.coded:
        place = schema.texts.index(feature)
        counts = np.bincount(every.codes[place])
        grid = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_CODED + 1)])
    else:
        place = schema.numbers.index(feature)
        grid = _grid(every.numbers[place])
    rows = replay.some_rows(int(np.clip(BUDGET / (replay.cost * max(len(grid), 1)), FEWEST_ROWS, MOST_ROWS)))
    values = np.empty((len(grid), max(schema.layout.classes, 1)))
    at_once = max(2**21 // (len(rows) * max(schema.layout.width, 1)), 1)
    for start in range(0, len(grid), at_once):
        some = grid[start : start + at_once]
        moved: Rows = rows[np.tile(np.arange(len(rows)), len(some))]
        (moved.codes if feature.coded else moved.numbers)[place] = np.repeat(some, len(rows))
        values[start : start + at_once] = (
            predict(replay.path, moved, schema)[0].reshape(len(some), len(rows), -1).mean(axis=1)
        )
    return Effect(feature, grid, values)
