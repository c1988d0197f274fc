"""What the training rows of each class look like, for a summary."""

from dataclasses import replace

import numpy as np

from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.document import Block, Grid
from fhat.models.protocol.core import MOST_TERMS, Core
from fhat.models.protocol.record import Record
from fhat.plain import figure, figures


def class_means(core: Core, sample: Sample, places: np.ndarray | None, record: Record) -> Record:
    summary = summary_of(sample)
    spread, counts, widths = summary.spread, summary.counts[:, None], sample.layout.widths
    shares = (
        own[:, own.shape[1] - width :] / counts for own, width in zip(summary.levels, widths, strict=True)
    )
    return replace(
        record,
        means=np.hstack([np.where(spread.counts > 0, spread.means, np.nan), *shares]),
        deviations=np.sqrt(spread.squares / np.where(spread.counts > 1, spread.counts - 1, np.nan)),
    )


def priors(core: Core, record: Record) -> Grid:
    rows = [
        ["rows", *(f"{count:,.0f}" for count in record.counts)],
        figures("prior", record.counts / core.fitted.rows, 4),
    ]
    return Grid(["", *core.schema.target.levels], rows)


def class_table(core: Core, record: Record, spreads: bool = False) -> list[Block]:
    """Priors, and each column's mean in each class. With `spreads`, its standard deviation too."""
    table, lines = (
        priors(core, record),
        [figures(*pair, 4) for pair in zip(core.columns, record.means.T, strict=True)],
    )
    said = "A prior is a class's share of the training rows. Below it is each column's mean in that class"
    if spreads:
        said += " ± its standard deviation"
        for line, deviations in zip(lines, record.deviations.T, strict=False):
            line[1:] = [f"{mean} ± {figure(own, 4)}" for mean, own in zip(line[1:], deviations, strict=True)]
    if core.schema.texts:
        said += ", or a level's share of the class"
    return [(f"{said}.", replace(table, rows=[*table.rows, *lines]).shortened(MOST_TERMS, "more columns"))]
