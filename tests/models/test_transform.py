"""A model of the target's log that predicts in the target's own units."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fhat
from fhat.models.protocol.path import Growing


def prices(rows=600, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"size": random.normal(size=rows), "town": random.choice(list("abc"), rows)})
    mean = 1000 * np.exp(0.9 * frame["size"] + 0.6 * (frame.town == "a"))
    return frame.assign(price=mean * np.exp(random.normal(-0.18, 0.6, rows))), mean


def test_it_is_the_model_of_the_log_times_one_factor(tmp_path):
    frame, _ = prices()
    logs = fhat.fit(frame, formula="log(price) ~ size + town")
    assert 'transform="log"' in logs.notes[-1]
    fhat.fit(frame, "price", transform="log").save(tmp_path / "m.fhat")
    model = fhat.load(tmp_path / "m.fhat")
    undone = np.exp(logs.predict(frame))
    factor = frame.price.sum() / np.minimum(undone, frame.price.max()).sum()
    assert_allclose(model.predict(frame), factor * undone)
    assert_allclose(model.coefficients()["p_value"], logs.coefficients()["p_value"])
    assert_allclose(model.intervals(frame)["prediction_high"], np.exp(logs.intervals(frame).prediction_high))
    assert_allclose(model.intervals(frame)["prediction"], model.predict(frame))
    working = model.explain(frame, 3)
    assert np.exp(np.sum(working.steps["shares"])) * factor == pytest.approx(working.prediction)
    assert "log(price)" in str(model.summary()) and model.to_dict()["transform"] == "log"


@pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")
@pytest.mark.parametrize(
    ("name", "options"), [("linear", {}), ("knn", {"k": 3}), ("boosting", {"trees": 300})]
)
def test_it_predicts_the_mean_of_new_rows(name, options):
    """The median is 16% lower."""
    (frame, _), (rows, mean) = prices(3000), prices(3000, seed=1)
    model = fhat.fit(frame, "price", name, transform="log", **options)
    assert model.predict(rows).mean() / mean.mean() == pytest.approx(1, abs=0.05)


def test_a_comparison_tries_it_on_a_skewed_target_only():
    frame, _ = prices()
    study = fhat.compare(frame, "price", effort="quick")
    assert study.standing("linear (log)").score < study.standing("linear").score
    assert study.standing("linear (log)").readability > study.standing("linear").readability
    for other, options in [
        (np.log(frame.price), {}),
        (frame.price - 500, {}),
        (frame.price, {"transform": "none"}),
    ]:
        assert (
            "linear (log)"
            not in fhat.compare(frame.assign(price=other), "price", effort="quick", **options).models
        )


def test_a_growing_path_keeps_growing():
    frame, _ = prices(200)
    study = fhat.compare(frame, "price", models=["boosting"], transform="log", folds=3, use="boosting")
    assert (
        all(isinstance(path, Growing) for path in study.curve(study.used).fits)
        and study.curve(study.used).fits
    )
    again = fhat.fit(frame, "price", "boosting", transform="log", trees=study.used.value)
    assert_allclose(study.model.predict(frame), again.predict(frame), rtol=1e-6)


def test_refusals():
    frame, _ = prices(50)
    for given, target, how, said in [
        (frame.assign(price=frame.price - frame.price.min()), "price", "log", "log1p"),
        (frame, "size", "sqrt", "cannot be modelled"),
        (frame, "town", "log", "taken as classes"),
        (frame, "price", "cube", "cannot be"),
    ]:
        with pytest.raises(fhat.InputError, match=said):
            fhat.fit(given, target, transform=how)
