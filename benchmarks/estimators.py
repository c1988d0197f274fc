"""Every one of `fhat.estimators` beside its peer: fitting, predicting many rows, and predicting one.

python -m benchmarks.estimators [WORD ...]     runs the rows whose names hold every word
"""

import sys
import warnings

import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, tree
from sklearn.base import clone, is_classifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, SplineTransformer, StandardScaler

from benchmarks.harness import finish, race
from fhat import estimators as e

LONG, MEDIUM, SHORT = (1_000_000, 30), (100_000, 16), (20_000, 10)
STEPS = KBinsDiscretizer(4, encode="onehot", quantile_method="linear", subsample=None)
CUBICS = FunctionTransformer(lambda x: np.hstack([x, x * x, x * x * x]))
FORWARD = SequentialFeatureSelector(linear_model.LinearRegression(), n_features_to_select=3, cv=2)
LANDMARKS = Nystroem(gamma=0.02, n_components=400, random_state=0)
FOREST = {"min_samples_leaf": 3, "max_features": 3, "n_jobs": -1, "random_state": 0}
QUIET = {"verbose": 0, "allow_writing_files": False}


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


def pairs(rows):
    """Ours, theirs, the large size, and the ratio that fitting it must reach. Some penalties follow the rows."""
    least_squares, logistic = linear_model.LinearRegression(), linear_model.LogisticRegression()
    sparse = linear_model.LogisticRegression(C=0.2, l1_ratio=1, solver="liblinear")
    return [
        (e.LinearRegression(), least_squares, LONG, 5),
        (e.LinearClassifier(), linear_model.RidgeClassifier(1e-8), LONG, 1),
        (e.Ridge(10), scaled(linear_model.Ridge(10)), LONG, 1),
        (e.Lasso(20), scaled(linear_model.Lasso(10 / rows)), LONG, 1),
        (e.LassoClassifier(10), scaled(sparse), MEDIUM, 1),
        (e.SubsetRegression(3), make_pipeline(FORWARD, least_squares), SHORT, 1),
        (e.PoissonRegression(), linear_model.PoissonRegressor(alpha=0), MEDIUM, 1),
        (e.PolynomialRegression(3), make_pipeline(CUBICS, least_squares), MEDIUM, 1),
        (e.StepRegression(4), make_pipeline(STEPS, least_squares), (200_000, 10), 1),
        (e.LogisticRegression(), linear_model.LogisticRegression(C=np.inf), LONG, 2),
        (e.LDA(), discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr"), LONG, 2),
        (e.QDA(), discriminant_analysis.QuadraticDiscriminantAnalysis(), LONG, 2),
        (e.NaiveBayes(), naive_bayes.GaussianNB(), LONG, 2),
        (e.KNNRegressor(10), scaled(neighbors.KNeighborsRegressor(10, n_jobs=-1)), MEDIUM, 1),
        (e.KNNClassifier(11), scaled(neighbors.KNeighborsClassifier(11, n_jobs=-1)), MEDIUM, 1),
        (e.SplineRegressor(1, pairs=0), make_pipeline(SplineTransformer(), linear_model.Ridge()), MEDIUM, 1),
        (e.SplineClassifier(1, pairs=0), make_pipeline(SplineTransformer(), logistic), MEDIUM, 1),
        (e.KernelRegressor(1), scaled(LANDMARKS, linear_model.Ridge()), SHORT, 1),
        (e.KernelClassifier(1), scaled(LANDMARKS, logistic), SHORT, 1),
        (e.TreeRegressor(16), tree.DecisionTreeRegressor(max_leaf_nodes=16, min_samples_leaf=5), MEDIUM, 1),
        (e.TreeClassifier(16), tree.DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=5), MEDIUM, 1),
        (e.ForestRegressor(3, columns=3), ensemble.RandomForestRegressor(**FOREST), SHORT, 1),
        (e.ForestClassifier(3, columns=3), ensemble.RandomForestClassifier(**FOREST), SHORT, 1),
        (e.BoostingRegressor(200), LGBMRegressor(n_estimators=200, verbose=-1), MEDIUM, 1),
        (e.BoostingClassifier(200), LGBMClassifier(n_estimators=200, verbose=-1), MEDIUM, 1),
        (e.BestRegressor(), CatBoostRegressor(**QUIET), (5_000, 10), 0.5),
        (e.BestClassifier(), CatBoostClassifier(**QUIET), (5_000, 10), 0.5),
    ]


def data(rows, columns, model):
    """A plane with noise. The search over all models gets a bend and a product too, so that a line cannot win."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    signal = x @ random.normal(size=columns) / columns**0.5
    if isinstance(model, e.PoissonRegression):
        return x, random.poisson(np.exp(signal / 2)).astype(float)
    if isinstance(model, e.BestRegressor | e.BestClassifier):
        signal += np.abs(x[:, 0]) + x[:, 1] * (x[:, 2] > 0) - 0.8
    noisy = signal + random.normal(size=rows)
    return x, (noisy > 0).astype(int) if is_classifier(model) else noisy


def run(ours, theirs, rows, columns, must):
    def wanted(job):
        name = f"{type(ours).__name__}, {rows:,} x {columns}, {job}"
        return name if all(word in name for word in sys.argv[1:]) else None

    jobs = fit, many, one = [wanted(job) for job in ("fit", "predict 10,000 rows", "predict 1 row 20 times")]
    if not any(jobs):
        return
    inputs, target = data(rows + 10_000, columns, ours)
    train, new, peer = (inputs[:rows], target[:rows]), inputs[rows:], type(theirs).__module__.split(".")[0]

    def error(model):
        """The MSE, or the Brier score where both give chances."""
        by_chance = hasattr(ours, "predict_proba") and hasattr(theirs, "predict_proba")
        return np.mean(
            ((model.predict_proba(new)[:, 1] if by_chance else model.predict(new)) - target[rows:]) ** 2
        )

    def no_worse(*_):
        """Either the same answers, or a test error at most 2% above the peer's."""
        same = np.isclose(ours.predict(new), theirs.predict(new), rtol=0, atol=1e-3)
        return same.mean() > 0.98 or error(ours) <= 1.02 * error(theirs)

    if fit:
        race(fit, lambda: ours.fit(*train), {peer: lambda: theirs.fit(*train)}, no_worse, must)
    else:
        ours.fit(*train), theirs.fit(*train)
    if many:
        race(many, lambda: ours.predict(new), {peer: lambda: theirs.predict(new)}, no_worse)
    if one:
        race(
            one,
            lambda: [ours.predict(row[None])[0] for row in new[:20]],
            {peer: lambda: [theirs.predict(row[None]) for row in new[:20]]},
            lambda singly, _: np.allclose(singly, ours.predict(new[:20])),
            must=2,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    assert {type(ours).__name__ for ours, *_ in pairs(1)} == set(e.__all__), "every estimator needs a peer"
    for place, (*_, size, must) in enumerate(pairs(1)):
        for shape, least in ((500, 8), min(must, 1)), (size, must):
            run(*map(clone, pairs(shape[0])[place][:2]), *shape, least)
    finish()
