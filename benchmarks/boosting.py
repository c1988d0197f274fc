"""Boosting beside LightGBM and CatBoost: time at no more than 2% above their test error, and memory."""

import sys
from functools import partial
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd

import fhat
from benchmarks import reference
from benchmarks.harness import best_time, finish, peak_memory, race, verdict
from fhat.numerics import threads

SLACK = 1.02
LIGHTGBM = {"verbose": -1, "num_threads": threads.count()}


def friedman(rows: int, columns: int = 20, seed: int = 0) -> pd.DataFrame:
    """Friedman's first problem: five inputs matter, two of them together, and the noise has variance 1."""
    random = np.random.default_rng(seed)
    x = random.random((columns, rows))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return pd.DataFrame(x.T, copy=False).add_prefix("x").assign(y=y + random.normal(size=rows))


def many_classes(rows: int, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    y = random.integers(20, size=rows)
    x = np.random.default_rng(99).normal(size=(20, 12))[y] + random.normal(size=(rows, 12))
    return pd.DataFrame(x).add_prefix("x").assign(y=pd.Categorical(np.char.add("c", y.astype(str))))


def mostly_levels(rows: int, seed: int = 0) -> pd.DataFrame:
    random, effects = np.random.default_rng(seed), np.random.default_rng(99).normal(size=(12, 2000))
    codes = [random.integers(size, size=rows) for size in (3, 5, 8, 12, 40, 200, 2000, 4, 6, 30, 100, 1000)]
    parts = [effects[place, own] for place, own in enumerate(codes[:7])]
    frame = pd.DataFrame({f"x{place}": np.char.add("l", own.astype(str)) for place, own in enumerate(codes)})
    return frame.astype("category").assign(y=sum(parts) + parts[1] * parts[2] + random.normal(size=rows))


def _error(predicted: np.ndarray, test: pd.DataFrame) -> float:
    if predicted.ndim == 2:
        return reference.brier(predicted, test.y.cat.categories, test.y)
    return float(np.mean((predicted - test.y) ** 2))


def _lightgbm(table: pd.DataFrame, trees: int) -> Any:
    objective, y = {"objective": "l2"}, table.y
    if isinstance(y.dtype, pd.CategoricalDtype):
        objective, y = {"objective": "multiclass", "num_class": len(y.cat.categories)}, y.cat.codes
    return lightgbm.train(LIGHTGBM | objective, lightgbm.Dataset(table.drop(columns="y"), y), trees)


def _no_worse(ours: float, theirs: float) -> bool:
    print(f"      test error: fhat {ours:.4g}, peer {theirs:.4g}")
    return ours <= SLACK * theirs


def fitting(name: str, table: pd.DataFrame, test: pd.DataFrame, trees: int, must: float = 1.0) -> None:
    def agree(ours: Any, theirs: Any) -> bool:
        answers = ours.answer(test)
        predicted = answers.predictions if answers.probabilities is None else answers.probabilities
        return _no_worse(_error(predicted, test), _error(theirs.predict(test.drop(columns="y")), test))

    ours = partial(fhat.fit, table, "y", "boosting", trees=trees)
    race(f"fit, {name}, {trees} trees", ours, {"LightGBM": partial(_lightgbm, table, trees)}, agree, must)


def score() -> None:
    """With every default, so the number of trees is chosen by cross-validation."""
    ratios = []
    for entry in reference.entries():
        (train, test), target = reference.split(entry), entry["target"]
        task: Any = "classification" if entry["classify"] else "regression"
        model = fhat.fit(train, target, "boosting", task=task)
        answers = model.answer(test)
        if answers.probabilities is None:
            error = float(np.mean((answers.predictions - test[target]) ** 2))
        else:
            error = reference.brier(answers.probabilities, model.classes, test[target])
        ratios.append(error / entry["catboost"])
        print(
            f"      {entry['dataset'][1]}: {ratios[-1]:.3f} of CatBoost's error, with {model.value:.0f} trees"
        )
    verdict(
        "score on the reference tables",
        f"{reference.score(ratios):.3f} (must 1 or less)",
        reference.score(ratios) <= 1,
    )


def curve() -> None:
    table = friedman(5000)
    rows = lightgbm.Dataset(table.drop(columns="y"), table.y, free_raw_data=False)
    race(
        "curve, 5,000 x 20, 10 folds, 500 trees",
        lambda: fhat.compare(table, "y", models={"boosting": range(25, 501, 25)}, folds=10),
        {
            "lightgbm.cv": lambda: lightgbm.cv(
                LIGHTGBM | {"metric": "l2"}, rows, 500, nfold=10, stratified=False
            )
        },
        lambda ours, theirs: _no_worse(ours.best.cv.estimate, min(theirs["valid l2-mean"])),
        must=4,
    )


def long() -> None:
    table = friedman(1_000_000)
    fitting("1,000,000 x 20", table, friedman(100_000, seed=1), 300, must=2)
    short, full = (
        best_time(partial(fhat.fit, own, "y", "boosting", trees=300), 1)[0]
        for own in (table[:100_000], table)
    )
    verdict("ten times the rows", f"{full / short:.1f} times the time (must 12 or less)", full <= 12 * short)


def predicting() -> None:
    table, test = friedman(100_000), friedman(1_000_000, seed=1)
    inputs = test.drop(columns="y")
    ours = fhat.fit(table, "y", "boosting", trees=300)
    theirs = catboost.CatBoostRegressor(300, verbose=0, allow_writing_files=False)
    theirs.fit(table.drop(columns="y"), table.y)
    race(
        "predictions, 1,000,000 rows, 300 trees",
        lambda: ours.answer(inputs).predictions,
        {"CatBoost": lambda: theirs.predict(inputs)},
        lambda first, second: _no_worse(_error(first, test), _error(second, test)),
    )


def memory() -> None:
    """What a fit adds to a process that holds the table and has fitted a small one, so has loaded its code."""
    start = """
from benchmarks.boosting import friedman, lightgbm, fhat, LIGHTGBM
from fhat.estimators import BoostingRegressor
fit = lambda table, x, y: {}
for rows in 500, 1_000_000:
    table = friedman(rows)
    given = table, table.iloc[:, :-1].to_numpy(), table.y.to_numpy()
    open("/proc/self/clear_refs", "w").write("5")
    before = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmRSS")][0]
    fit(*given)
print(before)
"""
    fits = {
        "LightGBM": "lightgbm.train(LIGHTGBM, lightgbm.Dataset(x, y), 30)",
        "BoostingRegressor": "BoostingRegressor(trees=30).fit(x, y)",
        "fhat.fit": "fhat.fit(table, 'y', 'boosting', trees=30)",
    }
    peaks = {name: peak_memory(start.format(fit)) for name, fit in fits.items()}
    added = {name: peak - int(before) / 1024 for name, (before, peak) in peaks.items()}
    theirs = added.pop("LightGBM")
    for name, ours in added.items():
        verdict(
            f"memory, 1,000,000 x 20, {name}",
            f"fhat {ours:.0f} MB | LightGBM {theirs:.0f} MB",
            ours <= theirs,
        )


def shapes() -> None:
    fitting("20 classes, 10,000 x 12", many_classes(10_000), many_classes(10_000, 1), 200)
    fitting("12 text columns, 50,000 rows", mostly_levels(50_000), mostly_levels(50_000, 1), 200)
    fitting("300 x 1,000", friedman(300, 1000), friedman(2000, 1000, 1), 200)
    fitting("100 x 10", friedman(100, 10), friedman(2000, 10, 1), 200)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (score, curve, long, predicting, memory, shapes)}
    for asked in sys.argv[1:] or parts:
        parts[asked]()
    finish()
