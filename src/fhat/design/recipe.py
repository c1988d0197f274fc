"""Columns to a matrix: how to fill, code, centre and scale them, learned from training rows and replayed.

A numeric gap becomes the training mean. A level that training never saw becomes the training shares of the
levels, so that it pulls a prediction no way. Numbers are standardised with divisor n. A text column's 0/1
columns are scaled together to a total variance of 1, so that it weighs as much as one number.
"""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of


@dataclass(frozen=True, eq=False)
class Recipe:
    layout: Layout
    mean: np.ndarray
    """(width,): of each numeric column, then of each 0/1 column."""
    weight: np.ndarray
    """(width,): what a centred column is multiplied by. 0 for one that did not vary in training."""

    def filled(self, rows: Rows) -> np.ndarray:
        """(numeric columns, rows). It may be the rows' own array."""
        if not rows.gappy:
            return rows.numbers
        return np.where(np.isnan(rows.numbers), self.mean[: self.layout.numbers, None], rows.numbers)

    def columns(self, rows: Rows) -> np.ndarray:
        """(width, rows), filled and coded, in the table's units. It may be the rows' own array."""
        if not self.layout.levels:
            return self.filled(rows)
        matrix = indicators(self.filled(rows), rows.codes, self.layout)
        start = self.layout.numbers
        if rows.codes.min(initial=0) >= 0 and self.mean[start:].all():  # no level is new
            return matrix
        for codes, width in zip(rows.codes, self.layout.widths, strict=True):
            shares = self.mean[start : start + width]
            if width and (codes.min(initial=0) < 0 or not shares.all()):
                seen = np.append(shares if width > 1 else [1 - shares[0], shares[0]], 0.0) > 0
                matrix[start : start + width, ~seen[np.maximum(codes, -1)]] = shares[:, None]
            start += width
        return matrix

    def centred(self, rows: Rows) -> np.ndarray:
        return self.columns(rows) - self.mean[:, None]

    def standardised(self, rows: Rows) -> np.ndarray:
        centred = self.centred(rows)
        centred *= self.weight[:, None]
        return centred


def indicators(numbers: np.ndarray, codes: np.ndarray, layout: Layout) -> np.ndarray:
    """(width, rows): the numbers, then each text column as 0/1 columns."""
    if not layout.levels:
        return numbers
    matrix = np.empty((layout.width, numbers.shape[1]))
    matrix[: layout.numbers] = numbers
    start = layout.numbers
    for line, count, width in zip(codes, layout.levels, layout.widths, strict=True):
        matrix[start : start + width] = line == np.arange(count - width, count, dtype=np.int32)[:, None]
        start += width
    return matrix


def _learn(sample: Sample) -> Recipe:
    summary = summary_of(sample)
    _, mean, squares = summary.spread.overall()
    varies = summary.high - summary.low > summary.rounding
    means, variances = [mean], [np.where(varies, squares / sample.size, 0.0)]
    for counts, width in zip(summary.levels, sample.layout.widths, strict=True):
        shares = counts.sum(axis=0)[counts.shape[1] - width :] / sample.size
        means.append(shares)
        variances.append(np.where(shares > 0, shares @ (1 - shares), 0.0))
    variance = np.concatenate(variances)
    return Recipe(
        sample.layout, np.concatenate(means), (variance > 0) / np.sqrt(np.maximum(variance, 1e-300))
    )


def recipe_of(sample: Sample) -> Recipe:
    return sample.remember(Recipe, lambda: _learn(sample))
