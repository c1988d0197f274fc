"""The opening of a comparison does not contradict its own figures."""

import re
from dataclasses import replace

import numpy as np
import pytest

import fhat
from fhat.plain import large
from fhat.present.study import answer
from fhat.present.study.result import ranks_clearly


def words(study):
    return " ".join(str(study).split())


def rare(slope):
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    return {"x": x, "y": np.where(slope * x + random.logistic(size=600) > 3.3, "ill", "well")}


def curved():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, 200)
    return {"x": x, "y": x**2 + random.normal(size=200) / 4}


@pytest.mark.parametrize("slope", [0, 1.5])
def test_a_clear_order_counts_where_the_loss_is_not_clearly_lower(slope):
    study = fhat.compare(rare(slope), "y", models=["logistic"])
    study = replace(study, beats_baseline=False, outranks_baseline=False)
    assert ("Ranking:" in words(study)) == ("can still say which rows" in words(study)) == bool(slope)


def test_luck_gives_no_clear_order_even_in_groups():
    random, together = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    tables = [((random.random(60) < 0.2)[together], random.random(60)[together]) for _ in range(200)]
    assert sum(ranks_clearly(*own, together) for own in tables) <= 1
    assert sum(ranks_clearly(*own, None) for own in tables) > 10


def test_another_model_is_quoted_by_the_score_that_set_the_order():
    study = fhat.compare(rare(1.5), "y", models=["logistic"], use="baseline", costs={"ill": 10})
    scores = f"{study.best.score:.4f} (lower is better), against {study.used.score:.4f} for the model used"
    assert scores in words(study)


def test_a_model_that_catches_few_of_a_rare_class_is_not_offered_as_simpler():
    study = fhat.compare(rare(2), "y", models=["lda", "linear"])
    best, linear = study.standing("lda"), replace(study.standing("linear"), close=True)
    flags = {own: (study.predictions(model=own)["prediction"] == "ill").sum() for own in ("linear", "lda")}
    assert flags["linear"] < flags["lda"] / 4
    assert "Simpler:" not in words(replace(study, standings=(best, linear, study.guessing), used=best))


def test_your_own_formula_has_its_row_however_badly_it_does():
    study = fhat.compare(curved(), "y", effort="quick", formula="y ~ I(x^3)")
    assert "Also tried" in words(study) and re.search(r"\n  y ~ I\(x\^3\) .* 0%\n", str(study))


def test_a_huge_mse_and_a_dial_show_only_the_digits_that_mean_something():
    table = curved()
    study = fhat.compare(table | {"y": 1e5 * table["y"]}, "y", models={"ridge": [422.9682]})
    assert "penalty = 423 " in words(study) and f"is {study.error.estimate / 1e9:.1f} billion" in words(study)
    assert not re.search(r"\d,\d{3},\d{3}", words(study))
    assert [large(own) for own in (999_499, 999_500, 1.234e12, 2e15)] == [
        "999,499",
        "1.00 million",
        "1.23 trillion",
        "2e+15",
    ]


def test_one_degree_of_freedom_is_singular():
    assert "on 1 degree of freedom" in words(fhat.fit(rare(2), "y").summary())


@pytest.mark.parametrize(
    ("model", "dial"), [("boosting", {"trees": 5}), ("kernel", {"penalty": 1}), ("lasso", {"penalty": 1})]
)
def test_a_mark_of_gaps_is_not_listed_as_an_input(model, dial):
    table = curved()
    gaps = np.arange(200) % 4 == 0
    table = {"x": np.where(gaps, np.nan, table["x"]), "y": table["y"] + 5 * gaps}
    fitted = fhat.fit(table, "y", model, missing="fill", **dial)
    said = words(fitted.summary())
    assert 'from "x", fitted' in said
    # A coefficient of its own, and the note on gaps, are rightly about the mark.
    assert model == "lasso" or "is missing" not in said.partition("Notes")[0]


def test_a_small_gap_is_not_called_clearly_worse():
    study = fhat.compare(curved(), "y", models=["knn", "linear"])
    assert "for the best model. It is clearly worse." in words(study)
    near = replace(study.readable, cv=replace(study.best.cv, estimate=study.best.cv.estimate * 1.005))
    study = replace(study, standings=(study.best, near, study.guessing))
    assert "for the best model. You give up little." in words(study)


def test_a_blend_that_is_first_without_the_lowest_error_says_why():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 200))
    table = {"x": x, "z": z, "y": x**2 + x * z + noise}
    study = fhat.compare(table, "y")
    blend, single = study.standing("blend"), study.standing("polynomial")
    ahead = replace(blend, score=0.0, cv=replace(single.cv, estimate=single.cv.estimate * 1.02))
    assert "The blend comes first" in answer.why_first(replace(study, standings=(ahead, single)))


def test_a_handful_of_flags_is_counted_and_not_given_as_a_share():
    study = fhat.compare(rare(1.3), "y", models=["logistic"], use="logistic")
    flagged = np.array(study.predictions()["prediction"]) == "ill"
    assert 1 < flagged.sum() < 10
    assert f"raises only {flagged.sum()} flags in all" in words(study)
    assert "To catch more, give costs=" in words(study)


def test_guessing_that_wins_a_near_tie_does_not_deny_a_pattern():
    study = fhat.compare(curved(), "y", models=["polynomial"])
    assert "no pattern" not in words(replace(study, used=study.guessing, beats_baseline=False))


@pytest.mark.parametrize("slope", [0, 1])
def test_a_heavy_tail_does_not_hide_a_clear_order(slope):
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    table = {"x": x, "y": np.exp(slope * x + 1.5 * random.normal(size=300))}
    study = replace(
        fhat.compare(table, "y", models=["linear"], use="linear"),
        beats_baseline=False,
        outranks_baseline=False,
    )
    assert study.error.heavy_tail
    assert ("which rows are likely to be higher" in words(study)) == bool(slope)
