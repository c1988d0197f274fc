from itertools import permutations, product
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import fhat


def table(size=120, seed=0, extra=0):
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, size))
    frame = pd.DataFrame({"g": random.choice(["p", "q", "r"], size), "a": a, "b": b + 0.5 * a})
    for number in range(extra):
        frame[f"x{number}"] = random.normal(size=size)
    return frame.assign(y=a + frame.a * frame.b + 2 * (frame.g == "q") + 0.3 * noise)


def enumerated(predict, training, row):
    """Shapley values by their definition: every order of the inputs, against every training row."""
    names, worth = list(training), {}
    orders, found = list(permutations(names)), dict.fromkeys(names, 0.0)

    def average(own):
        if own not in worth:
            worth[own] = predict(training.assign(**{name: row[name] for name in own})).mean()
        return worth[own]

    for order in orders:
        for place, name in enumerate(order):
            found[name] += average(frozenset(order[: place + 1])) - average(frozenset(order[:place]))
    return [average(frozenset()), *(found[name] / len(orders) for name in names)]


def gap(model, frame, predict=None, rows=3, **keywords):
    """The largest distance from enumeration, in standard deviations of the predictions."""
    inputs, predict = frame[model.features], predict or model.predict
    found = model.contributions(inputs[:rows], **keywords)
    assert list(found) == ["base", *inputs]
    assert_allclose(found.sum(axis=1), predict(inputs[:rows]), atol=1e-9)
    expected = [enumerated(predict, inputs, row) for _, row in inputs[:rows].iterrows()]
    return np.abs(found.to_numpy() - expected).max() / predict(inputs).std()


@pytest.mark.parametrize(
    "keywords",
    [
        {"model": "linear"},
        {"model": "ridge", "penalty": 30},
        {"model": "polynomial", "degree": 3},
        {"model": "step", "bins": 4},
        {"formula": "y ~ g + exp(a) + poly(b, 2)"},
        {"model": "spline", "pairs": 3},
        {"model": "boosting", "trees": 40, "depth": 5},
    ],
    ids=str,
)
def test_exact_contributions_equal_enumeration_after_loading(keywords, tmp_path):
    frame = table()
    frame.loc[[50, 51], "y"] = -60, 60  # so that no prediction meets a bound
    frame = pd.concat([frame, table(300, 1)], ignore_index=True)
    fhat.fit(frame, "y", **keywords).save(tmp_path / "m.fhat")
    model = fhat.load(tmp_path / "m.fhat")
    assert model.fitted.background.numbers.size == 0
    assert gap(model, frame) < 1e-5


def test_a_pair_in_smooth_curves_is_split_exactly():
    frame = table(400)
    frame["y"] += 30 * frame.index.isin([7]) - 30 * frame.index.isin([8])
    model = fhat.fit(frame, "y", "spline", pairs=3)
    assert any(len(term.axes) == 2 for term in model.fitted.path.terms_used)
    assert gap(model, frame) < 1e-6


def test_any_model_of_two_inputs_is_exact_on_a_small_table():
    frame = table()
    assert gap(fhat.fit(frame, "y", "knn", k=5, features=["a", "b"]), frame) < 1e-9
    assert gap(fhat.fit(frame, formula="y ~ a * b"), frame) < 1e-9


@pytest.mark.parametrize("extra", [0, 3])
def test_sampled_contributions_are_near_enumeration(extra):
    frame = table(400, extra=extra)
    assert gap(fhat.fit(frame, "y", "kernel", penalty=0.1), frame, rows=2) < 0.12


def test_a_blend_is_explained_through_its_members():
    frame = table(300)
    frame["y"] += 2 * (frame.b > 0.3)  # a step, which trees fit better than the kernel
    model = fhat.compare(
        frame, "y", models=["linear", "boosting", "kernel", "blend"], use="blend", folds=3
    ).model
    assert gap(model, frame) < 0.08


def test_classes_are_explained_by_the_chance_of_one():
    frame = table(300)
    frame["y"] = pd.qcut(frame.y, 3, labels=["low", "mid", "top"]).astype(str)
    model = fhat.fit(frame, "y", "lda")
    assert gap(model, frame, lambda rows: model.predict_proba(rows)[:, 2], positive="top") < 0.05
    with pytest.raises(fhat.InputError, match="more than two classes"):
        model.contributions(frame)


def test_order_names_and_the_other_rows_change_nothing(tmp_path):
    frame = table(400, extra=4)
    frame.loc[3, "a"] = np.nan
    other = frame.sample(frac=1, random_state=0).iloc[:, ::-1].replace({"g": {"p": "z"}})
    first, second = (fhat.fit(own, "y", "knn", k=9, missing="fill") for own in (frame, other))
    second.save(tmp_path / "m.fhat")
    expected = first.contributions(frame[:40])[2:5]
    found = fhat.load(tmp_path / "m.fhat").contributions(other.loc[[2, 3, 4]])
    assert_allclose(found[list(expected)], expected, atol=1e-9)


def test_the_chosen_orders_suit_inputs_that_act_many_at_a_time():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 9))).add_prefix("x")
    frame["y"] = frame @ np.linspace(1, 3, 9) + random.logistic(size=300) > 4
    model, inputs = fhat.fit(frame, "y"), frame.drop(columns="y").to_numpy()
    start, *slopes = model.coefficients().estimate
    subsets = np.array(list(product([False, True], repeat=9)))
    chances = np.array([1 / (9 * comb(8, before)) for before in range(9)])
    weights = np.where(subsets, 1, -1) * chances[subsets.sum(axis=1)[:, None] - subsets]
    worth = [
        expit(start + np.where(subsets[:, None], row, inputs) @ slopes).mean(axis=1) for row in inputs[-20:]
    ]
    misses = model.contributions(frame[-20:]).drop(columns="base").to_numpy() - worth @ weights
    assert misses.std() < 0.12 * (worth @ weights).std()  # orders taken at random miss by 0.15


def test_explain_gives_reasons_and_says_what_filled_a_gap():
    frame = table()
    working = fhat.fit(frame, "y").explain({"g": [None], "a": [None], "b": [2.0]})
    said = " ".join(repr(working).split())
    assert working.to_dict()["filled"] == {"a": pytest.approx(frame.a.mean()), "g": None}
    assert f'"a" had a gap. It was filled with {frame.a.mean():.6g}' in said and '"g" had a gap' in said
    assert working.steps["base"] + working.steps["contributions"]["b"] == pytest.approx(working.prediction)
    trees = fhat.fit(frame, "y", "boosting", trees=5).explain({"g": ["p"], "a": [None], "b": [2.0]})
    assert "was filled" not in repr(trees) and "Why:" in repr(trees)


def test_the_mark_of_a_gap_counts_for_its_column():
    frame = table(300)
    frame.loc[:59, ["b", "y"]] = np.nan, 9.0
    study = fhat.compare(frame, "y", models=["linear"])
    assert gap(study.model, frame) < 0.01
    assert study.importance().feature.tolist()[0] == "b" and len(study.importance()) == 3
    assert list(study.model.explain(frame).steps["contributions"]) == ["g", "a", "b"]
