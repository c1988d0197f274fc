"""Cross-validated curves and single fits on large simulated tables, beside scikit-learn.

    python -m benchmarks.curves [WORD]      only the rows whose name holds WORD

fhat's time is the whole call on a Polars frame, with its guards, training curve and bootstrap. The peer gets
standardised arrays and fhat's folds, ready made.
"""

import sys
from functools import partial

import numpy as np
import polars as pl
from sklearn import discriminant_analysis, linear_model, model_selection, naive_bayes, neighbors

import fhat
from benchmarks import harness
from benchmarks.harness import finish

race = partial(harness.race, slow=4.0)
"""These peers compile nothing, so a long run gains nothing from a warm-up."""


def simulated(rows, columns, classes=0, seed=0):
    """Correlated standardised inputs, the target, and both as a frame."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, columns)) + 0.5 * random.standard_normal((rows, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    scores = x @ random.normal(0, 1.5 / columns**0.5, (columns, max(classes, 1)))
    y = (
        (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
        if classes
        else scores[:, 0] + random.normal(size=rows)
    )
    return x, y, pl.DataFrame(np.asfortranarray(x), orient="row").with_columns(y=y)


def folds_of(study):
    order = study.plan.order
    return [
        (np.concatenate([order[slice(*span)] for span in train]), order[slice(*test)])
        for train, test in study.plan.splits
    ]


def curve(study, key="cv"):
    """By rising dial value."""
    return np.array([point[key] for point in sorted(study.points()[1:], key=lambda point: point["value"])])


def within(tolerance):
    return lambda ours, theirs: np.allclose(ours, theirs, rtol=0, atol=tolerance)


def knn_curve(name):
    x, y, frame = simulated(20_000, 16)
    folds = folds_of(fhat.compare(frame, "y", models=["baseline"]))
    search = model_selection.GridSearchCV(
        neighbors.KNeighborsRegressor(),
        {"n_neighbors": range(1, 51)},
        cv=folds,
        scoring="neg_mean_squared_error",
    )
    race(  # fhat rescales inside each fold, which moves a few neighbours
        name,
        lambda: curve(fhat.compare(frame, "y", models={"knn": range(1, 51)})),
        {"GridSearchCV": lambda: -search.fit(x, y).cv_results_["mean_test_score"]},
        lambda ours, theirs: np.allclose(ours, theirs, rtol=0.01),
        must=40,
    )


def ridge_curve(name):
    x, y, frame = simulated(200_000, 50)
    penalties = np.logspace(-2, 6, 50)
    peer = linear_model.RidgeCV(penalties, store_cv_results=True)
    race(  # RidgeCV is fastest when it leaves one out, so its training sets are a ninth larger
        name,
        lambda: curve(fhat.compare(frame, "y", models={"ridge": penalties})),
        {"RidgeCV": lambda: peer.fit(x, y).cv_results_.mean(axis=0)},
        lambda ours, theirs: np.allclose(ours[:35], theirs[:35], rtol=1e-3),
        must=6,
    )


def logistic_curve(name, rows=100_000, classes=2, must=2):
    x, y, frame = simulated(rows, 30, classes)
    penalties = np.logspace(-2, 4, 20)
    folds = folds_of(fhat.compare(frame, "y", task="classification", models=["baseline"]))
    peer = linear_model.LogisticRegressionCV(
        Cs=1 / penalties[::-1], cv=folds, l1_ratios=[0], scoring="accuracy", use_legacy_attributes=False
    )
    race(
        name,
        lambda: curve(fhat.compare(frame, "y", task="classification", models={"logistic": penalties})),
        {"LogisticRegressionCV": lambda: 1 - peer.fit(x, y).scores_.mean(axis=(0, 1))[::-1]},
        within(2e-3),
        must=must,
    )


def one_fit(model, peer, classes, must, tolerance, rows=1_000_000):
    def measure(name):
        x, y, frame = simulated(rows, 30, classes)
        task, method = ("classification", "predict_proba") if classes else ("regression", "predict")
        race(
            name,
            lambda: fhat.fit(frame, "y", model, task=task),
            {"scikit-learn": lambda: peer.fit(x, y)},
            lambda ours, theirs: within(tolerance)(
                getattr(ours, method)(frame[:999]), getattr(theirs, method)(x[:999])
            ),
            must=must,
        )

    return measure


UNPENALISED = linear_model.LogisticRegression(C=np.inf)
ROWS = {
    "kNN curve, k=1..50, 10 folds, 20,000 x 16": knn_curve,
    "ridge curve, 50 penalties, 10 folds, 200,000 x 50": ridge_curve,
    "logistic curve, 20 penalties, 10 folds, 100,000 x 30": logistic_curve,
    "logistic curve, 8 classes, 20,000 x 30": lambda name: logistic_curve(name, 20_000, 8, must=1),
    "least squares fit, 1,000,000 x 30": one_fit("linear", linear_model.LinearRegression(), 0, 5, 1e-9),
    "logistic fit, 1,000,000 x 30": one_fit("logistic", UNPENALISED, 2, 2, 5e-3),
    "logistic fit, 8 classes, 200,000 x 30": one_fit("logistic", UNPENALISED, 8, 1, 2e-2, 200_000),
    "LDA fit, 1,000,000 x 30": one_fit(
        "lda", discriminant_analysis.LinearDiscriminantAnalysis("lsqr"), 2, 2, 1e-5
    ),
    "QDA fit, 1,000,000 x 30": one_fit(
        "qda", discriminant_analysis.QuadraticDiscriminantAnalysis(), 2, 2, 1e-4
    ),
    "naive Bayes fit, 1,000,000 x 30": one_fit("naive-bayes", naive_bayes.GaussianNB(), 2, 2, 1e-4),
}

if __name__ == "__main__":
    for title, row in ROWS.items():
        if all(word in title for word in sys.argv[1:]):
            row(title)
    finish()
