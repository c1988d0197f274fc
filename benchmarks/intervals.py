"""Prediction intervals beside MAPIE's on the reference tables, and what a rule from costs loses to hindsight.

python -m benchmarks.intervals [intervals] [costs]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mapie.regression import CrossConformalRegressor

import fhat
from benchmarks import reference
from benchmarks.harness import finish, verdict

LEVEL, COST = 0.9, 10
DEFAULT = {"dataset": ["ISLR", "Default"], "target": "default", "drop": []}


def saved_model(train, target, **keywords):
    with tempfile.TemporaryDirectory() as folder:
        fhat.compare(train, target, **keywords).model.save(path := Path(folder, "model.fhat"))
        return fhat.load(path)


def mapie_ends(train, test, target):
    inputs = pd.get_dummies(pd.concat([train, test]).drop(columns=target)).to_numpy(float)
    peer = CrossConformalRegressor(LGBMRegressor(verbose=-1, n_jobs=1), LEVEL, random_state=0)
    peer.fit_conformalize(inputs[: len(train)], train[target])
    _, ends = peer.predict_interval(inputs[len(train) :])
    return ends[:, 0, 0], ends[:, 1, 0]


def intervals():
    held, fifths, ratios = [], [], []
    for entry in reference.entries():
        if entry["classify"]:
            continue
        (train, test), target = reference.split(entry), entry["target"]
        ends, truth = saved_model(train, target).intervals(test, level=LEVEL), test[target].to_numpy()
        middle, low, high = ends[["prediction", "prediction_low", "prediction_high"]].to_numpy().T
        held.append(inside := (low <= truth) & (truth <= high))
        worst = min(inside[part].mean() for part in np.array_split(np.argsort(middle), 5))
        fifths += [worst] * (len(test) >= 1000)
        # MAPIE's intervals, stretched about their middles until they hold as many test rows as fhat's.
        their_low, their_high = mapie_ends(train, test, target)
        reach = np.abs(2 * truth - their_low - their_high) / (their_high - their_low)
        plain = np.mean(high - low) / np.mean(their_high - their_low)
        ratios.append((plain / np.sort(reach)[inside.sum() - 1], plain))
        print(
            f"      {entry['dataset'][1]:11} {len(test):5,} rows | holds {inside.mean():.1%}, worst fifth {worst:.1%}"
            f" | MAPIE {np.mean(reach <= 1):.1%} | width ratio {plain:.2f}, at equal coverage {ratios[-1][0]:.2f}",
            flush=True,
        )
    pooled, (matched, plain) = np.concatenate(held).mean(), np.mean(ratios, axis=0)
    verdict("90% intervals, pooled", f"hold {pooled:.1%} (must 87% to 94%)", 0.87 <= pooled <= 0.94)
    verdict("the worst fifth with 200 rows", f"holds {min(fifths):.1%} (must 83%)", min(fifths) >= 0.83)
    verdict(
        "mean width over MAPIE's",
        f"{matched:.3f} at equal coverage (must 0.9), {plain:.3f} at 90%",
        matched <= 0.9,
    )


def over_hindsight(member, chances, flagged):
    """The cost of these flags, over that of the best threshold on the chances."""
    order = np.argsort(-chances)
    by_threshold = COST * (member.sum() - np.cumsum(member[order])) + np.cumsum(~member[order])
    return np.sum(COST * (member & ~flagged) + (flagged & ~member)) / by_threshold.min()


def saved_models_ratio(seed):
    train, test = reference.split(DEFAULT, seed)
    model, member = saved_model(train, "default", costs={"Yes": COST}), (test["default"] == "Yes").to_numpy()
    return over_hindsight(member, model.predict_proba(test)[:, 1], model.predict(test) == "Yes")


def true_chances_ratios():
    """With the test rows' defaults drawn from known chances, which no model can improve on."""
    train, test = reference.split(DEFAULT)
    chances = fhat.fit(pd.concat([train, test]), "default").predict_proba(test)[:, 1]
    draws = np.random.default_rng(0).random((1000, len(test))) < chances
    return np.array([over_hindsight(member, chances, chances > 1 / (1 + COST)) for member in draws])


def costs():
    """A test set holds about 80 defaults, so on any one split the best threshold in hindsight is itself lucky."""
    ratios, ideal = np.array([saved_models_ratio(seed) for seed in range(30)]), true_chances_ratios()
    for name, own in ("the saved model", ratios), ("the true chances", ideal):
        print(
            f"      {name}: {own.mean():.3f} on average, and over 1.1 in {np.mean(own > 1.1):.0%} of test sets"
        )
    measured = f"{ratios.mean():.3f} on average (must 1.1), from {ratios.min():.2f} to {ratios.max():.2f}"
    verdict("Default, 30 splits: cost over the best threshold's in hindsight", measured, ratios.mean() <= 1.1)


if __name__ == "__main__":
    # About rows outside the training range, and LightGBM's column names.
    warnings.simplefilter("ignore", UserWarning)
    for part in (intervals, costs):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
    finish()
