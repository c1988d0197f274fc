"""The shape of a table with no target: its components, its clusters and its trees."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.plain import percent
from fhat.present.figures import naming, theme
from fhat.present.figures.marks import banded_lines, measure
from fhat.present.figures.theme import Chart, source
from fhat.present.gaps import records

MOST_LEAVES = 70


def _counting(title: str, most: int) -> alt.X:
    axis = alt.Axis(
        values=list(range(1, most + 1)), format="d", grid=False, labelOverlap=False, tickCount=most
    )
    return alt.X("x:Q", title=title, scale=alt.Scale(domain=[0.5, most + 0.5], nice=False), axis=axis)


def variance(shares: np.ndarray, most: int = 15) -> Chart:
    """Each component's share of the variance as a bar, and their running total as a line."""
    shares = shares[:most]
    x = _counting("principal component", len(shares))
    y = measure(alt.Y, "y", "share of the variance", True, zero=True)
    colour = alt.Color(
        "series:N",
        scale=alt.Scale(domain=["each component", "running total"], range=[theme.SKY, theme.INK]),
        legend=alt.Legend(title=None, symbolType="circle"),
    )
    steps = np.arange(1, len(shares) + 1)
    layers = [
        source("each").mark_bar(size=min(250 / len(shares), 50)).encode(x=x, y=y, color=colour),
        source("total").mark_line(point=True).encode(x=x, y=y, color=colour),
    ]
    datasets = {
        "each": records(x=steps, y=shares, series=["each component"] * len(shares)),
        "total": records(x=steps, y=shares.cumsum(), series=["running total"] * len(shares)),
    }
    return theme.finish(layers, datasets)


def score_map(
    scores: np.ndarray,
    shares: np.ndarray,
    groups: Sequence[str] | None = None,
    order: Sequence[str] = (),
    arrows: dict[str, np.ndarray] | None = None,
) -> Chart:
    """Rows on the first two components, marked by `groups`, with an arrow for each named pair of loadings."""
    titles = [f"component {place + 1} ({percent(shares[place])} of the variance)" for place in range(2)]
    axes = {
        "x": measure(alt.X, "x", titles[0], padding=14, nice=False),
        "y": measure(alt.Y, "y", titles[1], padding=14, nice=False),
    }
    dots = source("points").mark_point(
        filled=True, size=theme.dot(len(scores)), opacity=0.75, color=theme.BLUE
    )
    layers = [dots.encode(**axes, **(theme.by_class(order, "cluster") if groups else {}))]
    datasets = {"points": records(x=scores[:, 0], y=scores[:, 1], **({"class": groups} if groups else {}))}
    if arrows:
        tips = np.array(list(arrows.values()))
        room = np.abs(np.where(tips > 0, scores.max(axis=0), scores.min(axis=0))) * [0.55, 0.95]
        tips *= (room / np.maximum(np.abs(tips), 1e-12)).min()
        heights = _spread(tips, np.ptp(scores[:, 1]) / 18)
        datasets["arrows"] = records(
            x=tips[:, 0], y=tips[:, 1], height=heights, zero=[0] * len(tips), name=naming.labels(arrows, 14)
        )
        layers.append(source("arrows").mark_rule(strokeWidth=1.3).encode(**axes, x2="zero:Q", y2="zero:Q"))
        for side, shown in ((1, alt.datum.x >= 0), (-1, alt.datum.x < 0)):
            for halo in (3, 0):
                style = {"align": "left" if side > 0 else "right", "dx": 4 * side}
                text: Any = source("arrows").transform_filter(shown)
                text = text.mark_text(stroke="white", strokeWidth=halo, strokeJoin="round", **style)
                layers.append(text.encode(x=axes["x"], y=measure(alt.Y, "height", titles[1]), text="name:N"))
    return theme.finish(layers, datasets, height=380)


def _spread(tips: np.ndarray, line: float) -> np.ndarray:
    """Heights for the arrows' labels, moved up until those on one side are a line apart."""
    heights = tips[:, 1].copy()
    for side in (tips[:, 0] >= 0, tips[:, 0] < 0):
        rising = np.flatnonzero(side)[np.argsort(heights[side])]
        steps = line * np.arange(len(rising))
        heights[rising] = np.maximum.accumulate(heights[rising] - steps) + steps
    return heights


def cluster_evidence(
    ks: np.ndarray, explained: np.ndarray, by_chance: np.ndarray, bar: np.ndarray, chosen: int
) -> Chart:
    """What k-means explains of the table, against what it explains of data with no clusters."""
    x = _counting("number of clusters, k", int(ks[-1]))
    y = measure(alt.Y, "y", "variance explained by the clusters", True)
    series = {"this table": theme.BLUE, "data with no clusters": theme.GREY}
    lines = records(x=ks, y=by_chance, low=by_chance, high=bar, series=["data with no clusters"] * len(ks))
    lines += records(x=ks, y=explained, low=explained, high=explained, series=["this table"] * len(ks))
    ring = [{"x": chosen, "y": float(explained[chosen - 1])}] if chosen > 1 else []
    layers = [*banded_lines(x, y, series), theme.ring("chosen").encode(x=x, y=y)]
    return theme.finish(layers, {"lines": lines, "chosen": ring})


def dendrogram(merges: np.ndarray, names: Sequence[str], things: str, title: str) -> Chart:
    """A tree on its side. One with many leaves is drawn down to 30 branches, each labelled with its size."""
    from scipy.cluster import hierarchy

    def label(node: int) -> str:
        return names[node] if node < len(names) else f"({merges[node - len(names), 3]:,.0f} {things})"

    shown = len(names) if len(names) <= MOST_LEAVES else 30
    drawn = hierarchy.dendrogram(merges, shown, "lastp", no_plot=True, leaf_label_func=label)
    across, down = np.array(drawn["dcoord"]), np.array(drawn["icoord"])
    x = measure(alt.X, "x", title, zero=True)
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[0, 10 * shown], nice=False, reverse=True))
    layers = [
        source("branches")
        .mark_rule(color=theme.BLUE, strokeWidth=1.3, strokeCap="square")
        .encode(x=x, y=y, x2="x2:Q", y2="y2:Q"),
        source("leaves")
        .mark_text(align="right", x=-5, fontSize=12 if shown <= 30 else 11)
        .encode(y=y, text="name:N"),
    ]
    datasets = {
        "branches": records(
            x=across[:, :3].ravel(), y=down[:, :3].ravel(), x2=across[:, 1:].ravel(), y2=down[:, 1:].ravel()
        ),
        "leaves": records(y=5 + 10 * np.arange(shown), name=naming.labels(drawn["ivl"], 26)),
    }
    return theme.finish(layers, datasets, height=max(180, 50 + shown * (16 if shown <= 30 else 12)))
