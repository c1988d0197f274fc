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
        [fitted.fitted.schema.places([name]) for name in fitted.features],
    )
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_memorised_noise_does_not_look_important():
    """On its own training rows, 1-NN would lose about twice the target's variance to each shuffle."""
    table = people(1000).assign(y=np.random.default_rng(5).normal(size=1000))
    found = fhat.compare(table, "y", models={"knn": [1]}).importance(model="knn")
    assert not found["clear"].any()
    assert found["importance"].abs().max() < 0.25


def test_the_interval_for_noise_holds_zero_as_often_as_it_should():
    held = []
    for seed in range(14):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(300, 8))).add_prefix("x")
        table["y"] = 2 * table.x0 + 0.7 * table.x1 + random.normal(size=300)
        study = fhat.compare(table, "y", models={"boosting": [100]}, independent=True)
        noise = study.importance().query("feature > 'x1'")
        held += [*(noise.low < 0) & (noise.high > 0)]
        assert not noise.clear.any()
    assert 0.9 < np.mean(held) < 1


def test_the_order_of_rows_and_columns_changes_nothing():
    table = people(200)
    first, second = (
        fhat.compare(each, "y", models=["ridge"]).importance() for each in (table, table.iloc[::-1, ::-1])
    )
    pd.testing.assert_frame_equal(first, second)


def pairing(size=600):
    random = np.random.default_rng(0)
    a, b, c, noise = random.normal(size=(4, size))
    g = random.choice(["p", "q"], size)
    return pd.DataFrame({"a": a, "b": b, "c": c, "g": g, "y": a + 2 * c + 2 * b * (g == "q") + 0.3 * noise})


@pytest.mark.parametrize("model", ["linear", "knn"])
def test_nearly_collinear_inputs_matter_as_one(model):
    table = pairing()
    table["twin"] = 3 * table.c + 0.001 * np.random.default_rng(1).normal(size=len(table))
    study = fhat.compare(table, "y", models=[model])
    found = study.importance().set_index("feature")
    assert found.group["twin"] == found.group["c"] == "c and twin" and found.group["a"] == "a"
    assert found.importance["twin"] == found.importance["c"] == pytest.approx(8, rel=0.25)  # 2 x var(2c)
    assert study.importance(["twin"]).feature.tolist() == ["twin"]


def test_a_sum_goes_with_its_parts():
    table = pairing().eval("total = a + b")
    assert ("a", "b", "total") in fhat.compare(table, "y", models=["linear"]).inspect().groups


def test_interactions_find_the_pair_and_its_size():
    study = fhat.compare(pairing(), "y", models=["linear"], formula=["y ~ a + c + b * g"])
    first, *rest = study.interactions().itertuples()
    assert (
        {first.first, first.second} == {"b", "g"} and len(rest) == 5 and not any(own.strength for own in rest)
    )
    assert first.strength == pytest.approx(1, rel=0.1)  # 2 x sd(b) x sd(g is "q")
    assert first.share == pytest.approx(1 / 7, rel=0.2)
    assert not study.interactions(model="linear").strength.any() and len(study.interactions(["a", "g"])) == 1
    lines = pd.DataFrame(study.plot("interactions").datasets["effect"]).groupby("series")
    slopes = {name: np.polyfit(own["at"], own["value"], 1)[0] for name, own in lines}
    assert slopes == pytest.approx({"p": 0, "q": 2}, abs=0.1)
    assert {own["at"] for own in study.plot("interactions", by="b").datasets["effect"]} == {"p", "q"}


def test_logistic_regression_has_no_interactions():
    table = pairing().eval("y = y > 0")
    assert not fhat.compare(table, "y", models=["logistic"]).interactions().strength.any()
