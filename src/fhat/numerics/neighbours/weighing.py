"""From a query's sorted candidates to its prediction at each k. No search happens here.

Rows nearer than the k-th have weight 1. Those tied with it share what is left of k equally, however many
they are. Weighting by distance multiplies each by 1/d, and if any row is at distance 0, only those count.
"""

from typing import Any

import numpy as np

from fhat.numerics.compiled import inner, kernel
from fhat.numerics.neighbours.candidates import ROUNDING, Candidates
from fhat.numerics.vectors import at


class Averages:
    """Predictions for some queries at each of `ks`, filled in as their candidates arrive.

    `frequencies` has the number of training rows in each class, and is empty for regression. `values` is
    (queries, ks, classes or 1), and `choice` is (queries, ks), or None for regression.
    """

    def __init__(self, queries: int, ks: Any, frequencies: np.ndarray, weights: str, noise: float) -> None:
        self._ks = np.array(ks, np.int64)
        self._order = self._ks.argsort()
        self._frequencies = np.array(frequencies, np.int64)
        self._inverse, self._noise = weights == "distance", float(noise)
        self.values = np.empty((queries, len(ks), max(len(frequencies), 1)))
        self._choice = np.empty((queries if len(frequencies) else 0, len(ks)), np.int32)
        self.choice = self._choice if len(frequencies) else None

    def weigh(self, found: Candidates, counts: np.ndarray, targets: np.ndarray) -> None:
        """Each slot stands for counts[slot] rows (int32). Its target (float64) is their sum, or their class.

        The candidates may be merged from several searches: slots need not be distinct points.
        """
        totals = np.empty(5 * self.values.shape[2])
        settings = self._ks, self._order, self._frequencies, self._inverse, self._noise
        arguments: tuple[Any, ...] = (*found, counts, targets, *settings, totals, self.values, self._choice)
        _weigh(*arguments)


@inner
def _weight(distances: Any, index: int, inverse: bool, noise: float) -> float:
    if not inverse or distances[index] <= noise:
        return 1.0
    return distances[0] / distances[index] if distances[0] > noise else 0.0


@inner
def _add(totals: Any, classes: int, weight: float, rows: int, target: float, distance: float) -> None:
    """`totals` is the weighted sum of the targets, or each class's weight and then its weighted distances."""
    if classes:
        totals[int(target)] += weight * rows
        totals[classes + int(target)] += weight * rows * distance
    else:
        totals[0] += weight * target


@inner
def _clear_winner(shares: Any, classes: int, rounding: float) -> int:
    """The class with the largest share, or -1 if another's is as large."""
    top, second, winner = 0.0, 0.0, 0
    for code in range(classes):
        second = max(second, min(top, shares[code]))
        winner = code if shares[code] > top else winner
        top = max(top, shares[code])
    return winner if second < top * (1 - rounding) else -1


@inner
def _break_tie(shares: Any, spans: Any, frequencies: Any, classes: int, rounding: float, noise: float) -> int:
    """Of the classes with the largest share, the nearer on average, then the commoner, then the first."""
    top, nearest, choice = 0.0, np.inf, -1
    for code in range(classes):
        top = max(top, shares[code])
    top *= 1 - rounding
    for code in range(classes):
        if shares[code] >= top:
            nearest = min(nearest, spans[code] / shares[code])
    nearest += noise + ROUNDING * nearest
    for code in range(classes):
        tied = shares[code] >= top and spans[code] / shares[code] <= nearest
        if tied and (choice < 0 or frequencies[code] > frequencies[choice]):
            choice = code
    return choice


@kernel
def _weigh(
    queries: np.ndarray,
    starts: np.ndarray,
    distances: np.ndarray,
    slots: np.ndarray,
    counts: np.ndarray,
    targets: np.ndarray,
    ks: np.ndarray,
    order: np.ndarray,
    frequencies: np.ndarray,
    inverse: bool,
    noise: float,
    totals: np.ndarray,
    values: np.ndarray,
    choice: np.ndarray,
) -> None:
    """Two running sums move outward as k grows: over the rows before the tie, and over those through it."""
    classes, width, wanted, turn = len(frequencies), values.shape[2], at(ks, 0), at(order, 0)
    before, through, spans = at(totals, 0), at(totals, 2 * width), at(totals, 4 * width)
    count, target = at(counts, 0), at(targets, 0)
    for query in range(len(queries)):
        size = starts[query + 1] - starts[query]
        if size == 0:
            continue
        distance, slot = at(distances, starts[query]), at(slots, starts[query])
        # Noise in a distance is noise in its weight. Weights are taken relative to the nearest row's.
        rounding = ROUNDING + (min(noise / distance[0], 1e-6) if inverse and distance[0] > noise else 0.0)
        for index in range(4 * width):
            before[index] = 0.0
        kth = low = high = rows_before = rows_through = 0
        reached = np.int64(count[slot[0]])
        mass_before = mass_through = 0.0
        for step in range(len(ks)):
            k = wanted[turn[step]]
            while reached < k and kth + 1 < size:
                kth += 1
                reached += count[slot[kth]]
            tolerance = noise + ROUNDING * distance[kth]
            while distance[kth] - distance[low] > tolerance:
                rows, weight = count[slot[low]], _weight(distance, low, inverse, noise)
                _add(before, classes, weight, rows, target[slot[low]], distance[low])
                low, rows_before, mass_before = low + 1, rows_before + rows, mass_before + weight * rows
            while high < size and distance[high] - distance[kth] <= tolerance:
                rows, weight = count[slot[high]], _weight(distance, high, inverse, noise)
                _add(through, classes, weight, rows, target[slot[high]], distance[high])
                high, rows_through, mass_through = high + 1, rows_through + rows, mass_through + weight * rows

            share = (k - rows_before) / (rows_through - rows_before)
            mass = (1 - share) * mass_before + share * mass_through
            place = queries[query] * len(ks) + turn[step]
            value = at(values, place * width)
            for code in range(width):
                value[code] = ((1 - share) * before[code] + share * through[code]) / mass
            if classes:
                winner = _clear_winner(value, classes, rounding)
                if winner < 0:
                    for code in range(width):
                        spans[code] = (
                            (1 - share) * before[width + code] + share * through[width + code]
                        ) / mass
                    winner = _break_tie(value, spans, at(frequencies, 0), classes, rounding, noise)
                at(choice, place)[0] = winner
