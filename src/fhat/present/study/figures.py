"""A comparison's figures, by name. Those of one model take its `Inspection`, and the others its findings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fhat.design.schema import Feature
from fhat.errors import InputError
from fhat.explain.effects import Effect, effect, effects_by
from fhat.explain.inspection import MOST_PAIRED, Inspection
from fhat.explain.interactions import interactions as pairs
from fhat.present.figures import effects as effect_figures
from fhat.present.figures import flexibility, marks, outcomes, theme
from fhat.present.figures.theme import Chart
from fhat.present.model import figures as model_figures
from fhat.present.study import rule_figure
from fhat.validation.findings import Findings
from fhat.validation.losses import TITLES

MOST_INPUTS, MOST_LEVELS, MOST_CLASSES = 15, 10, 6


def _span(points: list[dict[str, Any]], best: dict[str, Any], guessing: str) -> tuple[float, float]:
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
    return float(max(low - margin, 0)), float(high + margin)


def curves(findings: Findings, score: str | None = None) -> Chart:
    """`score` is "brier" or "error" for classes. The default is the one that the models were ranked by."""
    choices = ("brier", "error") if findings.classes else ("mse",)
    if (score := score or findings.ranked_by) not in choices:
        raise InputError(f'score cannot be "{score}" here. Use {" or ".join(choices)}.')
    points = findings.points()
    if score == "brier":
        points = [point | {"train": point["train_brier"], "cv": point["cv_brier"]} for point in points]
    best = next(point for point in points if point["best"])
    span = _span(points, best, findings.guessing.key)
    visible = {point["key"] for point in points if min(point["train"], point["cv"]) <= span[1]}
    points = [point for point in points if point["key"] in visible]
    return flexibility.error_curves(points, best, TITLES[score], span, share=score == "error")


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


def roc(looked: Inspection, threshold: float | None = None, positive: Any = None) -> Chart:
    position, counts = looked.positive(positive), looked.confusion(threshold, positive)
    curve, members = looked.roc(position), counts[position].sum()
    caught = counts[position, position]
    usual = ((counts[:, position].sum() - caught) / (counts.sum() - members), caught / members)
    return outcomes.roc(curve.false_alarms, curve.caught, usual, looked.replay.schema.target.levels[position])


def calibration(looked: Inspection, positive: Any = None) -> Chart:
    position = looked.positive(positive)
    bands = looked.calibration(position)
    name = looked.replay.schema.target.levels[position]
    return outcomes.calibration(bands["predicted"], bands["observed"], bands["low"], bands["high"], name)


def importance(looked: Inspection) -> Chart:
    shown = looked.importances.inputs[:MOST_INPUTS]
    chart = marks.intervals(
        [each.features[0] + f" +{len(each.features) - 1}" * (len(each.features) > 1) for each in shown],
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


def _shown(looked: Inspection, found: Effect, positive: Any) -> tuple[Any, np.ndarray, list[str], str]:
    """An effect cut down to what one figure can hold: its grid, its values, their series, and their title."""
    replay, target = looked.replay, looked.replay.schema.target
    grid: Any = rule_figure.drawn(found.feature, found.grid)
    values = found.values
    if found.feature.coded:
        counts = np.bincount(replay.problem.rows.codes[replay.schema.texts.index(found.feature)])[found.grid]
        kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        grid, values = [found.levels[place] for place in kept], values[kept]
    if not target.levels:
        return grid, values, [target.name], f"predicted {target.name}"
    if positive is None and len(target.levels) > 2:
        kept = np.sort(np.argsort(-np.bincount(replay.problem.rows.target), kind="stable")[:MOST_CLASSES])
        return grid, values[:, kept], [target.levels[place] for place in kept], "predicted chance"
    name = target.levels[position := looked.positive(positive)]
    return grid, values[:, [position]], [name], f'chance of "{name}"'


def _draw(
    feature: Feature, shown: tuple[Any, ...], share: bool, span: tuple[float, float] | None = None
) -> Chart:
    grid, values, series, title = shown
    return effect_figures.effect(feature.name, grid, values, series, title, share, span)


def effects(looked: Inspection, feature: str | None = None, positive: Any = None) -> Chart:
    """The default is the input that matters most."""
    found = effect(looked.replay, looked.feature(feature or looked.importances.inputs[0].features[0]))
    return _draw(found.feature, _shown(looked, found, positive), bool(looked.replay.schema.layout.classes))


def effect_panels(looked: Inspection, found: list[Effect], positive: Any = None) -> list[Chart]:
    """On one scale, so that a flat line looks flat."""
    shown = [_shown(looked, each, positive) for each in found]
    span = (min(float(each[1].min()) for each in shown), max(float(each[1].max()) for each in shown))
    share = bool(looked.replay.schema.layout.classes)
    return [_draw(each.feature, drawn, share, span) for each, drawn in zip(found, shown, strict=True)]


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
        pair = (
            sorted(pair, key=lambda group: (group in looked.groups_of(named)) == (feature is None))
            if named
            else pair
        )
    along, across = (sorted(group, key=lambda name: name not in named) for group in pair)
    if schema.layout.classes:
        positive = schema.target.levels[looked.positive(positive)]
    lines = {
        name: _shown(looked, own, positive) for name, own in effects_by(looked.replay, along, across).items()
    }
    grid, _, _, title = next(iter(lines.values()))
    values, series = (
        np.hstack([own[1] for own in lines.values()]),
        list(lines),
    )
    return effect_figures.effect(
        along[0], grid, values, series, title, bool(schema.layout.classes), legend=across[0]
    )


def learning(looked: Inspection) -> Chart:
    found, name = looked.learning, looked.loss_name
    return outcomes.learning(
        found.rows, found.train, found.held_out, found.margin, name, name == "error rate"
    )


def dial(looked: Inspection) -> Chart:
    return model_figures.dial(looked.replay.curve, looked.replay.value, looked.replay.loss)


def fit(looked: Inspection) -> Chart:
    if len(looked.features) not in (1, 2):
        raise InputError(
            f'The fit is drawn for one or two inputs, not {len(looked.features):,}. Try "effects".'
        )
    return rule_figure.rule(looked.replay) or effects(looked)


OF_ALL: dict[str, Callable[..., Chart]] = {"curves": curves, "models": models}
OF_ONE: dict[str, Callable[..., Chart]] = {
    "residuals": residuals,
    "confusion": confusion,
    "roc": roc,
    "calibration": calibration,
    "importance": importance,
    "effects": effects,
    "interactions": interactions,
    "learning": learning,
    "fit": fit,
    "dial": dial,
}
