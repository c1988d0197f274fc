"""A model that is registered from outside the package works everywhere, and claims nothing that it lacks."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from typer.testing import CliRunner

import fhat
from fhat.cli import application
from fhat.estimators import Regressor, Single
from fhat.models import registry
from fhat.models.protocol.family import Dial, Family, Ladder, Option
from fhat.models.protocol.path import Growing, Prediction

CALLS = []


@dataclass(frozen=True, eq=False)
class Slices(Growing):
    """The mean target in equal slices of the first column. More rounds move each mean further from 0."""

    edges: np.ndarray
    means: np.ndarray

    def predict(self, rows):
        means = self.means[np.searchsorted(self.edges, rows.numbers[0])]
        return Prediction((means[:, None] * (1 - 0.5**self.values))[:, :, None])

    def grown(self, train, values):
        CALLS.append("grown")
        return replace(self, values=values)


def fit(train, values, depth, seed, ranked_by):
    CALLS.append((seed, ranked_by))
    rows = train.rows()
    edges = np.quantile(rows.numbers[0], np.arange(1, depth) / depth)
    slices = np.searchsorted(edges, rows.numbers[0])
    return Slices(values, None, edges, np.bincount(slices, rows.target) / np.bincount(slices))


ROUNDS = Dial(
    "rounds",
    "rounds is how far each mean is followed",
    lambda shape: Ladder((1, 2, 3, 4, 6, 8), slice(2), reach=2),
    least=1,
    most=lambda shape: 50,
    larger_is_stiffer=False,
    whole=True,
)
DEPTH = Option("how many slices there are", 4, span=(1, 20), whole=True)


@pytest.fixture(autouse=True)
def toy():
    CALLS.clear()
    yield registry.register(Family("slices", "sliced means", ("regression",), fit, ROUNDS, {"depth": DEPTH}))
    registry.unregister("slices")


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    x = random.uniform(0, 4, 200)
    return pd.DataFrame(
        {"x": x, "z": random.normal(size=200), "y": 9 * (x // 1 % 2) + random.normal(size=200)}
    )


def test_it_is_simulated_without_degrees_of_freedom(tmp_path):
    words = ["simulate", "curved", "--models", "slices", "--repeats", "3", "--test-rows", "20"]
    assert json.loads(CliRunner().invoke(application(), [*words, "--json"]).stdout)["best"]["df"] is None
    done = CliRunner().invoke(application(), [*words, "--report", str(tmp_path / "world.html")])
    assert done.exit_code == 0 and "slices, rounds = " in done.stdout and "nan" not in done.stdout


def test_it_is_compared_at_several_settings_and_grown_without_starting_again(frame):
    study = fhat.compare(frame, "y", models={"linear": None, "slices": [{"depth": 4}, {"depth": 3}]}, seed=5)
    assert (study.best.model, study.best.key, study.best.options) == (
        "slices",
        "slices (depth 4)",
        {"depth": 4},
    )
    assert study.best.df is None and study.best.value > 2
    assert set(study.curves["key"]) == {"baseline", "linear", "slices (depth 4)", "slices (depth 3)"}
    fresh = [call for call in CALLS if call != "grown"]
    assert fresh == [(5, "mse")] * 2 * 11  # each setting, on ten folds and on all rows
    CALLS.clear()
    held_out = study.predictions()
    assert not CALLS
    assert np.mean((held_out.truth - held_out.prediction) ** 2) == pytest.approx(study.best.cv.estimate)
    assert "sliced means" in str(study) and "rounds is how far" in " ".join(str(study).split())
    json.dumps(study.to_dict(), allow_nan=False)


def test_it_joins_the_default_comparison_and_its_report(frame):
    assert "slices" in {standing.model for standing in fhat.compare(frame, "y").standings}
    page = fhat.compare(frame, "y", models=["linear", "slices"]).report()
    assert "sliced means" in page.lower() and "<svg" in page and "std. error" not in page


def test_it_saves_its_numeric_option_and_says_what_it_lacks(frame, tmp_path):
    model = fhat.fit(frame, "y", "slices", depth=6, rounds=8)
    model.save(tmp_path / "m.fhat")
    loaded = fhat.load(tmp_path / "m.fhat")
    assert repr(loaded.to_dict()["options"]) == "{'depth': 6}" and loaded.df is None
    assert np.array_equal(loaded.predict(frame), model.predict(frame))
    assert "no coefficients" in str(loaded.summary())
    assert "no working" in str(loaded.explain(frame)) and "uessing" not in str(loaded.explain(frame))
    for refused in loaded.coefficients, loaded.odds_ratios, model.vif:
        with pytest.raises(fhat.InputError):
            refused()
    with pytest.raises(fhat.InputError, match="whole number from 1 to 20"):
        fhat.fit(frame, "y", "slices", depth=2.5)


def test_its_dial_and_option_are_options_of_the_command(frame, tmp_path):
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    words = [
        "fit",
        "--depth",
        "5",
        str(path),
        "--target",
        "y",
        "--model",
        "slices",
        "--rounds",
        "2..3",
        "--json",
    ]
    printed = json.loads(CliRunner().invoke(application(), words, catch_exceptions=False).stdout)
    assert (printed["options"], printed["value"]) == ({"depth": 5}, 3)
    assert "how many slices" in " ".join(CliRunner().invoke(application(), ["fit", "--help"]).stdout.split())


def test_its_estimator_follows_from_its_family(frame):
    class SliceRegressor(Regressor, Single, model="slices"):
        pass

    estimator = clone(SliceRegressor(8, depth=5))
    assert estimator.get_params() == {"rounds": 8, "depth": 5, "seed": 0, "folds": None, "independent": False}
    expected = fhat.fit(frame, "y", "slices", rounds=8, depth=5).predict(frame)
    np.testing.assert_allclose(estimator.fit(frame[["x", "z"]], frame.y).predict(frame[["x", "z"]]), expected)


def test_ridge_under_another_name_keeps_its_own_coefficients(frame):
    ridge = registry.family("ridge")
    registry.register(Family("slices", "renamed ridge", ridge.tasks, ridge.fit, ridge.dial))
    own, expected = (fhat.fit(frame, "y", name, penalty=500).coefficients() for name in ("slices", "ridge"))
    np.testing.assert_allclose(own.estimate, expected.estimate)
    assert own.p_value.isna().all()
