"""The lasso, subsets and counts against their definitions, on tables that are hard for them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fhat
from fhat.estimators import Lasso, PoissonRegression
from fhat.models.arrays import fit_path


@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(40, 400, 0), (80, 30, 0), (60, 300, 2), (90, 200, 3), (90, 12, 4)]
)
@pytest.mark.parametrize("mix", [1.0, 0.4])
def test_the_lasso_meets_the_conditions_for_a_minimum(rows, columns, classes, mix):
    random = np.random.default_rng(columns)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    x[:, 5], x[:, 6] = x[:, 0], x[:, 1] + x[:, 2]
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = 2 * x[:, 0] - x[:, 1] + random.normal(size=rows)
    y = y.argsort().argsort() * classes // rows if classes else y
    fitted = fit_path("lasso", x, y, [3, 30, 20, 10, 1, 0.3], classes, mix=mix)
    residuals = (np.eye(classes)[y] if classes else y[:, None])[:, None] - fitted.predict(x).values
    pulls, slopes = 2 * residuals.T @ x, fitted.path.slopes
    if classes == 2:
        pulls, slopes = pulls[1:], slopes[1:]
    excess = pulls / fitted.values[:, None] - 2 * (1 - mix) * slopes
    assert_allclose(excess[slopes != 0], mix * np.sign(slopes[slopes != 0]), atol=1e-4)
    assert np.abs(excess).max() <= mix + 1e-4 and np.abs(residuals.sum(axis=0)).max() < 1e-5
    assert_allclose(slopes[:, :, 0], slopes[:, :, 5], atol=1e-3)  # copies share their slope


def test_the_lassos_default_range_follows_the_targets_units(mixed):
    table = mixed()[["a", "g", "b", "h", "y"]]
    model, other = (fhat.fit(table.assign(y=table.y * unit), "y", "lasso") for unit in (1, 3.7e6))
    assert_allclose(other.predict(table), 3.7e6 * model.predict(table), rtol=1e-7)
    assert_allclose(
        Lasso(model.value).fit(table.drop(columns="y"), table.y).predict(table.drop(columns="y")),
        model.predict(table),
    )
    drawn = pd.DataFrame(model.plot().datasets["effect"])
    slope = drawn[(drawn["series"] == "a") & (drawn["at"] == model.value)].value
    assert slope.item() == pytest.approx(model.coefficients().estimate[1] * table.a.std(ddof=0))


@pytest.mark.parametrize("seed", range(3))
def test_the_best_subset_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(30, 6)) + 2 * random.normal(size=(30, 1))).add_prefix("x")
    table = table.assign(total=table.x0 + table.x1, g=random.choice(list("abcd"), 30))
    y = table.x2 - table.x3 + random.normal(size=30)

    def rss(names):
        x = np.c_[np.ones(30), pd.get_dummies(table[list(names)], dtype=float)]
        return ((y - x @ np.linalg.lstsq(x, y)[0]) ** 2).sum()

    for size in 0, 1, 2, 3, 7, 8:
        model = fhat.fit(table.assign(y=y), "y", "subset", size=size, search="best")
        lowest = min(map(rss, combinations(table, size))) if size else y.var(ddof=0) * 30
        assert ((y - model.predict(table)) ** 2).sum() == pytest.approx(lowest)
    with pytest.raises(fhat.InputError, match="up to 25 terms"):
        fhat.fit(
            pd.DataFrame(random.normal(size=(40, 27))).add_prefix("x"), "x0", "subset", size=2, search="best"
        )


def test_cross_validation_chooses_the_number_of_components():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(80, 3)) * [3, 2, 1]
    table = pd.DataFrame(hidden @ random.normal(size=(3, 12)) + random.normal(0, 0.3, (80, 12))).add_prefix(
        "x"
    )
    table["y"] = hidden[:, 2] + random.normal(0, 0.5, 80)
    errors = [
        fhat.compare(table, "y", models=["linear"], components=count).standing("linear").score
        for count in range(1, 13)
    ]
    model, best = fhat.fit(table, "y", components="cv"), int(np.argmin(errors)) + 1
    assert_allclose(model.predict(table), fhat.fit(table, "y", components=best).predict(table))
    assert best >= 3 and "Chose components" in model.notes[-1]
    study = fhat.compare(table, "y", models=["linear"], components="cv")
    assert study.standing(f"linear ({best} components)").score == pytest.approx(min(errors))


def visits(rows=400, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"x": random.normal(size=rows), "days": random.uniform(1, 9, rows)})
    return table.assign(y=random.poisson(table.days * np.exp(0.8 * table.x)))


@pytest.mark.filterwarnings("ignore:This model was chosen")
def test_poisson_joins_a_comparison_of_counts():
    table = visits()
    study = fhat.compare(table, "y", effort="quick", exposure="days")
    assert study.best.model == "poisson" and study.model.coefficients().estimate[1] == pytest.approx(
        0.8, abs=0.05
    )
    assert "poisson" in fhat.compare(table, "y", effort="quick").models
    assert "poisson" not in fhat.compare(table.assign(y=table.y - 0.5), "y", effort="quick").models
    estimator = PoissonRegression(exposure="days").fit(table[["x", "days"]], table.y)
    assert dict(zip(estimator.terms_, estimator.coef_, strict=True)) == pytest.approx(
        {"x": 0.8, "log(days)": 1}, abs=0.05
    )


@pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")
def test_a_counts_intervals_cover_new_rows():
    rows = visits(3000, seed=1)
    ends = fhat.fit(visits(), "y", "poisson", exposure="days").intervals(rows, level=0.9)
    assert 0.9 <= rows.y.between(ends.prediction_low, ends.prediction_high).mean() <= 0.97


def test_what_poisson_cannot_do():
    table = visits(60)
    for given, options, said in [
        (table.assign(y=table.y - 1), {}, "for counts"),
        (table.assign(days=table.days.round() - 1), {"exposure": "days"}, "exposure is .* must be above 0"),
        (table, {"exposure": "dais"}, 'dais.*Did you mean "days"'),
    ]:
        with pytest.raises(fhat.InputError, match=said):
            fhat.fit(given, "y", "poisson", **options)
    separated = fhat.fit(table.assign(none=np.where(table.y == 0, "yes", "no")), "y", "poisson")
    assert "separation" in separated.summary().withheld and "noneyes" in separated.summary().withheld
    assert fhat.fit(table.assign(days=2), "y", "poisson", exposure="days").features == ["x", "days"]
