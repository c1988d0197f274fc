"""A tree as boxes and branches."""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.models.protocol.drawings import Box, Diagram
from fhat.plain import printable
from fhat.present.figures import naming, theme
from fhat.present.figures.theme import Chart, layer

_SLOT, _BOX, _LINE, _FORK = 108, 98, 14, 10
"""Pixels: across a leaf's slot, across a box, down a line of text, and down to a fork."""
_LETTERS, _BRANCH_LINES = 15, 4


def _wrapped(text: str) -> list[str]:
    lines = textwrap.wrap(printable(text), _LETTERS + 1, break_on_hyphens=False)
    if len(lines) > _BRANCH_LINES:  # the end stays whole, since it may count what is not named
        lines[1:] = ["…", *lines[2 - _BRANCH_LINES :]]
    return [naming.labels([line], _LETTERS + 1)[0] for line in lines]


def _across(boxes: Sequence[Box]) -> list[float]:
    """Each leaf has a slot of its own, and a parent stands midway between its children."""
    children: list[list[int]] = [[] for _ in boxes]
    for place, box in enumerate(boxes[1:], 1):
        children[box.parent].append(place)
    across, waiting, slot = [0.0] * len(boxes), [0], 0.5
    while waiting:
        waiting += reversed(children[place := waiting.pop()])
        if not children[place]:
            across[place], slot = slot * _SLOT, slot + 1
    for place in reversed(range(len(boxes))):
        if own := children[place]:
            across[place] = (across[own[0]] + across[own[-1]]) / 2
    return across


def chart(diagram: Diagram) -> Chart:
    boxes, across = diagram.boxes, _across(diagram.boxes)
    branches = [_wrapped(box.branch) if box.parent >= 0 else [] for box in boxes]
    parts: dict[str, list[dict[str, Any]]] = {"boxes": [], "links": [], "bold": [], "plain": []}
    headings, bottoms = naming.labels([box.lines[0] for box in boxes], 2 * _LETTERS), list[float]()

    def write(part: str, x: float, top: float, lines: list[str]) -> None:
        parts[part] += [{"x": x, "y": top + _LINE * (at + 0.5), "text": own} for at, own in enumerate(lines)]

    for box, x, branch, heading in zip(boxes, across, branches, headings, strict=True):
        top = 1.0
        if box.parent >= 0:
            above, fork = across[box.parent], bottoms[box.parent] + _FORK
            tallest = max(
                len(own) for own, other in zip(branches, boxes, strict=True) if other.parent == box.parent
            )
            top = fork + 2 * _FORK + _LINE * tallest
            said = top - _FORK / 2 - _LINE * len(branch)
            ends = (above, fork - _FORK, above, fork), (above, fork, x, fork), (x, fork, x, said - 2)
            parts["links"] += [dict(zip(("x", "y", "x2", "y2"), end, strict=True)) for end in ends]
            write("plain", x, said, branch)
        bold = textwrap.wrap(heading, _LETTERS - 2, break_on_hyphens=False)
        plain = naming.labels(box.lines[1:], _LETTERS)
        write("bold", x, top + 5, bold)
        write("plain", x, top + 5 + _LINE * len(bold), plain)
        bottoms.append(top + 9 + _LINE * (len(bold) + len(plain)))
        fill = 0.0 if box.shade is None else 0.08 + 0.45 * float(np.clip(box.shade, 0, 1))
        corners = {"x": x - _BOX / 2, "x2": x + _BOX / 2, "y": top, "y2": bottoms[-1]}
        parts["boxes"].append(
            corners | {"colour": theme.PALETTE[box.group % len(theme.PALETTE)], "fill": fill}
        )
    place = {"x": alt.X("x:Q", scale=None), "y": alt.Y("y:Q", scale=None)}
    reach = place | {"x2": "x2:Q", "y2": "y2:Q"}
    fills = {"fill": alt.Fill("colour:N", scale=None), "fillOpacity": alt.FillOpacity("fill:Q", scale=None)}
    layers = [
        layer("links", "rule", parts["links"], color=theme.GREY).encode(**reach),
        layer("boxes", "rect", parts["boxes"], stroke=theme.GREY, cornerRadius=4).encode(**reach, **fills),
        layer("bold", "text", parts["bold"], fontWeight="bold").encode(**place, text="text:N"),
        layer("plain", "text", parts["plain"]).encode(**place, text="text:N"),
    ]
    picture = theme.finish(layers, int(max(across) + _SLOT / 2), int(max(bottoms)) + 2)
    picture.autosize = {"type": "pad"}
    picture.title = {"text": naming.title(diagram.title, 56), "offset": 10}
    return picture
