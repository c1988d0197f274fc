"""Naive Bayes: within a class the columns are independent, so P(x | class) is the product of P(x_j | class).

A number is Gaussian, with divisor n_k - 1. A level has chance (count + 1) / (n_k + levels). A gap, a new
level or a column that never varied is left out of the product.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.document import Grid
from fhat.models.discriminant.working import LOG_ROOT_TWO_PI, by_bayes_rule
from fhat.models.protocol.bayes import class_batches, log_priors, posterior
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.classes import class_means, class_table
from fhat.models.protocol.core import MOST_LINES, Core, Work
from fhat.models.protocol.family import Family
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.record import Record
from fhat.plain import from_log

FLOOR = 1e-9
"""The least variance that a class may have in a column, as a share of that column's variance."""


@dataclass(frozen=True, eq=False)
class Independent(Path):
    counts: np.ndarray
    means: np.ndarray  # (classes, numeric columns)
    precisions: np.ndarray  # 1 / variance; 0 for a column that is left out
    log_chances: tuple[np.ndarray, ...]
    """For each text column, (classes, levels + 1). The last is for a new level."""

    @cached_property
    def _peaks(self) -> tuple[np.ndarray, np.ndarray]:
        """The log of the height of each normal curve, and each class's score at its own mean."""
        logs = np.log(np.where(self.precisions > 0, self.precisions, 1.0)) / 2
        return logs, (log_priors(self.counts) + logs.sum(axis=1))[:, None, None]

    def predict(self, rows: Rows) -> Prediction:
        scores, (logs, peaks) = np.empty((len(self.counts), 1, len(rows))), self._peaks
        for some in class_batches(len(scores), rows.numbers.size):
            gaps = rows.numbers - self.means[some, :, None]
            gaps *= gaps
            np.matmul(self.precisions[some, None], np.fmax(gaps, 0) if rows.gappy else gaps, out=scores[some])
        scores *= -0.5
        scores += peaks
        if rows.gappy:
            scores[:, 0] -= logs @ np.isnan(rows.numbers)
        for table, codes in zip(self.log_chances, rows.codes, strict=True):
            scores[:, 0] += table.take(np.maximum(codes, -1), axis=1)
        return posterior(scores, self.counts)

    def check(self, layout: Layout) -> None:
        require(layout.classes and len(self.log_chances) == len(layout.levels), "tables")
        shaped("means", self.means, layout.classes, layout.numbers)
        shaped("precisions", self.precisions, layout.classes, layout.numbers)
        for table, levels in zip(self.log_chances, layout.levels, strict=True):
            shaped("tables", table, layout.classes, levels + 1)


def fit(train: Sample, values: np.ndarray) -> Independent:
    summary = summary_of(train)
    spread = summary.spread
    count, mean, squares = spread.overall()
    overall = squares / np.maximum(count - 1, 1)
    variances = np.where(spread.counts > 1, spread.squares / np.maximum(spread.counts - 1, 1), overall)
    pooled = spread.squares.sum(axis=0) / np.maximum(np.maximum(spread.counts - 1, 0).sum(axis=0), 1)
    # A class that is constant in a column takes the pooled variance, or it would win every row with that value.
    variances = np.where(variances < FLOOR * overall, pooled, variances)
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


def _working(core: Core[Independent], record: Record, row: Rows, chances: np.ndarray) -> Work:
    path, schema = core.path, core.schema
    precisions = np.where(path.precisions > 0, path.precisions, np.nan)
    squares = (row.numbers[:, 0] - path.means) ** 2 * precisions
    levels = [
        table[:, code] if code >= 0 else np.full(len(table), np.nan)
        for table, code in zip(path.log_chances, row.codes[:, 0], strict=True)
    ]
    factors = np.vstack([((np.log(precisions) - squares) / 2 - LOG_ROOT_TWO_PI).T, *levels])
    how = (
        "for a number, the height of the class's normal curve; for a level, (its count in the class + 1) / "
        "(rows in the class + levels). Multiply these together."
    )
    if np.isnan(factors).any():
        how += " NA marks a column that is left out."
    each = zip((*schema.numbers, *schema.texts), factors, strict=True)
    table = Grid(
        ["", *schema.target.levels], [[feature.name, *map(from_log, logs)] for feature, logs in each]
    )
    lines = table.shortened(MOST_LINES, "more columns").rows
    return by_bayes_rule(core, chances, np.nansum(factors, axis=0), how, lines)


FAMILY = Family(
    "naive-bayes",
    "naive Bayes",
    ("classification",),
    fit,
    readability=70,
    colour="#56B4E9",
    profile=class_means,
    summary=partial(class_table, spreads=True),
    working=_working,
)
