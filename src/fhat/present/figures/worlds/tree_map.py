"""Trees in the plane: their leaves as boxes on the map, and their questions as a diagram."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds import class_map
from fhat.present.figures.worlds.plots import TONES, Drawing, Layer, rows
from fhat.present.records import Records
from fhat.worlds.boxes import Cuts

INPUTS = ("x₁", "x₂")
UNIT = {"across": [0, 1], "up": [0, 1]}
_ROOM = 0.2
"""The share of a diagram's width that one question takes."""
_HALO = {"stroke": TONES["card"], "strokeWidth": 5, "strokeJoin": "round"}
_LEFT_OVER = {"expr": "datum.left * clamp(width, 200, 450) * 0.6"}
_TRIANGLE = {"type": "point", "filled": True, "shape": "triangle-up"}


def box_of(cuts: Cuts, route: str, square: Drawing) -> np.ndarray:
    """(inputs, 2): the node's lowest and highest value of each input, within the square."""
    box = np.array([square["across"], square["up"]], float)
    for depth, side in enumerate(route):
        column, value = cuts[route[:depth]]
        box[column, int(side == "L")] = np.clip(value, *box[column])
    return box.round(3)


def ring(box: np.ndarray) -> list[list[float]]:
    (left, right), (low, high) = box.tolist()
    return [[left, low], [right, low], [right, high], [left, high], [left, low]]


def _regions(boxes: Sequence[np.ndarray], classes: Sequence[int]) -> Drawing:
    rings: tuple[list, list] = ([], [])
    for box, label in zip(boxes, classes, strict=True):
        rings[label].append(ring(box))
    return {
        f"{colour}_boxes": [{"type": "Polygon", "coordinates": own}]
        for colour, own in zip(("blue", "orange"), rings, strict=True)
    }


def leaf_boxes(cuts: Cuts, leaves: Mapping[str, int], square: Drawing) -> Drawing:
    """`leaves` gives each leaf's class, by its route."""
    return _regions([box_of(cuts, route, square) for route in leaves], list(leaves.values()))


def small_maps(trees: Sequence[tuple[str, Cuts, Mapping[str, int]]], square: Drawing) -> Drawing:
    """Up to four trees, two by two, each with its name."""
    corners = np.array([[0.03, 0.5], [0.53, 0.5], [0.03, 0.005], [0.53, 0.005]])[: len(trees)]
    low, side = np.array([square["across"][:1], square["up"][:1]]), np.ptp(square["across"])
    boxes = [
        (corner[:, None] + 0.44 * (box_of(cuts, route, square) - low) / side).round(4)
        for corner, (_, cuts, leaves) in zip(corners, trees, strict=True)
        for route in leaves
    ]
    names = rows(corners[:, 0] + 0.22, corners[:, 1] + 0.468, text=[name for name, _, _ in trees])
    return (
        UNIT
        | _regions(boxes, [label for *_, leaves in trees for label in leaves.values()])
        | {"words": names}
    )


def diagram(cuts: Cuts, leaves: Mapping[str, int]) -> Drawing:
    """The root is at the top, and `leaves` run from left to right. A question is written where it has room."""
    across = {route: 0.06 + 0.88 * (place + 0.5) / len(leaves) for place, route in enumerate(leaves)}
    for route in sorted(cuts, key=len, reverse=True):
        across[route] = (across[route + "L"] + across[route + "R"]) / 2
    drop = 0.88 / max(*map(len, leaves), 3)
    at = {route: {"x": round(x, 4), "y": round(0.94 - drop * len(route), 4)} for route, x in across.items()}
    words: dict[str, dict[str, Any]] = {}
    for route in sorted(cuts, key=len):
        spot = at[route] | {"x": min(max(across[route], _ROOM / 2), 1 - _ROOM / 2)}
        if len(words) < 9 and all(
            abs(spot["x"] - other["x"]) > _ROOM or abs(spot["y"] - other["y"]) > 0.06
            for other in words.values()
        ):
            column, value = cuts[route]
            words[route] = spot | {"text": f"{INPUTS[column]} ≤ {value:z.2f}".replace("-", "−")}
    clear = {route: 0.024 * (route in words) for route in at}  # a branch stops short of a question
    branches = [
        {"x": at[route]["x"], "y": at[route]["y"] + clear[route]}
        | {"x2": at[route[:-1]]["x"], "y2": at[route[:-1]]["y"] - clear[route[:-1]]}
        for route in at
        if route
    ]
    ends = {
        layer: [at[route] for route, label in leaves.items() if label == own]
        for own, layer in enumerate(("blues", "oranges"))
    }
    return UNIT | ends | {"branches": branches, "halo": [*words.values()], "words": [*words.values()]}


def left_over(X: np.ndarray, y: np.ndarray, chances: np.ndarray) -> Drawing:
    """Each point's area is how far the chance given to its own class falls short of 1."""
    left = (1 - chances[np.arange(len(y)), y]).round(2)
    shown = {"blue_left": (y == 0) & (left > 0), "orange_left": (y == 1) & (left > 0)}
    return {layer: rows(*X[own].T.round(3), left=left[own]) for layer, own in shown.items()}


def rulers(square: Drawing) -> Records:
    """Whole numbers along the bottom and the left of a map, and the inputs' names."""
    (left, right), (low, high) = square["across"], square["up"]
    edge = 0.035 * (right - left)
    xs, ys = (
        np.arange(np.ceil(start + 3 * edge), end - 3.5 * edge) for start, end in ((left, right), (low, high))
    )
    numbers = [f"{value:z.0f}".replace("-", "−") for value in (*xs, *ys)]
    across = [*xs, *[left + edge] * len(ys), right - 1.3 * edge, left + 1.1 * edge]
    up = [*[low + edge] * len(xs), *ys, low + edge, high - edge]
    return rows(across, up, text=[*numbers, *INPUTS])


_BOXES = {
    f"{tone}_boxes": {"fill": TONES[tone], "fillOpacity": opacity, "stroke": TONES["ink"]}
    | {"strokeWidth": 1, "strokeOpacity": 0.55}
    for tone, opacity in (("blue", 0.13), ("orange", 0.17))
}


def chart() -> Chart:
    """The map of two classes, with boxes for leaves, and the box and the cut that are being pointed at."""
    pointed = {"fill": TONES["ink"], "fillOpacity": 0.1, "stroke": TONES["ink"], "strokeWidth": 2}
    layers = {
        "rulers": Layer("words", "grey"),
        "knife": Layer("spans", "red", {"strokeWidth": 2.5}),
    }
    return class_map.chart(shapes=_BOXES | {"pointed": pointed}, layers=layers)


def inside_chart() -> Chart:
    """Draws any one of `diagram`, `small_maps` and `left_over`."""
    layers = {
        "branches": Layer("spans", "grey", {"strokeWidth": 1.3}),
        "blues": Layer("dots", "blue", {"size": 70}),
        "oranges": Layer("dots", "orange", {**_TRIANGLE, "size": 95}),
        "blue_left": Layer("dots", "blue", {"size": _LEFT_OVER, "opacity": 0.75}),
        "orange_left": Layer("dots", "orange", {**_TRIANGLE, "size": _LEFT_OVER, "opacity": 0.85}),
        "halo": Layer("words", "card", _HALO),
        "words": Layer("words", "ink"),
    }
    shapes = {
        name: style | {"fillOpacity": 0.45, "strokeWidth": 0.5, "strokeOpacity": 0.4}
        for name, style in _BOXES.items()
    }
    return class_map.bare_square(shapes, layers, named={})
