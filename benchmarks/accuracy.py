"""The default comparison beside one default CatBoost fit: test error and time, on 24 real tables and two long ones.

    python -m benchmarks.accuracy [--tables] [--choices] [--long ROWS ...] [--models A,B] [--effort normal] [--seed 7]

The score is the geometric mean of fhat's test error over CatBoost's. Errors are MSE, or the Brier score. Each tool
gets the same training rows as a pandas frame, and both cores. With --models, CatBoost's errors are the listed ones.
"""

import argparse
import time

import numpy as np
import pandas as pd

import fhat
from benchmarks import reference
from benchmarks.harness import finish, verdict


def timed(work):
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def ours(train, test, target, classify, **keywords):
    """Test error, seconds, and the winner."""
    task = "classification" if classify else "regression"
    study, seconds = timed(lambda: fhat.compare(train, target, task=task, **keywords))
    answers = study.model.answer(test)
    if classify:
        return (
            reference.brier(answers.probabilities, study.model.classes, test[target]),
            seconds,
            study.used.key,
        )
    return float(np.mean((answers.predictions - test[target]) ** 2)), seconds, study.used.key


def catboost(train, test, target, classify):
    from catboost import CatBoostClassifier, CatBoostRegressor

    text = [name for name in train.drop(columns=target) if not pd.api.types.is_numeric_dtype(train[name])]
    old, new = (
        own.drop(columns=target).assign(
            **{name: own[name].astype(object).fillna("NA").astype(str) for name in text}
        )
        for own in (train, test)
    )
    model = (CatBoostClassifier if classify else CatBoostRegressor)(
        verbose=0, allow_writing_files=False, cat_features=text
    )
    _, seconds = timed(lambda: model.fit(old, train[target].astype(str) if classify else train[target]))
    if classify:
        return reference.brier(model.predict_proba(new), model.classes_, test[target]), seconds
    return float(np.mean((model.predict(new) - test[target]) ** 2)), seconds


def real_tables(seed, models, effort):
    ratios, speeds, times = [], [], []
    for entry in reference.entries():
        given = (*reference.split(entry, seed), entry["target"], entry["classify"])
        error, seconds, winner = ours(*given, models=models, effort=effort)
        listed = models is not None and seed == reference.FIXED_SPLIT
        theirs, their_seconds = (entry["catboost"], np.nan) if listed else catboost(*given)
        ratios.append(error / theirs), speeds.append(their_seconds / seconds), times.append(seconds)
        print(
            f"     {entry['dataset'][1]:12} fhat {error:11.5g} {seconds:5.2f} s | CatBoost {theirs:11.5g} "
            f"{their_seconds:5.2f} s | {ratios[-1]:.3f} | {winner}",
            flush=True,
        )
    score, must = reference.score(ratios), 0.94 if models is None else np.inf
    spent = f"{np.exp(np.log(times).mean()):.2f} s a table, {max(times):.2f} s at most"
    verdict(
        f"score, {','.join(models or ['all models'])}",
        f"{score:.3f} (must {must:g}) | {spent}",
        score <= must,
    )
    if models is None:
        speed = np.exp(np.log(speeds).mean())
        verdict("worst table", f"{max(ratios):.3f} (must 1.25)", max(ratios) <= 1.25)
        verdict("time, 24 tables", f"{speed:.2f}x CatBoost (must 0.5x)", speed >= 0.5)


def simulated(rows, seed):
    """20 columns, of which 8 matter, through curves, products and a jump."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((20, rows))
    signal = x[0] + np.sin(2 * x[1]) + x[2] * x[3] + np.abs(x[4] - x[5]) + (x[6] > 0.5) * x[7]
    return pd.DataFrame(x.T).add_prefix("x").assign(y=signal + random.standard_normal(rows))


def long_table(rows):
    given = simulated(rows, 0), simulated(50_000, 1), "y", False
    (error, seconds, winner), (theirs, their_seconds) = ours(*given), catboost(*given)
    measured = (
        f"fhat {seconds:.1f} s, MSE {error:.4f} ({winner}) | CatBoost {their_seconds:.1f} s, MSE {theirs:.4f} | "
        f"{their_seconds / seconds:.2f}x (must 0.33x)"
    )
    verdict(f"compare, {rows:,} x 20", measured, their_seconds / seconds >= 0.33 and error <= 1.02 * theirs)


def choices(tables=100):
    """What the answer says of pure noise, and which model wins where the truth is a plane."""
    modest, readable = [], []
    for seed in range(tables):
        random = np.random.default_rng(seed)
        rows, columns = random.choice([60, 200, 600]), random.integers(2, 9)
        x, noise = random.standard_normal((rows, columns)), random.standard_normal(rows)
        for y, found in (noise, modest), (x @ random.normal(0, 0.6, columns) + noise, readable):
            if found is readable and seed >= tables // 2:
                continue
            target = np.where(y > 0, "a", "b") if seed % 3 == 0 else y
            study = fhat.compare(pd.DataFrame(x).add_prefix("x").assign(y=target), "y")
            found.append(not study.beats_baseline if found is modest else study.best is study.readable)
    for name, found, must in (
        ("noise: nothing beats guessing", modest, 0.95),
        ("a plane: a readable model wins", readable, 0.8),
    ):
        verdict(
            name, f"{np.mean(found):.0%} of {len(found)} tables (must {must:.0%})", np.mean(found) >= must
        )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--tables", action="store_true")
    parser.add_argument("--choices", action="store_true")
    parser.add_argument("--long", type=int, nargs="*")
    parser.add_argument("--models", type=lambda text: text.split(","))
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--seed", type=int, default=reference.FIXED_SPLIT)
    asked = parser.parse_args()
    everything = not (asked.tables or asked.choices or asked.long or asked.models)
    warm = simulated(600, 2).iloc[:, 12:].assign(g=list("abcdef") * 100)
    for target in "y", "g":
        fhat.compare(warm, target)
    if everything or asked.tables or asked.models:
        real_tables(asked.seed, asked.models, asked.effort)
    if everything or asked.choices:
        choices()
    for rows in (100_000, 1_000_000) if everything else asked.long or ():
        long_table(rows)
    finish()


if __name__ == "__main__":
    main()
