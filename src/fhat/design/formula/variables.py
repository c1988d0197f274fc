"""The variables that terms are made of: a number, a polynomial, a text column's levels, and a number's bins.

Each is frozen with what it learned from the training rows, and replays that on any later rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from fhat.design.formula.arithmetic import Steps, evaluate, places
from fhat.design.rows import MOST_CODED, Layout, Rows
from fhat.design.sample import Sample
from fhat.design.schema import LARGEST
from fhat.design.summary import summary_of
from fhat.errors import InputError
from fhat.tables.columns.levels import spelled


@dataclass(frozen=True, eq=False)
class Variable(ABC):
    name: str

    def learned(self, sample: Sample) -> "Variable":
        """With what it learns from the training rows, whose gaps must already be filled."""
        return self

    @abstractmethod
    def labels(self, full: bool) -> list[str]:
        """R's name for each column. `full` gives a category's first level a column too."""

    @abstractmethod
    def columns(self, rows: Rows, full: bool) -> np.ndarray:
        """(labels, rows)."""


def values_of(name: str, steps: Steps, numbers: np.ndarray) -> np.ndarray:
    values = evaluate(steps, numbers)
    if len(steps) > 1 and not (usable := np.abs(values) <= LARGEST).all():
        row = int(np.argmin(usable))
        given = " and ".join(f"{numbers[place, row]:g}" for place in places(steps))
        raise InputError(
            f"{name} has no usable value in a row where it is given {given}: it comes to {values[row]:g}. "
            "Correct or remove such rows, or change the formula."
        )
    return values


@dataclass(frozen=True, eq=False)
class Number(Variable):
    steps: Steps

    def labels(self, full: bool) -> list[str]:
        return [self.name]

    def columns(self, rows: Rows, full: bool) -> np.ndarray:
        return values_of(self.name, self.steps, rows.numbers)[None]

    def _alone(self, rows: Rows) -> Rows:
        return Rows.of(self.columns(rows, False))

    def by_itself(self, sample: Sample) -> Sample:
        """Its values, as a table of one column."""
        return sample.map(self._alone, Layout(1, (), 0))


@dataclass(frozen=True, eq=False)
class Poly(Variable):
    """p_0 = 1, and p_(d+1) = ((x - centre_d) p_d - lag_d p_(d-1)) scale_d.

    Learned, these are R's `poly`: orthogonal on the training rows, and of length 1. Raw powers are reported
    as such, but are fitted on this basis, which spans the same curves without losing digits.
    """

    steps: Steps
    recurrence: np.ndarray
    """(degree, 3): centre, lag and scale. The scale is 0 once the column has run out of distinct values."""
    style: Literal["orthogonal", "raw", "powers"]
    """"powers" are raw, and named x, x^2 and so on."""

    def labels(self, full: bool) -> list[str]:
        degrees = range(1, len(self.recurrence) + 1)
        if self.style == "powers":
            return [self.name if degree == 1 else f"{self.name}^{degree}" for degree in degrees]
        return [f"{self.name}{degree}" for degree in degrees] if len(degrees) > 1 else [self.name]

    def values(self, rows: Rows) -> np.ndarray:
        return values_of(self.name, self.steps, rows.numbers)

    def basis(self, x: Any) -> Iterator[Any]:
        """p_1 onward, in the arithmetic of `x`."""
        before, current = 0.0, 1.0
        for centre, lag, scale in self.recurrence.tolist():
            before, current = current, ((x - centre) * current - lag * before) * scale
            yield current

    def columns(self, rows: Rows, full: bool) -> np.ndarray:
        x = self.values(rows)
        if self.style == "orthogonal":
            return np.array([*self.basis(x)])
        with np.errstate(over="ignore"):
            return np.cumprod(np.broadcast_to(x, (len(self.recurrence), len(x))), axis=0)

    def _moments(self, rows: Rows) -> np.ndarray:
        x = self.values(rows)
        *_, last = np.ones(len(x)), *self.basis(x)
        offset = x - self.recurrence[0, 0] if len(self.recurrence) else x
        return np.array([last @ last, offset @ last**2])

    def learned(self, sample: Sample) -> "Poly":
        recurrence = np.zeros_like(self.recurrence)
        size, total = sample.scan(replace(self, recurrence=recurrence[:0])._moments)
        mean = total / size
        centre, lag, before = mean, 0.0, size
        spread = 0.0
        for degree in range(len(recurrence)):
            recurrence[degree] = centre, lag, 1.0
            squares, moment = sample.scan(replace(self, recurrence=recurrence[: degree + 1].copy())._moments)
            step = np.sqrt(squares / before)
            spread = spread or step
            if step <= max(1e-9 * spread, 1e-14 * abs(mean)):
                recurrence[degree, 2] = 0.0
                break
            recurrence[degree, 2] = 1 / np.sqrt(squares)
            centre, lag, before = mean + moment / squares, np.sqrt(squares) / before, 1.0
        return replace(self, recurrence=recurrence)


@dataclass(frozen=True, eq=False)
class Factor(Variable):
    levels: tuple[str, ...]
    shares: np.ndarray
    """Of the training rows. A level that training never saw takes these, so that it favours no level."""

    @abstractmethod
    def codes(self, rows: Rows) -> np.ndarray:
        """(rows,) int32, negative for a level that is not here."""

    def labels(self, full: bool) -> list[str]:
        return [f"{self.name}{level}" for level in self.levels[not full :]]

    def columns(self, rows: Rows, full: bool) -> np.ndarray:
        codes, first = self.codes(rows), int(not full)
        columns = (codes == np.arange(first, len(self.levels), dtype=np.int32)[:, None]).astype(np.float64)
        if codes.min(initial=0) < 0:
            columns[:, codes < 0] = self.shares[first:, None]
        return columns

    def counts(self, rows: Rows) -> np.ndarray:
        return np.bincount(self.codes(rows), minlength=len(self.levels))


@dataclass(frozen=True, eq=False)
class Levels(Factor):
    place: int
    """Among the text columns."""

    def codes(self, rows: Rows) -> np.ndarray:
        return rows.codes[self.place]

    def learned(self, sample: Sample) -> "Levels":
        counts = sample.scan(self.counts)
        return replace(self, shares=counts / counts.sum())


@dataclass(frozen=True, eq=False)
class Bins(Factor):
    """Closed on the right. The end bins take in later values beyond the training range."""

    steps: Steps
    edges: np.ndarray
    """Between the bins."""
    lookup: np.ndarray
    """Each bin's level, or -1 if no training row fell in it."""

    @staticmethod
    def at(name: str, steps: Steps, edges: np.ndarray, labels: list[str]) -> "Bins":
        return Bins(name, tuple(labels), np.zeros(0), steps, edges, np.arange(len(labels), dtype=np.int32))

    def codes(self, rows: Rows) -> np.ndarray:
        return self.lookup[np.searchsorted(self.edges, values_of(self.name, self.steps, rows.numbers))]

    def occupied(self, counts: np.ndarray) -> "Bins":
        """Without the empty bins, which R leaves out of a model too."""
        levels = tuple(level for level, count in zip(self.levels, counts, strict=True) if count)
        lookup = np.where(counts > 0, np.cumsum(counts > 0) - 1, -1).astype(np.int32)
        return replace(self, levels=levels, shares=counts[counts > 0] / counts.sum(), lookup=lookup)


