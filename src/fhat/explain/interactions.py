"""Interactions: how much the effect of one input depends on another.

Give a row another row's value of one input, then of the other, then of both. If the two only add up, then
f(neither) - f(one) - f(other) + f(both) is 0, and otherwise a quarter of its mean square is the variance that they
make together (Liu and Owen, 2006). For classes it is taken in log-odds, where logistic regression has none, and
then turned back into chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fhat.explain.replay import Replay
from fhat.models.protocol.fitted import predict
from fhat.models.protocol.steps.bounded import unbounded

BUDGET = 2e8
"""The work that the predictions may take, in the units of `Replay.cost`."""
FEWEST_ROWS, MOST_ROWS = 300, 5000
LEAST_CHANCE = 0.01
"""The floor for every chance, if a model gives some of exactly 0, which have no log-odds."""


@dataclass(frozen=True)
class Interaction:
    first: tuple[str, ...]
    second: tuple[str, ...]
    """Each is an input, or a group of nearly collinear ones."""
    strength: float
    """The standard deviation of what they add together, in the target's units or in chance."""
    share: float
    """Its square over the predictions' variance."""


def _joint(corners: np.ndarray) -> np.ndarray:
    """(rows, outputs) from the four (rows, outputs) predictions: neither moved, one, the other, and both."""
    signs = np.array([1.0, -1, -1, 1])
    if corners.shape[2] == 1:
        return np.tensordot(signs, corners, 1)
    logs = np.tensordot(signs, np.log(np.maximum(corners, LEAST_CHANCE * (corners.min() == 0))), 1)
    return np.mean(corners * (logs - np.sum(corners * logs, axis=2, keepdims=True)), axis=0)


def interactions(replay: Replay, groups: Sequence[tuple[str, ...]]) -> list[Interaction]:
    """Every pair of these groups, the strongest first."""
    schema, pairs = replay.schema, list(combinations(groups, 2))
    count = BUDGET / (replay.cost * (1 + len(groups) + len(pairs)))
    rows = replay.some_rows(int(np.clip(count, FEWEST_ROWS, MOST_ROWS)))
    # A small table is gone through several times, with another partner for each row.
    turns = np.arange(int(np.clip(count, len(rows), MOST_ROWS)))
    rows, donors = rows[turns % len(rows)], rows[(turns + 1 + turns // len(rows)) % len(rows)]

    # A bound on the predictions of a plain sum is no interaction.
    path = unbounded(replay.path) if unbounded(replay.path).additive else replay.path

    def moved(names: tuple[str, ...]) -> np.ndarray:
        taken = np.isin(np.arange(len(schema.features)), schema.places(names))[:, None]
        numbers, texts = np.split(taken, [schema.layout.numbers])
        mixed = replace(
            rows,
            numbers=np.where(numbers, donors.numbers, rows.numbers),
            codes=np.where(texts, donors.codes, rows.codes),
        )
        return predict(path, mixed, schema)[0]

    plain, alone = moved(()), {group: moved(group) for group in groups}
    variance, found = max(float(plain.var(axis=0).mean()), 1e-300), []
    for first, second in pairs:
        together = (
            np.mean(_joint(np.array([plain, alone[first], alone[second], moved(first + second)])) ** 2) / 4
        )
        together = float(together) if together > 1e-10 * variance else 0.0
        found.append(Interaction(first, second, together**0.5, together / variance))
    return sorted(found, key=lambda own: -own.strength)
