"""Boosting as users meet it. Its kernels are held to a plain version in numerics/test_boosting_kernels.py."""

import pickle
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat import worlds
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held
from fhat.estimators import BoostingClassifier, BoostingRegressor
from fhat.models.protocol.checks import DamageError, check_path
from fhat.models.trees import boosting
from fhat.numerics.trees import booster


def words(codes):
    return [f"level {code}" for code in codes]


def shops(rows, seed, effect):
    """900 shops, too many for 0/1 columns. The noise has variance 1."""
    random = np.random.default_rng(seed)
    x, shop = random.normal(size=rows), random.integers(900, size=rows)
    y = 2 * x + effect * np.random.default_rng(99).normal(size=900)[shop] + random.normal(size=rows)
    return pd.DataFrame({"x": x, "shop": words(shop), "y": y})


def squared_error(model, frame):
    return np.mean((model.answer(frame).predictions - frame.y) ** 2)


def test_one_split_takes_any_set_of_levels():
    frame = pd.DataFrame({"x": list("abcd") * 10, "y": ["no", "yes"] * 20})
    model = fhat.fit(frame, "y", "boosting", trees=1, depth=1)
    assert model.predict(frame).tolist() == frame.y.tolist()


def test_levels_that_matter_only_together_are_found():
    a, b = np.divmod(np.arange(320) % 16, 4)
    frame = pd.DataFrame({"a": words(a), "b": words(b), "y": (a + b) % 2 * 1.5})
    assert squared_error(fhat.fit(frame, "y", "boosting", trees=300, task="regression"), frame) < 0.01


def test_many_levels_are_used_by_trees_and_passed_over_by_other_models(tmp_path):
    train, test = shops(7000, 0, 2), shops(3000, 1, 2)
    study = fhat.compare(train, "y", models={"boosting": 120, "linear": None, "step": 4}, folds=2)
    study.model.save(tmp_path / "m.fhat")
    assert squared_error(fhat.load(tmp_path / "m.fhat"), test) < 2  # without the shops it is 5
    assert any('Only trees and naive Bayes use "shop"' in note for note in study.notes)
    line = next(point for point in study.points() if point["model"] == "linear")
    assert line["train"] == pytest.approx(squared_error(alone := fhat.fit(train, "y"), train))
    assert "the limit is 500" in str(alone.summary())
    estimator = BoostingRegressor(trees=120).fit(train[["x", "shop"]], train.y)
    assert np.array_equal(estimator.predict(train[["x", "shop"]]), study.model.predict(train))


def test_a_noise_column_of_many_levels_leaks_nothing_and_looks_unimportant():
    train, test = shops(4000, 0, 0), shops(3000, 1, 0)
    study = fhat.compare(train, "y", models={"boosting": 120}, folds=3)
    without = fhat.fit(train, "y", "boosting", trees=120, drop="shop")
    assert squared_error(study.model, test) < 1.03 * squared_error(without, test)
    assert squared_error(study.model, train) > 0.9  # the levels' own means would take off a fifth
    rises = study.importance().set_index("feature")["importance"]
    assert abs(rises["shop"]) < 0.01 * rises["x"]


def test_a_gap_is_learned_and_an_unseen_gap_or_level_counts_as_average():
    random = np.random.default_rng(0)
    x, z, kind = *random.uniform(-1, 1, (2, 900)), random.integers(3, size=900)
    gap = random.random(900) < 0.2
    frame = pd.DataFrame({"x": np.where(gap, np.nan, x), "z": z, "kind": words(kind)})
    model = fhat.fit(frame.assign(y=np.where(gap, 0.3, 3 * x) + z + kind), "y", "boosting", trees=400)
    rows = {"x": [np.nan, -0.9, 0.9, 0, 0], "z": [0, 0, 0, np.nan, 0], "kind": words([0, 0, 0, 2, 7])}
    assert model.answer(rows).predictions == pytest.approx([0.3, -2.7, 2.7, 2, 1], abs=0.15)


def test_poisson_deviance_finds_rates_that_multiply(tmp_path):
    random = np.random.default_rng(0)
    a, b = random.integers(2, size=(2, 6000))
    frame = pd.DataFrame({"a": a, "b": b, "y": random.poisson(0.5 * 4.0**a * 6.0**b)})
    model = fhat.fit(frame, "y", "boosting", trees=200, depth=1, loss="poisson")
    assert model.predict({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]}) == pytest.approx([0.5, 2, 3, 12], rel=0.06)
    fhat.fit(frame[::-1], "y", "boosting", trees=200, depth=1, loss="poisson").save(tmp_path / "m.fhat")
    assert np.array_equal((loaded := fhat.load(tmp_path / "m.fhat")).predict(frame), model.predict(frame))
    assert "Poisson deviance" in " ".join(str(loaded.summary()).split())
    for y, why in (frame.y - 1, "below 0"), (np.where(a, "p", "q"), "classes"):
        with pytest.raises(fhat.InputError, match=why):
            fhat.fit(frame.assign(y=y), "y", "boosting", trees=1, loss="poisson")


