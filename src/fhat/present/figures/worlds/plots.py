"""Plots whose data and axis limits can all be swapped: the same chart serves a report and the live lab."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import altair as alt
import numpy as np

from fhat.present.figures import theme
from fhat.present.figures.theme import Chart
from fhat.present.records import Records, records

Drawing = dict[str, Any]
"""Rows for each of a chart's layers, by name, and its axis limits under "across" and "up"."""

TONES = {
    "blue": theme.BLUE,
    "orange": theme.ORANGE,
    "green": theme.GREEN,
    "pink": theme.PINK,
    "red": theme.RED,
    "grey": theme.GREY,
    "ink": theme.INK,
    "card": "white",
}

_LOG_STEPS = (1, 3), (1, 1.5, 2, 3, 4, 6, 8)
_KINDS: dict[str, tuple[dict[str, Any], tuple[str, ...]]] = {
    "line": ({"type": "line", "strokeWidth": 2.4, "strokeJoin": "round"}, ("x", "y")),
    "lines": ({"type": "line", "strokeWidth": 1, "opacity": 0.3}, ("x", "y", "detail")),
    "area": ({"type": "area", "opacity": 0.8}, ("x", "y", "y2")),
    "dots": ({"type": "circle", "size": 36, "opacity": 1}, ("x", "y")),
    "here": ({"type": "circle", "size": 130, "opacity": 1, "stroke": "white", "clip": False}, ("x", "y")),
    "boxes": ({"type": "rect", "opacity": 0.8}, ("x", "x2", "y", "y2")),
    "spans": ({"type": "rule", "strokeWidth": 2, "strokeCap": "round"}, ("x", "x2", "y", "y2")),
    "level": ({"type": "rule", "strokeWidth": 1.5, "strokeDash": theme.DASHED}, ("y",)),
    "marker": ({"type": "rule", "strokeWidth": 1.5}, ("x",)),
    "words": (
        {"type": "text", "fontSize": 12.5, "fontWeight": 600, "baseline": "middle"},
        ("x", "y", "text"),
    ),
}


@dataclass(frozen=True)
class Layer:
    kind: str
    tone: str
    style: Mapping[str, Any] = field(default_factory=dict)
    label: str | None = None
    """Its name: in the legend of a still picture, and beside the layer itself in the lab."""


@dataclass(frozen=True)
class Axis:
    title: str | Mapping[str, str] | None
    """Words, or a Vega expression that gives them."""
    log: bool = False
    format: str = ",~g"
    ticks: bool = True

    def channel(self, name: str) -> dict[str, Any]:
        limits = "across" if name == "x" else "up"
        axis: dict[str, Any] = {"title": self.title, "format": self.format, "tickCount": 5, "labelPadding": 4}
        axis |= {
            "labels": self.ticks,
            "ticks": self.ticks and name == "x",
            "grid": self.ticks and name == "y",
        }
        if name == "y":
            axis |= {"domain": False, "titlePadding": 6}
        if self.log:
            few, many = ([step * 10**power for power in range(-1, 7) for step in own] for own in _LOG_STEPS)
            axis["values"] = {"expr": f"abs(log({limits}[1] / {limits}[0])) > log(15) ? {few} : {many}"}
        scale = {"type": "log" if self.log else "linear", "domain": {"expr": limits}, "nice": False}
        return {"field": name, "type": "quantitative", "scale": scale, "axis": axis}


def rows(x: Any = 0, y: Any = 0, **more: Any) -> Records:
    """Arrays and numbers, broadcast together, as a layer's rows."""
    columns = np.broadcast_arrays(*map(np.atleast_1d, (x, y, *more.values())))
    return records(**dict(zip(("x", "y", *more), map(np.ravel, columns), strict=True)))


def histogram(values: np.ndarray, edges: np.ndarray) -> Records:
    """Rows for "boxes": the share of the values in each bin, with a sliver between the bars."""
    shares = np.histogram(values, edges)[0] / len(values)
    gap = 0.06 * np.diff(edges)
    return [box for box in rows(edges[:-1] + gap, shares, x2=edges[1:] - gap, y2=0) if box["y"]]


def marks(
    layers: Mapping[str, Layer], x: dict[str, Any], y: dict[str, Any], legend: bool = False
) -> list[Any]:
    channels = {"x": x, "y": y, "x2": {"field": "x2"}, "y2": {"field": "y2"}}
    channels["detail"] = {"field": "piece", "type": "nominal"}
    channels["text"] = {"field": "text", "type": "nominal"}
    named = {layer.label: TONES[layer.tone] for layer in layers.values() if layer.label}
    filled = any(layer.label and layer.kind in ("area", "dots") for layer in layers.values())
    key = {
        "scale": {"domain": list(named), "range": list(named.values())},
        "legend": {"title": None, "symbolType": "square" if filled else "stroke", "columns": 4},
    }
    charts = []
    for name, layer in layers.items():
        style, used = _KINDS[layer.kind]
        style = {"clip": True, "color": TONES[layer.tone], **style, **layer.style}
        chart = theme.layer(name, style.pop("type"), **style)
        encoding = {channel: channels[channel] for channel in used}
        if legend and layer.label:
            encoding["color"] = {"datum": layer.label, **key}
        chart.encoding = alt.FacetedEncoding(**encoding)
        charts.append(chart)
    return charts


def assemble(
    charts: list[Any], layers: Mapping[str, Layer], drawing: Drawing | None = None, padding: Any = 0
) -> Chart:
    """A still picture of `drawing`, or without one an empty live chart, whose margins never shift."""
    given = drawing or {}
    chart = theme.finish(charts)
    chart.datasets = {name: given.get(name, []) for name in chart.datasets}
    limits = {name: [*map(float, given.get(name, (1, 2)))] for name in ("across", "up")}
    chart.params = [alt.VariableParameter(name=name, value=ends) for name, ends in limits.items()]
    if drawing is None:
        chart.autosize = {"type": "none", "contains": "padding"}
        chart.padding = padding
        chart.usermeta = {
            name: {"kind": layer.kind, "label": layer.label, "colour": TONES[layer.tone]}
            for name, layer in layers.items()
        }
    return chart


def plot(x: Axis, y: Axis, layers: Mapping[str, Layer], drawing: Drawing | None = None) -> Chart:
    charts = marks(layers, x.channel("x"), y.channel("y"), legend=drawing is not None)
    padding = {"left": 54 if y.ticks else 14, "right": 14, "top": 10, "bottom": 44}
    return assemble(charts, layers, drawing, padding)
