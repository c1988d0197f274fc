"""The answers about one compared model, as the columns of the frames that a `Study` returns."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.api.keywords import names
from fhat.errors import InputError, check_count, listing
from fhat.explain.effects import effect
from fhat.explain.importance import importances
from fhat.explain.inspection import Inspection
from fhat.explain.interactions import interactions
from fhat.explain.replay import Replay
from fhat.validation.selection import Standing

if TYPE_CHECKING:
    from fhat.api.study import Study

Columns = dict[str, Any]
MOST_REPEATS, MOST_NAMED = 1000, 50


def inspection(study: "Study", standing: Standing) -> Inspection:
    if study.problem is None or study.plan is None:
        raise InputError(
            "This needs the rows in memory, and these are on a cluster. Compare a sample of them."
        )
    replay = Replay(
        study.problem,
        study.plan,
        study.curve(standing),
        np.nan if standing.value is None else standing.value,
        study.ranked_by,
        study.setup.seed,
        study.model.fitted.path if standing is study.used else None,
    )
    return Inspection(replay, study.decision)


def _chances(looked: Inspection, values: np.ndarray) -> Columns:
    levels = looked.replay.schema.target.levels
    return {f"p_{level}": values[:, place] for place, level in enumerate(levels)}


def predictions(looked: Inspection) -> Columns:
    held, target = looked.replay.out_of_fold, looked.replay.schema.target
    order = np.argsort(held.positions)
    rows, truth, values = held.positions[order], held.truth[order], held.values[order]
    if not target.levels:
        return {"row": rows, "truth": truth, "prediction": values[:, 0]}
    picked = target.classes[looked.choice[order]]
    return {"row": rows, "truth": target.classes[truth], "prediction": picked, **_chances(looked, values)}


def importance(looked: Inspection, features: Iterable[str] | None, repeats: int | None) -> Columns:
    if repeats is not None:
        check_count("repeats", repeats, 1, MOST_REPEATS)
    asked = {looked.feature(name) for name in names(features)} or set(looked.features)
    groups = [group for group in looked.groups if asked.intersection(group)]
    usual = groups == looked.groups and repeats is None
    found = (looked.importances if usual else importances(looked.replay, groups, repeats)).inputs
    lines = [(name, each) for each in found for name in each.features if name in asked]
    fields = {"importance": "rise", "low": "low", "high": "high", "clear": "clear"}
    return {
        "feature": [name for name, _ in lines],
        **{column: [getattr(each, field) for _, each in lines] for column, field in fields.items()},
        "group": [listing(each.features) for _, each in lines],
    }


def pairs(looked: Inspection, features: Iterable[str] | None) -> Columns:
    if len(groups := looked.groups_of(names(features))) > MOST_NAMED:
        raise InputError(f"Interactions are measured among at most {MOST_NAMED} inputs. Name fewer.")
    found = interactions(looked.replay, groups) if groups else looked.interactions
    return {
        "first": [listing(each.first) for each in found],
        "second": [listing(each.second) for each in found],
        "strength": np.array([each.strength for each in found]),
        "share": np.array([each.share for each in found]),
    }


def effects(looked: Inspection, feature: str) -> Columns:
    found = effect(looked.replay, looked.feature(feature))
    grid: Any = found.levels if found.feature.coded else found.grid
    if found.feature.kind == "date":
        grid = (grid * 86_400_000).round().astype("datetime64[ms]")
    return {"value": grid, **(_chances(looked, found.values) or {"prediction": found.values[:, 0]})}


def confusion(looked: Inspection, threshold: float | None, positive: Any) -> Columns:
    counts, target = looked.confusion(threshold, positive), looked.replay.schema.target
    first = "truth"
    while first in target.levels:
        first += "_"
    return {first: target.classes, **dict(zip(target.levels, counts.T, strict=True))}


def roc(looked: Inspection, positive: Any) -> Columns:
    curve = looked.roc(looked.positive(positive))
    return {
        "threshold": curve.thresholds,
        "true_positive_rate": curve.caught,
        "false_positive_rate": curve.false_alarms,
    }


def calibration(looked: Inspection, positive: Any) -> Columns:
    return looked.calibration(looked.positive(positive))


def learning_curve(looked: Inspection) -> Columns:
    found = looked.learning
    low, high = np.maximum(found.held_out - found.margin, 0), found.held_out + found.margin
    return {
        "rows": found.rows,
        "value": [None if np.isnan(value) else float(value) for value in found.values],
        "train": found.train,
        "cv": found.held_out,
        "low": low,
        "high": high,
    }
