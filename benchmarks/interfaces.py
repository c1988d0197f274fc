"""The default comparison through every interface, and each newer model, on tables of five shapes.

    python -m benchmarks.interfaces [comparisons | models] [SHAPE ...]

A comparison's peer is one default CatBoost fit: the fit alone for the function and the estimator, and the whole
script that reads the file for the command and the page. The page is already open, and also draws the report.
"""

import compileall
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

import fhat
from benchmarks import lab, reference
from benchmarks.estimators import pairs
from benchmarks.harness import best_time, finish, verdict
from fhat.estimators import BestClassifier, BestRegressor

SHAPES = {  # rows, numeric columns, the levels of each text column, classes
    "tiny": (40, 3, (), 0),
    "long": (60_000, 6, (4, 12), 0),
    "wide": (120, 800, (), 0),
    "many-class": (2_000, 8, (), 30),
    "many-level": (10_000, 3, (5, 40, 300), 0),
}
NEWER = "Lasso", "Spline", "Kernel", "Tree", "Forest", "Boosting"
CATBOOST = """
import sys, time, catboost, pandas
train, test = map(pandas.read_csv, sys.argv[1:])
text, by_class = [name for name in train if name.startswith("t")], train.y.dtype.kind != "f"
kind = catboost.CatBoostClassifier if by_class else catboost.CatBoostRegressor
model = kind(verbose=0, allow_writing_files=False, cat_features=text)
start = time.perf_counter()
model.fit(train.drop(columns="y"), train.y)
seconds, new = time.perf_counter() - start, test.drop(columns="y")
if by_class:
    misses = model.predict_proba(new) - (test.y.to_numpy()[:, None] == model.classes_)
    print(seconds, (misses**2).sum(axis=1).mean())
else:
    print(seconds, ((model.predict(new) - test.y) ** 2).mean())
"""


def table(rows, numbers, levels, classes, seed=0):
    """Three numbers matter, through a line, a bend and a product, and so does every text column."""
    random, fixed = np.random.default_rng(seed), np.random.default_rng(99)
    x, codes = random.standard_normal((numbers, rows)), [random.integers(size, size=rows) for size in levels]
    effects = sum(fixed.normal(0, 0.7, size)[own] for size, own in zip(levels, codes, strict=True))
    y = x[0] + np.abs(x[1]) + x[0] * (x[2] > 0) + effects + random.standard_normal(rows)
    if classes:
        scores = 4 * np.tanh(fixed.normal(0, 0.5, (classes, 3)) @ x[:3]) + random.gumbel(size=(classes, rows))
        y = np.char.add("c", scores.argmax(axis=0).astype(str))
    texts = {f"t{place}": np.char.add("l", own.astype(str)) for place, own in enumerate(codes)}
    return pd.DataFrame({f"x{place}": line for place, line in enumerate(x)} | texts | {"y": y})


def tables(name):
    rows, *rest = SHAPES[name]
    return table(rows, *rest), table(2000, *rest, seed=1)


def error_of(model, test):
    """Of an estimator, or of what `fhat.fit` gives."""
    new = test.drop(columns="y")
    if test.y.dtype.kind == "f":
        return float(np.mean((model.predict(new) - test.y) ** 2))
    if hasattr(model, "classes_"):
        return reference.brier(model.predict_proba(new), model.classes_, test.y)
    return reference.brier(model.answer(new).probabilities, model.classes, test.y)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def run(*words):
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, check=True
    ).stdout


def by_command(file):
    run("-m", "fhat", "compare", file, "--target", "y", "--save", file.with_suffix(".fhat"))
    return fhat.load(file.with_suffix(".fhat"))


def by_page(page, file):
    page.set_input_files("#file", file)
    page.get_by_label("Column to predict").select_option("y")
    page.get_by_role("button", name="Compare the models").click()
    # Playwright's own waits look again only every half second.
    page.wait_for_function("document.querySelector('#get-model').checkVisibility()")
    with page.expect_download() as download:
        page.locator("#get-model").click()
    return fhat.load(download.value.path())


def comparison(name, folder, page):
    (train, test), files = tables(name), (folder / f"{name}.csv", folder / "test.csv")
    train.to_csv(files[0], index=False), test.to_csv(files[1], index=False)
    script, printed = timed(partial(run, "-c", CATBOOST, *files))
    fit, their_error = map(float, printed.split())
    estimator = BestClassifier() if SHAPES[name][3] else BestRegressor()
    for interface, work, theirs, must in (
        ("function", lambda: fhat.compare(train, "y").model, fit, 0.5),
        ("estimator", lambda: estimator.fit(train.drop(columns="y"), train.y), fit, 0.5),
        ("command", partial(by_command, files[0]), script, 0.5),
        ("page", partial(by_page, page, files[0]), script, 0.33),
    ):
        seconds, model = timed(work)
        error = error_of(model, test)
        measured = (
            f"fhat {seconds:.2f} s, error {error:.4g} | CatBoost {theirs:.2f} s, error {their_error:.4g} | "
            f"{theirs / seconds:.2f}x (must {must:g}x)"
        )
        holds = theirs / seconds >= must and error <= 1.02 * their_error
        verdict(f"compare, {name}, {interface}", measured, holds)


def comparisons(names):
    compileall.compile_dir(Path(fhat.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder, lab.opened() as (address, page):
        for classes in 0, 3:
            fhat.compare(table(3000, 8, (4, 30), classes), "y").report(Path(folder) / "warm.html")
        page.set_default_timeout(300_000)
        for name in names:
            page.goto(f"{address}/table")
            time.sleep(4)  # the lab gets its worker ready while the user looks for the file
            comparison(name, Path(folder), page)


def models(names):
    """One fit of each estimator. These rows have no target, and say where fhat is the slower."""
    for name in names:
        train, test = tables(name)
        inputs, by_class = train.drop(columns="y"), SHAPES[name][3] > 0
        for ours, theirs, *_ in pairs(len(train)):
            if not (title := type(ours).__name__).startswith(NEWER) or is_classifier(ours) != by_class:
                continue
            if title == "LassoClassifier":  # liblinear takes only two classes
                theirs = clone(theirs).set_params(logisticregression__solver="saga")
            if SHAPES[name][2]:  # the peers take only numbers
                by_tree = title.startswith(("Tree", "Forest", "Boosting"))
                coder = TargetEncoder() if by_tree else OneHotEncoder(sparse_output=False)
                text = make_column_transformer((coder, make_column_selector("^t")), remainder="passthrough")
                if title.startswith("Spline"):
                    text, theirs = text.set_params(remainder=theirs[0]), theirs[1]
                theirs = make_pipeline(text, theirs)
            mine, other = (best_time(partial(own.fit, inputs, train.y), 2, 1)[0] for own in (ours, theirs))
            print(
                f"{'      ' if mine <= other else 'slower'} {title}, {name} | fhat {mine:.3g} s, error "
                f"{error_of(ours, test):.4g} | peer {other:.3g} s, error {error_of(theirs, test):.4g} | "
                f"{other / mine:.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    named = [part for part in (comparisons, models) if part.__name__ in sys.argv]
    for part in named or (comparisons, models):
        part([name for name in SHAPES if name in sys.argv] or list(SHAPES))
    finish()
