"""Smooth curves: against mgcv, against known truths, and in what they say of themselves."""

import json

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.models.additive import spline_fitting
from fhat.models.additive.spline_curves import curves
from fhat.models.protocol.core import Core
from tests.models.mgcv import tables

pytestmark = pytest.mark.filterwarnings("ignore::fhat.PredictionWarning")


def frame_of(rows, seed=0, noise=0.3):
    """a bends, b is a line, c and d act only together, colour has one effect, and e and f do nothing."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(-1, 1, (rows, 6)), columns=list("abcdef"))
    frame["colour"] = random.choice(["red", "green", "blue"], rows)
    truth = np.sin(4 * frame.a) + frame.b + 2 * frame.c * frame.d + (frame.colour == "red")
    return frame.assign(y=truth + noise * random.normal(size=rows)), truth.to_numpy()


def terms_of(model):
    names = [feature.name for feature in (*model.fitted.schema.numbers, *model.fitted.schema.texts)]
    return {" ".join(names[column] for column in term.inputs) for term in model.fitted.path.terms_used[1:]}


def test_its_test_error_matches_mgcv():
    expected, ratios = json.loads((tables.HERE / "errors.json").read_text()), {}
    for name, (train, test) in tables.tables().items():
        model = fhat.fit(train, "y", "spline", pairs=0)
        if model.classes is None:
            error = np.mean((model.predict(test) - test.y) ** 2)
        else:
            error = 2 * np.mean((model.predict_proba(test)[:, 1] - (test.y == model.classes[1])) ** 2)
        ratios[name] = error / expected[name]
    assert max(ratios.values()) < 1.05 and np.mean(list(ratios.values())) < 1.01, ratios


def test_it_finds_the_curve_the_line_and_the_pair_and_drops_the_rest():
    (train, _), (test, truth) = frame_of(1500), frame_of(1000, seed=1)
    model = fhat.fit(train, "y", "spline")
    assert {"a", "b", "c d", "colour"} <= terms_of(model) <= {"a", "b", "c", "d", "c d", "colour"}
    assert np.mean((model.predict(test) - truth) ** 2) < 0.004
    lines = {line.split()[0]: line.split() for line in str(model.summary()).splitlines() if "%" in line}
    assert 2 * float(lines["b"][2]) < float(lines["a"][2])
    assert float(lines["b"][3][:-1]) == pytest.approx(100 / 3 / (0.438 + 1 / 3 + 4 / 9 + 2 / 9), abs=3)
    assert 'Dropped "e" and "f"' in str(model.summary())


def test_pairs_is_the_most_that_it_takes():
    frame, _ = frame_of(1500)
    frame["y"] += frame.e * frame.f + frame.b * (frame.colour == "blue")
    found = [
        {term for term in terms_of(fhat.fit(frame, "y", "spline", pairs=most)) if " " in term}
        for most in (0, 1, 5)
    ]
    assert found == [set(), {"c d"}, {"c d", "e f", "b colour"}]


def test_a_larger_penalty_is_stiffer_and_ends_at_the_mean():
    frame, _ = frame_of(300)
    models = [fhat.fit(frame, "y", "spline", penalty=penalty) for penalty in (0.1, 1, 10, 1e12)]
    assert np.all(np.diff([model.df for model in models]) < 0)
    np.testing.assert_allclose(models[-1].predict(frame), frame.y.mean(), atol=1e-5)


def test_it_is_flat_beyond_the_range_and_a_new_level_is_average():
    frame, _ = frame_of(400)
    model, row = fhat.fit(frame, "y", "spline", pairs=0), frame.iloc[[0] * 3].assign(b=0.0)
    ends = model.predict(row.assign(a=[frame.a.max(), 5, 1e9]))
    np.testing.assert_allclose(ends, ends[0])
    shares = frame.colour.value_counts(normalize=True)
    average = model.predict(row.assign(colour=list(shares.index))) @ shares.to_numpy()
    np.testing.assert_allclose(model.predict(row.assign(colour="mauve")), average)


def test_a_rare_level_is_shrunk_more_than_a_common_one():
    random = np.random.default_rng(0)
    shop = np.array([f"s{number}" for number in random.integers(0, 10, 400)] + ["rare"] + ["common"] * 60)
    y = np.append(random.normal(size=400), np.full(61, 2.0))
    rare, common = fhat.fit({"shop": shop, "y": y}, "y", "spline").predict({"shop": ["rare", "common"]})
    assert 0.2 < rare < 1.0 and 1.8 < common < 2.0


@pytest.mark.parametrize("classes", [2, 4])
def test_its_probabilities_are_close_to_the_true_ones(classes):
    random = np.random.default_rng(classes)
    x, z = random.uniform(-2, 2, (2, 4000))
    scores = np.array([0 * x, 2 * np.sin(2 * x), x * z, z**2 - 1][:classes])
    chances = (np.exp(scores) / np.exp(scores).sum(axis=0)).T
    y = (random.random(4000)[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    frame = pd.DataFrame({"x": x, "z": z, "y": np.array(list("pqrs"))[y]})
    found = fhat.fit(frame[:3000], "y", "spline").predict_proba(frame[3000:])
    assert np.abs(found - chances[3000:]).mean() < 0.035


@pytest.mark.parametrize("classify", [False, True])
def test_a_long_table_is_fitted_on_all_of_its_rows_in_any_order(classify, monkeypatch):
    (frame, _), (test, _) = frame_of(6000), frame_of(500, seed=1)
    frame = frame.assign(y=frame.y > 0.5) if classify else frame

    def fitted(table):
        model = fhat.fit(table, "y", "spline")
        return model.predict_proba(test)[:, 1] if classify else model.predict(test)

    whole, part = fitted(frame), fitted(frame[:1000])
    monkeypatch.setattr(spline_fitting, "DRAWN", 1000)
    drawn = fitted(frame)
    assert np.mean((drawn - whole) ** 2) < np.mean((part - whole) ** 2) / 2
    np.testing.assert_allclose(fitted(frame[::-1]), drawn, atol=1e-7)


def test_its_bands_hold_the_true_curve_about_95_times_in_100():
    held = []
    for seed in range(25):
        frame, _ = frame_of(400, seed, noise=0.6)
        (lines,) = curves(Core.of(fhat.fit(frame, "y", "spline", features=["a", "b"], pairs=0).fitted), "a")
        truth = np.sin(4 * lines.at) - np.sin(4 * frame.a).mean()
        held.append(np.mean(np.abs(lines.values[:, 0] - truth) <= lines.band[:, 0]))
    assert 0.92 < np.mean(held) < 0.995


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_it_draws_each_term_and_bands_all_but_the_pairs(classes):
    frame, _ = frame_of(1200)
    frame["y"] += frame.b * (frame.colour == "blue")
    frame = frame.assign(y=pd.qcut(frame.y, classes, list("pqr")[:classes])) if classes else frame
    model = fhat.fit(frame, "y", "spline")
    drawn = [rows for name, rows in model.plot().datasets.items() if name.startswith("effect")]
    assert len(drawn) == len(terms_of(model)) and "c d" in terms_of(model)
    banded = sum(rows[0]["low"] < rows[0]["high"] for rows in drawn)
    assert banded == sum(" " not in term for term in terms_of(model))
    assert model.plot(feature="a").to_dict()["layer"]
    with pytest.raises(fhat.InputError, match='no input "z"'):
        model.plot(feature="z")
