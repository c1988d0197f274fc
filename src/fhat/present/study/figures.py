"""A comparison's figures, by name. Those of one model take its `Inspection`, and the others its findings."""

from collections.abc import Callable
from typing import Any

import altair as alt
import numpy as np

from fhat.errors import InputError
from fhat.explain.effects import Effect, effect, effects_by
from fhat.explain.inspection import MOST_PAIRED, Inspection
from fhat.explain.interactions import interactions as pairs
from fhat.models.protocol.drawings import Lines
from fhat.present.figures import effects as effect_figures
from fhat.present.figures import marks, outcomes, theme
from fhat.present.figures.theme import Chart, layer
from fhat.present.model import figures as model_figures
from fhat.present.records import records
from fhat.present.study import rule_figure
from fhat.present.study.flexibility import curves
from fhat.validation.findings import Findings

MOST_INPUTS, MOST_LEVELS, MOST_CLASSES = 15, 10, 6


def models(findings: Findings) -> Chart:
    """Regression is shown as RMSE, which is in the target's units. A wild interval is cut at the edge."""
    errors = [each.cv if findings.classes else each.cv.root() for each in findings.standings]
    names = [standing.key for standing in findings.standings]
    guess = errors[names.index(findings.guessing.key)]
    estimates, lows, highs = np.array([(each.estimate, each.low, each.high) for each in errors]).T
    edge = 1.0 if findings.classes else 2 * guess.high
    return marks.intervals(
        names,
        np.where(estimates <= edge, estimates, np.nan),
        np.minimum(lows, edge),
        np.minimum(highs, edge),
        "cross-validated error rate" if findings.classes else "cross-validated RMSE",
        [theme.model_colour(standing.model) for standing in findings.standings],
        guess.estimate,
        bool(findings.classes),
    )


def residuals(looked: Inspection) -> Chart:
    target = looked.replay.schema.target
    if target.levels:
        raise InputError(f'"{target.name}" holds classes, so it has no residuals. Try "confusion".')
    held = looked.replay.out_of_fold
    return outcomes.residuals(held.values[:, 0], held.truth, target.name)


def confusion(looked: Inspection, threshold: float | None = None, positive: Any = None) -> Chart:
    return outcomes.confusion(looked.confusion(threshold, positive), looked.replay.schema.target.levels)


def _square(across: str, up: str) -> tuple[alt.X, alt.Y, alt.Chart]:
    """Two axes from 0 to 100%, and their diagonal."""
    x = marks.measure(alt.X, "x", across, True, domain=[0, 1])
    y = marks.measure(alt.Y, "y", up, True, domain=[0, 1])
    ends = records(x=[0, 1], y=[0, 1])
    return (
        x,
        y,
        layer("diagonal", "line", ends, color=theme.GREY, strokeDash=[2, 2], strokeWidth=1).encode(x, y),
    )


def roc(looked: Inspection, threshold: float | None = None, positive: Any = None) -> Chart:
    """With a ring at the threshold in use."""
    position, counts = looked.positive(positive), looked.confusion(threshold, positive)
    curve, name = looked.roc(positive), looked.replay.schema.target.levels[position]
    caught, members = counts[position, position], counts[position].sum()
    used = records(x=[(counts[:, position].sum() - caught) / (counts.sum() - members)], y=[caught / members])
    x, y, diagonal = _square("false alarms: other rows flagged", f'caught: "{name}" rows flagged')
    rows = records(x=curve.false_alarms, y=curve.caught, step=range(len(curve.caught)))
    line = layer("curve", "line", rows, color=theme.BLUE, strokeWidth=2.2).encode(x, y, order="step:Q")
    return theme.finish([diagonal, line, theme.ring(used).encode(x, y)])


def calibration(looked: Inspection, positive: Any = None) -> Chart:
    position = looked.positive(positive)
    bands, name = looked.calibration(positive), looked.replay.schema.target.levels[position]
    x, y, diagonal = _square(f'predicted chance of "{name}"', f'share that were "{name}"')
    rows = records(x=bands["predicted"], y=bands["observed"], low=bands["low"], high=bands["high"])
    reach = layer("bands", "rule", rows, color=theme.BLUE, strokeWidth=1.5).encode(x, y="low:Q", y2="high:Q")
    dots = layer("bands", "circle", color=theme.BLUE, size=60, opacity=1).encode(x, y)
    return theme.finish([diagonal, reach, dots])


def importance(looked: Inspection) -> Chart:
    shown = looked.importances.inputs[:MOST_INPUTS]
    chart = marks.intervals(
        [f"{first} +{len(rest)}" if rest else first for first, *rest in (each.features for each in shown)],
        [each.rise for each in shown],
        [each.low for each in shown],
        [each.high for each in shown],
        f"rise in {looked.loss_name}",
        [theme.BLUE if each.clear else theme.GREY for each in shown],
        0.0,
        looked.loss_name == "error rate",
    )
    if shown[0].high >= 1e5:  # squared units run to labels too long for the axis
        chart.config["axisQuantitative"]["format"] = "~s"
    return chart


