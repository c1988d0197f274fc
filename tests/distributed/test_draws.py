"""A model that needs its rows, and has no distributed form, stays itself on Dask."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.distributed.posing import loading
from fhat.models import registry
from fhat.models.protocol.core import Core
from fhat.models.protocol.family import Dial, Family, Ladder
from fhat.models.protocol.path import Growing, Prediction


@dataclass(frozen=True, eq=False)
class Median(Growing):
    """The median target on each side of 0, approached by halves."""

    medians: np.ndarray
    seen: int

    def predict(self, rows):
        return Prediction(
            (self.medians[(rows.numbers[0] > 0) * 1, None] * (1 - 0.5**self.values))[:, :, None]
        )

    def grown(self, train, values):
        assert len(train.rows()) == self.seen
        return replace(self, values=values)


def fit(train, values):
    rows = train.rows()
    assert len(rows) == train.size
    sides = (rows.numbers[0] <= 0, rows.numbers[0] > 0)
    return Median(values, None, np.array([np.median(rows.target[side]) for side in sides]), len(rows))


@pytest.fixture(autouse=True)
def toy():
    ladder = Ladder((1, 2, 4, 20), slice(2))
    dial = Dial("halves", "", lambda shape: ladder, 1, lambda shape: 50, larger_is_stiffer=False, whole=True)
    registry.register(Family("median", "medians", ("regression",), fit, dial, keeps_rows=True))
    yield
    registry.unregister("median")


@pytest.fixture
def frame():
    x, noise = np.random.default_rng(1).normal(size=(2, 2000))
    return pd.DataFrame({"x": x, "y": 5.0 * (x > 0) + noise})


def test_it_gets_every_row_of_a_small_table(frame, parted):
    study, expected = (fhat.compare(rows, "y", models=["median"], folds=3) for rows in (parted(frame), frame))
    assert Core.of(study.model.fitted).path.medians.tolist() == frame.groupby(frame.x > 0).y.median().tolist()
    assert vars(study.error) == pytest.approx(vars(expected.error))
    assert study.notes == expected.notes


@pytest.mark.parametrize(
    ("keeps_rows", "options"), [(True, {"scheduler": "local"}), (False, {"components": 1})]
)
def test_it_gets_a_stated_draw_of_a_large_one(frame, parted, monkeypatch, keeps_rows, options):
    registry.register(replace(registry.family("median"), keeps_rows=keeps_rows))
    monkeypatch.setattr(loading, "MOST_HELD", 500)
    study = fhat.compare(parted(frame), "y", models=["median"], folds=3, **options)
    models = [fhat.fit(parted(frame, parts), "y", "median", halves=20) for parts in (2, 5)]
    for result in (study, study.model, *models):
        assert sum("a random 25% of its training rows" in note for note in result.notes) == 1
    for model in (study.model, *models):
        assert 420 < Core.of(model.fitted).path.seen < 580
        assert model.predict({"x": [-1, 1]}) == pytest.approx([0, 5], abs=0.4)
    assert models[0].fitted.path.medians.tolist() == models[1].fitted.path.medians.tolist()


def test_a_forest_has_an_out_of_bag_error_only_if_it_saw_every_row(frame, parted, monkeypatch):
    expected = fhat.fit(frame, "y", "forest", trees=5).summary().statistics
    assert fhat.fit(parted(frame), "y", "forest", trees=5).summary().statistics == pytest.approx(expected)
    monkeypatch.setattr(loading, "MOST_HELD", 500)
    summary = fhat.fit(parted(frame), "y", "forest", trees=5).summary()
    assert "oob_mse" in expected and not summary.statistics and "no out-of-bag error" in str(summary)
