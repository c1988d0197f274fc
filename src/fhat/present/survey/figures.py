"""The figures for a table with no target."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from fhat.errors import InputError
from fhat.plain import percent
from fhat.present.figures import marks, naming, theme
from fhat.present.figures.marks import measure
from fhat.present.figures.theme import Chart, layer
from fhat.present.records import records
from fhat.present.survey.clusters import telling
from fhat.unsupervised.survey import Survey

MOST_COLUMNS = MOST_CLUSTERS = 12
MOST_COMPONENTS, MOST_LEAVES = 15, 70


def _signed(values: np.ndarray, digits: int) -> list[list[str]]:
    return [[f"{value:z.{digits}f}".replace("-", "−") for value in line] for line in values]


def _counting(title: str, most: int) -> alt.X:
    axis = {
        "values": [*range(1, most + 1)],
        "format": "d",
        "grid": False,
        "labelOverlap": False,
        "tickCount": most,
    }
    return alt.X("x:Q", title=title, scale={"domain": [0.5, most + 0.5], "nice": False}, axis=axis)


def _spread(tips: np.ndarray, line: float) -> np.ndarray:
    """Heights for the arrows' labels, moved up until those on one side are a line apart."""
    heights = tips[:, 1].copy()
    for side in (tips[:, 0] >= 0, tips[:, 0] < 0):
        rising = np.flatnonzero(side)[np.argsort(heights[side])]
        steps = line * np.arange(len(rising))
        heights[rising] = np.maximum.accumulate(heights[rising] - steps) + steps
    return heights


def scores(survey: Survey) -> Chart:
    """Rows on the first two components, with an arrow for each of the columns that load most."""
    components, names = survey.components, survey.inputs.names
    if len(components.shares) < 2:
        raise InputError('These columns have only one component, so there is no map. Try "variance".')
    shown, plane = theme.thinned(len(survey.points)), components.loadings[:, :2]
    longest = np.argsort(-np.hypot(*plane.T), kind="stable")[: 8 if len(names) <= 50 else 0]
    points = survey.points[shown] @ plane
    titles = [f"component {at + 1} ({percent(components.shares[at])} of the variance)" for at in range(2)]
    x = measure(alt.X, "x", titles[0], padding=14, nice=False)
    y = measure(alt.Y, "y", titles[1], padding=14, nice=False)
    dots = records(x=points[:, 0], y=points[:, 1], series=(survey.labels[shown] + 1).astype(str))
    by_cluster = theme.by_class([str(label + 1) for label in range(survey.k)], "cluster")
    layers = [theme.dots(dots, opacity=0.75).encode(x, y, **by_cluster)]
    if len(tips := plane[longest]):
        room = np.abs(np.where(tips > 0, points.max(axis=0), points.min(axis=0))) * [0.55, 0.95]
        tips *= (room / np.maximum(np.abs(tips), 1e-12)).min()
        heights, labels = (
            _spread(tips, np.ptp(points[:, 1]) / 18),
            naming.labels((names[at] for at in longest), 14),
        )
        arrows = records(x=tips[:, 0], y=tips[:, 1], height=heights, zero=[0] * len(tips), name=labels)
        layers.append(layer("arrows", "rule", arrows, strokeWidth=1.3).encode(x, y, x2="zero:Q", y2="zero:Q"))
        side = {"align": {"expr": "datum.x < 0 ? 'right' : 'left'"}, "dx": {"expr": "datum.x < 0 ? -4 : 4"}}
        for halo in (3, 0):
            text = layer("arrows", "text", stroke="white", strokeWidth=halo, strokeJoin="round", **side)
            layers.append(text.encode(x, measure(alt.Y, "height", titles[1]), text="name:N"))
    return theme.finish(layers, height=380)


def variance(survey: Survey) -> Chart:
    """Each component's share of the variance as a bar, and their running total as a line."""
    shares = survey.components.shares[:MOST_COMPONENTS]
    x = _counting("principal component", len(shares))
    y = measure(alt.Y, "y", "share of the variance", True, zero=True)
    colour = theme.keyed(
        alt.Color, {"each component": theme.SKY, "running total": theme.INK}, symbolType="circle"
    )
    steps = range(1, len(shares) + 1)
    each = records(x=steps, y=shares, series="each component")
    bars = layer("each", "bar", each, size=min(250 / len(shares), 50))
    line = layer("total", "line", records(x=steps, y=shares.cumsum(), series="running total"), point=True)
    return theme.finish([own.encode(x, y, colour) for own in (bars, line)])


