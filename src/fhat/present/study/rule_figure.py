"""The fitted rule drawn whole, over a sample of the rows, when it has only one or two inputs."""

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Feature
from fhat.explain.replay import Replay
from fhat.models.protocol.fitted import predict
from fhat.present.figures import fits, theme
from fhat.present.figures.theme import Chart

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


def _plane(replay: Replay, rows: Rows) -> Chart:
    schema, problem = replay.schema, replay.problem
    margins = 0.03 * (problem.high - problem.low)
    grids = np.linspace(problem.low - margins, problem.high + margins, PLANE_STEPS).T
    lattice = Rows.of(np.array([along.ravel() for along in np.meshgrid(*grids)]))
    values, choice = predict(replay.path, lattice, schema)
    xs, ys = map(drawn, schema.numbers, grids)
    points = np.column_stack(list(map(drawn, schema.numbers, rows.numbers)))
    names, target = [feature.name for feature in schema.numbers], schema.target
    if not target.levels:
        return fits.fitted_surface(
            xs, ys, values.reshape(len(ys), -1), points, rows.target, names, target.name
        )
    values[np.arange(len(values)), choice] += 1e-9  # so that a tie is drawn as the model settles it
    scores = values.reshape(len(ys), len(xs), -1)
    return fits.decision_regions(xs, ys, scores, points, rows.target, target.levels, names, target.name)


def _curves(replay: Replay, rows: Rows) -> Chart:
    schema, target = replay.schema, replay.schema.target
    feature, lines = schema.numbers[0], max(sum(schema.layout.levels), 1)
    grid = np.linspace(replay.problem.low[0], replay.problem.high[0], LINE_STEPS)
    codes = np.repeat(np.arange(lines, dtype=np.int32), LINE_STEPS)[None][: len(schema.texts)]
    fitted = predict(
        replay.path, Rows(np.tile(grid, lines)[None], codes, np.zeros(lines * LINE_STEPS)), schema
    )[0]
    fitted, grid, x = fitted[:, -1].reshape(lines, -1), drawn(feature, grid), drawn(feature, rows.numbers[0])
    title = f'chance of "{target.levels[1]}"' if target.levels else target.name
    if not schema.texts:
        return fits.fitted_curve(grid, fitted[0], x, rows.target, feature.name, title)
    text, points = schema.texts[0], np.column_stack([x, rows.target])
    levels = list(text.labels)
    return fits.fitted_curves(grid, fitted, points, rows.codes[0], levels, [feature.name, title, text.name])


def rule(replay: Replay) -> Chart | None:
    if not can_draw(replay):
        return None
    return (_plane if replay.schema.layout.numbers == 2 else _curves)(
        replay, replay.some_rows(theme.MOST_POINTS)
    )
