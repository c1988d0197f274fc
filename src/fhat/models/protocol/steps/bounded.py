"""Bounds as a step: they limit how far a regression model in a comparison can extrapolate.

A prediction passes the training targets' range by at most half of it, and never takes a sign that no target had.
A curve that can swing also stays near a straight line among and beyond each column's last few values.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.protocol.checks import check_path, require, shaped
from fhat.models.protocol.path import Growing, Path, Prediction

MARGIN = 0.5
SLACK = 0.02
"""Shares of the targets' range: how far a prediction may pass it, and how far a curve may stray from its tail."""
LAST_FEW, LAST_MANY = 4, 16
"""A tail begins at the first of these counts from a column's end. Its slope is measured from the second."""


@dataclass(frozen=True, eq=False)
class _Ends:
    values: np.ndarray
    """(2, numeric columns, a few): the least values, and the least of their negatives, in order. Gaps come last."""

    @staticmethod
    def among(values: np.ndarray) -> "_Ends":
        count = min(LAST_MANY, values.shape[2])
        return _Ends(np.sort(np.partition(values, count - 1)[:, :, :count]))

    def __add__(self, other: "_Ends") -> "_Ends":
        return _Ends.among(np.concatenate([self.values, other.values], axis=2))


def _ends(rows: Rows) -> _Ends:
    return _Ends.among(np.stack([rows.numbers, -rows.numbers]))


@dataclass(frozen=True, eq=False)
class Tails:
    """For a sum of one curve for each column: the line that each curve follows from its last few values on."""

    starts: np.ndarray
    """(2, numeric columns): where the lower and the upper tail begin."""
    slopes: np.ndarray
    """(2, numeric columns, dial values)."""
    slack: float

    @staticmethod
    def of(path: Path, train: Sample, slack: float) -> "Tails":
        """A curve that flattens or steepens from the column's mean to its end is taken to go on doing so."""
        layout, ends = train.layout, train.total(_ends).values * np.array([1, -1])[:, None, None]
        starts, count = ends[:, :, min(LAST_FEW - 1, train.size // 10)], layout.numbers
        means = np.broadcast_to(summary_of(train).spread.means, starts.shape)
        inner = ends[:, :, min(LAST_MANY - 1, train.size // 5)]
        points = np.nan_to_num([means, np.where(np.isnan(inner), means, inner), ends[:, :, 0]])
        # One made-up row for each of those points, with the other columns held still.
        numbers = np.where(
            np.eye(count, dtype=bool)[:, None, None], points, points[0, 0, :, None, None, None]
        )
        codes = np.zeros((len(layout.levels), points.size), np.int32)
        heights = path.predict(Rows(numbers.reshape(count, -1), codes, np.zeros(points.size))).values
        runs = np.diff(points, axis=0)[..., None]
        body, slopes = np.diff(heights.reshape(*points.shape, -1), axis=0) / np.where(runs == 0, np.inf, runs)
        growth = np.divide(slopes, body, out=np.ones_like(body), where=slopes * body > 0)
        slopes = slopes * np.sqrt(np.minimum(growth, 2))
        return Tails(np.where(np.isnan(starts), [[-np.inf], [np.inf]], starts), slopes, slack)

    def straighten(self, path: Path, rows: Rows, values: np.ndarray) -> None:
        """Change these (rows, dial values, 1) predictions in place."""
        low, high = self.starts[:, :, None]
        if not len(outer := np.flatnonzero(((rows.numbers < low) | (rows.numbers > high)).any(axis=0))):
            return
        far = rows[outer]
        near = replace(far, numbers=np.clip(far.numbers, low, high))
        beyond = np.nan_to_num(far.numbers - near.numbers).T
        rise = np.minimum(beyond, 0) @ self.slopes[0] + np.maximum(beyond, 0) @ self.slopes[1]
        line = path.predict(near).values + rise[:, :, None]
        values[outer] = np.fmin(np.fmax(values[outer], line - self.slack), line + self.slack)


@dataclass(frozen=True, eq=False)
class Bounded(Path):
    inner: Path
    low: float
    high: float
    tails: Tails | None

    def predict(self, rows: Rows) -> Prediction:
        values = self.inner.predict(rows).values
        if self.tails is not None:
            self.tails.straighten(self.inner, rows, values)
        return Prediction(np.clip(values, self.low, self.high, out=values))

    def at(self, places: np.ndarray) -> Path | None:
        inner = self.inner.at(places) if self.tails is None else None
        return inner and Bounded(inner.values, inner.df, inner, self.low, self.high, None)

    def check(self, layout: Layout) -> None:
        require(self.low <= self.high and not layout.classes, "bounds")
        check_path(self.inner, layout)
        if self.tails is not None:
            shaped("tails", self.tails.starts, 2, layout.numbers)
            shaped("tails", self.tails.slopes, 2, layout.numbers, 1)

    def cost(self, layout: Layout) -> float:
        return self.inner.cost(layout)

    def parts(self) -> list[tuple[float, Path]]:
        """A curve whose tails are straightened may be far from the inner one, so it stands for itself."""
        return self.inner.parts() if self.tails is None else [(1.0, self)]


@dataclass(frozen=True, eq=False)
class BoundedGrowing(Bounded, Growing):
    def grown(self, train: Sample, values: np.ndarray) -> Self:
        assert isinstance(self.inner, Growing)
        inner = self.inner.grown(train, values)
        tails = self.tails and Tails.of(inner, train, self.tails.slack)
        return replace(self, values=inner.values, df=inner.df, inner=inner, tails=tails)


def possible(least: float, most: float) -> tuple[float, float]:
    """The bounds on a prediction, from the range of the training targets."""
    low, high = least - MARGIN * (most - least), most + MARGIN * (most - least)
    return max(low, 0.0) if least >= 0 else low, min(high, 0.0) if most <= 0 else high


def bounded(path: Path, train: Sample, swings: bool) -> Bounded:
    """`path` was fitted on `train`."""
    least, most = summary_of(train).target_range
    tails = Tails.of(path, train, SLACK * (most - least)) if swings and train.layout.numbers else None
    kind = BoundedGrowing if isinstance(path, Growing) else Bounded
    return kind(path.values, path.df, path, *possible(least, most), tails)


def unbounded(path: Path) -> Path:
    return path.inner if isinstance(path, Bounded) else path