def loadings(survey: Survey) -> Chart:
    first = survey.components.loadings[:, :5]
    turns = np.argsort(-np.abs(first), axis=0, kind="stable").ravel()  # each component's largest, in turn
    shown = np.array(list(dict.fromkeys(turns.tolist()))[:MOST_COLUMNS])
    shown = shown[np.argsort(-first[shown, 0], kind="stable")]
    largest = np.abs(first).max()
    return marks.shaded_table(
        [survey.inputs.names[place] for place in shown],
        range(1, first.shape[1] + 1),
        first[shown] / largest,
        _signed(first[shown], 2 if largest > 0.1 else 3),
        (None, "principal component"),
    )


def evidence(survey: Survey) -> Chart:
    """What k-means explains of the table, against what it explains of data with no clusters."""
    found, k = survey.structure, survey.structure.suggested
    x = _counting("number of clusters, k", int(found.ks[-1]))
    y = measure(alt.Y, "y", "variance explained by the clusters", True)
    chance = records(x=found.ks, y=found.by_chance, low=found.by_chance, high=found.bar)
    table = records(x=found.ks, y=found.explained)
    series = {"this table": (theme.BLUE, table), "data with no clusters": (theme.GREY, chance)}
    return marks.lines(x, y, series, [table[k - 1]] if k > 1 else [])


def clusters(survey: Survey) -> Chart:
    if survey.k == 1:
        raise InputError("No clusters stood out, so there are none to draw. Give k to cut the rows anyway.")
    shown = telling(survey, MOST_COLUMNS)
    centres = (survey.centres / survey.deviations)[:MOST_CLUSTERS, shown].T
    names = [survey.inputs.names[place] for place in shown]
    return marks.shaded_table(
        names, range(1, centres.shape[1] + 1), centres / 2, _signed(centres, 1), (None, "cluster")
    )


def _dendrogram(merges: np.ndarray, names: Sequence[str], things: str, title: str) -> Chart:
    """A tree on its side. One with many leaves is drawn down to 30 branches, each labelled with its size."""
    from scipy.cluster import hierarchy

    def label(node: int) -> str:
        return names[node] if node < len(names) else f"({merges[node - len(names), 3]:,.0f} {things})"

    shown = len(names) if len(names) <= MOST_LEAVES else 30
    drawn = hierarchy.dendrogram(merges, shown, "lastp", no_plot=True, leaf_label_func=label)
    across, down = np.array(drawn["dcoord"]), np.array(drawn["icoord"])
    x = measure(alt.X, "x", title, zero=True)
    y = alt.Y("y:Q", axis=None, scale={"domain": [0, 10 * shown], "nice": False, "reverse": True})
    ends = {"x": across[:, :3], "y": down[:, :3], "x2": across[:, 1:], "y2": down[:, 1:]}
    rules = records(**{name: own.ravel() for name, own in ends.items()})
    branches = layer("branches", "rule", rules, color=theme.BLUE, strokeWidth=1.3, strokeCap="square")
    words = records(y=5 + 10 * np.arange(shown), name=naming.labels(drawn["ivl"], 26))
    leaves = layer("leaves", "text", words, align="right", x=-5, fontSize=12 if shown <= 30 else 11)
    layers = [branches.encode(x, y, x2="x2:Q", y2="y2:Q"), leaves.encode(y, text="name:N")]
    return theme.finish(layers, height=max(180, 50 + shown * (16 if shown <= 30 else 12)))


def rows(survey: Survey) -> Chart:
    inputs, members = survey.inputs, survey.rows.members
    names = [inputs.row_name(row) for row in members]
    for column in inputs.descriptions[:1]:
        codes = column.values[members]
        names = [
            f"{name}, {column.levels[code]}" if code >= 0 else name
            for name, code in zip(names, codes, strict=True)
        ]
    return _dendrogram(survey.rows.merges, names, "rows", f"distance ({survey.linkage} linkage)")


def columns(survey: Survey) -> Chart:
    if survey.columns is None:
        raise InputError('One column makes no tree. Try "rows".')
    names = [survey.inputs.names[place] for place in survey.columns.members]
    return _dendrogram(survey.columns.merges, names, "columns", "1 − |correlation|")


FIGURES = {
    figure.__name__: figure for figure in (scores, variance, loadings, evidence, clusters, rows, columns)
}