@dataclass(frozen=True, eq=False)
class Cut(Number):
    """R's `cut`, before it has seen the training rows. It becomes `Bins`."""

    breaks: tuple[float, ...]
    """One number is how many bins of equal width to make. With none, each value is a level, as in `factor`."""

    def learned(self, sample: Sample) -> Bins:
        alone = self.by_itself(sample)
        if not self.breaks:
            values = np.unique(np.concatenate(alone.scan(_distinct)))
            if len(values) > MOST_CODED:
                raise InputError(f"{self.name} has over {MOST_CODED} levels. Use the column as a number.")
            bins = Bins.at(
                self.name, self.steps, (values[1:] + values[:-1]) / 2, [*map(spelled, values.tolist())]
            )
            return bins.occupied(sample.scan(bins.counts))
        summary = summary_of(alone)
        (low,), (high,) = summary.low, summary.high
        if len(self.breaks) == 1:
            breaks = equal_breaks(low, high, int(self.breaks[0]))
        elif low <= self.breaks[0] or high > self.breaks[-1]:
            raise InputError(
                f"The breaks of {self.name} leave rows out, since the values run from {low:g} to {high:g}. "
                f"Put the first break below {low:g}, and the last at {high:g} or above."
            )
        else:
            breaks = np.array(self.breaks)
        bins = Bins.at(self.name, self.steps, breaks[1:-1] + summary.rounding, bin_labels(breaks))
        return bins.occupied(sample.scan(bins.counts))


def _distinct(rows: Rows) -> list[np.ndarray]:
    return [np.unique(rows.numbers)]


def equal_breaks(low: float, high: float, count: int) -> np.ndarray:
    """As in R, the outer two are moved out by a thousandth of the range."""
    breaks = low + (high - low) * (np.arange(count + 1) / count)
    breaks[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
    return breaks


def bin_labels(breaks: np.ndarray, digits: int = 3) -> list[str]:
    """With the fewest digits, from `digits` up, that tell the breaks apart."""
    for count in range(digits, 13):
        words = [f"{value + 0.0:.{count}g}" for value in breaks]
        if len(set(words)) == len(words):
            break
    return [f"({low},{high}]" for low, high in pairwise(words)]
