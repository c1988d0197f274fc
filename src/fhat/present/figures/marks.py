"""Three plain forms that several figures share: intervals in a list, a shaded table, and a line in a band."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.present.figures import naming, theme
from fhat.present.figures.theme import Chart, source
from fhat.present.gaps import records

Numbers = Sequence[float] | np.ndarray


def measure(
    channel: Any, field: str, title: str, share: bool = False, room: int = naming.TITLE, **scale: Any
) -> Any:
    """A numeric axis. A share is shown as a percentage."""
    return channel(
        f"{field}:Q",
        title=naming.title(title, room),
        scale=alt.Scale(**{"zero": False, **scale}),
        axis=alt.Axis(format="~%") if share else alt.Axis(),
    )


def round_values(values: np.ndarray) -> list[float]:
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
    rule: float | None = None,
    share: bool = False,
) -> Chart:
    """A dot and its interval for each name, top to bottom, with a dotted line at `rule`."""
    names = naming.labels(names, 28)
    x = measure(alt.X, "estimate", title, share, padding=8, nice=False)
    y = alt.Y("name:N", title=None, scale=alt.Scale(domain=names), axis=alt.Axis(grid=True))
    colour = alt.Color("colour:N", scale=None)
    layers = [
        source("rule").mark_rule(strokeDash=[2, 2]).encode(x=x),
        source("intervals")
        .mark_rule(strokeWidth=2.5)
        .encode(x=measure(alt.X, "low", title, share), x2="high:Q", y=y, color=colour),
        source("intervals").mark_circle(size=90, opacity=1).encode(x=x, y=y, color=colour),
    ]
    datasets = {
        "intervals": records(name=names, estimate=estimates, low=lows, high=highs, colour=colours),
        "rule": [] if rule is None else [{"estimate": rule}],
    }
    return theme.finish(layers, datasets, height=60 + len(names) * (32 if len(names) <= 8 else 22))


def shaded_table(
    rows: Sequence[Any],
    columns: Sequence[Any],
    shades: np.ndarray,
    texts: Sequence[Sequence[str]],
    titles: tuple[str | None, str | None] = (None, None),
) -> Chart:
    """texts[row][column] on a shade from -1 (orange) through 0 (white) to 1 (blue)."""
    rows, columns = naming.labels(rows), naming.labels(columns)
    tilt = -50 if len(columns) * max(map(len, columns)) > 44 else 0
    place = {
        "y": alt.Y("row:N", title=titles[0], scale=alt.Scale(domain=rows)),
        "x": alt.X(
            "column:N",
            title=titles[1],
            scale=alt.Scale(domain=columns),
            axis=alt.Axis(orient="top", labelAngle=tilt),
        ),
    }
    cells = records(
        row=[row for row in rows for _ in columns],
        column=columns * len(rows),
        shade=np.clip(shades, -1, 1).ravel(),
        text=[text for line in texts for text in line],
    )
    tints = alt.Scale(domain=[-1, 0, 1], range=["#F0A63C", "#F8F9FA", "#5FAEDD"], interpolate="rgb")
    size = 15 if len(columns) <= 4 and len(rows) <= 4 else 12 if len(columns) <= 8 else 9
    layers = [
        source("cells")
        .mark_rect(stroke="white", strokeWidth=1.5)
        .encode(**place, color=alt.Color("shade:Q", scale=tints, legend=None)),
        source("cells").mark_text(fontSize=size).encode(**place, text="text:N"),
    ]
    chart = theme.finish(layers, {"cells": cells}, height=max(260, 70 + 22 * len(rows)) - 2 * tilt)
    chart.padding = {"top": 6, "bottom": 6, "left": 6, "right": 6 - tilt // 2}  # tilted labels overhang
    return chart


def banded_lines(x: Any, y: Any, series: dict[str, str], dots: bool = True) -> list[Any]:
    """Layers for the dataset "lines": a line for each `series` and its colour, in a band from low to high."""
    colour = alt.Color(
        "series:N",
        scale=alt.Scale(domain=list(series), range=list(series.values())),
        legend=alt.Legend(title=None, columns=3, symbolType="circle") if len(series) > 1 else None,
    )
    low = y.copy(deep=False)
    low.shorthand = "low:Q"
    layers = [
        source("lines").mark_area(opacity=0.15, clip=True).encode(x=x, y=low, y2="high:Q", color=colour),
        source("lines").mark_line(strokeWidth=2.2, strokeJoin="round").encode(x=x, y=y, color=colour),
    ]
    return layers + [source("lines").mark_circle(size=40, opacity=1).encode(x=x, y=y, color=colour)] * dots
