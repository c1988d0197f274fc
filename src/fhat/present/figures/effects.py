"""Values against one input, such as its effect on the average prediction, or a model's coefficients along its dial."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from fhat.models.protocol.drawings import Lines
from fhat.present.figures import naming, theme
from fhat.present.figures.marks import band, log_ticks, measure
from fhat.present.figures.theme import Chart, Panels, layer
from fhat.present.records import records

MOST_PANELS, MOST_NAMED = 12, len(theme.PALETTE)
PANEL = {"width": 290, "height": 220}
PANEL_TITLE = 24


def _along_number(lines: Lines, at: np.ndarray, room: int) -> alt.X:
    kind = "log" if lines.log else "linear"
    x = measure(alt.X, "at", lines.across, room=room + 10, nice=False, padding=6, type=kind)
    if lines.log:
        return log_ticks(x, at)
    return x.axis(format="~f") if len(at) and at[0] >= 1700 and at[-1] <= 2100 else x  # years take no comma


def effect(
    lines: Lines, share: bool = False, span: list[float] | None = None, legend: str | None = None
) -> Chart:
    """A line along a number, or a dot for each level. A small panel has a `span` for its values.

    The series that reach farthest from 0 are named, and the others are grey.
    """
    by_reach = np.argsort(-np.fmax.reduce(np.abs(lines.values), axis=0), kind="stable")
    named, others = np.sort(by_reach[:MOST_NAMED]), by_reach[MOST_NAMED:]
    series, room = naming.labels(lines.series[at] for at in named), PANEL_TITLE if span else naming.TITLE
    marks, scale = theme.by_class(series, legend), {"domain": span, "nice": True} if span else {}
    numeric = isinstance(lines.at, np.ndarray)
    steps = np.array(lines.at if numeric else naming.labels(lines.at, 18 if span else naming.LABEL))
    values = lines.values[:, named].ravel()
    reach = 0 if lines.band is None else lines.band[:, named].ravel()
    at = np.repeat(steps, len(series))
    rows = records(at=at, value=values, low=values - reach, high=values + reach, series=series * len(steps))
    if numeric:
        x, y = _along_number(lines, steps, room), measure(alt.Y, "value", lines.up, share, room, **scale)
        grey = records(
            at=np.repeat(steps, len(others)),
            value=lines.values[:, others].ravel(),
            series=np.tile(others, len(steps)),
        )
        marked = [] if lines.marked is None else [{"at": float(lines.marked)}]
        layers = [
            layer("others", "line", grey, color=theme.GREY, strokeWidth=1, opacity=0.5).encode(
                x, y, detail="series:N"
            ),
            layer("effect", "line", rows, strokeWidth=2.4).encode(x, y, color=marks["color"]),
            layer("marked", "rule", marked, strokeDash=[2, 2]).encode(x),
        ]
    else:
        title = naming.title(lines.across, room)
        y = alt.Y("at:N", title=title, scale={"domain": steps.tolist()}, axis={"grid": True})
        x, layers = measure(alt.X, "value", lines.up, share, room, **scale), []
        if span:  # a panel's title can be wider than what the levels leave of its axis
            x["axis"]["titleAnchor"] = "end"
    if len(steps) <= 15 or not numeric:
        layers.append(layer("effect", "point", rows, filled=True, size=55, opacity=1).encode(x, y, **marks))
    if lines.band is not None:
        shade = layer("effect", "area", opacity=0.18) if numeric else layer("effect", "rule")
        layers.append(band(shade, "y" if numeric else "x", {"x": x, "y": y, "color": marks["color"]}))
    chart = theme.finish(layers, **(PANEL if span else {}))
    chart.config["axisQuantitative"]["tickCount"] = 4 if span else 6
    return chart


def panels(every: Sequence[Lines], share: bool = False) -> list[Chart]:
    """On one scale, so that a flat line looks flat."""
    ends = [own.values + way * (0 if own.band is None else own.band) for own in every for way in (-1, 1)]
    span = [float(min(map(np.nanmin, ends))), float(max(map(np.nanmax, ends)))]
    return [effect(own, share, span) for own in every]


def together(every: Sequence[Lines]) -> Chart | Panels:
    """One chart, or for several a grid of the first MOST_PANELS."""
    if len(every) == 1:
        return effect(every[0])
    shown = every[:MOST_PANELS]
    title = f"The first {len(shown)} of {len(every):,}" if len(shown) < len(every) else None
    picture = theme.side_by_side(panels(shown), title)
    if len({tuple(own.series) for own in shown}) > 1:
        picture.resolve = {"scale": {"color": "independent", "shape": "independent"}}
    return picture
