"""The lasso's cross-validated curve, at 50 penalties and 10 folds, beside LassoCV and R's cv.glmnet.

    python -m benchmarks.sparse [long|wide]

fhat's time is the whole call on a Polars frame, with its guards, training curve and bootstrap. The peers get
standardised arrays and fhat's folds, ready made, and R's start and its reading of the table are not counted.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LassoCV

import fhat
from benchmarks.curves import curve, folds_of
from benchmarks.harness import best_time, finish, verdict

GLMNET = """
suppressMessages(library(glmnet))
given <- commandArgs(TRUE); rows <- as.integer(given[2])
read <- function(name) { path <- file.path(given[1], name); readBin(path, "double", file.size(path) / 8) }
x <- matrix(read("x"), rows); y <- read("y"); lambda <- read("lambda"); folds <- read("folds")
seconds <- sapply(1:3, function(i) system.time(fit <<- cv.glmnet(x, y, lambda = lambda, foldid = folds))[3])
cat(min(seconds), min(fit$cvm))
"""


def glmnet(x, y, alphas, folds):
    labels = np.zeros(len(y))
    for label, (_, test) in enumerate(folds, start=1):
        labels[test] = label
    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"x": x.T, "y": y, "lambda": alphas, "folds": labels}.items():
            array.tofile(Path(folder, name))
        Path(folder, "run.R").write_text(GLMNET)
        printed = subprocess.check_output(["Rscript", Path(folder, "run.R"), folder, str(len(y))], text=True)
    return tuple(map(float, printed.split()))


def lasso_curve(rows, columns, span, peer, must):
    """Twenty of the correlated columns matter. The penalties run over glmnet's default span."""
    random = np.random.default_rng(0)
    x = random.standard_normal((rows, columns)) + 0.5 * random.standard_normal((rows, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = x[:, :20] @ random.normal(size=20) + 2 * random.normal(size=rows)
    frame = pl.DataFrame(np.asfortranarray(x), orient="row").with_columns(y=y)
    alphas = np.abs(x.T @ y).max() / rows * np.geomspace(1, span, 50)
    # The peers divide the RSS by twice the training rows, which are nine tenths of all.
    seconds, study = best_time(lambda: fhat.compare(frame, "y", models={"lasso": alphas * 1.8 * rows}))
    folds = folds_of(study)
    if peer == "LassoCV":
        theirs, fitted = best_time(lambda: LassoCV(alphas=alphas, cv=folds).fit(x, y), repeats=2)
        error = fitted.mse_path_.mean(axis=1).min()
    elif shutil.which("Rscript"):
        theirs, error = glmnet(x, y, alphas, folds)
    else:
        print(f"skip  {rows:,} x {columns:,} needs R and glmnet")
        return
    ratio, excess = theirs / seconds, curve(study).min() / error - 1
    measured = (
        f"fhat {seconds:.3g} s | {peer} {theirs:.3g} s | {ratio:.2f}x (must {must}x), CV error {excess:+.2%}"
    )
    verdict(f"lasso curve, {rows:,} x {columns:,}", measured, ratio >= must and excess <= 0.02)


ROWS = {"long": (100_000, 100, 1e-4, "LassoCV", 5), "wide": (200, 5000, 1e-2, "cv.glmnet", 1)}

if __name__ == "__main__":
    for name in sys.argv[1:] or ROWS:
        lasso_curve(*ROWS[name])
    finish()
