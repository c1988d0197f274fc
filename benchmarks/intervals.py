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

LEVEL = 0.9


def saved_model(train, target, **keywords):
    with tempfile.TemporaryDirectory() as folder:
        fhat.compare(train, target, **keywords).model.save(path := Path(folder, "model.fhat"))
        return fhat.load(path)


def mapie_ends(train, test, target):
    inputs = pd.get_dummies(pd.concat([train, test]).drop(columns=target)).to_numpy(float)
    peer = CrossConformalRegressor(LGBMRegressor(verbose=-1, n_jobs=1), LEVEL, random_state=0)
    ends = peer.fit_conformalize(inputs[: len(train)], train[target]).predict_interval(inputs[len(train) :])[
        1
    ]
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


def cost_over_hindsight(seed):
    train, test = reference.split({"dataset": ["ISLR", "Default"], "target": "default", "drop": []}, seed)
    model, member = saved_model(train, "default", costs={"Yes": 10}), (test["default"] == "Yes").to_numpy()

    def cost(flagged):
        return np.mean(10 * (member & ~flagged) + (flagged & ~member))

    chances = model.predict_proba(test)[:, 1]
    return cost(model.predict(test) == "Yes") / min(cost(chances >= own) for own in chances[member])


def costs():
    """A test set holds about 80 defaults, so much of one split's ratio is luck."""
    ratios = [cost_over_hindsight(seed) for seed in range(10)]
    measured = f"{np.mean(ratios):.3f} on average (must 1.1), from {min(ratios):.2f} to {max(ratios):.2f}"
    verdict(
        "Default, 10 splits: cost over the best threshold's in hindsight", measured, np.mean(ratios) <= 1.1
    )


if __name__ == "__main__":
    warnings.simplefilter(
        "ignore", UserWarning
    )  # rows outside the training range, and LightGBM's column names
    for part in (intervals, costs):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
    finish()
