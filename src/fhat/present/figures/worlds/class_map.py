"""A square map of two classes: a rule's regions, the Bayes boundary, and the training points."""

from collections.abc import Callable, Mapping
from typing import Any

import contourpy
import numpy as np

from fhat.present.figures import theme
from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds.plots import Axis, Drawing, Layer, assemble, marks, rows
from fhat.present.records import Records
from fhat.worlds.classification import Mixture

_REFINEMENTS = 2
_DOT = {"type": "point", "filled": True, "stroke": "white", "strokeWidth": 0.7, "strokeOpacity": 0.9}
_SIZE = "clamp(width / 8, 16, 52)"
_POINTS = {
    "blues": Layer("dots", "blue", {**_DOT, "size": {"expr": _SIZE}}),
    "oranges": Layer("dots", "orange", {**_DOT, "size": {"expr": f"1.4 * {_SIZE}"}, "shape": "triangle-up"}),
}
_NEIGHBOURS = {
    "reach": Layer(
        "dots", "ink", {"opacity": 0.12, "size": {"expr": "pow(2 * datum.radius * width / span(across), 2)"}}
    ),
    "spokes": Layer("spans", "ink", {"strokeWidth": 1, "opacity": 0.55}),
    **_POINTS,
    "edited": Layer("dots", "ink", {"type": "point", "size": 150, "strokeWidth": 1.2}),
    "probe": Layer("here", "ink", {"type": "point", "filled": True, "shape": "cross", "strokeWidth": 1}),
}


def frame(world: Mixture, X: np.ndarray | None = None) -> Drawing:
    """A square that holds nearly every row of the world. It grows if any of the points X lies outside."""
    low, high = world.centres.min(axis=(0, 1)), world.centres.max(axis=(0, 1))
    middle = (low + high) / 2
    half = (high - low).max() / 2 + (2.2 if world.centres.shape[1] > 1 else 3.2) * world.overlap
    if X is not None:
        half = max(half, 1.02 * np.abs(X - middle).max())
    across, up = (middle[:, None] + [-half, half]).tolist()
    return {"across": across, "up": up}


