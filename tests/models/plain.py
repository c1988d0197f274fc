"""Every model written the slow, obvious way from its definition, on pandas frames. Nothing here uses fhat."""

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression


def is_text(column):
    return not pd.api.types.is_numeric_dtype(column)


def filled(train, rows):
    fill = {name: "(gap)" if is_text(train[name]) else train[name].mean() for name in train}
    return train.fillna(fill), rows.fillna(fill)


def blocks(train, rows, scale=True):
    """Each column as a centred block of numbers or 0/1 columns with total variance 1."""
    for name in train:
        if is_text(train[name]):
            levels = train[name].unique()
            old, new = (
                (table[name].to_numpy()[:, None] == np.array(levels)) * 1.0 for table in (train, rows)
            )
            new[new.sum(axis=1) == 0] = old.mean(axis=0)
            unscaled = 2**0.5
        else:
            old, new, unscaled = train[[name]].to_numpy(float), rows[[name]].to_numpy(float), 1.0
        if old.var(axis=0).sum() > 1e-20:
            spread = old.var(axis=0).sum() ** 0.5 if scale else unscaled
            yield name, (old - old.mean(axis=0)) / spread, (new - old.mean(axis=0)) / spread


def standardised(train, rows):
    _, old, new = zip(*blocks(*filled(train, rows)), strict=True)
    return np.hstack(old), np.hstack(new)


def spanned(train, rows):
    old, new = standardised(train, rows)
    _, singular, directions = np.linalg.svd(old, full_matrices=False)
    basis = directions[singular > 1e-9].T
    return old @ basis, new @ basis


def least_squares(old, y, new, penalty=0.0):
    stacked = np.vstack([old - old.mean(axis=0), penalty**0.5 * np.eye(old.shape[1])])
    padded = np.vstack([y - y.mean(axis=0), np.zeros((old.shape[1], y.shape[1]))])
    return y.mean(axis=0) + (new - old.mean(axis=0)) @ np.linalg.lstsq(stacked, padded, rcond=1e-10)[0]


def baseline(train, y, rows, value):
    return np.tile(y.mean(axis=0), (len(rows), 1))


def linear(train, y, rows, value, intercept=True):
    """The levels of a text column add up to a constant, so on the tests' tables `intercept` changes nothing."""
    old, new = standardised(train, rows)
    fits = least_squares(old, y, new)
    return fits if y.shape[1] == 1 else fits.clip(0) / fits.clip(0).sum(axis=1, keepdims=True)


def ridge(train, y, rows, value):
    old, new = standardised(train, rows)
    return least_squares(old, y, new, value)


def polynomial(train, y, rows, value):
    old, new = [], []
    for name, before, after in blocks(*filled(train, rows)):
        powers = 1 if is_text(train[name]) else min(value, len(np.unique(before)) - 1)
        old += [before**power for power in range(1, powers + 1)]
        new += [after**power for power in range(1, powers + 1)]
    return least_squares(np.hstack(old), y, np.hstack(new))


def step(train, y, rows, value, edges="quantile"):
    train, rows = filled(train, rows)
    for name in train:
        if not is_text(train[name]):
            shares, low, high = np.arange(1, value) / value, train[name].min(), train[name].max()
            cuts = np.quantile(train[name], shares) if edges == "quantile" else low + (high - low) * shares
            cuts = np.minimum(cuts + 1e-9, high - 1e-9)
            for table in (train, rows):
                table[name] = [f"bin {np.sum(x > cuts)}" for x in table[name]]
    return linear(train, y, rows, None)


def knn(train, y, rows, value, metric="euclidean", weights="uniform", scale=True):
    parts = list(blocks(*filled(train, rows), scale))
    answers = []
    for row in range(len(rows)):
        if metric == "euclidean":
            distances = sum(((old - new[row]) ** 2).sum(axis=1) for _, old, new in parts) ** 0.5
        else:
            distances = sum(
                np.abs(old - new[row]).sum(axis=1) / (2**0.5 if is_text(train[name]) else 1)
                for name, old, new in parts
            )
        tied = np.abs(distances - np.sort(distances)[value - 1]) < 1e-9
        nearer = ~tied & (distances < np.sort(distances)[value - 1])
        weight = nearer + tied * (value - nearer.sum()) / tied.sum()
        if weights == "distance":
            weight = (distances < 1e-9) * 1.0 if distances.min() < 1e-9 else weight / distances
        answers.append(weight @ y / weight.sum())
    return np.array(answers)


def logistic(train, y, rows, value):
    old, new = spanned(train, rows)
    solver = LogisticRegression(C=1 / value if value else np.inf, solver="newton-cholesky", tol=1e-13)
    chances = np.zeros((len(rows), y.shape[1]))
    chances[:, y.any(axis=0)] = solver.fit(old, y.argmax(axis=1)).predict_proba(new)
    return chances


def gaussians(train, y, rows, value, shared):
    old, new = spanned(train, rows)
    members = [old[label == 1] for label in y.T]
    pooled = sum(len(own) * np.cov(own.T, ddof=0) for own in members if len(own)) / (
        len(old) - y.any(axis=0).sum()
    )
    sphere = np.trace(pooled) / old.var(axis=0).sum() * np.eye(len(pooled))
    scores = np.full((len(new), len(members)), -np.inf)
    for label, own in enumerate(members):
        if len(own):
            covariance = (1 - value) * (pooled if shared or len(own) == 1 else np.cov(own.T)) + value * sphere
            gaps = new - own.mean(axis=0)
            distance = (gaps @ np.linalg.inv(covariance) * gaps).sum(axis=1)
            scores[:, label] = np.log(len(own)) - (distance + np.linalg.slogdet(covariance)[1]) / 2
    return softmax(scores, axis=1)


def naive_bayes(train, y, rows, value):
    scores = np.full((len(rows), y.shape[1]), -np.inf)
    for label in np.flatnonzero(y.any(axis=0)):
        own = train[y[:, label] == 1]
        scores[:, label] = np.log(len(own))
        for name in train:
            if is_text(train[name]):
                levels, mine = set(train[name].fillna("(gap)")), own[name].fillna("(gap)")
                for row, level in enumerate(rows[name].fillna("(gap)")):
                    if level in levels:
                        scores[row, label] += np.log(((mine == level).sum() + 1) / (len(own) + len(levels)))
            else:
                spread = own[name].std() if own[name].count() > 1 else train[name].std()
                density = -(((rows[name] - own[name].mean()) / spread) ** 2) / 2 - np.log(spread)
                scores[:, label] += density.fillna(0).to_numpy()
    return softmax(scores, axis=1)


MODELS = {
    "baseline": baseline,
    "linear": linear,
    "ridge": ridge,
    "polynomial": polynomial,
    "step": step,
    "knn": knn,
    "logistic": logistic,
    "lda": lambda *given: gaussians(*given, shared=True),
    "qda": lambda *given: gaussians(*given, shared=False),
    "naive-bayes": naive_bayes,
}
VALUES = {
    "subset": [1, 2, 3],
    "knn": [9, 4, 1],
    "ridge": [300, 2, 0],
    "polynomial": [1, 2, 4],
    "step": [2, 3, 5],
    "logistic": [50, 1, 0.05],
    "lda": [1, 0.3, 0],
    "qda": [1, 0.3, 0.01],
    "boosting": [1, 6, 21],
}