def commonest(looked: Inspection, found: Effect) -> np.ndarray:
    """Where an effect's commonest levels lie in its grid. They are as many as a figure holds."""
    codes = looked.replay.problem.rows.codes[looked.replay.schema.texts.index(found.feature)]
    return np.argsort(-np.bincount(codes)[found.grid], kind="stable")[:MOST_LEVELS]


def _shown(looked: Inspection, found: Effect, positive: Any) -> Lines:
    """An effect cut down to what one figure can hold."""
    replay, target, name = looked.replay, looked.replay.schema.target, found.feature.name
    grid: Any = rule_figure.drawn(found.feature, found.grid)
    values = found.values
    if found.feature.coded:
        kept = np.sort(commonest(looked, found))
        grid, values = [found.levels[place] for place in kept], values[kept]
    if not target.levels:
        return Lines(name, f"predicted {target.name}", grid, values)
    if positive is None and len(target.levels) > 2:
        kept = np.sort(np.argsort(-np.bincount(replay.problem.rows.target), kind="stable")[:MOST_CLASSES])
        return Lines(name, "predicted chance", grid, values[:, kept], [target.levels[at] for at in kept])
    position = looked.positive(positive)
    return Lines(name, f'chance of "{target.levels[position]}"', grid, values[:, [position]])


def effects(looked: Inspection, feature: str | None = None, positive: Any = None) -> Chart:
    """The default is the input that matters most."""
    found = effect(looked.replay, looked.feature(feature or looked.importances.inputs[0].features[0]))
    return effect_figures.effect(_shown(looked, found, positive), bool(looked.replay.schema.layout.classes))


def effect_panels(looked: Inspection, found: list[Effect], positive: Any = None) -> list[Chart]:
    shown = [_shown(looked, each, positive) for each in found]
    return effect_figures.panels(shown, bool(looked.replay.schema.layout.classes))


def interactions(
    looked: Inspection, feature: str | None = None, by: str | None = None, positive: Any = None
) -> Chart:
    """The effect of `feature`, with a line for each of a few values of `by`. The default is the strongest pair."""
    named = [looked.feature(name) for name in (feature, by) if name is not None]
    pair, schema = looked.groups_of(named), looked.replay.schema
    if len(pair) < len(named) or len(looked.groups) < 2:
        raise InputError("An interaction takes two inputs that are not nearly collinear.")
    if len(pair) < 2:
        leaders = [each.features for each in looked.importances.inputs[:MOST_PAIRED]]
        found = pairs(looked.replay, list(dict.fromkeys(pair + leaders))) if pair else looked.interactions
        best = next(
            (own.first, own.second) for own in found if not pair or pair[0] in (own.first, own.second)
        )
        # A number runs along the axis, unless the user said otherwise.
        pair = sorted(best, key=lambda group: schema.kinds[group[0]] in ("text", "boolean"))
        if named:
            pair.sort(key=lambda group: (group in looked.groups_of(named)) == (feature is None))
    along, across = (sorted(group, key=lambda name: name not in named) for group in pair)
    if schema.layout.classes:
        positive = schema.target.levels[looked.positive(positive)]
    each = effects_by(looked.replay, along, across)
    shown = [_shown(looked, own, positive) for own in each.values()]
    lines = Lines(along[0], shown[0].up, shown[0].at, np.hstack([own.values for own in shown]), list(each))
    return effect_figures.effect(lines, bool(schema.layout.classes), legend=across[0])


def learning(looked: Inspection) -> Chart:
    """Error against the number of training rows."""
    found, name = looked.learning, looked.loss_name
    x = marks.measure(alt.X, "x", "training rows", type="log", nice=False, padding=12)
    x = x.axis(values=[int(count) for count in found.rows], format=",d")
    low, high = np.maximum(found.held_out - found.margin, 0), found.held_out + found.margin
    series = {
        "held-out rows": (theme.BLUE, records(x=found.rows, y=found.held_out, low=low, high=high)),
        "training rows": (theme.ORANGE, records(x=found.rows, y=found.train)),
    }
    return marks.lines(x, marks.measure(alt.Y, "y", name, name == "error rate"), series, [])


def dial(looked: Inspection) -> Chart:
    return model_figures.dial(looked.replay.curve, looked.replay.value, looked.replay.loss)


def fit(looked: Inspection) -> Chart:
    if (count := len(looked.features)) not in (1, 2):
        raise InputError(f'The fit is drawn for one or two inputs, not {count:,}. Try "effects".')
    return rule_figure.rule(looked.replay) if rule_figure.can_draw(looked.replay) else effects(looked)


OF_ALL: dict[str, Callable[..., Chart]] = {"curves": curves, "models": models}
_OF_ONE = residuals, confusion, roc, calibration, importance, effects, interactions, learning, fit, dial
OF_ONE: dict[str, Callable[..., Chart]] = {figure.__name__: figure for figure in _OF_ONE}
