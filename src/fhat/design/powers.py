"""A basis for each numeric column's polynomials: the products (x - z_1)(x - z_2)...(x - z_d).

Each node z is the training value at which the product so far is largest (Leja's order). That keeps the
columns far from collinear even beside an outlier, and makes them exactly 0 once every distinct value is a node.
"""

from dataclasses import dataclass

import numpy as np

from fhat.design.recipe import recipe_of
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of


@dataclass(frozen=True, eq=False)
class Powers:
    nodes: np.ndarray  # (degree, numeric columns)
    scales: np.ndarray  # the same; 0 where a column has too few distinct values for that degree

    def higher(self, numbers: np.ndarray, out: np.ndarray) -> None:
        """Write the columns of degree 2 and up, degree by degree, into `out`."""
        product = numbers - self.nodes[0, :, None]
        product *= self.scales[0, :, None]
        for degree, block in enumerate(out.reshape(len(self.nodes) - 1, *numbers.shape), start=1):
            np.subtract(numbers, self.nodes[degree, :, None], out=block)
            block *= self.scales[degree, :, None]
            block *= product
            product = block


def _leja(
    numbers: np.ndarray, count: int, rounding: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(count, columns) nodes, and the scales that keep each product's largest size at 1."""
    every = np.arange(len(numbers))
    nodes, scales = np.empty((2, count, len(numbers)))
    size = (~np.isnan(numbers)).astype(np.float64)
    for step in range(count):
        nodes[step] = numbers[every, size.argmax(axis=1)] if step else np.fmax.reduce(numbers, axis=1)
        distance = np.fmax(np.abs(numbers - nodes[step, :, None]), 0.0)
        size *= distance if rounding is None else distance * (distance > rounding[:, None])
        largest = size.max(axis=1)
        scales[step] = (largest > 0) / np.maximum(largest, 1e-300)
        size *= scales[step, :, None]
    return nodes, scales


@dataclass(frozen=True, eq=False)
class _Shortlist:
    """Each chunk's own nodes. The final ones are chosen among these, which takes one pass for all folds."""

    values: np.ndarray  # (numeric columns, candidates)
    count: int

    def __add__(self, other: "_Shortlist") -> "_Shortlist":
        values = np.hstack([self.values, other.values])
        return _Shortlist(
            values if values.shape[1] < 64 * self.count else _leja(values, self.count)[0].T, self.count
        )


@dataclass(frozen=True)
class _Candidates:
    count: int

    def __call__(self, rows: Rows) -> _Shortlist:
        return _Shortlist(
            rows.numbers if len(rows) <= 512 else _leja(rows.numbers, self.count)[0].T, self.count
        )


def powers_of(sample: Sample, degree: int) -> Powers:
    summary = summary_of(sample)
    fill = recipe_of(sample).mean[: sample.layout.numbers]
    filled = np.where(summary.spread.counts.sum(axis=0) < sample.size, fill, np.nan)
    candidates = np.hstack([sample.total(_Candidates(degree + 1)).values, filled[:, None]])
    return Powers(*np.nan_to_num(_leja(candidates, degree, summary.rounding)))  # an empty column has no nodes
