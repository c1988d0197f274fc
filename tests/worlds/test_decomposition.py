import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fhat import InputError, worlds
from fhat.worlds import Experiment, Regression, decompose

CURVE = Regression(worlds.curved, p=2, noise=0.5)


def test_the_frame_has_a_row_for_each_dial_value_and_its_parts_add_up():
    frame = decompose(CURVE, models={"knn": range(1, 6), "linear": None}, n=50, repeats=10, test_rows=40)
    assert frame.columns == ["model", "dial", "value", "df", "bias2", "variance", "noise", "test"]
    assert frame["value"].to_list() == [1, 2, 3, 4, 5, None]
    assert frame["dial"].to_list() == ["k"] * 5 + [None]
    assert frame["df"].to_list() == pytest.approx([50, 25, 50 / 3, 12.5, 10, 3])
    assert frame["test"].to_numpy() == pytest.approx((frame["bias2"] + frame["variance"] + 0.25).to_numpy())


@pytest.mark.parametrize(
    ("world", "models"),
    [
        (
            CURVE,
            {"baseline", "knn", "linear", "polynomial", "step", "ridge", "lasso", "subset", "spline", "tree"},
        ),
        (
            worlds.mixture(),
            {"baseline", "knn", "linear", "logistic", "lda", "qda", "naive-bayes", "lasso", "spline", "tree"},
        ),
    ],
)
def test_every_model_runs_by_default_and_none_beats_the_ideal_rule(world, models):
    frame = decompose(world, repeats=5, test_rows=500)
    assert set(frame["model"]) == models
    assert frame["test"].min() >= world.ideal_error and frame["bias2"].min() >= 0


def test_squared_loss_equals_a_plain_loop():
    places, run = CURVE.inputs(30, 9), Experiment(CURVE, n=60, repeats=25)
    fits = np.array([KNeighborsRegressor(9).fit(*run.sample(index)).predict(places) for index in range(25)])
    row = decompose(CURVE, {"knn": [9]}, 60, 25, at=places, scale=False).row(0, named=True)
    assert row["variance"] == pytest.approx(fits.var(axis=0, ddof=1).mean())
    assert row["test"] == pytest.approx(((fits - worlds.curved(places)) ** 2).mean() + 0.25)


@pytest.mark.parametrize("classes", [2, 3])
def test_zero_one_loss_equals_domingos_definitions_and_adds_up_to_the_error(classes):
    world = worlds.Mixture(np.random.default_rng(1).normal(size=(classes, 4, 2)), 0.6)
    places, run = world.inputs(60, 9), Experiment(world, n=40, repeats=15)
    knn = KNeighborsClassifier(1)
    fits = np.array([knn.fit(*run.sample(index)).predict(places) for index in range(15)])
    bias, variance, error = [], [], []
    for guesses, chances in zip(fits.T, world.probabilities(places), strict=True):
        best, counts = chances.argmax(), np.bincount(guesses, minlength=classes)
        main = best if counts[best] == counts.max() else counts.argmax()
        departs = guesses != main
        weight = 1 if main == best else -np.mean(guesses[departs] == best) if departs.any() else 0
        bias.append(main != best)
        variance.append(weight * departs.mean())
        error.append(np.mean(1 - chances[guesses]))
    row = decompose(world, {"knn": [1]}, 40, 15, at=places, scale=False).row(0, named=True)
    assert [row["bias2"], row["variance"], row["test"]] == pytest.approx(
        np.mean([bias, variance, error], axis=1)
    )
    assert 0 < row["bias2"] < 1 and min(variance) < 0


def test_simulation_error_is_taken_out_of_the_bias():
    """A correct linear model has none. Uncorrected, five repeats would show a fifth of the variance."""
    world = Regression(lambda X: X.sum(axis=1), p=20)
    rows = [decompose(world, "linear", 60, 5, 200, seed=seed).row(0, named=True) for seed in range(10)]
    assert np.mean([row["bias2"] for row in rows]) < 0.05 * np.mean([row["variance"] for row in rows])


def test_with_fixed_inputs_knns_variance_is_the_noise_over_k():
    frame = decompose(CURVE, {"knn": [1, 4, 10]}, n=200, repeats=200, test_rows=200, fixed_inputs=True)
    assert frame["variance"].to_list() == pytest.approx([0.25, 0.25 / 4, 0.25 / 10], rel=0.06)


def test_a_correct_linear_model_pays_p_over_n_of_the_noise():
    world = Regression(lambda X: X.sum(axis=1), p=10, noise=2)
    assert decompose(world, ["linear"], n=500, repeats=100)["test"][0] == pytest.approx(
        4 * (1 + 10 / 500), rel=0.005
    )


@pytest.mark.parametrize(("p", "mse", "biased"), [(5, 0.33, 0.8), (10, 0.99, 0.99)])
def test_one_neighbour_at_the_origin_is_nearly_all_bias(p, mse, biased):
    world = Regression(lambda X: np.exp(-8 * (X**2).sum(axis=1)), p=p, noise=0)
    row = decompose(world, {"knn": [1]}, n=1000, repeats=400, at=[0] * p).row(0, named=True)
    assert row["test"] == pytest.approx(mse, abs=0.03)
    assert row["bias2"] > biased * row["test"]


@pytest.mark.parametrize("model", ["knn", "polynomial", "step", "ridge"])
def test_the_error_is_u_shaped_along_each_dial(model):
    world = Regression(worlds.curved, p=1, noise=0.6)
    basis = worlds.bumps if model == "ridge" else None
    frame = decompose(world, model, n=80, repeats=30, test_rows=200, basis=basis).sort("df")
    assert 0 < frame["test"].arg_min() < len(frame) - 1
    assert frame["bias2"][0] > frame["bias2"][frame["test"].arg_min()]
    assert frame["variance"][0] < frame["variance"][-1]


def test_a_huge_offset_and_the_thread_count_change_nothing(monkeypatch):
    shifted = Regression(lambda X: worlds.curved(X) + 1e8, p=2, noise=0.5)
    plain = decompose(CURVE, {"knn": range(1, 41)}, repeats=20)
    assert decompose(shifted, {"knn": range(1, 41)}, repeats=20)["variance"].to_numpy() == pytest.approx(
        plain["variance"].to_numpy(), rel=1e-5
    )
    monkeypatch.setenv("FHAT_THREADS", "1")
    assert decompose(CURVE, {"knn": range(1, 41)}, repeats=20).equals(plain)


@pytest.mark.parametrize("seed", range(4))
def test_a_nearly_ideal_classifier_lands_just_above_the_bayes_error_on_few_places(seed):
    test = decompose(worlds.gaussians(), {"lda": 0}, n=2000, repeats=5, test_rows=200, seed=seed)["test"][0]
    assert 0.15865 <= test < 0.161


def test_samples_so_small_that_a_class_goes_missing_still_run():
    frame = decompose(worlds.gaussians(), n=4, repeats=40, test_rows=20)
    assert frame["test"].is_between(0, 1).all()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"models": "kn"}, 'Did you mean "knn"'),
        ({"models": "lda"}, "does not do regression"),
        ({"models": {"knn": [101]}}, "at most 100"),
        ({"models": {"linear": [1]}}, "has no dial"),
        ({"models": []}, "models is empty"),
        ({"repeats": 1}, "repeats cannot be 1"),
        ({"at": [0]}, "p = 2"),
        ({"models": "knn", "scael": False}, 'Did you mean "scale"'),
        ({"models": {"knn": range(1, 101)}, "test_rows": 2_000_000}, "the limit is"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, words):
    with pytest.raises(InputError, match=words):
        decompose(CURVE, **settings)
