"""Three plain forms that several figures share: intervals in a list, a shaded table, and a line in a band."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.present.figures import naming, theme
from fhat.present.figures.theme import Chart, layer
from fhat.present.records import Records, records

Numbers = Sequence[float] | np.ndarray


def measure(
    channel: Any, field: str, title: str, share: bool = False, room: int = naming.TITLE, **scale: Any
) -> Any:
    """A numeric axis. A share is shown as a percentage."""
    axis = {"format": "~%"} if share else {}
    return channel(f"{field}:Q", title=naming.title(title, room), scale={"zero": False, **scale}, axis=axis)


def log_ticks(x: Any, values: np.ndarray) -> Any:
    """The axis, with round ticks for a log scale, and 0 if that is among the values."""
    return x.axis(values=[0] * int(values.min() == 0) + _round_values(values), format=",.6~g")


def _round_values(values: np.ndarray) -> list[float]:
    """Up to 7 ticks for a log scale that spans the values above 0."""
    low, high = values[values > 0].min(), values.max()
    powers = range(int(np.floor(np.log10(low))), int(np.log10(high)) + 1)
    for steps in (1, 2, 5), (1, 3), (1,):
        ticks = [
            tick for power in powers for step in steps if low <= (tick := float(f"{step}e{power}")) <= high
        ]
        if len(ticks) <= 7:
            break
    return ticks[:: -(-len(ticks) // 7)] if len(ticks) > 1 else [float(low), float(high)]


def intervals(
    names: Sequence[str],
    estimates: Numbers,
    lows: Numbers,
    highs: Numbers,
    title: str,
    colours: Sequence[str],
    rule: float,
    share: bool,
) -> Chart:
    """A dot and its interval for each name, top to bottom, with a dotted line at `rule`."""
    names = naming.labels(names, 28)
    x = measure(alt.X, "estimate", title, share, padding=22, nice=False)
    y = alt.Y("name:N", title=None, scale={"domain": names}, axis={"grid": True})
    place = {"y": y, "color": alt.Color("colour:N", scale=None)}
    rows = records(name=names, estimate=estimates, low=lows, high=highs, colour=colours)
    low = measure(alt.X, "low", title, share)
    layers = [
        layer("rule", "rule", [{"estimate": rule}], strokeDash=[2, 2]).encode(x=x),
        layer("intervals", "rule", rows, strokeWidth=2.5).encode(x=low, x2="high:Q", **place),
        layer("intervals", "circle", size=90, opacity=1).encode(x=x, **place),
    ]
    return theme.finish(layers, height=60 + len(names) * (32 if len(names) <= 8 else 22))


def shaded_table(
    rows: Sequence[Any],
    columns: Sequence[Any],
    shades: np.ndarray,
    texts: Sequence[Sequence[str]],
    titles: tuple[str | None, str | None],
) -> Chart:
    """texts[row][column] on a shade from -1 (orange) through 0 (white) to 1 (blue)."""
    rows, columns = naming.labels(rows), naming.labels(columns)
    tilt = -50 if len(columns) * max(map(len, columns)) > 44 else 0
    x = alt.X(
        "column:N", title=titles[1], scale={"domain": columns}, axis={"orient": "top", "labelAngle": tilt}
    )
    y = alt.Y("row:N", title=titles[0], scale={"domain": rows})
    cells = records(
        row=[row for row in rows for _ in columns],
        column=columns * len(rows),
        shade=np.clip(shades, -1, 1).ravel(),
        text=[text for line in texts for text in line],
    )
    tints = {"domain": [-1, 0, 1], "range": ["#F0A63C", "#F8F9FA", "#5FAEDD"], "interpolate": "rgb"}
    colour = alt.Color("shade:Q", scale=tints, legend=None)
    size = 15 if len(columns) <= 4 and len(rows) <= 4 else 12 if len(columns) <= 8 else 9
    layers = [
        layer("cells", "rect", cells, stroke="white", strokeWidth=1.5).encode(x=x, y=y, color=colour),
        layer("cells", "text", fontSize=size).encode(x=x, y=y, text="text:N"),
    ]
    chart = theme.finish(layers, height=max(260, 70 + 22 * len(rows)) - 2 * tilt)
    chart.padding = {"top": 6, "bottom": 6, "left": 6, "right": 6 - tilt // 2}  # tilted labels overhang
    return chart


def lines(
    x: Any, y: Any, series: dict[str, tuple[str, Records]], chosen: Records, clip: bool = False
) -> Chart:
    """A line for each name, from its colour and its rows. Rows with `low` and `high` get a band."""
    legend = {"columns": 3, "symbolType": "circle"} if len(series) > 1 else {}
    colour = theme.keyed(alt.Color, {name: own for name, (own, _) in series.items()}, **legend)
    # The first series is the main one, so it is drawn last.
    rows = [row | {"series": name} for name, (_, own) in reversed(series.items()) for row in own]
    place = {"x": x, "y": y, "color": colour}
    layers = [layer("lines", "line", rows, strokeWidth=2.2, strokeJoin="round", clip=clip).encode(**place)]
    if banded := [row for row in rows if "low" in row]:
        layers.insert(0, band(layer("band", "area", banded, opacity=0.15, clip=True), "y", place))
    if len(rows) <= 40 * len(series):
        layers.append(layer("lines", "circle", size=40, opacity=1, clip=clip).encode(**place))
    return theme.finish([*layers, theme.ring(chosen).encode(x=x, y=y)])


def band(marks: alt.Chart, along: str, place: dict[str, Any]) -> alt.Chart:
    """The marks, stretched from the field "low" to "high" on the axis `along`."""
    low = place[along].copy(deep=False)
    low.shorthand = "low:Q"
    return marks.encode(**place | {along: low, f"{along}2": "high:Q"})
