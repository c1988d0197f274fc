"""The lasso, subsets, components, counts, splines and the bootstrap beside R's. r_results.R made the figures."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fhat

R = json.loads(Path(__file__).with_name("r_results.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")


@pytest.fixture
def hitters(dataset):
    return dataset("ISLR", "Hitters").dropna().reset_index(drop=True)


def six_of(table):
    return table.iloc[np.linspace(0, len(table) - 1, 6).astype(int)]


def check_table(model, case, **options):
    table = model.coefficients(**options)
    assert list(table["term"]) == case["terms"]
    assert_allclose(
        table[["estimate", "std_error", "statistic", "p_value"]], case["table"], rtol=2e-6, atol=1e-12
    )


@pytest.mark.parametrize(
    ("target", "case"),
    [*(("Salary", own) for own in R["lasso"]), *(("Division", own) for own in R["binomial"])],
)
def test_the_lasso_is_glmnets(hitters, target, case):
    model = fhat.fit(hitters, target, "lasso", penalty=case["penalty"], mix=case["mix"])
    table = model.coefficients()
    assert_allclose(table["estimate"], case["coefficients"], rtol=1e-6 if target == "Salary" else 1e-3)
    assert table["p_value"].isna().all() and "chooses its inputs" in model.summary().withheld
    if case["mix"] == 1:
        assert model.df == np.count_nonzero(case["coefficients"])


@pytest.mark.parametrize("case", R["multinomial"])
def test_the_lasso_for_three_classes_is_glmnets(dataset, case):
    iris = dataset("datasets", "iris")
    model = fhat.fit(iris, "Species", "lasso", penalty=case["penalty"], mix=case["mix"])
    assert_allclose(model.predict_proba(six_of(iris)), case["predictions"], atol=1e-5)


@pytest.mark.parametrize(("search", "method"), [("forward", "forward"), ("best", "exhaustive")])
def test_subsets_are_leaps(hitters, search, method):
    study = fhat.compare(hitters, "Salary", models=["subset"], search=search, folds=2)
    assert_allclose(study.curves.query("model == 'subset'").df, range(2, 21))
    fits = [fhat.fit(hitters, "Salary", "subset", size=size, search=search) for size in range(1, 20)]
    assert_allclose([own.summary().statistics["rss"] for own in fits], R[method]["rss"], rtol=1e-9)
    table = fits[6].coefficients().query("estimate != 0")
    assert dict(zip(table.term, table.estimate, strict=True)) == pytest.approx(R[method]["seven"], rel=1e-8)
    assert "keeps 7 of the 19" in str(fits[6].summary()) and table.p_value.isna().all()


def test_components_are_plss(hitters):
    assert_allclose(fhat.fit(hitters, "Salary", components=5).predict(hitters[:4]), R["pcr"])


def test_counts_are_glms_and_allow_for_overdispersion(dataset):
    table = dataset("datasets", "warpbreaks")
    model = fhat.fit(table, "breaks", "poisson")
    check_table(model, R["poisson"], errors="classical")
    check_table(model, R["quasipoisson"])
    known = model.with_errors("classical").summary().statistics
    for key in "deviance", "null_deviance", "aic":
        assert known[key] == pytest.approx(R["poisson"][key])
    assert known["dispersion"] == pytest.approx(R["quasipoisson"]["dispersion"])
    assert "aic" not in model.summary().statistics and "4.26 times" in model.summary().cautions[0]
    assert_allclose(model.influence()["cooks_distance"][:5], R["poisson"]["cooks"], rtol=1e-6)
    test = fhat.fit(table, model="poisson", formula="breaks ~ wool").anova(model)
    assert test["statistic"][1] == pytest.approx(R["poisson"]["anova"] / 2 / known["dispersion"])


@pytest.mark.parametrize(
    "asked",
    [
        {"target": "Claims"},
        {"target": "Claims", "features": ["District", "Group", "Age"]},
        {"formula": "Claims ~ ."},
        {"formula": "Claims ~ District + Group + Age"},
    ],
)
def test_an_exposure_is_glms_offset(dataset, asked, tmp_path):
    table, case = dataset("MASS", "Insurance"), R["exposure"]
    fhat.fit(table, model="poisson", exposure="Holders", **asked).save(tmp_path / "m.fhat")
    model = fhat.load(tmp_path / "m.fhat")
    assert_allclose(
        model.coefficients().to_pandas()[["estimate", "std_error", "statistic", "p_value"]],
        case["table"],
        rtol=2e-6,
        atol=1e-12,
    )
    assert_allclose(model.predict(table[:4]), case["fitted"])
    for key in "deviance", "null_deviance", "aic":
        assert model.summary().statistics[key] == pytest.approx(case[key])
    assert np.exp(np.sum(model.explain(table, 2).steps["shares"])) == pytest.approx(case["fitted"][2])


@pytest.mark.parametrize("case", R["splines"], ids=lambda case: case["term"])
def test_ns_and_bs_are_rs(dataset, case, tmp_path):
    model = fhat.fit(dataset("ISLR", "Wage")[["wage", "age"]], formula=f"wage ~ {case['term']}")
    check_table(model, case)
    model.save(tmp_path / "m.fhat")
    ages = {"age": [10, 18, 33.3, 50, 80, 95]}
    assert_allclose(fhat.load(tmp_path / "m.fhat").predict(ages), case["predictions"], rtol=1e-8)


def test_the_bootstrap_is_near_boots(hitters, dataset):
    """Each side's figure has a sampling error of about 2%."""
    model = fhat.fit(hitters, formula="Salary ~ Hits + CRBI")
    errors = model.coefficients(errors="bootstrap").std_error
    assert_allclose(errors, R["bootstrap"]["linear"], rtol=0.08)
    other = fhat.fit(hitters[::-1].assign(Hits=hitters.Hits * 10), formula="Salary ~ CRBI + Hits")
    assert_allclose(other.coefficients(errors="bootstrap").std_error[[0, 2, 1]] * [1, 10, 1], errors)
    counts = fhat.fit(dataset("datasets", "warpbreaks"), model="poisson", formula="breaks ~ wool")
    assert_allclose(counts.coefficients(errors="bootstrap").std_error, R["bootstrap"]["poisson"], rtol=0.08)
