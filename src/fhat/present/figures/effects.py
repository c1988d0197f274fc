"""The average prediction as one input moves."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from fhat.present.figures import naming, theme
from fhat.present.figures.marks import measure, round_values
from fhat.present.figures.theme import Chart, source
from fhat.present.gaps import records

PANEL = {"width": 290, "height": 220}
PANEL_TITLE = 24


def effect(
    name: str,
    grid: np.ndarray | Sequence[str],
    values: np.ndarray,
    series: Sequence[str],
    title: str,
    share: bool,
    span: tuple[float, float] | None = None,
    log: bool = False,
    band: np.ndarray | None = None,
    legend: str | None = None,
) -> Chart:
    """values[grid, series]: a line along a numeric grid, or a dot for each level. A panel has a `span`."""
    series, room = naming.labels(series), PANEL_TITLE if span else naming.TITLE
    scale = {} if span is None else {"domain": list(span), "nice": True}
    marks = theme.by_class(series, legend) if len(series) > 1 else {"color": alt.value(theme.BLUE)}
    if isinstance(grid, np.ndarray):
        steps = grid.tolist()
        x = measure(alt.X, "at", name, room=room + 10, nice=False, padding=6, type="log" if log else "linear")
        if log:
            x = x.axis(values=round_values(grid), format=",.6~g")
        elif len(grid) and grid[0] >= 1700 and grid[-1] <= 2100:
            x = x.axis(format="~f")  # years take no comma
        place = {"x": x, "y": measure(alt.Y, "value", title, share, room, **scale)}
        layers = [source("effect").mark_line(strokeWidth=2.4).encode(**place, color=marks["color"])]
    else:
        steps = naming.labels(grid, 18 if span else naming.LABEL)
        y = alt.Y(
            "at:N", title=naming.title(name, room), scale=alt.Scale(domain=steps), axis=alt.Axis(grid=True)
        )
        x = measure(alt.X, "value", title, share, room, **scale)
        if span:  # a panel's title can be wider than what the levels leave of its axis
            x["axis"]["titleAnchor"] = "end"
        place, layers = {"x": x, "y": y}, []
    if len(steps) <= 15 or not layers:
        layers.append(source("effect").mark_point(filled=True, size=55, opacity=1).encode(**place, **marks))
    rows = records(
        at=[step for step in steps for _ in series], value=values.ravel(), **{"class": series * len(steps)}
    )
    if band is not None:
        for row, reach in zip(rows, band.ravel().tolist(), strict=True):
            row.update(value_low=row["value"] - reach, value_high=row["value"] + reach)
        along = "y" if isinstance(grid, np.ndarray) else "x"
        low = place[along].copy()
        low.shorthand = "value_low:Q"
        mark = source("effect").mark_area(opacity=0.18) if along == "y" else source("effect").mark_rule()
        layers.append(mark.encode(**place | {along: low, f"{along}2": "value_high:Q"}, color=marks["color"]))
    chart = theme.finish(layers, {"effect": rows}, **(PANEL if span else {}))
    chart.config["axisQuantitative"]["tickCount"] = 4 if span else 6
    return chart
