"""Prediction intervals, costs and thresholds, in Python and on the command line."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import fhat
from fhat.cli import application
from fhat.models.protocol.misses import LOG_ODDS
from fhat.validation.unseen.misses import possible_values, quantiles


def fanning(size, seed):
    """The scatter grows with x, is four times as wide at one site, and has a long upper tail."""
    random = np.random.default_rng(seed)
    x, site = random.uniform(0, 10, size), random.choice(["calm", "wild"], size)
    spread = x * np.where(site == "wild", 1, 0.25)
    return pd.DataFrame({"x": x, "site": site, "y": 3 * x + spread * (random.exponential(size=size) - 1)})


def inside(ends, truth):
    return (ends["prediction_low"] <= truth) & (truth <= ends["prediction_high"])


def run(*words):
    return CliRunner().invoke(application(), [*map(str, words)], catch_exceptions=False)


@pytest.mark.parametrize(
    "make",
    [
        lambda table: fhat.compare(table, "y", models=["linear"]).model,
        lambda table: fhat.compare(table, "y", models=["linear", "knn"], holdout=0.2).models["knn"],
        lambda table: fhat.fit(table, "y", "tree", leaves=12),
    ],
)
def test_intervals_hold_in_every_kind_of_row_and_survive_saving(make, tmp_path):
    model, new = make(fanning(2000, 0)), fanning(6000, 1)
    ends = model.intervals(new, level=0.9)
    held = inside(ends, new.y)
    assert 0.875 < held.mean() < 0.925
    assert held.groupby([new.site, new.x > 5]).mean().between(0.84, 0.96).all()
    below, above = ends.prediction - ends.prediction_low, ends.prediction_high - ends.prediction
    assert ends.prediction_low.min() >= 0 and below.min() >= 0 and above.mean() > 1.2 * below.mean()
    model.save(tmp_path / "m.fhat")
    assert_array_equal(fhat.load(tmp_path / "m.fhat").intervals(new, level=0.9), ends)


def test_intervals_are_for_a_new_group():
    def people(seed):
        random = np.random.default_rng(seed)
        who = np.repeat(np.arange(150), 6)
        x, own = random.normal(size=(2, 150))[:, who]
        return pd.DataFrame({"who": who, "x": x, "y": own + 0.1 * random.normal(size=900)})

    new = people(1)
    model = fhat.fit(people(0), "y", "knn", k=2, group="who")
    assert inside(model.intervals(new, level=0.9), new.y).mean() > 0.8


def test_intervals_are_for_a_later_time():
    random = np.random.default_rng(0)
    day = np.arange(660)
    table = pd.DataFrame({"day": day, "x": day + random.random(660), "y": day + random.normal(size=660)})
    model = fhat.compare(table[:600], "y", models={"knn": [2]}, time="day", use="knn").model
    assert inside(model.intervals(table[600:630], level=0.9), table.y[600:630].to_numpy()).mean() > 0.8


def test_least_squares_from_fit_warns_only_of_uneven_scatter(tmp_path):
    table = fanning(1000, 0)
    fhat.fit(table, "y").save(tmp_path / "m.fhat")
    with pytest.warns(fhat.PredictionWarning, match="highest fifth"):
        fhat.load(tmp_path / "m.fhat").intervals(table)
    even = table.assign(y=table.x + np.random.default_rng(5).normal(size=1000))
    with warnings.catch_warnings(action="error"):
        fhat.fit(even, "y").intervals(even)


def test_quantiles_of_few_misses_reach_beyond_them():
    found = quantiles(np.arange(19.0))
    assert np.interp(np.log(0.9 / 0.1), LOG_ODDS, found) == pytest.approx(17, abs=0.05)
    assert found[-1] > 25 and found[0] < -7


def test_possible_values():
    assert possible_values(np.linspace(3, 90, 50)) == (0, np.inf)
    assert possible_values(np.linspace(-3, 90, 50)) == (-np.inf, np.inf)
    assert possible_values(np.linspace(0.1, 0.97, 50)) == (0, 1)
    assert possible_values(np.repeat([1.0, 2, 3, 4, 5], 10)) == (1, 5)


def test_a_model_of_too_few_rows_saves_and_says_that_it_has_no_intervals(tmp_path):
    fhat.fit({"x": [1, 5, 2.5], "y": [1.5, 4, 3]}, "y", "ridge", penalty=1).save(tmp_path / "m.fhat")
    with pytest.raises(fhat.InputError, match="very few rows"):
        fhat.load(tmp_path / "m.fhat").intervals({"x": [1]})


@pytest.fixture(scope="module")
def loans(dataset):
    return dataset("ISLR", "Default")


def test_costs_are_saved_and_measured_on_the_test_rows(loans, tmp_path):
    train, test = loans[:7000], loans[7000:]
    study = fhat.compare(train, "default", models=["logistic"], costs={"Yes": 10}, test=test)
    study.model.save(tmp_path / "m.fhat")
    model = fhat.load(tmp_path / "m.fhat")
    flagged, truth = model.predict(test) == "Yes", test["default"] == "Yes"
    assert_array_equal(flagged, model.predict_proba(test)[:, 1] > 1 / 11)
    assert study.cost.estimate == pytest.approx(np.mean(10 * (truth & ~flagged) + (flagged & ~truth)))
    assert study.cost.low < study.cost.estimate < study.cost.high < study.cost.baseline
    assert study.cost.baseline == pytest.approx(10 * truth.mean())
    assert study.error.estimate == pytest.approx(np.mean(flagged != truth))
    assert_array_equal(study.confusion(), study.confusion(threshold=1 / 11))
    assert 'picks "Yes" where its chance is above 9.09%' in " ".join(repr(model).split())


def test_costs_pick_the_cheapest_of_several_classes(dataset):
    iris = dataset("datasets", "iris")[["Sepal.Length", "Species"]]
    model = fhat.fit(iris, "Species", "lda", costs={"virginica": 5, "setosa": 0.5})
    chances, costs = model.predict_proba(iris), [0.5, 1, 5]
    expected = [
        [sum(own[k] * costs[k] for k in range(3) if k != pick) for pick in range(3)] for own in chances
    ]
    assert_array_equal(model.predict(iris), model.classes[np.argmin(expected, axis=1)])


def test_a_threshold_is_saved_and_can_be_changed(loans):
    model = fhat.fit(loans, "default", threshold=0.99, positive="no")
    chances = model.predict_proba(loans)
    assert_array_equal(model.predict(loans) == "No", chances[:, 0] > 0.99)
    assert_array_equal(model.predict(loans, threshold=0.9) == "No", chances[:, 0] > 0.9)
    assert_array_equal(model.predict(loans, threshold=0.2, positive="Yes") == "Yes", chances[:, 1] > 0.2)


@pytest.mark.parametrize(
    "keywords, said",
    [
        ({"costs": {"Yess": 2}}, 'Did you mean "Yes"'),
        ({"costs": {"Yes": -1}}, "above 0"),
        ({"costs": {"Yes": 2, "yes": 3}}, "two costs"),
        ({"costs": 10}, 'costs={"Yes": 10}'),
        ({"costs": {"Yes": 2}, "threshold": 0.2}, "Give one"),
        ({"threshold": 20}, "from 0 to 1"),
        ({"threshold": 0.2, "target": "balance"}, "is for classes"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(loans, keywords, said):
    with pytest.raises(fhat.InputError, match=said):
        fhat.compare(loans[:500], **{"target": "default"} | keywords)


def test_the_commands_give_what_python_gives(loans, tmp_path):
    table, saved = tmp_path / "t.csv", tmp_path / "m.fhat"
    loans[:1500].to_csv(table, index=False)
    run("compare", table, "--target", "default", "--models", "lda", "--costs", "Yes=10", "--save", saved)
    result, model = run("predict", saved, table, "--why"), fhat.load(saved)
    found, parts = pd.read_csv(io.StringIO(result.stdout)), model.contributions(loans[:1500])
    assert_array_equal(found.prediction == "Yes", found.probability_Yes > 1 / 11)
    row = parts.balance.idxmax()
    assert (
        found.reason_1[row]
        == f"balance = {loans.balance[row]:.6g} ({parts.balance[row]:+.3f} to the chance of Yes)"
    )
    result = run("predict", saved, table, "--threshold", "0.3")
    assert_array_equal(
        pd.read_csv(io.StringIO(result.stdout)).prediction == "Yes", found.probability_Yes > 0.3
    )
    assert '"Yes" where its chance is above 30%' in result.stderr

    fanning(300, 0).to_csv(table, index=False)
    run("fit", table, "--target", "y", "--model", "ridge", "--save", saved)
    found = pd.read_csv(io.StringIO(run("predict", saved, table, "--interval", "0.8").stdout))
    assert list(found) == ["prediction", "prediction_low", "prediction_high"]
    assert_allclose(found, fhat.load(saved).intervals(table, level=0.8).to_numpy())
    table.write_text("x,site\n")
    assert run("predict", saved, table, "--interval", "0.8", "--why").stdout.count(",") == 4
