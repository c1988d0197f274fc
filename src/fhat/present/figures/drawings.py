"""Draws the figures that models describe as plain data."""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.models.protocol.drawings import Box, Diagram, Drawing, Lines
from fhat.plain import printable
from fhat.present.figures import naming, theme
from fhat.present.figures.effects import effect
from fhat.present.figures.theme import Chart, Panels, source
from fhat.present.gaps import records

MOST_PANELS, MOST_NAMED = 12, len(theme.PALETTE)
_SLOT, _BOX, _LINE, _FORK, _LETTERS, _BRANCH_LINES = 108, 98, 14, 10, 15, 4
"""A diagram's pixels for each leaf, across a box, for a line of text and down to a fork. Then room for text."""


def drawn(drawing: Drawing) -> Chart | Panels:
    if isinstance(drawing, Diagram):
        return _diagram(drawing)
    if isinstance(drawing, Lines):
        return _lines(drawing)
    if len(drawing) == 1:
        return _lines(drawing[0])
    shown = drawing[:MOST_PANELS]
    every = np.concatenate([_reach(own).ravel() for own in shown])
    span = float(np.nanmin(every)), float(np.nanmax(every))
    title = f"The first {len(shown)} of {len(drawing):,}" if len(shown) < len(drawing) else None
    panels = theme.side_by_side([_lines(own, span) for own in shown], title)
    if len({tuple(own.series) for own in shown}) > 1:
        panels.resolve = alt.Resolve(scale={"color": "independent", "shape": "independent"})
    return panels


def _reach(lines: Lines) -> np.ndarray:
    return (
        lines.values
        if lines.band is None
        else np.array([lines.values - lines.band, lines.values + lines.band])
    )


def _lines(lines: Lines, span: tuple[float, float] | None = None) -> Chart:
    """The series that reach farthest from 0 are named, and the others are grey."""
    by_reach = np.argsort(-np.fmax.reduce(np.abs(lines.values), axis=0), kind="stable")
    named, others = np.sort(by_reach[:MOST_NAMED]), by_reach[MOST_NAMED:]
    series = [lines.series[place] for place in named]
    band = None if lines.band is None else lines.band[:, named]
    chart = effect(
        lines.across, lines.at, lines.values[:, named], series, lines.up, False, span, lines.log, band
    )
    if not isinstance(lines.at, np.ndarray):
        return chart
    x, y = chart.layer[0].encoding.x, chart.layer[0].encoding.y
    grey = source("others").mark_line(color=theme.GREY, strokeWidth=1, opacity=0.5)
    chart.layer = [
        grey.encode(x=x, y=y, detail="series:N"),
        *chart.layer,
        source("marked").mark_rule(strokeDash=[2, 2]).encode(x=x),
    ]
    chart.datasets["marked"] = [] if lines.marked is None else [{"at": float(lines.marked)}]
    chart.datasets["others"] = records(
        at=np.repeat(lines.at, len(others)),
        value=lines.values[:, others].ravel(),
        series=np.tile(others, len(lines.at)),
    )
    return chart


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


def _diagram(diagram: Diagram) -> Chart:
    boxes, across = diagram.boxes, _across(diagram.boxes)
    branches = [_wrapped(box.branch) if box.parent >= 0 else [] for box in boxes]
    parts: dict[str, list[dict[str, Any]]] = {"boxes": [], "links": [], "bold": [], "plain": []}
    headings, bottoms = naming.labels([box.lines[0] for box in boxes], 2 * _LETTERS), list[float]()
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
            parts["plain"] += [
                {"x": x, "y": said + _LINE * (at + 0.5), "text": own} for at, own in enumerate(branch)
            ]
        bold = textwrap.wrap(heading, _LETTERS - 2, break_on_hyphens=False)
        lines = [*bold, *naming.labels(box.lines[1:], _LETTERS)]
        for at, line in enumerate(lines):
            parts["bold" if at < len(bold) else "plain"].append(
                {"x": x, "y": top + 5 + _LINE * (at + 0.5), "text": line}
            )
        bottoms.append(top + 9 + _LINE * len(lines))
        fill = 0.0 if box.shade is None else 0.08 + 0.45 * float(np.clip(box.shade, 0, 1))
        corners = {"x": x - _BOX / 2, "x2": x + _BOX / 2, "y": top, "y2": bottoms[-1]}
        parts["boxes"].append(
            corners | {"colour": theme.PALETTE[box.group % len(theme.PALETTE)], "fill": fill}
        )

    place = {"x": alt.X("x:Q", scale=None), "y": alt.Y("y:Q", scale=None)}
    reach = place | {"x2": "x2:Q", "y2": "y2:Q"}
    fills = {"fill": alt.Fill("colour:N", scale=None), "fillOpacity": alt.FillOpacity("fill:Q", scale=None)}
    layers = [
        source("links").mark_rule(color=theme.GREY).encode(**reach),
        source("boxes").mark_rect(stroke=theme.GREY, cornerRadius=4).encode(**reach, **fills),
        source("bold").mark_text(fontWeight="bold").encode(**place, text="text:N"),
        source("plain").mark_text().encode(**place, text="text:N"),
    ]
    chart = theme.finish(layers, parts, int(max(across) + _SLOT / 2), int(max(bottoms)) + 2)
    chart.autosize = {"type": "pad"}
    chart.title = alt.Title(naming.title(diagram.title, 56) or "", offset=10)
    return chart
