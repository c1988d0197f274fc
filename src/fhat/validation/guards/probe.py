"""Cheap looks at a table that the guards share: a straight-line fit, nearest rows, and what labels explain."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.design.problem import all_differ
from fhat.design.rows import Layout, Rows
from fhat.numerics import threads
from fhat.numerics.moments import membership

FEWEST_ROWS = 30
FEWEST_GROUPS = 10
"""A column with fewer values is an ordinary category."""
QUERIES = 100
"""Neighbours are found for this many rows, among all of the rows."""
LONG, QUERIES_IF_LONG = 20_000, 40
MOST_FITTED = 100
CHANCE = 1e-4
"""An effect counts only if chance would give it less often than this."""


def standardised(lines: np.ndarray) -> np.ndarray:
    """Each line with mean 0 and variance 1, and its gaps at 0."""
    if not np.isnan(means := lines.sum(axis=1, keepdims=True) / lines.shape[1]).any():
        scores = lines - means
    else:
        present = lines == lines
        scores = np.where(present, lines, 0.0)
        scores -= scores.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
        scores *= present
    scores /= np.maximum(np.sqrt(np.vecdot(scores, scores) / lines.shape[1]), 1e-150)[:, None]
    return scores


def trimmed(lines: np.ndarray) -> np.ndarray:
    """With the outermost values pulled in, so that a few rows decide nothing."""
    ends = [lines.shape[1] // 50, -1 - lines.shape[1] // 50]
    return np.clip(lines, *np.partition(lines, ends)[:, ends].T[:, :, None])


def _mixed(lines: Sequence[np.ndarray]) -> np.ndarray:
    """One number for each row, which only equal rows share."""
    weights, total = np.random.default_rng(0).normal(size=len(lines)), np.zeros(len(lines[0]))
    for weight, line in zip(weights, lines, strict=True):
        total += weight * line
    return total


def explained(labels: np.ndarray, values: np.ndarray, rough: bool = False) -> float:
    """The share of the variance of (lines, rows) values that is due to the labels. 0 if it may be chance.

    Labels run from 0 with none unused. With `rough` they are in order, and only the part counts that the labels
    on either side do not predict: an amount has a smooth effect, and a subject's number has not.
    """
    from scipy.special import fdtrc

    sizes = np.bincount(labels)
    means = np.array([np.bincount(labels, line) for line in values]) / sizes
    spare, total = len(labels) - len(sizes), float(values.var(axis=1).sum())
    if len(sizes) < 4 or spare < 3 or total < 1e-12:
        return 0.0
    within = max(float(((values - means[:, labels]) ** 2).sum()) / spare, 1e-12 * total)
    if rough:  # neighbouring gaps overlap, so they are worth about half as many independent ones
        gaps, noise = np.diff(means, 2) / 2, np.convolve(1 / sizes, [0.25, 1, 0.25], "valid")
        gain, freedom = 1.5, len(noise) / 2
    else:
        gaps, noise = means - values.mean(axis=1, keepdims=True), 1 / sizes
        gain, freedom = 1.0, len(noise) - 1.0
    ratio = float((gaps**2 / noise).sum()) / (len(noise) * within)
    if fdtrc(freedom, spare, ratio) > CHANCE:
        return 0.0
    return (ratio - 1) * within / (gain * float(np.mean(1 / noise)) * total)


@dataclass(frozen=True, eq=False)
class Probe:
    rows: Rows
    layout: Layout

    @cached_property
    def points(self) -> np.ndarray:
        """(columns, rows): the numbers standardised, and then 0/1 columns for text with few levels."""
        few = [
            membership(codes, count)
            for codes, count in zip(self.rows.codes, self.layout.levels, strict=True)
            if count < FEWEST_GROUPS
        ]
        numbers = standardised(self.rows.numbers)
        return (
            np.vstack([numbers, *(own - own.mean(axis=1, keepdims=True) for own in few)]) if few else numbers
        )

    @cached_property
    def target(self) -> np.ndarray:
        """(lines, rows), centred: the number, or a 0/1 line for each class that is not rare."""
        if not self.layout.classes:
            return standardised(self.rows.target[None])
        counts = np.bincount(self.rows.target)
        common = (counts >= len(self.rows) / max(20, self.layout.classes)).nonzero()[0][:, None]
        return (self.rows.target == common) - counts[common] / len(self.rows)

    def telling(self, most: int, without: Collection[int] = ()) -> np.ndarray:
        """The columns of `points` that go most with the target."""
        strength = ((self.points @ self.target.T) ** 2).sum(axis=1)
        return self.points[[place for place in np.argsort(-strength) if place not in without][:most]]

    def narrowed(self, most: int, many: int) -> "Probe":
        """With only the numeric columns that go most with the target, among those with `many` values."""
        numbers = standardised(self.rows.numbers) if self.rows.gappy else self.rows.numbers
        target = self.target.T

        def strengths(span: slice) -> np.ndarray:
            own = numbers[span]
            spread = np.vecdot(own, own) - own.sum(axis=1) ** 2 / len(self.rows)
            return ((own @ target) ** 2).sum(axis=1) / np.where(spread > 0, spread, np.inf)

        strength = np.concatenate(
            threads.run(strengths, threads.spans(len(numbers), 2**20 // len(self.rows)))
        )
        places = np.argsort(-strength)[: 10 * most]
        some = np.sort(numbers[places, :: 1 + len(self.rows) // 2000])
        places = places[np.count_nonzero(np.diff(some), axis=1) + 1 >= many][:most]
        return Probe(Rows.of(numbers[places], self.rows.target), Layout(len(places), (), self.layout.classes))

    def fitted_without(self, places: Collection[int]) -> np.ndarray:
        """(lines, rows): what least squares misses, on all but these numeric columns."""
        columns = self.telling(min(MOST_FITTED, max(len(self.rows) // 20, 3)), places)
        slopes = np.linalg.solve(columns @ columns.T + 1e-6 * np.eye(len(columns)), columns @ self.target.T)
        return trimmed(self.target - slopes.T @ columns)

    @cached_property
    def misses(self) -> np.ndarray:
        return self.fitted_without(())

    @cached_property
    def queries(self) -> np.ndarray:
        """A few rows, spread from the middle of the table to its edge, whatever the order of its rows."""
        reach = np.einsum("ij,ij->j", self.points, self.points) + np.abs(self.target).sum(axis=0)
        count = min(QUERIES if len(reach) <= LONG else QUERIES_IF_LONG, len(reach))
        return reach.argsort()[np.arange(1, 2 * count, 2) * len(reach) // (2 * count)]

    def distances(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """Squared, from a few queries at a time to every row. A row is not its own neighbour."""
        lengths = np.einsum("ij,ij->j", points, points)

        def measured(some: np.ndarray) -> np.ndarray:
            squares = (-2 * points[:, some].T) @ points
            squares += lengths
            squares += lengths[some, None]
            squares[np.arange(len(some)), some] = np.inf
            return squares

        parts = min(1 + len(self.queries) * len(lengths) // 2**20, len(self.queries) // 5)
        return threads.each(measured, np.array_split(self.queries, parts))

    def nearest(self, without: int | None = None) -> list[np.ndarray]:
        """For each query, the rows that tie for nearest, by all but this numeric column."""
        points = self.points if without is None else np.delete(self.points, without, axis=0)
        return [np.flatnonzero(own <= own.min() + 1e-10) for part in self.distances(points) for own in part]

    @cached_property
    def neighbours(self) -> list[np.ndarray]:
        return self.nearest()

    def identified(self, labels: np.ndarray, without: int | None = None) -> float:
        """Among rows that share their label, how often the nearest row has it too."""
        shared = np.bincount(labels)[labels[self.queries]] > 1
        pairs = zip(
            self.queries, self.neighbours if without is None else self.nearest(without), shared, strict=True
        )
        found = [
            np.count_nonzero(labels[near] == labels[row]) / len(near) for row, near, counts in pairs if counts
        ]
        return float(np.mean(found)) if found else 0.0

    def without_copies(self) -> tuple["Probe", np.ndarray, np.ndarray]:
        """The probe of one row for each record, those rows, and each row's place among them."""
        target = self.rows.target if self.layout.classes else self.target[0]
        lines = (*self.points, *self.rows.codes, target)
        if all_differ(lines[0]) or all_differ(record := _mixed(lines)):
            return self, np.arange(len(target)), np.arange(len(target))
        _, kept, places = np.unique(record, return_index=True, return_inverse=True)
        return Probe(self.rows[kept], self.layout), kept, places
