"""Naive Bayes: within a class the columns are independent, so P(x | class) is the product of P(x_j | class).

A number is Gaussian, with divisor n_k - 1. A level has chance (count + 1) / (n_k + levels). A gap, a new
level or a column that never varied is left out of the product.
"""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.protocol.bayes import log_priors, posterior
from fhat.models.protocol.path import Family, Path, Prediction

FLOOR = 1e-9
"""The least variance that a class may have in a column, as a share of that column's variance."""


@dataclass(frozen=True, eq=False)
class Independent(Path):
    counts: np.ndarray
    means: np.ndarray  # (classes, numeric columns)
    precisions: np.ndarray  # 1 / variance; 0 for a column that is left out
    log_chances: tuple[
        np.ndarray, ...
    ]  # for each text column, (classes, levels + 1); the last is a new level

    def predict(self, rows: Rows) -> Prediction:
        scores = np.empty((len(self.counts), 1, len(rows)))
        present = ~np.isnan(rows.numbers) if rows.gappy else np.ones((len(rows.numbers), 1))
        logs = np.log(np.where(self.precisions > 0, self.precisions, 1.0))
        scores[:, 0] = log_priors(self.counts)[:, None] + logs @ present / 2
        for label, mean in enumerate(self.means):
            gaps = rows.numbers - mean[:, None]
            gaps *= gaps
            scores[label, 0] -= self.precisions[label] @ (np.nan_to_num(gaps) if rows.gappy else gaps) / 2
        for table, codes in zip(self.log_chances, rows.codes, strict=True):
            scores[:, 0] += table.take(np.maximum(codes, -1), axis=1)
        return posterior(scores, self.counts)


def fit(train: Sample, values: np.ndarray) -> Independent:
    summary = summary_of(train)
    spread = summary.spread
    count, mean, squares = spread.overall()
    overall = squares / np.maximum(count - 1, 1)
    variances = np.where(spread.counts > 1, spread.squares / np.maximum(spread.counts - 1, 1), overall)
    pooled = spread.squares.sum(axis=0) / np.maximum(np.maximum(spread.counts - 1, 0).sum(axis=0), 1)
    variances = np.where(
        variances < FLOOR * overall, pooled, variances
    )  # or it would win every row at its value
    varies = summary.high - summary.low > summary.rounding
    precisions = varies / np.maximum(variances, np.maximum(FLOOR * overall, 1e-300))
    tables, free = [], 2 * varies.sum()
    for counts in summary.levels:
        seen = counts.any(axis=0)
        logs = np.log((counts + 1) / (summary.counts[:, None] + seen.sum()))
        tables.append(np.hstack([logs * seen, np.zeros((len(counts), 1))]))
        free += seen.sum() - 1
    df = np.array([np.count_nonzero(summary.counts) * (free + 1.0) - 1])
    means = np.where(spread.counts > 0, spread.means, mean)
    return Independent(values, df, summary.counts, means, precisions, tuple(tables))


FAMILY = Family("naive-bayes", "naive Bayes", ("classification",), fit)
