"""Summaries and worked predictions: their numbers by hand, and that a saved model still gives them."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import fhat

INPUTS = ["a", "g", "b", "h"]
EVERY = [
    *(("y", {"model": name}) for name in ("baseline", "linear", "ridge", "polynomial", "step", "knn")),
    *(
        (target, {"model": name})
        for target in ("two", "three")
        for name in ("baseline", "linear", "logistic", "lda", "qda", "naive-bayes", "knn")
    ),
    *(("y", {"model": name, "components": 2}) for name in ("linear", "polynomial", "step", "knn")),
    ("three", {"model": "lda", "components": 2}),
    ("y", {"formula": "y ~ poly(a, 3, raw = TRUE) + cut(b, 3) * h + log(b):g"}),
    ("three", {"formula": "three ~ poly(a, 3, raw = TRUE)", "model": "linear"}),
    ("y", {"components": 2, "intercept": False}),
    ("y", {"formula": "y ~ 1"}),
    ("two", {"formula": "two ~ 1"}),
    ("two", {"formula": "two ~ g + poly(a, 2) - 1"}),
    ("two", {"formula": "two ~ a * g", "model": "knn"}),
    ("two", {"formula": "two ~ a * b + g", "model": "naive-bayes"}),
]


@pytest.mark.parametrize(("target", "asked"), EVERY, ids=str)
def test_every_model_explains_its_own_prediction_before_and_after_saving(mixed, tmp_path, target, asked):
    table = mixed()
    model = fhat.fit(table, target, **asked, **({} if "formula" in asked else {"features": INPUTS}))
    model.save(tmp_path / "model.fhat")
    loaded = fhat.load(tmp_path / "model.fhat")
    assert str(loaded.summary()) == str(model.summary())
    assert json.dumps(loaded.to_dict(), allow_nan=False) == json.dumps(model.to_dict())
    rows = table[:3].assign(a=[4.2, np.nan, 90], g=["q", "new", None])
    answers = model.answer(rows)
    for row in range(3):
        working = model.explain(rows, row=row)
        assert working.prediction == pytest.approx(answers.predictions[row])
        assert str(loaded.explain(rows, row=row)) == str(working)
        steps = json.loads(json.dumps(working.to_dict(), allow_nan=False))
        if "shares" in steps:
            assert_allclose(np.sum(steps["shares"], axis=1), steps["totals"], atol=1e-6)
        if "priors" in steps:
            joint = np.log(steps["priors"]) + steps["log_likelihoods"]
            assert_allclose(np.exp(joint - np.logaddexp.reduce(joint)), answers.probabilities[row], atol=1e-9)
        if "weights" in steps and target == "y":
            assert np.dot(steps["weights"], steps["targets"]) == pytest.approx(working.prediction)


def test_a_saved_model_gives_intervals_and_holds_no_rows(mixed, tmp_path):
    sizes = []
    for size in (300, 20_000):
        table = mixed(size)
        model = fhat.fit(table, formula="y ~ poly(a, 2) + g * b").with_errors("hc3")
        model.save(tmp_path / "model.fhat")
        sizes.append((tmp_path / "model.fhat").stat().st_size)
    loaded = fhat.load(tmp_path / "model.fhat")
    assert sizes[1] < 1.1 * sizes[0]
    assert_allclose(loaded.intervals(table), model.intervals(table))
    assert_allclose(loaded.coefficients(errors="hc3")["std_error"], model.coefficients()["std_error"])
    with pytest.raises(fhat.InputError, match="training rows"):
        loaded.influence()


def test_nearest_neighbours_by_hand():
    table = pd.DataFrame(
        {
            "u": [9, 0, 2, 0, 0, -1, 1],
            "v": [9, 3, 0, 1, 1, 0, 1],
            "w": [None, 0, 0, 3, 2, 1, 1],
            "c": list("GRRRGGR"),
        }
    )
    working = fhat.fit(table, "c", "knn", k=3, scale=False).explain({"u": 0, "v": 0, "w": 0})
    assert working.steps["neighbours"] == [5, 6, 2]
    assert_allclose(working.steps["distances"], [2**0.5, 3**0.5, 2])
    assert (working.prediction, working.probabilities) == ("R", pytest.approx({"G": 1 / 3, "R": 2 / 3}))


def test_neighbours_keep_their_row_numbers_after_cross_validation(mixed):
    table = mixed()[["a", "b", "y"]]
    scaled = (table[["a", "b"]] / table[["a", "b"]].std(ddof=0)).to_numpy()
    model = fhat.compare(table, "y", models={"knn": [5, 9]}).model
    nearest = np.argsort(np.linalg.norm(scaled - scaled[7], axis=1))[: model.value]
    assert model.explain(table, row=7).steps["neighbours"] == list(nearest)


@pytest.mark.parametrize("name", ["lda", "qda", "naive-bayes"])
def test_likelihoods_are_normal_densities(mixed, name):
    table = mixed()
    classes = [own[["a", "b"]] for _, own in table.groupby("three")]
    pooled = sum(own.cov() * (len(own) - 1) for own in classes) / (200 - 3)
    expected = [
        stats.multivariate_normal(own.mean(), {"lda": pooled, "qda": own.cov()}.get(name, np.diag(own.var())))
        for own in classes
    ]
    steps = fhat.fit(table, "three", name, features=["a", "b"]).explain({"a": 3, "b": 2.5}).steps
    assert_allclose(steps["log_likelihoods"], [normal.logpdf([3, 2.5]) for normal in expected])
    assert_allclose(steps["priors"], [len(own) / 200 for own in classes])


def test_a_row_that_breaks_an_alias_still_adds_up(mixed):
    model = fhat.fit(mixed().assign(copy=lambda own: own.a), "y", features=["a", "copy"])
    assert "not estimable" in str(model.explain({"a": 1, "copy": 9}))
    assert "not estimable" not in str(model.explain({"a": 9, "copy": 9}))


@pytest.mark.parametrize("row", [-1, 200, 1.5, "first"])
def test_a_row_that_is_not_there(mixed, row):
    with pytest.raises(fhat.InputError, match="from 0 to 199"):
        fhat.fit(mixed(), formula="y ~ a").explain(mixed(), row=row)


def test_sentences_say_what_a_coefficient_means():
    x, g = np.tile([0, 1, 2, 3], 4), np.repeat(["a", "b"], 8)
    table = pd.DataFrame(
        {"x": x, "g": g, "y": 10 - 2 * x + (g == "b") * (5 + x) + np.repeat([0.1, -0.1] * 2, 4)}
    )
    assert fhat.fit(table, formula="y ~ x * g").summary().sentences == [
        'Where "x" is 0 and "g" is "a", the average "y" is 10.0.',
        'Where "x" is higher by 1, the average "y" is 2.00 lower, provided that "g" is "a".',
        'Where "g" is "b" rather than "a", the average "y" is 5.00 higher, provided that "x" is 0.',
        'Where "x" is higher by 1 and "g" is "b" rather than "a", the average "y" is 1.00 higher than the '
        "simpler terms alone would give.",
    ]
    assert "part of the curve" in fhat.fit(table, formula="y ~ x + I(x^2)").summary().sentences[1]
    odds = pd.DataFrame({"g": list("aaaabbbb"), "won": [0, 0, 1, 1, 0, 1, 1, 1]})
    assert "are 3.00 times as high. That could be chance" in fhat.fit(odds, "won").summary().sentences[1]


def test_odds_beyond_a_float_are_written_truly():
    year, won = np.repeat([2000, 2001], 4), [0, 0, 1, 1, 0, 1, 1, 1]
    said = fhat.fit({"year": year, "won": won}, "won").summary().sentences[0]
    assert said.endswith("are 5.72e-955.")  # 3 ** -2000


def test_sentences_on_products_bins_and_curves(mixed):
    cells = {("a", "c"): 1, ("b", "c"): 1, ("a", "d"): 1, ("b", "d"): 3}
    rows = [{"g": g, "h": h, "won": won} for (g, h), odds in cells.items() for won in [0] + [1] * odds]
    summary = fhat.fit(rows, formula="won ~ g * h").summary()
    assert "3.00 times as high as the simpler terms" in summary.sentences[3]
    assert "do not clearly explain more than chance" in " ".join(str(summary).split())

    def said(formula):
        return fhat.fit(mixed(), formula=formula).summary().sentences

    assert 'provided that "g" is "p", other columns being equal' in said("y ~ a * g + b")[1]
    assert (
        '"cut(a, c(-99, 3, 99))" is in (3,99] rather than in (-99,3]' in said("y ~ cut(a, c(-99, 3, 99))")[1]
    )
    assert not any("chance" in sentence for sentence in said("y ~ poly(a, 6)"))


def test_the_heading_says_what_the_model_meets(mixed):
    assert "1 principal component," in " ".join(
        str(fhat.fit(mixed(), formula="y ~ a + b", components=1)).split()
    )
    assert 'Guessing, predicting "y", fitted' in str(fhat.fit(mixed(), "y", "baseline"))


def test_components_show_a_mean_of_zero(mixed):
    model = fhat.fit(mixed(), "y", "knn", k=2, features=["a", "b"], components=2)
    assert "e-1" not in str(model.summary()) + str(model.explain(mixed()))


def test_errors_may_be_named_in_capitals(mixed):
    assert "HC3" in fhat.fit(mixed(), formula="y ~ a").with_errors("HC3").summary().cautions[0]


def test_names_appear_as_typed(mixed):
    table = mixed().rename(columns={"a": "[b]<i>a.b</i>", "y": "y\x1b[2J"}).replace({"q": "q[/b]"})
    model = fhat.fit(table, "y\x1b[2J", features=["[b]<i>a.b</i>", "g"])
    for sheet in (model.summary(), model.explain(table)):
        assert "[b]<i>a.b</i>" in str(sheet) and "[/b]" in str(sheet) and "\x1b" not in str(sheet)
        assert "<i>" not in sheet._repr_html_()
