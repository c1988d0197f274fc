"""Error against flexibility: training error keeps falling, while error on new rows turns back up."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np

from fhat.present.figures import theme
from fhat.present.figures.marks import banded_lines, measure, round_values
from fhat.present.figures.theme import Chart, source
from fhat.present.gaps import Records, records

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


def _datasets(rows: Sequence[Row], best: Row, most: float) -> dict[str, Records]:
    counted, apart = (
        [row for row in rows if row["df"] is not None],
        [row for row in rows if row["df"] is None],
    )
    models, df = [row["key"] for row in counted], [max(row["df"], 1.0) for row in counted]
    train, held_out = (
        records(model=models, df=df, error=[row[field] for row in counted], rows=[name] * len(counted))
        for field, name in (("train", TRAINING), ("cv", HELD_OUT))
    )
    step = max(most, 10) ** 0.07  # to the right of the curves, evenly on the log scale
    places = {row["key"]: most * step ** (turn + 2) for turn, row in enumerate(apart)}
    return {
        "curves": train + held_out,
        "singles": [point for point in held_out if models.count(point["model"]) == 1],
        "apart": records(model=list(places), df=list(places.values()), error=[row["cv"] for row in apart]),
        "edge": [{"df": most * step, "words": "no df"}] if apart else [],
        "best": [{"df": places.get(best["key"]) or max(best["df"], 1.0), "error": best["cv"]}],
    }


def error_curves(rows: Sequence[Row], best: Row, error: str, span: tuple[float, float], share: bool) -> Chart:
    """One line a model, with `best` ringed. A model with no df is a diamond at its lowest error, set apart.

    Each row has key, model, df, train and cv. `span` fixes the error axis.
    """
    rows = _leading(rows, best)
    models, most = {row["key"]: row["model"] for row in rows}, max(1.0, *(row["df"] or 1.0 for row in rows))
    ticks = [step * 10**power for power in range(8) for step in (1, 3)]
    x = alt.X(
        "df:Q",
        title="flexibility (degrees of freedom, df)",
        scale=alt.Scale(type="log", nice=False, padding=12),
        axis=alt.Axis(values=[tick for tick in ticks if tick <= most], format=",.0f"),
    )
    y = measure(alt.Y, "error", error, share, domain=list(span), nice=False)
    colour = alt.Color(
        "model:N",
        scale=alt.Scale(domain=list(models), range=[*map(theme.model_colour, models.values())]),
        legend=alt.Legend(title=None, columns=5 if len(models) <= 5 else 4, symbolType="circle"),
    )
    lines = source("curves").mark_line(clip=True, strokeJoin="round")
    layers = [
        lines.encode(
            x=x,
            y=y,
            color=colour,
            strokeDash=alt.StrokeDash(
                "rows:N",
                scale=alt.Scale(domain=[HELD_OUT, TRAINING], range=[theme.SOLID, theme.DASHED]),
                legend=alt.Legend(title=None, orient="bottom", symbolStrokeColor=theme.GREY, symbolSize=400),
            ),
            strokeWidth=alt.when(alt.datum.rows == TRAINING).then(alt.value(1.1)).otherwise(alt.value(2.2)),
        ),
        source("singles").mark_circle(size=70, opacity=1, clip=True).encode(x=x, y=y, color=colour),
        source("edge").mark_rule(color=theme.GREY).encode(x=x),
        source("edge")
        .mark_text(align="left", baseline="top", dx=4, color=theme.GREY)
        .encode(x=x, y=alt.value(2), text="words:N"),
        source("apart")
        .mark_point(shape="diamond", filled=True, size=130, opacity=1, clip=True)
        .encode(x=x, y=y, color=colour),
        theme.ring("best").encode(x=x, y=y),
    ]
    return theme.finish(layers, _datasets(rows, best, most), height=360)


def dial_curve(
    dial: str,
    values: np.ndarray,
    train: np.ndarray | None,
    held_out: np.ndarray,
    chosen: float,
    error: str,
    share: bool,
    whole: bool,
) -> Chart:
    """One model's errors along its own dial, stiffest first, with the `chosen` value ringed."""
    positive = values[values > 0]
    x = measure(alt.X, "x", dial, room=60, nice=False, padding=12)
    if len(positive) and values.max() > 20 * positive.min():
        at_zero = len(positive) < len(values)
        scale = {"type": "symlog", "constant": float(positive.min()) / 10} if at_zero else {"type": "log"}
        x = measure(alt.X, "x", dial, room=60, nice=False, padding=12, **scale)
        x = x.axis(values=[0] * at_zero + round_values(values), format=",.6~g")
    elif whole:
        x = x.axis(tickMinStep=1, format=",d")
    # One wild setting must not flatten the rest.
    best = float(held_out[np.argmin(np.abs(values - chosen))])
    curves = {HELD_OUT: held_out} | ({} if train is None else {TRAINING: train})
    low, high = (
        np.nanmin([*curves.values()]),
        min(np.nanmax([*curves.values()]), np.fmax(held_out[0], 3 * best)),
    )
    margin = 0.05 * (high - low or high or 1.0)
    y = measure(
        alt.Y, "y", error, share, domain=[float(max(low - margin, 0)), float(high + margin)], nice=False
    )
    _, *layers = banded_lines(
        x, y, dict(zip(curves, (theme.BLUE, theme.ORANGE), strict=False)), len(values) <= 40
    )
    for layer in layers:
        layer.mark.clip = True
    lines = [
        row for name, own in curves.items() for row in records(x=values, y=own, series=[name] * len(own))
    ]
    datasets = {"lines": lines, "chosen": [{"x": float(chosen), "y": best}]}
    return theme.finish([*layers, theme.ring("chosen").encode(x=x, y=y)], datasets)
