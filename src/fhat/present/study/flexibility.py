"""Error against flexibility: training error keeps falling, while error on new rows turns back up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.errors import InputError
from fhat.present.figures import theme
from fhat.present.figures.marks import measure
from fhat.present.figures.theme import Chart, layer
from fhat.validation.findings import Findings
from fhat.validation.losses import TITLES

Row = Mapping[str, Any]
TRAINING, HELD_OUT = "training", "cross-validation"
MOST_CURVES = 6


def _leading(rows: Sequence[Row], best: Row) -> list[Row]:
    """One contender of each model: the best few curves, and the lowest point of each model that has no df."""
    lowest: dict[str, Row] = {}
    for row in (best, *sorted(rows, key=lambda row: np.nan_to_num(row["cv"], nan=np.inf))):
        lowest.setdefault(row["model"], row)
    curves = [row["key"] for row in lowest.values() if row["df"] is not None][:MOST_CURVES]
    return [
        row for row in rows if row["key"] in curves or (row["df"] is None and row is lowest[row["model"]])
    ]


def _span(points: Sequence[Row], best: Row, guessing: str) -> list[float]:
    """Close around the winner, where the contest is decided. One wild setting must not flatten the rest."""
    lowest: dict[str, float] = {}
    for point in points:
        lowest[point["key"]] = float(np.fmin(point["cv"], lowest.get(point["key"], np.inf)))
    score, guess = best["cv"], lowest[guessing]
    reach = max(np.clip(guess - score, 0.25 * score, 1.5 * score), np.median(list(lowest.values())) - score)
    reach = 1.15 * min(reach, 2 * guess) or guess or 1.0
    errors = np.array([[point["train"], point["cv"]] for point in points])
    low, high = max(np.nanmin(errors), score - reach), min(np.nanmax(errors), score + reach)
    margin = 0.05 * (high - low or reach)
    return [float(max(low - margin, 0)), float(high + margin)]


def _chart(rows: Sequence[Row], best: Row, y: alt.Y) -> Chart:
    most = max(1.0, *(row["df"] or 1.0 for row in rows))
    step = max(most, 10) ** 0.07  # models with no df go to the right of the curves, evenly on the log scale
    apart = [row["key"] for row in rows if row["df"] is None]

    def point(row: Row, kind: str = HELD_OUT) -> dict[str, Any]:
        df = most * step ** (apart.index(row["key"]) + 2) if row["df"] is None else max(row["df"], 1.0)
        error = row["cv" if kind == HELD_OUT else "train"]
        return {"series": row["key"], "df": df, "error": error if np.isfinite(error) else None, "rows": kind}

    counted, sizes = [row for row in rows if row["df"] is not None], Counter(row["key"] for row in rows)
    ticks = [tick for power in range(8) for tick in (10**power, 3 * 10**power) if tick <= most]
    title, scale = "flexibility (degrees of freedom, df)", {"type": "log", "nice": False, "padding": 12}
    x = alt.X("df:Q", title=title, scale=scale, axis={"values": ticks, "format": ",.0f"})
    colours = {row["key"]: theme.model_colour(row["model"]) for row in rows}
    colour = theme.keyed(alt.Color, colours, columns=5 if len(colours) <= 5 else 4, symbolType="circle")
    dashes = {HELD_OUT: theme.SOLID, TRAINING: theme.DASHED}
    dash = theme.keyed(
        alt.StrokeDash, dashes, "rows", orient="bottom", symbolStrokeColor=theme.GREY, symbolSize=400
    )
    width = {"condition": {"test": f"datum.rows === '{TRAINING}'", "value": 1.1}, "value": 2.2}
    lines = [point(row, kind) for kind in (TRAINING, HELD_OUT) for row in counted]
    singles = [point(row) for row in counted if sizes[row["key"]] == 1]
    diamonds = [point(row) for row in rows if row["df"] is None]
    edge = [{"df": most * step}] if apart else []
    solid = {"filled": True, "opacity": 1, "clip": True}
    layers = [
        layer("curves", "line", lines, clip=True, strokeJoin="round").encode(
            x, y, colour, dash, strokeWidth=width
        ),
        layer("singles", "point", singles, size=70, **solid).encode(x, y, colour),
        layer("edge", "rule", edge, color=theme.GREY).encode(x),
        layer("edge", "text", text="no df", align="left", baseline="top", dx=4, y=2, color=theme.GREY).encode(
            x
        ),
        layer("apart", "point", diamonds, shape="diamond", size=130, **solid).encode(x, y, colour),
        theme.ring([point(best)]).encode(x, y),
    ]
    return theme.finish(layers, height=360)


def curves(findings: Findings, score: str | None = None) -> Chart:
    """One line a model, with the winner ringed. A model with no df is a diamond at its lowest error, set apart.

    `score` is "brier" or "error" for classes. The default is the one that the models were ranked by.
    """
    choices = ("brier", "error") if findings.classes else ("mse",)
    if (score := score or findings.ranked_by) not in choices:
        raise InputError(f'score cannot be "{score}" here. Use {" or ".join(choices)}.')
    points = findings.points()
    if score == "brier":
        points = [point | {"train": point["train_brier"], "cv": point["cv_brier"]} for point in points]
    best = next(point for point in points if point["best"])
    span = _span(points, best, findings.guessing.key)
    visible = {point["key"] for point in points if min(point["train"], point["cv"]) <= span[1]}
    y = measure(alt.Y, "error", TITLES[score], score == "error", domain=span, nice=False)
    return _chart(_leading([point for point in points if point["key"] in visible], best), best, y)
