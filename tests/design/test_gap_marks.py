"""A filled column brings a 0/1 column for its gaps."""

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.estimators import LinearRegression

pytestmark = pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")


def incomes():
    random = np.random.default_rng(0)
    x, z, lacking = *random.normal(size=(2, 120)), np.arange(120) < 30
    y = np.where(lacking, 4, x) + z + random.normal(size=120)
    return pd.DataFrame({"x": np.where(lacking, np.nan, x), "z": z, "y": y})


def test_it_is_least_squares_with_that_column_through_every_door(tmp_path):
    table = incomes()
    columns = np.c_[np.ones(120), table.x.fillna(0), table.z, table.x.isna()]
    expected = columns @ np.linalg.lstsq(columns, table.y)[0]
    model = fhat.fit(table, "y", missing="fill")
    model.save(tmp_path / "m.fhat")
    assert model.features == ["x", "z"]
    assert fhat.load(tmp_path / "m.fhat").predict(table) == pytest.approx(expected)
    array = table[["x", "z"]].to_numpy()
    assert LinearRegression().fit(array, table.y).predict(array[30:]) == pytest.approx(expected[30:])
    parts = model.contributions(table)
    assert list(parts.columns) == ["base", "x", "z"]
    assert parts.sum(axis=1).to_numpy() == pytest.approx(expected)
    assert len(fhat.fit(table, formula="y ~ x + z", missing="fill").coefficients()) == 3


def test_a_comparison_reports_on_it_and_an_effect_is_for_rows_with_a_value():
    study = fhat.compare(incomes(), "y", models=["linear"], formula=["y ~ x * z", "y ~ ."])
    assert study.features == ("x", "z")
    assert "x is missing" in study.report()
    effect = study.effects("x", model="linear")
    assert np.interp(0, effect["value"], effect["prediction"]) == pytest.approx(0, abs=0.4)


def test_borrowers_with_no_income_are_predicted_at_their_own_rate(dataset):
    table = dataset("modeldata", "credit_data")
    lacking = table[table.Income.isna()]
    chances = fhat.compare(table, "Status", models={"logistic": 1}, folds=2).model.predict_proba(lacking)
    assert chances[:, 0].mean() == pytest.approx((lacking.Status == "bad").mean(), abs=0.01)