def test_the_search_goes_further_where_there_is_more_to_learn():
    x = np.random.default_rng(0).random((3, 400))
    noisy, clean = (
        fhat.fit({"a": x[0], "b": x[1], "y": y}, "y", "boosting", folds=3).value
        for y in (x[0] + 3 * x[2], np.sin(9 * x[0]) * np.cos(9 * x[1]))
    )
    assert noisy < boosting.FIRST_REACH < clean


@pytest.mark.parametrize("classes", [0, 3])
def test_order_units_and_names_change_nothing_with_batches_and_many_levels(classes, monkeypatch):
    monkeypatch.setattr(booster, "SMALLEST_BATCH", 600)
    frame = shops(3000, 0, 1).assign(kind=words(np.arange(3000) % 5), z=np.arange(3000) % 40 * 0.5)
    if classes:
        frame["y"] = np.array(list("pqr"))[np.argsort(np.argsort(frame.y)) // 1000]
    other = frame.assign(
        shop="s" + frame.shop.str[::-1], kind=frame.kind.replace("level 0", "z"), z=frame.z * 1.8 + 32
    )
    other["y"] = other.y.replace({"p": "z", "q": "y", "r": "x"}) if classes else other.y * 1e-3 + 7
    before = fhat.fit(frame, "y", "boosting", trees=30).answer(frame)
    after = fhat.fit(other.sample(frac=1, random_state=0).iloc[:, ::-1], "y", "boosting", trees=30).answer(
        other
    )
    if classes:
        assert np.array_equal(after.probabilities[:, ::-1], before.probabilities)
    else:
        np.testing.assert_allclose((after.predictions - 7) * 1e3, before.predictions, atol=1e-9)


@pytest.mark.parametrize(
    ("numbers", "target", "classes", "expected"),
    [
        (np.empty((0, 3)), [1.0, 2, 6], 0, [3]),
        (np.full((1, 3), np.nan), [1.0, 2, 6], 0, [3]),
        (np.eye(3), [4.0, 4, 4], 0, [4]),
        (np.ones((2, 1)), [4.0], 0, [4]),
        (np.eye(3), [1, 1, 1], 3, [0, 1, 0]),
        (np.ones((1, 4)), [2, 0, 2, 2], 3, [0.25, 0, 0.75]),
    ],
)
def test_with_nothing_to_learn_it_gives_the_mean(numbers, target, classes, expected):
    rows = Rows.of(numbers, np.array(target, np.int32 if classes else float), gappy=True)
    path = boosting.fit(Held([rows], layout := Layout(len(numbers), (), classes)), np.array([20.0]))
    check_path(path, layout)
    np.testing.assert_allclose(path.predict(rows).values[:, 0], [expected] * len(rows), atol=1e-5)


def damaged(record):
    """Copies in which one array is cut short, has another type, or holds places that are out of range."""
    for field in fields(record):
        own = getattr(record, field.name)
        if is_dataclass(own):
            yield from (replace(record, **{field.name: wrong}) for wrong in damaged(own))
        elif isinstance(own, np.ndarray):
            wrongs = [own[:-1], own[None]] if field.name != "sources" else [own[None]]
            wrongs += [own.astype(np.float16)] * (field.name != "counts")
            wrongs += [own + 99, own - 99] * (field.name in ("columns", "sources", "starts", "classes"))
            yield from (replace(record, **{field.name: wrong}) for wrong in wrongs)


def test_damaged_arrays_are_refused_before_a_kernel_meets_them():
    random, layout = np.random.default_rng(0), Layout(2, (4,), 3)
    rows = Rows(random.random((2, 50)), random.integers(4, size=(1, 50), dtype=np.int32), np.arange(50) % 3)
    check_path(path := boosting.fit(Held([rows], layout), np.array([5.0])), layout)
    for wrong in (*damaged(path), replace(path, values=np.array([6.0])), replace(path, depth=2)):
        with pytest.raises(DamageError):
            check_path(wrong, layout)


def test_a_pickle_holds_no_rows_and_still_grows_the_same_trees():
    rows = Rows.of(x := np.random.default_rng(0).random((2, 20_000)), x[0] * x[1])
    train = Held([rows], Layout(2, (), 0))
    sent = pickle.dumps(path := boosting.fit(train, np.array([3.0]), seed=4))
    assert len(sent) < len(rows)
    grown = [
        own.grown(train, np.array([9.0, 2])).predict(rows[:9]).values for own in (path, pickle.loads(sent))
    ]
    assert np.array_equal(*grown)
    assert not np.array_equal(boosting.fit(train, np.array([3.0]), seed=5).trees.cuts, path.trees.cuts)


def test_more_trees_trade_bias_for_variance():
    parts = worlds.decompose(
        worlds.Regression(lambda x: np.sin(6 * x[:, 0])), {"boosting": [4, 30, 400]}, repeats=20
    )
    assert (np.diff(parts["variance"]) > 0).all() and (np.diff(parts["bias2"]) < 0).all()


def test_the_classifier_separates_a_checkerboard():
    x = np.random.default_rng(0).uniform(-1, 1, (1200, 2))
    y = np.where(x.prod(axis=1) > 0, "same", "other")
    assert BoostingClassifier(trees=100).fit(x[:600], y[:600]).score(x[600:], y[600:]) > 0.95
