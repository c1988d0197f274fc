"""What the fitted rule looks like: the average prediction as one input moves (partial dependence)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fhat.design.rows import MOST_CODED
from fhat.design.schema import Feature
from fhat.explain.replay import Replay
from fhat.models.protocol.fitted import predict
from fhat.numerics import threads
from fhat.plain import figure
from fhat.tables.columns.levels import spelled_day

STEPS, MOST_LINES = 40, 5
BUDGET = 3e7
"""The work that the predictions may take, in the units of `Replay.cost`."""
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


def _grid(values: np.ndarray, steps: int) -> np.ndarray:
    """A column's own values if it has few, or else even steps through all but its outer 1% at each end."""
    values = values[~np.isnan(values)]
    if len(distinct := np.unique(values)) <= steps:
        return distinct
    low, high = np.quantile(values, [0.01, 0.99])
    return np.linspace(low, high, steps) if low < high else np.linspace(distinct[0], distinct[-1], steps)


def _settings(replay: Replay, names: Sequence[str], most: int) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """A grid for the first of these inputs, and the values that each of them takes along it, by its place.

    The others are numbers that go with it. They take their medians among the rows nearest to each step.
    """
    schema, every = replay.schema, replay.problem.rows
    place, *others = ([own.name for own in schema.numbers + schema.texts].index(name) for name in names)
    if place >= schema.layout.numbers:
        counts = np.bincount(every.codes[place - schema.layout.numbers])
        grid = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), most)])
        return grid, {place: grid}
    grid = _grid(every.numbers[place], min(most, STEPS))
    found, some = {place: grid}, replay.some_rows(5000).numbers if others else every.numbers
    for other in others:
        known = some[[place, other]][:, ~np.isnan(some[[place, other]]).any(axis=0)]
        if known.size:
            nearest = np.argsort(np.abs(known[0] - grid[:, None]), kind="stable")[
                :, : 5 + len(known[0]) // 200
            ]
            found[other] = np.median(known[1][nearest], axis=1)
    return grid, found


def _averages(replay: Replay, settings: dict[int, np.ndarray]) -> np.ndarray:
    """(steps, 1 or classes): give a sample of rows each step's values, leave the rest as they are, and average."""
    schema, steps = replay.schema, len(next(iter(settings.values())))
    rows = replay.some_rows(int(np.clip(BUDGET / (replay.cost * max(steps, 1)), FEWEST_ROWS, MOST_ROWS)))
    values = np.empty((steps, max(schema.layout.classes, 1)))
    given = [own.name for place, own in enumerate(schema.numbers) if place in settings]
    no_longer_gaps = [place for place, own in enumerate(schema.texts) if own.gaps_of in given]
    for span in threads.spans(steps, 2**21 // (len(rows) * max(schema.layout.width, 1))):
        moved = rows[np.tile(np.arange(len(rows)), count := span.stop - span.start)]
        columns = (*moved.numbers, *moved.codes)
        for place, own in settings.items():
            columns[place][:] = np.repeat(own[span], len(rows))
        moved.codes[no_longer_gaps] = 0
        values[span] = predict(replay.path, moved, schema)[0].reshape(count, len(rows), -1).mean(axis=1)
    return values


def _feature(replay: Replay, name: str) -> Feature:
    return next(feature for feature in replay.schema.features if feature.name == name)


def effect(replay: Replay, *names: str) -> Effect:
    """Of the first input. Any others are nearly collinear with it, and move along."""
    grid, settings = _settings(replay, names, MOST_CODED + 1)
    return Effect(_feature(replay, names[0]), grid, _averages(replay, settings))


def effects_by(replay: Replay, names: Sequence[str], by: Sequence[str]) -> dict[str, Effect]:
    """The effect of one input at each of a few values of another, by that value as text."""
    feature, other = _feature(replay, names[0]), _feature(replay, by[0])
    grid, settings = _settings(replay, names, MOST_CODED + 1 if feature.coded else STEPS // 2)
    steps, fixed = _settings(replay, by, MOST_LINES if other.coded else STEPS)
    chosen = np.arange(len(steps))
    if len(steps) > MOST_LINES:  # a low, a middling and a high value
        ends = np.nanquantile(replay.problem.rows.numbers[next(iter(fixed))], [0.05, 0.5, 0.95])
        chosen = np.unique(np.abs(steps - ends[:, None]).argmin(axis=1))
        chosen = chosen if len(chosen) > 1 else np.array([0, len(steps) - 1])
    spell = spelled_day if other.kind == "date" else partial(figure, digits=4)
    return {
        other.labels[steps[at]] if other.coded else spell(steps[at]): Effect(
            feature,
            grid,
            _averages(replay, settings | {own: np.full(len(grid), fixed[own][at]) for own in fixed}),
        )
        for at in chosen
    }
