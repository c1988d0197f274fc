import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import fhat
from fhat.validation.blending import STEPS, weights_of

MEMBERS = {"linear": None, "step": [4], "blend": None}


def bent(rows=400, seed=0, classes=False):
    """A line in one column and a jump in another, so that least squares and steps each get half of it."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.normal(size=rows), "b": random.uniform(-1, 1, rows)})
    y = 2 * frame.a + 3 * (frame.b.abs() < 0.5) * 0.6 + random.normal(0, 0.3, rows)
    return frame.assign(y=np.where(y + random.normal(size=rows) > 1, "up", "down") if classes else y)


def test_the_weights_are_near_the_best_that_sum_to_one():
    random = np.random.default_rng(0)
    for _ in range(20):
        misses = random.normal(size=(5, 5)) @ random.normal(size=(5, 200)) + 2 * random.normal(size=200)
        products = misses @ misses.T
        (found,) = weights_of(products[None])
        best = minimize(
            lambda w, products=products: w @ products @ w / 1000,
            np.full(5, 0.2),
            bounds=[(0, 1)] * 5,
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        )
        assert found.min() >= 0 and found.sum() == pytest.approx(1)
        assert found @ products @ found <= 1000 * best.fun + 4 * products.diagonal().max() / STEPS**2


def test_a_blend_predicts_the_weighted_average_of_its_members_and_saves(tmp_path):
    frame, rows = bent(), bent(50, seed=1)
    study = fhat.compare(frame, "y", models=MEMBERS)
    assert study.best.model == "blend" and set(study.blend) == {"linear", "step"}
    alone = {"linear": fhat.fit(frame, "y"), "step": fhat.fit(frame, "y", "step", bins=4)}
    expected = sum(weight * alone[name].predict(rows) for name, weight in study.blend.items())
    study.model.save(tmp_path / "m.fhat")
    loaded = fhat.load(tmp_path / "m.fhat")
    np.testing.assert_allclose(loaded.predict(rows), expected)
    np.testing.assert_allclose(study.models["step"].predict(rows), alone["step"].predict(rows))
    assert f"{study.blend['step']:.0%}" in str(loaded.summary()) and f"{study.blend['step']:.0%}" in str(
        study
    )
    steps = loaded.explain(rows, 3).steps
    assert np.dot(steps["weights"], np.ravel(steps["predictions"])) == pytest.approx(expected[3])


def test_a_blend_is_scored_with_weights_that_never_saw_the_row():
    study = fhat.compare(bent(), "y", models=MEMBERS)
    held = {name: study.predictions(model=name) for name in ("baseline", "linear", "step", "blend")}
    misses = np.array([(held[name].prediction - held[name].truth) for name in ("baseline", "linear", "step")])
    expected = np.empty(400)
    for _, span in study.plan.splits:
        own = study.plan.order[slice(*span)]
        others = np.delete(misses, own, axis=1)
        expected[own] = weights_of((others @ others.T)[None])[0] @ misses[:, own]
    np.testing.assert_allclose(held["blend"].prediction - held["blend"].truth, expected, atol=1e-12)
    assert study.standing("blend").cv.estimate == pytest.approx(np.mean(expected**2))


@pytest.mark.parametrize("classes", [False, True])
def test_order_units_and_names_leave_the_blend_alone(classes):
    frame = bent(classes=classes)
    frame["c"] = frame.a + np.random.default_rng(1).normal(0, 0.2, 400)  # naive Bayes counts this twice
    models = ["naive-bayes", "lda", "blend"] if classes else MEMBERS
    other = frame.sample(frac=1, random_state=0)[["y", "c", "b", "a"]].assign(a=lambda own: own.a * 1e5 + 7)
    first, second = (fhat.compare(own, "y", models=models) for own in (frame, other.replace({"up": "a"})))
    assert first.blend == second.blend != {}
    assert first.standing("blend").score == pytest.approx(second.standing("blend").score)


def test_a_blend_cannot_be_fitted_alone():
    with pytest.raises(fhat.InputError, match='use="blend"'):
        fhat.fit(bent(), "y", "blend")


def test_a_blend_that_is_behind_a_readable_model_is_ranked_by_its_own_loss():
    behind = 0
    for seed in range(12):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(80, 4))).add_prefix("x")
        frame["y"] = frame.x0 - frame.x1 + random.normal(size=80)
        study = fhat.compare(frame, "y", models=["linear", "lasso", "step", "tree", "blend"])
        if study.blend and (blend := study.standing("blend")).cv.estimate > study.readable.cv.estimate:
            behind += 1
            assert blend.score == pytest.approx(blend.cv.estimate) and study.best is not blend
    assert behind > 3
