"""The fitted rule drawn whole, over a sample of the rows, when it has only one or two inputs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import altair as alt
import contourpy
import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Feature
from fhat.explain.replay import Replay
from fhat.models.protocol.fitted import predict
from fhat.present.figures import naming, theme
from fhat.present.figures.marks import measure
from fhat.present.figures.theme import Chart, layer
from fhat.present.records import Records, records

LINE_STEPS, PLANE_STEPS, MOST_LINES = 400, 100, 8


def drawn(feature: Feature, values: np.ndarray) -> np.ndarray:
    """Dates are drawn as years."""
    return 1970 + values / 365.2425 if feature.kind == "date" else values


def can_draw(replay: Replay) -> bool:
    """Two numbers make a plane. One makes a curve for each level, of a number or of one class's chance."""
    layout, problem = replay.schema.layout, replay.problem
    if not layout.numbers or len(replay.schema.features) > 2 or not (problem.low < problem.high).all():
        return False
    return layout.numbers == 2 or (layout.classes <= 2 and sum(layout.levels) <= MOST_LINES)


def _patches(
    xs: np.ndarray, ys: np.ndarray, height: np.ndarray, low: float, high: float, **fields: Any
) -> Records:
    """Where low < height <= high, as one closed path. Each ring is reached from the first point and back
    along the same line, so the joins enclose nothing, and holes stay open because they run the other way."""
    contours = contourpy.contour_generator(xs, ys, height, fill_type="ChunkCombinedOffset")
    (points,), (offsets,) = contours.filled(low, high)  # type: ignore[misc]
    if points is None or offsets is None:
        return []
    path = np.insert(points, offsets[1:].astype(int), points[0], axis=0)
    return [{"x": x, "y": y, "step": step, **fields} for step, (x, y) in enumerate(path.tolist())]


def regions(xs: np.ndarray, ys: np.ndarray, scores: np.ndarray, classes: Sequence[str]) -> Records:
    """Where each class has the highest of scores[y, x, class]."""
    ranked, first, found = np.sort(scores, axis=2), scores.argmax(axis=2), []
    for position, name in enumerate(classes):
        lead = scores[:, :, position] - np.where(first == position, ranked[:, :, -2], ranked[:, :, -1])
        lead[(first == position) & (lead == 0)] = 1e-12
        found += _patches(xs, ys, lead, 1e-15, np.inf, series=name)
    return found


def _bands(xs: np.ndarray, ys: np.ndarray, fitted: np.ndarray, low: float, high: float) -> Records:
    """Where fitted[y, x] lies in each of 14 steps from low to high. The first and the last are open-ended."""
    edges, found = np.linspace(low, high, 15), []
    middles, ends = (edges[1:] + edges[:-1]) / 2, pairwise([-np.inf, *edges[1:-1], np.inf])
    for value, (start, stop) in zip(middles.tolist(), ends, strict=True):
        if start < stop:
            found += _patches(xs, ys, fitted, start, stop, value=value)
    return found


def _axis(channel: Any, field: str, feature: Feature, grid: np.ndarray) -> Any:
    scale = {"domain": grid[[0, -1]].tolist(), "nice": False}
    return channel(f"{field}:Q", title=naming.title(feature.name), scale=scale, axis={"grid": False})


def _plane(replay: Replay, rows: Rows) -> Chart:
    """The plane is tinted by the prediction, and the rows are coloured by their target in the same way."""
    schema, problem = replay.schema, replay.problem
    margins = 0.03 * (problem.high - problem.low)
    grids = np.linspace(problem.low - margins, problem.high + margins, PLANE_STEPS).T
    lattice = Rows.of(np.array([along.ravel() for along in np.meshgrid(*grids)]))
    values, choice = predict(replay.path, lattice, schema)
    xs, ys = map(drawn, schema.numbers, grids)
    across, up = map(drawn, schema.numbers, rows.numbers)
    x, y = _axis(alt.X, "x", schema.numbers[0], xs), _axis(alt.Y, "y", schema.numbers[1], ys)
    filled, target = {"interpolate": "linear-closed", "filled": True, "clip": True}, schema.target
    if target.levels:
        classes = naming.labels(target.levels)
        values[np.arange(len(values)), choice] += 1e-9  # so that a tie is drawn as the model settles it
        patches = regions(xs, ys, values.reshape(len(ys), len(xs), -1), classes)
        order = np.argsort(-np.bincount(rows.target)[rows.target], kind="stable")  # rare classes go on top
        points = records(x=across[order], y=up[order], series=np.array(classes)[rows.target[order]])
        marks = theme.by_class(classes, target.name)
        tint = layer("regions", "line", patches, fillOpacity=0.18, **filled)
        dots = theme.dots(points, opacity=0.8, clip=True)
    else:
        low, high = np.quantile(rows.target, [0.01, 0.99]).tolist()
        scale = {"scheme": "viridis", "domain": [low, high], "clamp": True, "nice": False}
        legend = {"title": naming.title(target.name), "gradientThickness": 10, "gradientOpacity": 0.9}
        marks = {"color": alt.Color("value:Q", scale=scale, legend=legend)}
        patches = _bands(xs, ys, values.reshape(len(ys), -1), low, high)
        tint = layer("bands", "line", patches, fillOpacity=0.8, **filled).encode(detail="value:N")
        points = records(x=across, y=up, value=rows.target)
        dots = theme.dots(points, opacity=1, stroke="white", strokeWidth=0.6, clip=True)
    return theme.finish(
        [tint.encode(x, y, marks["color"], order="step:Q"), dots.encode(x, y, **marks)], height=380
    )


def _curves(replay: Replay, rows: Rows) -> Chart:
    schema, target = replay.schema, replay.schema.target
    feature, lines = schema.numbers[0], max(sum(schema.layout.levels), 1)
    grid = np.linspace(replay.problem.low[0], replay.problem.high[0], LINE_STEPS)
    codes = np.repeat(np.arange(lines, dtype=np.int32), LINE_STEPS)[None][: len(schema.texts)]
    along = Rows(np.tile(grid, lines)[None], codes, np.zeros(lines * LINE_STEPS))
    fitted = predict(replay.path, along, schema)[0][:, -1]
    x = measure(alt.X, "x", feature.name, nice=False, padding=8)
    y = measure(alt.Y, "y", f'chance of "{target.levels[1]}"' if target.levels else target.name)
    levels, level_of, marks = [""], np.zeros(len(rows), int), {}
    if schema.texts:
        levels, level_of = naming.labels(schema.texts[0].labels), rows.codes[0]
        marks = theme.by_class(levels, schema.texts[0].name)
    points = records(x=drawn(feature, rows.numbers[0]), y=rows.target, series=np.array(levels)[level_of])
    curves = records(x=np.tile(drawn(feature, grid), lines), y=fitted, series=np.repeat(levels, LINE_STEPS))
    dots = theme.dots(points, opacity=0.35 if marks else 0.5, color=theme.GREY).encode(x, y, **marks)
    line = layer("fit", "line", curves, strokeWidth=2.5).encode(
        x, y, color=marks.get("color", alt.value(theme.BLUE))
    )
    return theme.finish([dots, line], height=360 if marks else theme.HEIGHT)


def rule(replay: Replay) -> Chart:
    draw = _plane if replay.schema.layout.numbers == 2 else _curves
    return draw(replay, replay.some_rows(theme.MOST_POINTS))
