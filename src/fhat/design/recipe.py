"""Columns to a matrix: how to fill, code, centre and scale them, learned from training rows and replayed.

A numeric gap becomes the training mean. A level that training never saw becomes the training shares of the
levels, so that it favours none of them. Numbers are standardised with divisor n. A text column's 0/1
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

    @property
    def deviations(self) -> np.ndarray:
        """(width,): 1 / weight, or 0."""
        return (self.weight > 0) / np.maximum(self.weight, 1e-150)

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
        if rows.codes.min(initial=0) >= 0 and self.mean[self.layout.numbers :].all():  # no level is new
            return matrix
        for codes, span in zip(rows.codes, self.layout.spans, strict=True):
            if len(shares := self.mean[span]) and (codes.min(initial=0) < 0 or not shares.all()):
                seen = np.append(shares if len(shares) > 1 else [1 - shares[0], shares[0]], 0.0) > 0
                matrix[span, ~seen[np.maximum(codes, -1)]] = shares[:, None]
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
    for line, count, width, span in zip(codes, layout.levels, layout.widths, layout.spans, strict=True):
        matrix[span] = line == np.arange(count - width, count, dtype=np.int32)[:, None]
    return matrix


def standardising(layout: Layout, mean: np.ndarray, variance: np.ndarray) -> Recipe:
    """From the mean of every column, and the variance of each numeric one."""
    numeric = variance[: layout.numbers]
    varies = numeric > (2 * np.finfo(float).eps * mean[: layout.numbers]) ** 2
    texts = (
        np.where(shares > 0, shares @ (1 - shares), 0.0) for shares in (mean[span] for span in layout.spans)
    )
    variance = np.concatenate([np.where(varies, numeric, 0.0), *texts])
    return Recipe(layout, mean, (variance > 0) / np.sqrt(np.maximum(variance, 1e-300)))


def _learn(sample: Sample) -> Recipe:
    summary = summary_of(sample)
    _, mean, squares = summary.spread.overall()
    shares = (
        counts.sum(axis=0)[counts.shape[1] - width :] / sample.size
        for counts, width in zip(summary.levels, sample.layout.widths, strict=True)
    )
    return standardising(sample.layout, np.concatenate([mean, *shares]), squares / sample.size)


def recipe_of(sample: Sample) -> Recipe:
    return sample.remember(Recipe, lambda: _learn(sample))
