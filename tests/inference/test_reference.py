"""Coefficients, tests and diagnostics against NIST's certified values and R's."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fhat

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{n}" for n in range(1, 6))]
COLUMNS = {
    "estimates": "estimate",
    "std_errors": "std_error",
    "t": "statistic",
    "z": "statistic",
    "p": "p_value",
    "ci95_lower": "low",
    "ci95_upper": "high",
}
STATISTICS = ["df_residual", "sigma", "r_squared", "adj_r_squared", "f", "log_likelihood", "aic", "bic"]
STATISTICS += ["deviance", "null_deviance", "rank", "rss"]


def digits(found, certified):
    certified = np.array(certified)
    error = np.abs(np.array(found) - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(max(error.max(), 1e-16))


@pytest.mark.parametrize("by_formula", [False, True])
@pytest.mark.parametrize("name", NIST)
def test_nist_has_thirteen_digits(reference, name, by_formula):
    case = json.loads((reference / "nist/certified.json").read_text())[name]
    degree = int(case["model"].split()[1]) if "degree" in case["model"] else 1
    if by_formula:
        terms = f"poly(x, {degree}, raw = TRUE)" if degree > 1 else "."
        asked = {"formula": f"y ~ {terms} + {int(case['intercept'])}"}
    elif degree > 1:
        asked = {"target": "y", "model": "polynomial", "degree": degree}
    else:
        asked = {"target": "y", "model": "linear", "intercept": case["intercept"]}
    model = fhat.fit(reference / f"nist/{name}.csv", task="regression", **asked)
    table, statistics = model.coefficients(), model.summary().statistics
    assert digits(table["estimate"], case["estimates"]) >= 13
    assert digits(table["std_error"], case["std_errors"]) >= 13
    assert (
        digits([statistics["sigma"], statistics["r_squared"]], [case["residual_sd"], case["r_squared"]]) >= 12
    )


def test_filip_keeps_its_digits_when_it_is_too_long_to_refine(reference):
    case = json.loads((reference / "nist/certified.json").read_text())["Filip"]
    table = pd.concat([pd.read_csv(reference / "nist/Filip.csv")] * 500)
    model = fhat.fit(table, "y", "polynomial", degree=10)
    assert digits(model.coefficients()["estimate"], case["estimates"]) >= 10


def agrees(model, case):
    table, statistics = model.coefficients().dropna(subset="estimate"), model.summary().statistics
    assert list(table["term"]) == case["terms"]
    for key in COLUMNS.keys() & case.keys():
        assert_allclose(
            table[COLUMNS[key]], case[key], rtol=1e-5 if key == "p" else 1e-8, atol=1e-300, err_msg=key
        )
    for key in case.keys() & STATISTICS:
        assert statistics[key] == pytest.approx(case[key], rel=1e-9), key
    if "f_p" in case:
        assert [statistics["f_df"], statistics["df_residual"]] == case["f_df"]
        assert statistics["p_value"] == pytest.approx(case["f_p"], rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("case", "source", "formula"),
    [
        ("lm_boston_lstat", "MASS/Boston", "medv ~ lstat"),
        ("lm_boston_all", "MASS/Boston", "medv ~ ."),
        ("lm_boston_interaction", "MASS/Boston", "medv ~ lstat * age"),
        ("lm_carseats", "ISLR/Carseats", "Sales ~ . + Income:Advertising + Price:Age"),
        ("step_wage_cut4", "ISLR/Wage", "wage ~ cut(age,4)"),
        ("glm_default_balance", "ISLR/Default", "default ~ balance"),
        ("glm_default_all", "ISLR/Default", "default ~ balance + income + student"),
        ("glm_smarket", "ISLR/Smarket", "Direction ~ . - Year - Today"),
    ],
)
def test_tables_match_r(islr, dataset, case, source, formula):
    agrees(fhat.fit(dataset(*source.split("/")), formula=formula), islr[case])


def test_models_without_a_formula_match_r(islr, dataset):
    agrees(fhat.fit(dataset("MASS", "Boston"), "medv"), islr["lm_boston_all"])
    wage, market = dataset("ISLR", "Wage"), dataset("ISLR", "Smarket")
    agrees(fhat.fit(wage, "wage", "step", bins=4, edges="width", features=["age"]), islr["step_wage_cut4"])
    agrees(
        fhat.fit(market[market.Year < 2005], "Direction", features=["Lag1", "Lag2"]),
        islr["smarket_holdout_glm"],
    )


def test_cut_has_rs_bins(islr, dataset):
    case, wage = islr["step_wage_cut4"], dataset("ISLR", "Wage")
    model = fhat.fit(wage, formula="wage ~ cut(age, 4)")
    assert_allclose(model.predict({"age": case["breaks"][1:]}), case["bin_means"])
    assert_allclose(model.predict({"age": np.add(case["breaks"][:-1], 1e-9)}), case["bin_means"])
    assert [np.isclose(model.predict(wage), mean).sum() for mean in case["bin_means"]] == case["counts"]


def test_an_aliased_column_is_named_as_in_r(islr, dataset):
    case, boston = islr["lm_boston_rank_deficient"], dataset("MASS", "Boston")
    boston["lstat_copy"] = boston["lstat"]
    model = fhat.fit(boston, formula="medv ~ lstat + lstat_copy + age")
    agrees(model, case)
    table = model.coefficients()
    assert list(table["term"][table["estimate"].isna()]) == case["aliased"]
    assert_allclose(model.predict(boston)[:5], case["fitted_first5"])


@pytest.mark.parametrize("penalty", [0.1, 10, 1000])
def test_ridge_is_on_the_original_scale_with_no_tests(islr, dataset, penalty):
    model = fhat.fit(dataset("ISLR", "Hitters"), "Salary", "ridge", penalty=penalty)
    agrees(model, islr[f"ridge_hitters_{penalty}"])
    assert model.coefficients().drop(columns=["term", "estimate"]).isna().all(axis=None)
    assert "penalty" in model.summary().withheld


def test_intervals(islr, dataset):
    case = islr["intervals_boston_lstat"]
    found = fhat.fit(dataset("MASS", "Boston"), formula="medv ~ lstat").intervals({"lstat": case["lstat"]})
    keys = ["fit", "se_fit", "confidence_lower", "confidence_upper", "prediction_lower", "prediction_upper"]
    assert_allclose(found.to_numpy().T, [case[key] for key in keys], rtol=1e-10)


def test_vif_and_hc3(islr, dataset):
    model = fhat.fit(dataset("MASS", "Boston"), "medv")
    assert list(model.vif()["term"]) == islr["vif_boston_all"]["terms"]
    assert_allclose(model.vif()["vif"], islr["vif_boston_all"]["vif"], rtol=1e-10)
    assert_allclose(
        model.coefficients(errors="hc3")["std_error"], islr["hc3_boston_all"]["std_errors"], rtol=1e-10
    )


@pytest.mark.parametrize(("name", "terms"), [("lstat", "lstat"), ("all", ".")])
def test_influence(islr, dataset, name, terms):
    case = islr[f"influence_boston_{name}"]
    model = fhat.fit(dataset("MASS", "Boston"), formula=f"medv ~ {terms}")
    found = model.influence()
    assert model.diagnostics().to_dict()["influential"][0]["row"] == case["cooks_argmax"]
    ours = {
        "hat": "leverage",
        "cooks": "cooks_distance",
        "rstandard": "standardised",
        "rstudent": "studentised",
    }
    for key, column in ours.items():
        assert_allclose(found[column][:5], case[f"{key}_first5"], rtol=1e-9)
    for key in ("hat", "cooks"):
        assert found["row"][found[ours[key]].argmax()] == case[f"{key}_argmax"]
        assert found[ours[key]].max() == pytest.approx(case[f"{key}_max"], rel=1e-9)


def test_polynomials_orthogonal_and_raw(islr, dataset):
    case, wage = islr["poly_wage_degree4"], dataset("ISLR", "Wage")
    orthogonal = fhat.fit(wage, formula="wage ~ poly(age, 4)")
    powers = fhat.fit(wage, "wage", "polynomial", degree=4, features=["age"])
    by_hand = fhat.fit(wage, formula="wage ~ age + I(age^2) + I(age^3) + I(age^4)")
    assert list(orthogonal.coefficients()["term"])[1:3] == ["poly(age, 4)1", "poly(age, 4)2"]
    assert list(powers.coefficients()["term"]) == ["(Intercept)", "age", "age^2", "age^3", "age^4"]
    for model, key in ((orthogonal, "orthogonal"), (powers, "raw"), (by_hand, "raw")):
        assert_allclose(model.coefficients()["estimate"], case[f"{key}_estimates"], rtol=1e-9)
        found = model.intervals({"age": case["age"]})
        assert_allclose([found["prediction"], found["std_error"]], [case["fit"], case["se_fit"]], rtol=1e-8)


def test_anova(islr, dataset):
    case, wage = islr["anova_wage_degrees"], dataset("ISLR", "Wage")
    first, *others = (fhat.fit(wage, formula=f"wage ~ poly(age, {degree})") for degree in (3, 1, 2, 5, 4))
    found = first.anova(*others)
    ours = {"f": "statistic", "p": "p_value"}
    for key in ("df_residual", "rss", "sum_of_squares", "f", "p"):
        assert_allclose(found[ours.get(key, key)], np.array(case[key], float), rtol=1e-8)


def test_class_summaries_show_rs_priors_and_means(islr, dataset):
    case = islr["naive_bayes_default_mixed"]
    record = fhat.fit(dataset("ISLR", "Default"), "default", "naive-bayes").record
    assert_allclose(record.counts / 10_000, case["priors"])
    assert_allclose([record.means[:, :2], record.deviations], [case["means"], case["sds"]])
    market = dataset("ISLR", "Smarket")
    text = str(fhat.fit(market[market.Year < 2005], formula="Direction ~ Lag1 + Lag2", model="lda").summary())
    case = islr["smarket_holdout_lda"]
    assert all(f"{value:.4g}" in text for value in [*case["priors"], *np.ravel(case["means"])])


def test_the_elements_of_statistical_learning(reference):
    expected = json.loads((reference / "esl/expected.json").read_text())
    prostate = pd.read_csv(reference / "esl/prostate.csv")
    case = expected["prostate"]
    inputs = prostate[case["terms"][1:]]
    scaled = ((inputs - inputs.mean()) / inputs.std()).assign(lpsa=prostate["lpsa"])
    agrees(fhat.fit(scaled[prostate["train"]], "lpsa"), case | {"t": case["z_scores"]})

    table = fhat.fit(reference / "esl/mixture_train.csv", "y", "linear").coefficients()
    found = dict(zip(table["term"], table["estimate"], strict=True))
    assert found == pytest.approx(expected["mixture"]["linear"]["coefficients"], rel=1e-10)

    vowels = fhat.fit(reference / "esl/vowel_train.csv", "y", task="classification").summary()
    assert vowels.statistics["deviance"] == pytest.approx(
        expected["vowel"]["multinomial_logistic"]["deviance"]
    )
    assert not vowels.withheld
