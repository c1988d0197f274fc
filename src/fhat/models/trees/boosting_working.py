"""How boosting accounts for itself: what its trees ask about, and how they add up to a prediction."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fhat.design.rows import Rows
from fhat.document import Block, Grid
from fhat.errors import counted
from fhat.models.protocol.classes import priors
from fhat.models.protocol.core import MOST_LINES, Core, Work
from fhat.models.protocol.record import Record
from fhat.plain import figure, figures, percent

if TYPE_CHECKING:
    from fhat.models.trees.boosting import Boosted


def _questions(core: "Core[Boosted]") -> Block:
    encoding, schema, asked = core.path.encoding, core.schema, core.path.trees.columns.ravel()
    sources = np.append(encoding.numbers.sources, schema.layout.numbers + encoding.levels.sources)
    counts = np.bincount(sources[asked], minlength=len(schema.features))
    shares = {name: counts[schema.places([name])].sum() / len(asked) for name in schema.kinds}
    lines = [[name, percent(shares[name])] for name in sorted(shares, key=lambda own: (-shares[own], own))]
    said = (
        "The trees ask most about the columns at the top. Even a useless column is asked about now and then, so "
        "this is no measure of importance: that takes held-out rows."
    )
    return said, Grid(["column", "share of the questions"], lines).shortened(MOST_LINES, "more columns")


def summary(core: "Core[Boosted]", record: Record) -> list[Block]:
    path, classes = core.path, core.schema.layout.classes
    loss = "log loss" if classes else "Poisson deviance" if path.loss == "poisson" else "squared error"
    kept = "a share that rises from tree to tree" if path.rate is None else figure(path.rate, 3)
    said = (
        f"Each prediction adds up {counted(len(path.trees), 'tree')}. A tree asks {counted(path.depth, 'question')} "
        f"of every row, and is fitted to what the trees before it still miss, by {loss}. Only part of its "
        f"correction is kept: {kept}."
    )
    return [said, _questions(core) if core.schema.features else "", priors(core, record) if classes else ""]


def working(core: "Core[Boosted]", record: Record, row: Rows, values: np.ndarray) -> Work:
    path, levels = core.path, core.schema.target.levels
    count = len(path.trees)
    stops = np.unique([0, *(stop for stop in (1, 2, 3, 10, 30, 100, 300, 1000, 3000) if stop < count), count])
    running = replace(path, values=stops.astype(np.float64)).predict(row).values[0]
    if levels:
        start = "Start from each class's share of the training rows."
        adding = "The leaf that its answers lead to is added to each class's score, and the chances go as exp(score)."
    else:
        start = f"Start from the mean of the training rows: {figure(running[0, 0], 6)}."
        how = "multiplies" if path.loss == "poisson" else "is added to"
        adding = f"The leaf that its answers lead to {how} the prediction, which is kept within the training range."
    lines = [figures(f"{stop:,}", own, 6) for stop, own in zip(stops, running, strict=True)]
    table = Grid(["trees so far", *(levels or ["prediction"])], lines)
    asking = f"Each tree in turn asks the row {counted(path.depth, 'question')}. {adding}"
    return [start, (asking, table)], {"trees": stops, "running": running}