def _heights(
    lead: Callable[[np.ndarray], np.ndarray], xs: np.ndarray, ys: np.ndarray, seeds: Any
) -> np.ndarray:
    """`lead` on the grid. It is asked on a coarse grid, then again only in cells that a boundary crosses."""
    step = 2**_REFINEMENTS
    across, up = np.meshgrid(xs[::step], ys[::step])
    heights = lead(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
    while step > 1:
        above = (heights > 0).view(np.int8)
        crossed = (above[1:, 1:] + above[1:, :-1] + above[:-1, 1:] + above[:-1, :-1]) % 4 > 0
        # An island smaller than a cell touches no corner, but it has a training point inside it.
        column, row = (
            np.searchsorted(grid[step:-1:step], seeds[:, axis]) for axis, grid in enumerate((xs, ys))
        )
        crossed[row, column] = True
        step //= 2
        finer = np.empty((2 * len(heights) - 1,) * 2)
        finer[::2, ::2] = heights
        finer[1::2, ::2] = (heights[1:] + heights[:-1]) / 2
        finer[:, 1::2] = (finer[:, 2::2] + finer[:, :-2:2]) / 2
        unsure = np.zeros(finer.shape, bool)
        for down, right in ((0, 1), (1, 0), (1, 1), (1, 2), (2, 1)):
            unsure[down::2, right::2][: len(crossed), : len(crossed)] |= crossed
        row, column = np.nonzero(unsure)
        if len(row):
            finer[row, column] = lead(np.column_stack([xs[column * step], ys[row * step]]))
        heights = finer
    return heights


def regions(lead: Callable[[np.ndarray], np.ndarray], square: Drawing, seeds: Any, cells: int) -> Records:
    """Where lead(places) is at most 0, and where it is above, as two GeoJSON polygons.

    A polygon is one row however long its outline, which keeps a repaint quick.
    """
    # The grid runs past the frame, so that outlines are not drawn along the frame's edge.
    unit = np.linspace(-0.02, 1.02, cells * 2**_REFINEMENTS + 1)
    xs, ys = (low + (high - low) * unit for low, high in (square["across"], square["up"]))
    heights = _heights(lead, xs, ys, np.reshape(seeds, (-1, 2)))
    contours: Any = contourpy.contour_generator(xs, ys, heights, fill_type="ChunkCombinedOffset")
    polygons = []
    for low, high in ((-np.inf, 0), (0, np.inf)):
        (points,), (offsets,) = contours.filled(low, high)
        rings = [] if points is None else np.split(points.round(3), offsets[1:-1])
        polygons.append({"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]})
    return polygons


def rule(path: Any, square: Drawing, islands: np.ndarray | None = None) -> Drawing:
    """The regions of a path with one dial value. Give the training points if it may ring single ones."""

    def lead(places: np.ndarray) -> np.ndarray:
        prediction = path.predict(places)
        gap = np.abs(prediction.values[:, 0, 1] - prediction.values[:, 0, 0])
        return np.maximum(gap, 1e-6) * np.where(prediction.choice[:, 0], 1, -1)  # a tie has a winner too

    blue, orange = regions(lead, square, (), 32) if islands is None else regions(lead, square, islands, 48)
    return {"blue_region": [blue], "orange_region": [orange]}


def bayes_boundary(world: Mixture, square: Drawing) -> Records:
    _, orange = regions(lambda places: world.probabilities(places)[:, 1] - 0.5, square, world.centres, 32)
    return [orange]


def points(X: np.ndarray, y: np.ndarray, names: Any = 0) -> Drawing:
    """`names` lets a page tell which point was clicked."""
    names = np.broadcast_to(names, len(y))
    layers = {"blues": y == 0, "oranges": y == 1}
    return {layer: rows(*X[chosen].T.round(3), row=names[chosen]) for layer, chosen in layers.items()}


def _outline(name: str, **style: Any) -> Any:
    scale = "width / span(across)"
    outline = theme.layer(name, "geoshape", clip=True, strokeJoin="round", **style)
    outline.projection = {
        "type": "identity",
        "reflectY": True,
        "scale": {"expr": scale},
        "translate": {"expr": f"[-across[0] * {scale}, up[1] * {scale}]"},
    }
    return outline


def _line(width: float) -> dict[str, str]:
    return {"expr": f"{width} * clamp(width / 350, 0.6, 1)"}


Shapes = Mapping[str, Mapping[str, Any]]
"""The style of each layer whose rows are polygons."""


def bare_square(
    shapes: Shapes, layers: Mapping[str, Layer], named: Mapping[str, Layer], drawing: Drawing | None = None
) -> Chart:
    """A chart with no axes. The lab places its labels clear of the `named` layers only."""
    x, y = (Axis(None).channel(name) | {"axis": None} for name in "xy")
    outlines = [_outline(name, **style) for name, style in shapes.items()]
    square = assemble([*outlines, *marks(layers, x, y)], named, drawing)
    square.width, square.height, square.padding, square.autosize = 400, 400, 0, {"type": "none"}
    return square


def chart(
    drawing: Drawing | None = None, shapes: Shapes | None = None, layers: Mapping[str, Layer] = _NEIGHBOURS
) -> Chart:
    """Its layers are blue_region, orange_region, bayes, those of `points`, and any that are given."""
    edge = {"stroke": theme.INK, "strokeWidth": _line(1.5)}
    outlines: Shapes = {
        "blue_region": {"fill": theme.BLUE, "fillOpacity": 0.13},
        "orange_region": {"fill": theme.ORANGE, "fillOpacity": 0.17, **edge},
        **(shapes or {}),
        "bayes": {"filled": False, "stroke": theme.PINK, "strokeWidth": _line(2), "strokeDash": theme.DASHED},
    }
    # The Bayes boundary's name keeps clear of the points, and takes no notice of what follows the pointer.
    named = _POINTS | {"bayes": Layer("outline", "pink", label="best boundary")}
    named |= {name: layer for name, layer in layers.items() if layer.kind == "words"}
    return bare_square(outlines, {**layers, **_POINTS}, named, drawing)
