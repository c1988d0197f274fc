from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fhat


@pytest.fixture(scope="module")
def default(dataset):
    return fhat.compare(dataset("ISLR", "Default"), "default", models=["lda", "naive-bayes"])


def test_leave_one_out_predictions_agree_with_r(islr, dataset):
    expected = islr["lda_iris_loo"]
    study = fhat.compare(dataset("datasets", "iris"), "Species", models={"lda": [0]}, folds="loo")
    held = study.predictions()
    wrong = held[held["truth"] != held["prediction"]]
    assert wrong["row"].tolist() == expected["refit_error_rows"]
    np.testing.assert_allclose(wrong.iloc[:, 3:], expected["refit_posterior_at_error_rows"], atol=1e-9)
    assert study.confusion().iloc[:, 1:].to_numpy().tolist() == expected["confusion"]
    assert study.importance()["feature"][0] == "Petal.Length"
    with pytest.raises(fhat.InputError, match="Name one in positive="):
        study.roc()


@pytest.mark.parametrize("options", [{}, {"time": "year"}, {"group": "cylinders"}, {"holdout": 0.3}])
def test_out_of_fold_predictions_are_those_that_each_model_was_scored_on(dataset, options):
    table = dataset("ISLR", "Auto")
    table.loc[:6, "mpg"] = np.nan
    study = fhat.compare(table, "mpg", features=["weight", "horsepower"], **options)
    for standing in study.standings:
        held = study.predictions(model=standing.model)
        assert (held["truth"] == table["mpg"].to_numpy()[held["row"]]).all()
        assert metrics.mean_squared_error(held["truth"], held["prediction"]) == pytest.approx(
            standing.cv.estimate
        )


def test_threshold_and_area_agree_with_scikit_learn(default):
    held = default.predictions()
    flagged = np.where(held["p_Yes"] > 0.2, "Yes", "No")
    assert (default.confusion(0.2).iloc[:, 1:] == metrics.confusion_matrix(held["truth"], flagged)).all(
        axis=None
    )
    pd.testing.assert_frame_equal(default.confusion(0.8, positive="No"), default.confusion(0.2))
    assert default.auc() == pytest.approx(metrics.roc_auc_score(held["truth"] == "Yes", held["p_Yes"]))
    assert default.calibration()["rows"].sum() == 10_000


def test_an_effect_is_the_average_prediction_with_that_input_set(dataset):
    table = dataset("ISLR", "Carseats")
    study = fhat.compare(table, "Sales", models={"knn": [9]})
    for feature in ("Price", "ShelveLoc"):
        found = study.effects(feature).iloc[:: 13 if feature == "Price" else 1]
        expected = [study.model.predict(table.assign(**{feature: value})).mean() for value in found["value"]]
        np.testing.assert_allclose(found["prediction"], expected, atol=0.15)
        assert np.ptp(expected) > 1


def linear_world(rows, columns):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(y=table.sum(axis=1) + random.normal(size=rows))


def test_the_learning_curve_of_least_squares_follows_its_formula():
    """With unit noise and p Gaussian terms, held-out MSE is 1 + p / (n - p - 1) and training 1 - p / n."""
    curve = fhat.compare(linear_world(2000, 40), "y", models=["linear"]).learning_curve()
    assert curve["rows"].tolist() == [112, 225, 450, 900, 1800]
    np.testing.assert_allclose(curve["cv"], 1 + 41 / (curve["rows"] - 42), rtol=0.1)
    np.testing.assert_allclose(curve["train"], 1 - 41 / curve["rows"], rtol=0.1)


@pytest.mark.parametrize(("rows", "columns", "said"), [(300, 80, "probably help."), (5000, 3, "do little")])
def test_would_more_rows_help(rows, columns, said):
    from fhat.present.study.mistakes import verdict as more_rows

    assert said in more_rows(fhat.compare(linear_world(rows, columns), "y", models=["ridge"]).inspect())[0]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda study: study.confusion(20), "probability from 0 to 1"),
        (lambda study: study.roc("yes!"), 'Did you mean "Yes"'),
        (lambda study: study.effects("balanse"), 'Did you mean "balance"'),
        (lambda study: study.importance(model="knn"), "was not in this comparison"),
        (lambda study: study.importance(repeats=0), "repeats cannot be 0"),
        (lambda study: study.plot("residuals"), "holds classes"),
        (lambda study: study.plot("fit"), "one or two inputs"),
        (lambda study: study.plot("rock"), 'Did you mean "roc"'),
        (lambda study: study.plot("models", threshold=0.2), 'no option "threshold"'),
        (lambda study: replace(study, problem=None, plan=None).importance(), "rows in memory"),
    ],
)
def test_refusals(default, ask, message):
    with pytest.raises(fhat.InputError, match=message):
        ask(default)


def test_without_its_rows_a_report_keeps_the_comparison(default):
    report = replace(default, problem=None, plan=None).report()
    assert "How the models compare" in report
    assert "Where it goes wrong" not in report


def test_a_model_with_no_dial_has_gaps_for_its_value(dataset):
    cars = dataset("ISLR", "Auto")[["mpg", "weight"]].to_dict("list")
    curve = fhat.compare(cars, "mpg", models=["linear"]).learning_curve()
    assert curve["value"].to_list() == [None] * len(curve)
