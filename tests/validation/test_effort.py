from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.models import registry
from fhat.validation import effort


def plane(rows=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=frame.a - 2 * frame.b + random.normal(size=rows))


@pytest.fixture
def slow_guess():
    """A costly model that is far behind on any table, and the sizes of the training sets that it was given."""
    sizes, guess = [], registry.baseline()

    def fit(train, values):
        sizes.append(train.size)
        path = guess.fit(train, values)
        return replace(path, guess=path.guess + 9)

    registry.register(replace(guess, name="slow", fit=fit, costly=True, guesses=False, readability=900))
    yield sizes
    registry.unregister("slow")


def test_quick_leaves_out_the_costly_models_and_says_so():
    study = fhat.compare(plane(), "y", effort="quick")
    costly = {family.name for family in registry.families("regression") if family.costly}
    assert costly <= study.skipped.keys() and not costly & {own.model for own in study.standings}
    assert 'effort="quick"' in str(study)


def test_quick_widens_the_range_of_a_model_that_may_win_and_of_no_other():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (12, 600))
    frame = (
        pd.DataFrame(x.T).add_prefix("x").assign(y=(x[:3] ** 5).sum(axis=0) + random.normal(0, 0.002, 600))
    )
    best = fhat.compare(frame, "y", effort="quick").best
    assert best.model == "polynomial" and best.value >= 5
    x = random.uniform(-1, 1, (3000, 12))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=x.sum(axis=1) + random.normal(0, 0.3, 3000))
    study, named = (fhat.compare(frame, "y", effort="quick", models=own) for own in (None, ["step"]))
    assert study.standing("step").value < named.standing("step").value
    assert any("stopped early" in note and "step functions" in note for note in study.notes)
    assert not any("stopped early" in note for note in named.notes)


def test_quick_solves_its_folds_roughly_but_its_losses_hardly_move():
    frame = plane()
    frame = frame.assign(y=np.where(frame.y > frame.y.median(), "a", "b"))
    models = {"lasso": [10, 1], "logistic": [10, 0]}
    rough, exact = (fhat.compare(frame, "y", models=models, effort=own) for own in ("quick", "normal"))
    for one, other in zip(rough.paths, exact.paths, strict=True):
        np.testing.assert_allclose(one.cv["brier"], other.cv["brier"], rtol=1e-4)


def test_a_model_that_is_clearly_behind_is_stopped_unless_it_was_asked_for(slow_guess):
    study = fhat.compare(plane(), "y")
    assert len(slow_guess) == 3 and "slow" not in study.models and "behind" in study.skipped["slow"]
    assert fhat.compare(plane(), "y", use="slow").model.name == "slow"
    assert "slow" in fhat.compare(plane(), "y", models=["linear", "slow"]).models


def test_a_long_table_scores_every_model_on_the_same_few_folds(slow_guess, monkeypatch):
    monkeypatch.setattr(effort, "ENOUGH_SCORED", 500)
    frame = plane(2000)
    study = fhat.compare(frame, "y", models=["linear", "slow"])
    assert sorted(slow_guess) == [1800, 1800, 1800, 2000] and {curve.rows for curve in study.paths} == {600}
    assert "3 folds of 10-fold" in study.method
    held = study.predictions()
    assert np.mean((held.prediction - frame.y[held.row].to_numpy()) ** 2) == pytest.approx(
        study.best.cv.estimate
    )
    assert fhat.compare(frame, "y", models=["linear", "slow"], effort="thorough").paths[0].rows == 2000
    assert fhat.compare(frame, "y", effort="quick").paths[0].rows == 600


def test_a_more_readable_model_within_one_percent_wins():
    for seed in range(8):
        study = fhat.compare(plane(seed=seed), "y", effort="quick")
        lowest = min(own.score for own in study.standings)
        near = [own for own in study.standings if own.score <= 1.01 * lowest]
        assert study.best is min(near, key=lambda own: own.readability)
        assert study.simplest.readability <= study.best.readability


def test_use_gives_that_model_with_its_own_error():
    frame = plane()
    study = fhat.compare(frame, "y", models=["linear", "knn"], use="knn")
    assert (study.best.model, study.used.model, study.model.name) == ("linear", "knn", "knn")
    assert study.error.estimate >= study.standing("knn").cv.estimate > study.best.cv.estimate
    np.testing.assert_allclose(study.models["linear"].predict(frame), fhat.fit(frame, "y").predict(frame))
    assert "Model used" in str(study) and study.models.get("ridge") is None
    assert "best" in study.models and "ridge" not in study.models and study.models["best"].name == "linear"
    with pytest.raises(fhat.InputError, match='Did you mean "simplest"'):
        fhat.compare(frame, "y", use="simples")
    with pytest.raises(fhat.InputError, match="thorough"):
        fhat.compare(frame, "y", effort="max")
