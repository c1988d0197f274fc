import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.explain.importance import rises


def people(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=["strong", "weak", "noise"])
    table["town"] = random.choice(["a", "b", "c"], rows)
    return table.assign(
        y=3 * table["strong"] + table["weak"] + 3 * (table["town"] == "b") + random.normal(size=rows)
    )


def test_a_linear_model_loses_twice_the_variance_of_each_term():
    found = fhat.compare(people(20_000), "y", models=["linear"]).importance()
    assert list(found["feature"]) == ["strong", "town", "weak", "noise"]
    assert list(found["clear"]) == [True, True, True, False]
    np.testing.assert_allclose(found["importance"], [18, 2 * 9 * 2 / 9, 2, 0], rtol=0.04, atol=0.002)


@pytest.mark.parametrize(
    "model", ["ridge", "polynomial", "step", "knn", "logistic", "lda", "qda", "naive-bayes"]
)
def test_each_rise_is_what_predicting_the_shuffled_table_gives(model):
    table = people(150)
    table.loc[::11, "weak"] = np.nan
    if classes := model in ("logistic", "lda", "qda", "naive-bayes"):
        table["y"] = pd.qcut(table["y"], 3, labels=False).astype(str) + "th"
    fitted = fhat.fit(table, "y", model=model, missing="fill")
    rows, order = fitted.training.rows, np.random.default_rng(0).permutation(150)

    def loss(frame):
        if classes:
            return ((fitted.predict_proba(frame) - pd.get_dummies(table["y"]).to_numpy()) ** 2).sum(axis=1)
        return (fitted.predict(frame) - table["y"]) ** 2

    expected = [
        loss(table.assign(**{name: table[name].to_numpy()[order]})) - loss(table) for name in fitted.features
    ]
    found = rises(
        fitted.fitted.path,
        fitted.fitted.schema.layout,
        "brier" if classes else "mse",
        rows,
        rows[order],
        np.arange(4),
    )
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_memorised_noise_does_not_look_important():
    """On its own training rows, 1-NN would lose about twice the target's variance to each shuffle."""
    table = people(1000).assign(y=np.random.default_rng(5).normal(size=1000))
    found = fhat.compare(table, "y", models={"knn": [1]}).importance(model="knn")
    assert not found["clear"].any()
    assert found["importance"].abs().max() < 0.25


def test_the_order_of_rows_and_columns_changes_nothing():
    table = people(200)
    first, second = (
        fhat.compare(each, "y", models=["ridge"]).importance() for each in (table, table.iloc[::-1, ::-1])
    )
    pd.testing.assert_frame_equal(first, second)
