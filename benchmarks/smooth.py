"""Smooth curves and kernel ridge: their scores on the reference tables, and a spline fit beside mgcv's."""

import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import fhat
from benchmarks import reference
from benchmarks.harness import best_time, finish, verdict

BAM = """
library(mgcv)
train <- read.csv("train.csv"); test <- read.csv("test.csv")
curves <- reformulate(sprintf("s(x%d, bs = 'cr')", 0:9), "y")
seconds <- Inf
for (run in 1:6) seconds <- min(seconds, system.time(fit <- bam(curves, data = train, discrete = TRUE))[["elapsed"]])
cat(seconds, mean((predict(fit, test) - test$y)^2))
"""


def held_out_error(name: str, entry: dict) -> tuple[float, float]:
    """And the seconds of the fit, with its penalty chosen by 10-fold cross-validation."""
    train, test = reference.split(entry)
    target, task = entry["target"], "classification" if entry["classify"] else "regression"
    start = time.perf_counter()
    model = fhat.fit(train, target, name, task=task, missing="fill", penalty="cv")
    seconds, answers = time.perf_counter() - start, model.answer(test)
    if entry["classify"]:
        return reference.brier(answers.probabilities, model.classes, test[target]), seconds
    return float(np.mean((answers.predictions - test[target]) ** 2)), seconds


def on_reference_tables(name: str, must: float) -> None:
    entries = reference.entries()
    held_out_error(name, entries[0])  # compiles
    errors, seconds = np.array([held_out_error(name, entry) for entry in entries]).T
    score = reference.score(errors / [entry["catboost"] for entry in entries])
    times = f"{seconds.mean():.2f} s a table on average, {seconds.max():.2f} s at most"
    verdict(
        f"{name} alone", f"score {score:.3f} (must {must}) | {times}", score <= must and seconds.mean() < 1
    )


def curved(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    x = random.random((10, rows))
    truth = np.sin(6 * x[0]) + np.exp(2 * x[1]) / 3 + 4 * (x[2] - 0.5) ** 2 + x[3] + np.abs(x[4] - 0.3)
    return pd.DataFrame(x.T).add_prefix("x").assign(y=truth + random.normal(size=rows))


def beside_mgcv() -> None:
    train, test = curved(20_000, 0), curved(20_000, 1)
    seconds, model = best_time(lambda: fhat.fit(train, "y", "spline", pairs=0))
    error = np.mean((model.predict(test) - test.y) ** 2)
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(Path(folder, "train.csv"), index=False)
        test.to_csv(Path(folder, "test.csv"), index=False)
        Path(folder, "bam.R").write_text(BAM)
        done = subprocess.run(["Rscript", "bam.R"], cwd=folder, capture_output=True, text=True, check=True)
    theirs, their_error = map(float, done.stdout.split())
    verdict(
        "spline fit with no pairs, 20,000 x 10",
        f"fhat {seconds:.3g} s, test MSE {error:.4f} | mgcv's bam {theirs:.3g} s, {their_error:.4f} | "
        f"{theirs / seconds:.2f}x (must 2x)",
        theirs / seconds >= 2 and error <= 1.02 * their_error,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", fhat.PredictionWarning)
    beside_mgcv()
    on_reference_tables("spline", 1.05)
    on_reference_tables("kernel", 1.02)
    finish()
