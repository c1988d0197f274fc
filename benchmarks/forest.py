"""The forest beside scikit-learn-intelex's, at no more than 2% above its test error. And one tree's curve.

Name parts to run only those: long, shapes, tree.
"""

import sys
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor
from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

import fhat
from benchmarks import reference
from benchmarks.boosting import friedman, many_classes, mostly_levels
from benchmarks.harness import best_time, finish, race
from fhat.numerics import threads

SLACK = 1.02


def _inputs(table: pd.DataFrame) -> np.ndarray:
    """The peer takes only numbers, so it gets levels as their codes."""
    columns = (table[name] for name in table.columns.drop("y"))
    return np.column_stack([own.cat.codes if own.dtype == "category" else own for own in columns]) * 1.0


def fitting(
    name: str, whole: pd.DataFrame, rows: int, leaf_size: int, columns: int, must: float = 1.0
) -> None:
    """Both get the same settings. The first `rows` rows are fitted, and the rest are the test."""
    table, test, by_class = whole[:rows], whole[rows:], whole.y.dtype == "category"
    inputs, y = _inputs(table), table.y.cat.codes if by_class else table.y
    peer = (RandomForestClassifier if by_class else RandomForestRegressor)(
        100, min_samples_leaf=leaf_size, max_features=columns, n_jobs=threads.count(), random_state=0
    )

    def agree(ours: Any, theirs: Any) -> bool:
        if by_class:
            chances = ours.answer(test).probabilities, theirs.predict_proba(_inputs(test))
            errors = [reference.brier(own, test.y.cat.categories, test.y) for own in chances]
        else:
            predicted = ours.answer(test).predictions, theirs.predict(_inputs(test))
            errors = [np.mean((own - test.y) ** 2) for own in predicted]
        print(f"      test error: fhat {errors[0]:.4g}, peer {errors[1]:.4g}")
        return bool(errors[0] <= SLACK * errors[1])

    ours = partial(fhat.fit, table, "y", "forest", trees=100, leaf_size=leaf_size, columns=columns)
    race(f"100 trees, {name}", ours, {"scikit-learn-intelex": partial(peer.fit, inputs, y)}, agree, must)


def long() -> None:
    table = friedman(70_000)
    fitting("50,000 x 20, a number", table, 50_000, 5, 6, must=2)
    two = pd.Categorical(np.where(table.y > table.y.median(), "high", "low"))
    fitting("50,000 x 20, two classes", table.assign(y=two), 50_000, 1, 4, must=2)


def shapes() -> None:
    fitting("10,000 x 12, 20 classes", many_classes(20_000), 10_000, 1, 3)
    fitting("10,000 x 12 columns of up to 2,000 levels", mostly_levels(20_000), 10_000, 5, 4)
    fitting("300 x 2,000", friedman(3_300, 2_000), 300, 5, 667)
    fitting("150 x 5", friedman(5_150, 5), 150, 5, 2)


def tree() -> None:
    """Every number of leaves in 10 folds, where scikit-learn scores one unpruned tree."""
    for rows in 500, 5_000:
        table = friedman(rows)
        ours, steps = (best_time(partial(fhat.fit, table, "y", name))[0] for name in ("tree", "step"))
        peer = DecisionTreeRegressor(min_samples_leaf=5)
        theirs, _ = best_time(partial(cross_val_score, peer, _inputs(table), table.y, cv=10), repeats=1)
        print(
            f"      tree by CV, {rows:,} x 20 | fhat {ours:.3g} s | step functions {steps:.3g} s, "
            f"scikit-learn {theirs:.3g} s"
        )


if __name__ == "__main__":
    for part in long, shapes, tree:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
    finish()
