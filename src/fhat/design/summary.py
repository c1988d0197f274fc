"""What one pass learns about each column by itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.numerics.moments import Spread, extremes


@dataclass(frozen=True, eq=False)
class Summary:
    counts: np.ndarray
    """Rows in each class. Regression has one class."""
    spread: Spread
    low: np.ndarray
    high: np.ndarray
    levels: tuple[np.ndarray, ...]
    """For each text column, (classes, levels) counts."""
    target_sum: float
    target_range: tuple[float, float]

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.counts + other.counts,
            self.spread + other.spread,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            tuple(mine + theirs for mine, theirs in zip(self.levels, other.levels, strict=True)),
            self.target_sum + other.target_sum,
            (
                min(self.target_range[0], other.target_range[0]),
                max(self.target_range[1], other.target_range[1]),
            ),
        )

    @property
    def target_mean(self) -> float:
        return self.target_sum / self.counts.sum()

    @cached_property
    def rounding(self) -> np.ndarray:
        """For each numeric column, a difference too small to tell from rounding error."""
        return np.fmax(2.0**-50 * np.maximum(np.abs(self.low), np.abs(self.high)), 0.0)


@dataclass(frozen=True)
class Summarise:
    layout: Layout

    def __call__(self, rows: Rows) -> Summary:
        classes = self.layout.classes
        member = rows.member(classes)
        labels = rows.target if classes else 0
        levels = tuple(
            np.bincount(labels * count + codes, minlength=len(member) * count).reshape(-1, count)
            for codes, count in zip(rows.codes, self.layout.levels, strict=True)
        )
        return Summary(
            member.sum(axis=1),
            Spread.of(rows.numbers, member, rows.gappy),
            *extremes(rows.numbers, rows.gappy),
            levels,
            float(rows.target.sum()),
            (float(rows.target.min()), float(rows.target.max())) if len(rows) else (np.inf, -np.inf),
        )


def summary_of(sample: Sample) -> Summary:
    return sample.total(Summarise(sample.layout))


def has_gaps(sample: Sample) -> bool:
    return sample.gappy and bool(((own := summary_of(sample)).spread.counts != own.counts[:, None]).any())


def _target_spread(rows: Rows) -> Spread:
    return Spread.of(rows.target[None], rows.member(0), False)


def target_deviation(sample: Sample) -> float:
    """The standard deviation of a numeric target."""
    return float(np.sqrt(sample.total(_target_spread).squares[0, 0] / sample.size))
