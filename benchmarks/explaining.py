"""Importance, contributions and `explore` beside peers doing the same job, and what a report adds.

python -m benchmarks.explaining [importance] [contributions] [explore] [report]
"""

import subprocess
import sys
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import silhouette_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fhat
from benchmarks.boosting import LIGHTGBM, friedman
from benchmarks.harness import best_time, finish, peak_memory, race, verdict
from fhat.explain.importance import importances


def simulated(rows, columns, classes=0):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(rows, columns))
    target = inputs[:, :5] @ np.arange(5, 0, -1) + 2 * random.normal(size=rows)
    if classes:
        target = np.argsort(np.argsort(target)) * classes // rows
    return pl.from_numpy(inputs).with_columns(y=target), inputs, target


def our_importance(study, repeats):
    looked = replace(study).inspect()  # afresh, because a study keeps its answers
    found = importances(looked.replay, looked.groups, repeats)
    assert found.rows == study.rows, "both sides must score every row"
    rises = {each.features[0]: each.rise for each in found.inputs}
    return np.array([rises[name] for name in looked.features])


def their_importance(model, inputs, target, repeats):
    classes = isinstance(model[-1], LogisticRegression)
    scoring = "neg_brier_score" if classes else "neg_mean_squared_error"
    rises = [
        permutation_importance(
            model.fit(inputs[train], target[train]),
            inputs[test],
            target[test],
            scoring=scoring,
            n_repeats=repeats,
            random_state=0,
        ).importances_mean
        for train, test in KFold(10).split(inputs)
    ]
    return np.mean(rises, axis=0) * (2 if classes else 1)  # fhat's Brier score sums over both classes


def importance():
    for name, dial, peer, rows, columns, repeats in [
        ("linear", None, LinearRegression(), 400, 8, 10),
        ("linear", None, LinearRegression(), 50_000, 50, 2),
        ("logistic", [0], LogisticRegression(C=np.inf), 10_000, 20, 5),
        ("knn", [10], KNeighborsRegressor(10), 5000, 10, 2),
    ]:
        table, inputs, target = simulated(rows, columns, 2 * (name == "logistic"))
        race(
            f"importance, {name}, {rows:,} x {columns}, {repeats} shuffles",
            partial(our_importance, fhat.compare(table, "y", models={name: dial}), repeats),
            {
                "scikit-learn": partial(
                    their_importance, make_pipeline(StandardScaler(), peer), inputs, target, repeats
                )
            },
            lambda ours, theirs: np.allclose(ours, theirs, atol=0.1 * ours.max()),
            must=2,
        )


def contributions():
    """From a loaded model, so that fhat's time includes reading the rows and tabulating each tree."""
    train, test = friedman(5000), friedman(2000, seed=1)
    inputs = test.drop(columns="y")
    for task, objective, target in (("a number", "l2", train.y), ("two classes", "binary", train.y > 14)):
        truth = (test.y if objective == "l2" else test.y > 14).to_numpy()
        fitted = fhat.fit(train.assign(y=target), "y", "boosting").complete()
        peer = lightgbm.train(
            LIGHTGBM | {"objective": objective}, lightgbm.Dataset(train[list(inputs)], target), 100
        )

        def no_worse(ours, theirs, objective=objective, truth=truth):
            theirs = theirs.sum(axis=1) if objective == "l2" else expit(theirs.sum(axis=1))
            errors = [np.mean((own - truth) ** 2) for own in (ours.to_numpy().sum(axis=1), theirs)]
            print(f"      test error of the sums: fhat {errors[0]:.4g}, LightGBM {errors[1]:.4g}")
            return errors[0] <= 1.02 * errors[1]

        race(
            f"contributions, boosting, {task}, 2,000 x 20",
            lambda fitted=fitted: fhat.Model(fitted).contributions(inputs),
            {"LightGBM": partial(peer.predict, inputs, pred_contrib=True)},
            no_worse,
            must=2,
        )


