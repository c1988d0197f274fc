"""No model from a comparison predicts what the training rows cannot support."""

import numpy as np
import pytest

import fhat
from fhat.api.model import Model
from fhat.design.sample import Held

pytestmark = pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")


def prices():
    random = np.random.default_rng(0)
    x = random.uniform(0, 3, 80)
    return {"x": x, "z": random.normal(size=80), "y": x**2 * random.uniform(0.7, 1.3, 80)}


@pytest.mark.parametrize("components", [None, 2])
def test_every_model_and_its_file_keep_to_possible_values(components, tmp_path):
    table, far = prices(), {"x": [-1e6, -1.0, 0.0, 9.0, 1e6], "z": [0.0, 0.0, 0.0, 50.0, -1e9]}
    models = {"linear": None, "polynomial": 5, "step": 6, "boosting": [10, 20], "blend": None}
    study = fhat.compare(table, "y", models=models, components=components, folds=3)
    for name, model in study.models.items():
        model.save(tmp_path / "m.fhat")
        predicted = fhat.load(tmp_path / "m.fhat").predict(far)
        assert np.array_equal(predicted, model.predict(far))
        assert 0 <= predicted.min() <= predicted.max() <= 1.5 * table["y"].max()
        assert min(study.predictions(model=name)["prediction"]) >= 0


def test_the_working_says_when_a_prediction_was_held_and_fit_is_not_held():
    table, row = prices(), {"x": [-1.0], "z": [0.0]}
    slopes = np.linalg.lstsq(np.c_[np.ones(80), table["x"], table["z"]], table["y"])[0]
    assert fhat.fit(table, "y").predict(row) == pytest.approx([slopes[0] - slopes[1]])
    model = fhat.compare(table, "y", models=["linear"]).model
    assert "so it is held at 0" in " ".join(str(model.explain(row)).split())


@pytest.mark.parametrize("seed", range(3))
def test_a_polynomial_goes_straight_on_where_rows_are_few(seed):
    random = np.random.default_rng(seed)
    x = np.exp(random.normal(size=200))
    table = {"x": x, "y": np.sqrt(x) + random.normal(0, 0.2, 200)}
    grid = {"x": np.linspace(0, 1.5 * x.max(), 200)}
    study = fhat.compare(table, "y", models=["polynomial"], use="polynomial")
    path = study.curve(study.used).candidate.fit(Held([study.problem.rows], study.problem.schema.layout), [9])
    model = Model.of(study.problem, study.curve(study.used).candidate, path)
    free = fhat.fit(table, "y", "polynomial", degree=9)
    assert np.abs(model.predict(grid) - np.sqrt(grid["x"])).max() < np.ptp(table["y"])
    assert np.abs(free.predict(grid)).max() > 100
    assert model.predict({"x": [0.5, 1.0, 3.0]}) == pytest.approx(free.predict({"x": [0.5, 1.0, 3.0]}))
