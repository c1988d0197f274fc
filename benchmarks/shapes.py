"""Awkward shapes of table and less usual options, beside scikit-learn: cross-validated curves, answers checked."""

import sys
import warnings

import numpy as np
import polars as pl
from sklearn import discriminant_analysis, linear_model, naive_bayes, neighbors, pipeline, preprocessing
from sklearn.model_selection import GridSearchCV

import fhat
from benchmarks.curves import curve, folds_of, race, simulated
from benchmarks.harness import best_time, finish, peak_memory, verdict


def categorical(rows, columns, levels, seed=1):
    """One-hot inputs, a class that depends on them, and the frame of text."""
    random = np.random.default_rng(seed)
    codes = random.integers(levels, size=(columns, rows))
    y = (
        sum(random.normal(size=levels)[line] for line in codes) / columns**0.5
        + random.logistic(size=rows) / 2
        > 0
    )
    frame = pl.DataFrame(
        {f"c{place}": np.char.add("level ", line.astype(str)) for place, line in enumerate(codes)}
    )
    return np.hstack([np.eye(levels)[line] for line in codes]), y * 1, frame.with_columns(y=y)


def many_levels(levels, classes, rows=5000):
    """Three numbers and a text column. Half of the rows have their level's own class."""
    random = np.random.default_rng(0)
    codes, numbers = random.integers(levels, size=rows), random.normal(size=(3, rows))
    y = np.where(random.random(rows) < 0.5, codes % classes, random.integers(classes, size=rows))
    place, label = np.char.add("place ", codes.astype(str)), np.char.add("class ", y.astype(str))
    return pl.DataFrame(
        {"place": place, "a": numbers[0], "b": numbers[1], "c": numbers[2] + y / classes, "y": label}
    )


def wanted(name):
    return all(word in name for word in sys.argv[1:])


def compared(model, levels, classes):
    """The seconds that a comparison takes, after a check that it learned from the levels."""
    frame = many_levels(levels, classes)
    seconds, study = best_time(
        lambda: fhat.compare(frame, "y", models=model and [model]), 1, slow=4.0 if classes > 10 else np.inf
    )
    if not study.standing(model or "best").cv.high < study.baseline:
        raise AssertionError(f"{model} learned nothing from {levels} levels")
    return seconds


def growth():
    """Ten times the levels and classes make 10 times the chances to predict, and 100 times the effects to learn."""
    for model in (None, "naive-bayes", "linear", "lda", "logistic", "knn"):
        if wanted(name := f"500 levels by 100 classes over 50 by 10, {model or 'default compare'}"):
            small, large, most = compared(model, 50, 10), compared(model, 500, 100), 30 if model else 12
            measured = f"{large:.3g} s over {small:.3g} s | {large / small:.1f} times (at most {most})"
            verdict(name, measured, large <= most * small)
    if wanted(name := "500 levels by 100 classes over 50 by 10, memory of a quick comparison"):
        program = (
            "import fhat, benchmarks.shapes as s; fhat.compare(s.many_levels({}, {}), 'y', effort='quick')"
        )
        small, large = (peak_memory(program.format(*size))[1] for size in ((50, 10), (500, 100)))
        verdict(name, f"{large:.0f} MB over {small:.0f} MB (at most 5 times)", large <= 5 * small)


def versus(name, data, model, values, estimator, grid, tolerance, folds=10, scaled=True, **options):
    """`tolerance` is relative. It is wide where the peer breaks ties by row order, or defines the dial otherwise."""
    if not wanted(name):
        return
    x, y, frame = data
    task = "regression" if y.dtype.kind == "f" else "classification"

    def study():
        return fhat.compare(frame, "y", task=task, models={model: values}, folds=folds, **options)

    steps = [("scale", preprocessing.StandardScaler() if scaled else None), ("model", estimator)]
    scoring = "neg_mean_squared_error" if task == "regression" else "accuracy"
    grid = {f"model__{key}": list(listed) for key, listed in grid.items()}
    search = GridSearchCV(pipeline.Pipeline(steps), grid, cv=folds_of(study()), scoring=scoring, refit=False)

    def peer():
        with warnings.catch_warnings(action="ignore"):
            return (task == "classification") - search.fit(x, y).cv_results_["mean_test_score"]

    race(name, lambda: curve(study()), {"GridSearchCV": peer}, lambda a, b: np.allclose(a, b, rtol=tolerance))


KS, PENALTIES = [1, 5, 15, 45], np.array([1.0, 100.0, 10_000.0])


def knn(name, data, tolerance=1e-9, ks=KS, folds=10, scaled=True, **options):
    peer = neighbors.KNeighborsRegressor if data[1].dtype.kind == "f" else neighbors.KNeighborsClassifier
    versus(name, data, "knn", ks, peer(**options), {"n_neighbors": ks}, tolerance, folds, scaled, **options)


def ridge(name, data, tolerance, folds=10):
    versus(name, data, "ridge", PENALTIES, linear_model.Ridge(), {"alpha": PENALTIES}, tolerance, folds)


def logistic(name, data, tolerance, folds=10, penalties=PENALTIES, variance=1, scaled=True):
    peer, grid = linear_model.LogisticRegression(), {"C": 1 / (penalties * variance)}
    versus(name, data, "logistic", penalties, peer, grid, tolerance, folds, scaled)


def main():
    small, middle = simulated(300, 7, seed=2), simulated(8000, 11, seed=3)
    knn("leave one out, kNN, 300 x 7", small, folds="loo")
    ridge("leave one out, ridge, 300 x 7", small, 1e-9, "loo")
    logistic("leave one out, logistic, 300 x 7", simulated(300, 7, 2, seed=2), 0.02, "loo")
    knn("Manhattan kNN, 8,000 x 11", middle, metric="manhattan")
    knn("weighted kNN, 8,000 x 11", middle, weights="distance")
    wide = simulated(120, 9000, seed=4)
    ridge("wide ridge, 120 x 9,000", wide, 1e-6)
    knn("wide kNN, 120 x 9,000", wide)
    logistic("wide logistic, 120 x 9,000", simulated(120, 9000, 4, seed=4), 0.1)
    many = simulated(12_000, 25, 40, seed=5)
    logistic("40 classes, logistic, 12,000 x 25", many, 0.01)
    lda = discriminant_analysis.LinearDiscriminantAnalysis("lsqr")
    qda = discriminant_analysis.QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.5)
    versus("40 classes, LDA, 12,000 x 25", many, "lda", [0], lda, {}, 0.01)
    versus("40 classes, QDA, 12,000 x 25", many, "qda", [0.5], qda, {}, 0.03)
    bayes = naive_bayes.GaussianNB()
    versus("40 classes, naive Bayes, 12,000 x 25", many, "naive-bayes", None, bayes, {}, 0.01)
    knn("40 classes, kNN, 12,000 x 25", many, 0.03)
    text = categorical(15_000, 12, 6)  # six 0/1 columns have a total variance of 5/6
    logistic("12 text columns, logistic, 15,000 rows", text, 0.01, 10, PENALTIES[:2], 5 / 6, scaled=False)
    knn("12 text columns, kNN, 15,000 rows", text, 0.1, KS[2:], scaled=False)
    knn("512 records repeated, kNN, 40,000 rows", categorical(40_000, 4, 4), 0.1, [45], scaled=False)
    growth()


if __name__ == "__main__":
    main()
    finish()