def clumps(rows, columns):
    random = np.random.default_rng(0)
    centres = 8 * np.linalg.qr(random.normal(size=(columns, 4)))[0].T * max(1, columns / 100) ** 0.5
    return centres[random.integers(4, size=rows)] + random.normal(size=(rows, columns))


def our_exploration(table):
    found = fhat.explore(table)
    return found.variance["share"].to_numpy()[:3], np.sort(np.bincount(found.clusters)[1:])


def their_exploration(points):
    """Components, the gap statistic against 20 simulated tables, k-means and both trees, on samples."""
    random, scaled = np.random.default_rng(0), StandardScaler().fit_transform(points)
    components = PCA(min(30, *scaled.shape), random_state=0).fit(scaled)
    sample = components.transform(scaled[:1000])

    def spread(cloud):
        return np.log([KMeans(k, random_state=0).fit(cloud).inertia_ for k in range(2, 11)])

    chance = [spread(random.uniform(sample.min(axis=0), sample.max(axis=0), sample.shape)) for _ in range(20)]
    gap = np.mean(chance, axis=0) - spread(sample)
    cuts = [KMeans(k, n_init=5, random_state=0).fit(sample) for k in np.flatnonzero(gap > 0) + 2]
    best = max(cuts, key=lambda cut: silhouette_score(sample, cut.labels_))
    labels = KMeans(best.n_clusters, init=components.inverse_transform(best.cluster_centers_)).fit_predict(
        scaled
    )
    linkage(scaled[:2000], "complete")
    linkage(squareform(1 - np.abs(np.corrcoef(scaled[:, :1000].T)), checks=False), "average")
    return components.explained_variance_ratio_[:3], np.sort(np.bincount(labels))


def explore():
    for rows, columns in [(150, 4), (5000, 30), (64, 6830), (1_000_000, 20)]:
        points = clumps(rows, columns)
        race(
            f"explore, {rows:,} x {columns:,}",
            partial(our_exploration, pl.from_numpy(points, orient="row")),
            {"scikit-learn": partial(their_exploration, points)},
            lambda ours, theirs: (
                np.allclose(ours[0], theirs[0], rtol=1e-3) and np.array_equal(ours[1], theirs[1])
            ),
        )
    _, megabytes = peak_memory(
        "import numpy as np, fhat\n"
        "random = np.random.default_rng(0)\n"
        "fhat.explore({f'x{j}': random.normal(size=1_000_000) for j in range(20)}, k=5).report()"
    )
    verdict(
        "explore and its report, 1,000,000 x 20 (160 MB)", f"{megabytes:.0f} MB at most", megabytes < 1200
    )


def report():
    with tempfile.TemporaryDirectory() as folder:
        path, page = Path(folder, "table.csv"), Path(folder, "report.html")
        for option, model, table in [
            ("--use", "blend", pl.from_pandas(friedman(5000))),
            ("--models", "ridge", simulated(5000, 20)[0]),
            ("--models", "knn", simulated(5000, 100, 2)[0]),
            ("--models", "logistic", simulated(5000, 20, 6)[0]),
        ]:
            table.write_csv(path)
            task = "regression" if table["y"].dtype.is_float() else "classification"
            command = [
                sys.executable,
                "-m",
                "fhat",
                "compare",
                path,
                "--target",
                "y",
                option,
                model,
                "--task",
                task,
            ]
            bare, whole = (
                best_time(partial(subprocess.run, words, check=True, capture_output=True), repeats=1)[0]
                for words in (command, [*command, "--report", page])
            )
            size = page.stat().st_size / 1e6
            verdict(
                f"report, {model}, {task}, 5,000 x {table.width - 1}",
                f"adds {whole - bare:.2f} s (must 5), {size:.2f} MB (must 2)",
                whole - bare < 5 and size < 2,
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", fhat.PredictionWarning)
    for part in (importance, contributions, explore, report):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
    finish()
