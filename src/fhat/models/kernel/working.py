"""How kernel ridge accounts for itself: what each input counts for in a distance, and a row's sum."""

from typing import TYPE_CHECKING

import numpy as np

from fhat.design.rows import Rows
from fhat.document import Block, Grid
from fhat.errors import counted
from fhat.models.protocol.core import MOST_TERMS, Core, Work
from fhat.models.protocol.record import Record
from fhat.models.protocol.scores import last_step
from fhat.numerics.matern import likeness
from fhat.plain import figures, percent

if TYPE_CHECKING:
    from fhat.models.kernel.ridge import KernelRidge

SHOWN = 8
"""How many of the nearest landmarks a working lists."""
_CALIBRATE = (
    "Each sum is roughly how far that class's chance lies above its share of the training rows. Turn it into a "
    "score, by the curve that best fitted the training rows when each was left out."
)


def summary(core: "Core[KernelRidge]", record: Record) -> list[Block]:
    path, schema, space = core.path, core.schema, core.path.space
    names = [schema.numbers[scale.column].column for scale in space.scales]
    names += [schema.texts[own.column].column for own in space.corners]
    turned = space.weights.ndim == 2
    coordinates = np.linalg.pinv(space.weights) @ path.landmarks if turned else path.landmarks
    squares = coordinates.var(axis=1) * (np.sum(space.weights**2, axis=0) if turned else 1.0)
    shares = dict.fromkeys(schema.kinds, 0.0)
    for owner, square in zip(space.owners, squares / (squares.sum() or 1.0), strict=True):
        shares[names[owner]] += square
    said = (
        f"Each prediction is a weighted sum of the row's likeness to {counted(path.landmarks.shape[1], 'landmark')}, "
        "which are points among the training rows. Likeness falls with distance, and the fit has learned how much "
        "each input counts in that distance."
    )
    lines = [[name, percent(round(shares[name], 4))] for name in sorted(shares, key=lambda own: -shares[own])]
    return [(said, Grid(["input", "share of the distance"], lines).shortened(MOST_TERMS, "more inputs"))]


def working(core: "Core[KernelRidge]", record: Record, row: Rows, values: np.ndarray) -> Work:
    path, target = core.path, core.schema.target
    point = path.space.points(row)
    distances, alike = np.linalg.norm(path.landmarks - point, axis=0), likeness(point, path.landmarks)[0]
    order = np.argsort(distances, kind="stable")
    parts = (path.weights[0] * alike).T[order]
    lines = [
        figures(str(place + 1), [distances[own].round(12), alike[own], *parts[place]])
        for place, own in enumerate(order[:SHOWN])
    ]
    if len(rest := parts[SHOWN:]):
        lines.append([f"... {len(rest):,} more", "", *figures("", rest.sum(axis=0))])
    sums = path.offsets[0] + parts.sum(axis=0)
    scores = path.scores(sums[None, :, None])[0, :, 0]
    lines += [["start", "", *figures("", path.offsets[0])], ["sum", "", *figures("", sums)]]
    steps = [
        "Measure the row's distance r to each landmark, on the learned scales. Its likeness is (1 + r) exp(-r).",
        (
            "Multiply each likeness by that landmark's weight, and add them up. The parts are large and mostly cancel.",
            Grid(["landmark", "distance", "likeness", *(target.levels or ["times its weight"])], lines),
        ),
        *([_CALIBRATE] if target.levels else []),
        *last_step(target, scores, path.low, path.high),
    ]
    return steps, {"distances": distances[order], "likeness": alike[order], "parts": parts, "scores": scores}
