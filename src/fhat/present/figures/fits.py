"""The fitted rule itself, over the rows: a curve for one input, and regions or a surface for two."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import contourpy
import numpy as np

from fhat.present.figures import naming, theme
from fhat.present.figures.marks import measure
from fhat.present.figures.theme import Chart, source
from fhat.present.gaps import Records, records


def _patches(xs: np.ndarray, ys: np.ndarray, height: np.ndarray, low: float, high: float) -> np.ndarray:
    """Where low < height <= high, as one closed path. Each ring is reached from the first point and back
    along the same line, so the joins enclose nothing, and holes stay open because they run the other way."""
    contours = contourpy.contour_generator(xs, ys, height, fill_type="ChunkCombinedOffset")
    (points,), (offsets,) = contours.filled(low, high)  # type: ignore[misc]
    if points is None or offsets is None:
        return np.empty((0, 2))
    return np.insert(points, offsets[1:].astype(int), points[0], axis=0)


def _path(points: np.ndarray, **fields: Any) -> Records:
    return [{"x": x, "y": y, "step": step, **fields} for step, (x, y) in enumerate(points.tolist())]


def region_data(xs: np.ndarray, ys: np.ndarray, scores: np.ndarray, classes: Sequence[str]) -> Records:
    """The dataset "regions": where each class has the highest of scores[y, x, class]."""
    ranked = np.sort(scores, axis=2)
    first = scores.argmax(axis=2)
    regions = []
    for position, name in enumerate(classes):
        lead = scores[:, :, position] - np.where(first == position, ranked[:, :, -2], ranked[:, :, -1])
        lead[(first == position) & (lead == 0)] = 1e-12
        regions += _path(_patches(xs, ys, lead, 1e-15, np.inf), **{"class": name})
    return regions


def _plane(xs: np.ndarray, ys: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    across, up = (alt.Scale(domain=[float(grid[0]), float(grid[-1])], nice=False) for grid in (xs, ys))
    return {
        "x": alt.X("x:Q", title=naming.title(names[0]), scale=across, axis=alt.Axis(grid=False)),
        "y": alt.Y("y:Q", title=naming.title(names[1]), scale=up, axis=alt.Axis(grid=False)),
    }


def _filled(name: str, opacity: float) -> alt.Chart:
    return source(name).mark_line(interpolate="linear-closed", filled=True, fillOpacity=opacity, clip=True)


def decision_regions(
    xs: np.ndarray,
    ys: np.ndarray,
    scores: np.ndarray,
    points: np.ndarray,
    codes: np.ndarray,
    classes: Sequence[Any],
    names: Sequence[str],
    target: str,
) -> Chart:
    """Tints the plane by the class with the highest scores[y, x, class], under points[row] of codes[row]."""
    classes = naming.labels(classes)
    plane = _plane(xs, ys, names)
    marks = theme.by_class(classes, target)
    shown = theme.thinned(len(points))
    shown = shown[np.argsort(-np.bincount(codes)[codes[shown]], kind="stable")]  # rare classes go on top
    rows = {"x": points[shown, 0], "y": points[shown, 1], "class": [classes[code] for code in codes[shown]]}
    layers = [
        _filled("regions", 0.18).encode(**plane, order="step:Q", color=marks["color"]),
        source("points")
        .mark_point(filled=True, size=theme.dot(len(shown)), opacity=0.8, clip=True)
        .encode(**plane, **marks),
    ]
    datasets = {"regions": region_data(xs, ys, scores, classes), "points": records(**rows)}
    return theme.finish(layers, datasets, height=380)


def fitted_surface(
    xs: np.ndarray,
    ys: np.ndarray,
    fitted: np.ndarray,
    points: np.ndarray,
    truth: np.ndarray,
    names: Sequence[str],
    target: str,
) -> Chart:
    """Bands of the prediction fitted[y, x], under the rows, which are coloured on the same scale."""
    plane = _plane(xs, ys, names)
    low, high = np.quantile(truth, [0.01, 0.99]).tolist()
    edges = np.linspace(low, high, 15)
    bands = []
    for value, start, stop in zip(
        ((edges[1:] + edges[:-1]) / 2).tolist(), [-np.inf, *edges[1:-1]], [*edges[1:-1], np.inf], strict=True
    ):
        if start < stop:
            bands += _path(_patches(xs, ys, fitted, start, stop), value=value)
    colour = alt.Color(
        "value:Q",
        scale=alt.Scale(scheme="viridis", domain=[low, high], clamp=True, nice=False),
        legend=alt.Legend(title=naming.title(target), gradientThickness=10, gradientOpacity=0.9),
    )
    shown = theme.thinned(len(points))
    layers = [
        _filled("bands", 0.8).encode(**plane, order="step:Q", detail="value:N", color=colour),
        source("points")
        .mark_circle(size=theme.dot(len(shown)), opacity=1, stroke="white", strokeWidth=0.6, clip=True)
        .encode(**plane, color=colour),
    ]
    dots = records(x=points[shown, 0], y=points[shown, 1], value=truth[shown])
    return theme.finish(layers, {"bands": bands, "points": dots}, height=380)


def _open_axes(across: str, up: str) -> dict[str, Any]:
    return {"x": measure(alt.X, "x", across, nice=False, padding=8), "y": measure(alt.Y, "y", up)}


def fitted_curve(
    grid: np.ndarray, fitted: np.ndarray, x: np.ndarray, y: np.ndarray, name: str, target: str
) -> Chart:
    """The prediction along `grid`, over the rows (x, y)."""
    axes = _open_axes(name, target)
    shown = theme.thinned(len(x))
    layers = [
        source("points")
        .mark_circle(size=theme.dot(len(shown)), opacity=0.5, color=theme.GREY)
        .encode(**axes),
        source("fit").mark_line(strokeWidth=2.5, color=theme.BLUE).encode(**axes),
    ]
    return theme.finish(layers, {"points": records(x=x[shown], y=y[shown]), "fit": records(x=grid, y=fitted)})


def fitted_curves(
    grid: np.ndarray,
    fitted: np.ndarray,
    points: np.ndarray,
    codes: np.ndarray,
    levels: Sequence[str],
    names: Sequence[str],
) -> Chart:
    """A curve fitted[level, grid] for each level of a text input, over points[row] = (x, y) of codes[row].

    `names` are those of x, y and the text input.
    """
    levels = naming.labels(levels)
    axes, marks, shown = _open_axes(*names[:2]), theme.by_class(levels, names[2]), theme.thinned(len(points))
    layers = [
        source("points")
        .mark_point(filled=True, size=theme.dot(len(shown)), opacity=0.35)
        .encode(**axes, **marks),
        source("fit").mark_line(strokeWidth=2.5).encode(**axes, color=marks["color"]),
    ]
    dots = {"x": points[shown, 0], "y": points[shown, 1], "class": [levels[code] for code in codes[shown]]}
    lines = {
        "x": np.tile(grid, len(levels)),
        "y": fitted.ravel(),
        "class": [each for each in levels for _ in grid],
    }
    return theme.finish(layers, {"points": records(**dots), "fit": records(**lines)}, height=360)
