"""A user's formulas as contenders."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fhat


@pytest.fixture
def table(mixed):
    table = mixed()[["a", "b", "g", "y", "two"]]
    return table.assign(y=np.exp(table.a * table.b / 8 + table.y / 20), doors=np.arange(200) % 3 + 2)


def test_each_formula_is_scored_on_the_targets_own_scale(table, tmp_path):
    texts = ["log(y) ~ a * b", "y ~ ns(a, 3) + factor(doors)", "y ~ ."]
    study = fhat.compare(table, "y", formula=texts, models=["linear"], folds=4)
    assert study.best.key == texts[0] and study.standing("y ~ .").score == pytest.approx(
        study.standing("linear").score
    )
    squares = np.zeros(2)
    for _, span in study.plan.splits:
        test = table.iloc[study.plan.order[slice(*span)]]
        train = table.drop(test.index)
        fits = fhat.fit(train, formula="y ~ a * b", transform="log"), fhat.fit(train, formula=texts[1])
        squares += [((np.maximum(own.answer(test).predictions, 0) - test.y) ** 2).sum() for own in fits]
    assert_allclose([study.standing(text).score for text in texts[:2]], squares / 200)
    study.model.save(tmp_path / "m.fhat")
    loaded = fhat.load(tmp_path / "m.fhat")
    assert_allclose(loaded.predict(table), study.model.predict(table))
    assert list(loaded.record.coefficients.design.names) == ["(Intercept)", "a", "b", "a:b"]
    assert "factor(doors)3" in study.models[texts[1]].record.coefficients.design.names


def test_a_formula_for_classes_is_logistic_regression(table):
    study = fhat.compare(table, "two", formula="two ~ a * g", models=[], use="two ~ a * g")
    assert_allclose(
        study.model.predict_proba(table), fhat.fit(table, formula="two ~ a * g").predict_proba(table)
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a ~ b", "but target is"),
        ("exp(y) ~ a", "cannot be scored"),
        ("y ~ aa", "not among the inputs"),
        ("y ~ bs(a, df = 2)", "cannot be used"),
    ],
)
def test_refusals(table, text, said):
    with pytest.raises(fhat.InputError, match=said):
        fhat.compare(table, "y", formula=text, models=["linear"])


def test_the_command_takes_several_and_the_report_repeats_them(table, tmp_path, run_fhat):
    table.to_csv(tmp_path / "t.csv", index=False)
    words = [
        "--formula",
        "y ~ a * b",
        "--formula",
        "y ~ poly(a, 2)",
        "--transform",
        "log",
        "--components",
        "cv",
    ]
    done = run_fhat("compare", tmp_path / "t.csv", "--target", "y", "--models", "linear", *words, "--json")
    assert "y ~ poly(a, 2)" in json.dumps(json.loads(done.stdout)), done.stderr
    study = fhat.compare(tmp_path / "t.csv", "y", models=["linear"], formula=["y ~ a", "y ~ b"])
    assert study.report().count("--formula") == 2
