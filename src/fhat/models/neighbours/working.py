"""How nearest neighbours accounts for itself: its scales, and the rows that vote on a prediction."""

from typing import TYPE_CHECKING

import numpy as np

from fhat.design.recipe import Recipe
from fhat.design.rows import Rows
from fhat.document import Block, Grid
from fhat.errors import counted
from fhat.models.protocol.classes import class_table
from fhat.models.protocol.core import MOST_LINES, MOST_TERMS, Core, Work
from fhat.models.protocol.path import TIE
from fhat.models.protocol.record import Record
from fhat.plain import figure, figures

if TYPE_CHECKING:
    from fhat.models.neighbours.knn import Neighbours

MOST_GAPS = 4
"""With more columns than this, the neighbours' table leaves out the gaps."""


def _means(recipe: Recipe) -> np.ndarray:
    """A centred column's mean, such as a principal component's, is shown as 0 and not as its rounding error."""
    return np.where((recipe.weight > 0) & (np.abs(recipe.mean * recipe.weight) < 1e-14), 0.0, recipe.mean)


def summary(core: "Core[Neighbours]", record: Record) -> list[Block]:
    path, classes = core.path, core.schema.layout.classes
    what = "takes a vote among" if classes else "averages the target over"
    nearer = ", and nearer rows count for more" if path.weights == "distance" else ""
    said = (
        f"Each prediction {what} the {counted(int(path.values[0]), 'nearest training row')}, by {path.metric} "
        f"distance{nearer}. That is about as flexible as a model with n / k = {figure(path.degrees[0], 3)} parameters. "
        "Before distances are measured, each column has its mean taken off and is divided by its scale."
    )
    lines = [
        [name, figure(mean), figure(1 / weight) if weight else "not used"]
        for name, mean, weight in zip(core.columns, _means(path.recipe), path.recipe.weight, strict=True)
    ]
    table = Grid(["column", "mean", "scale"], lines).shortened(MOST_TERMS, "more columns")
    return [(said, table), *(class_table(core, record) if classes else [])]


def _scaling(core: "Core[Neighbours]", row: Rows, point: np.ndarray) -> Block:
    recipe = core.path.recipe
    scales = 1 / np.where(recipe.weight > 0, recipe.weight, np.nan)
    lines = map(figures, core.columns, np.column_stack([recipe.columns(row), _means(recipe), scales, point]))
    table = Grid(["column", "value", "mean", "scale", "scaled"], list(lines))
    return "Scale the row: (value - training mean) / scale.", table.shortened(MOST_LINES, "more columns")


def _measuring(path: "Neighbours", found: int) -> str:
    how = "the square root of the sum of the squared gaps between the scaled columns"
    if path.metric == "manhattan":
        how = "the sum of the gaps between the scaled columns, ignoring their signs"
    said = f"Measure its distance to every training row ({how}), and keep the nearest {path.values[0]:,.0f}."
    if found > path.values[0]:
        said += " Rows tied at the last distance share the weight that is left."
    if path.weights == "distance":
        said += " Weights go as 1 / distance, and a row at distance 0 takes all."
    return said


def _counting(levels: tuple[str, ...], targets: np.ndarray, weights: np.ndarray, values: np.ndarray) -> Block:
    if levels:
        said = "Add up the weights of each class."
        if np.count_nonzero(values >= values.max() - TIE) > 1:
            said += " The vote is tied, so the nearer class wins."
        return said, Grid(["", *levels], [figures("share of the vote", values)])
    if len(weights) > 12 or np.ptp(weights) > TIE:
        return f"Multiply each target by its weight, and add them up: {figure(values[0], 6)}."
    return f"Average their targets: ({' + '.join(map(figure, targets))}) / {len(targets)} = {figure(values[0], 6)}."


def working(core: "Core[Neighbours]", record: Record, row: Rows, values: np.ndarray) -> Work:
    path, target, point = core.path, core.schema.target, core.path.recipe.standardised(row)[:, 0]
    near, distances, weights = path.index.neighbours(point, int(path.values[0]))
    targets, places = path.targets[near], None if record.places is None else record.places[near]
    few = core.columns if len(point) <= MOST_GAPS else []
    heads, lines = [target.name, *(f"gap in {name}" for name in few), "distance", "weight"], []
    for at, own in enumerate(targets[:MOST_LINES]):
        gaps = (path.points[near[at]] - point)[: len(few)]
        numbers = [*np.append(gaps, distances[at]).round(12), weights[at]]
        label = target.levels[own] if target.levels else figure(own)
        lines.append([str(at + 1 if places is None else places[at]), *figures(label, numbers, 4)])
    if len(rest := weights[MOST_LINES:]):
        lines.append([f"... {len(rest):,} more", *[""] * (len(heads) - 1), figure(rest.sum(), 4)])
    nearest = Grid(["neighbour" if places is None else "training row", *heads], lines, words=2)
    steps = [
        _scaling(core, row, point),
        (_measuring(path, len(weights)), nearest),
        _counting(target.levels, targets, weights, values),
    ]
    return steps, {
        "columns": core.columns,
        "scaled": point,
        "neighbours": places,
        "distances": distances,
        "weights": weights,
        "targets": target.classes[targets] if target.levels else targets,
    }
