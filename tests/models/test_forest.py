"""The forest against a plain version, and on columns of noise with many levels."""

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.models.arrays import fit_path
from fhat.models.trees import forest
from fhat.numerics.trees.cart.training import INPUT, prepare


def mix(key):
    """SplitMix64."""
    key = (key + 0x9E3779B97F4A7C15) % 2**64
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    key = (key ^ key >> 27) * 0x94D049BB133111EB % 2**64
    return key ^ key >> 31


def pick(key, among):
    return (mix(key) >> 32) * among >> 32


def plain_tree(x, y, weights, key, columns, leaf_size):
    """A function of a row. `y` is (rows, outputs)."""

    def squares(side):
        return weights[side] @ ((y[side] - np.average(y[side], 0, weights[side])) ** 2).sum(axis=1)

    mean, best, deck = np.average(y, 0, weights), None, list(range(x.shape[1]))
    for tried in range(len(deck) if len(x) >= 2 * leaf_size and squares(weights > 0) > 1e-12 else 0):
        if tried >= columns and best:
            break
        other = tried + pick(key + 3 + tried, len(deck) - tried)
        deck[tried], deck[other] = deck[other], deck[tried]
        values = np.unique(x[:, deck[tried]])
        for cut in (values[1:] + values[:-1]) / 2:
            left = x[:, deck[tried]] <= cut
            if (rest := squares(left) + squares(~left)) < (best[0] - 1e-9 if best else np.inf):
                best = rest, deck[tried], cut, left
    if not best:
        return lambda row: mean
    _, column, cut, left = best
    below = [
        plain_tree(x[side], y[side], weights[side], mix(key + step), columns, leaf_size)
        for step, side in ((1, left), (2, ~left))
    ]
    return lambda row: below[int(row[column] > cut)](row)


def plain_forest(x, y, trees, columns, leaf_size, seed):
    """Each tree, with how often it drew each row."""
    for key in (mix(mix(seed) + tree) for tree in range(trees)):
        weights = np.bincount([pick(key - draw, len(x)) for draw in range(len(x))], minlength=len(x))
        drawn = weights > 0
        yield plain_tree(x[drawn], y[drawn], weights[drawn], key, columns, leaf_size), weights


def table(classes, rows=60):
    """Already in the forest's own order of rows and columns, so that both versions draw alike."""
    random = np.random.default_rng(classes)
    x = random.normal(size=(rows, 5)).round(1)
    y = x[:, 0] + np.abs(x[:, 1]) + random.normal(0, 0.5, rows)
    y = np.digitize(y, np.quantile(y, [0.3, 0.55, 0.85][: classes - 1])).astype(np.int32) if classes else y
    training = prepare(x.T.copy(), np.empty((0, rows), np.int32), (), y, classes > 0)
    x, y = x[training.order][:, training.tests // INPUT], y[training.order]
    return x, y, np.eye(classes)[y] if classes else y[:, None]


@pytest.mark.parametrize(("classes", "columns"), [(0, 2), (0, 5), (2, 1), (4, 3)])
def test_every_leaf_size_equals_the_plain_forest(classes, columns, monkeypatch):
    monkeypatch.setattr(forest, "_BATCH", 150)
    (x, y, truth), new = table(classes), np.random.default_rng(9).normal(size=(300, 5))
    ours = fit_path("forest", x, y, [4, 1, 12], classes, seed=5, trees=3, columns=columns).predict(new).values
    for place, leaf_size in enumerate([4, 1, 12]):
        trees = [tree for tree, _ in plain_forest(x, truth, 3, columns, leaf_size, 5)]
        expected = np.mean([[tree(row) for row in new] for tree in trees], axis=0)
        np.testing.assert_allclose(ours[:, place], expected, atol=1e-12)


@pytest.mark.parametrize("classes", [0, 4])
def test_the_out_of_bag_error_and_the_working_equal_the_plain_forests(classes, monkeypatch):
    monkeypatch.setattr(forest, "_BATCH", 150)
    x, y, truth = table(classes)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.array(list("pqrs"))[y] if classes else y)
    model = fhat.fit(frame.sample(frac=1, random_state=0), "y", "forest", trees=5, columns=2, seed=3)
    trees, weights = zip(*plain_forest(x, truth, 5, 2, model.value, 3), strict=True)
    each, out = np.array([[tree(row) for row in x] for tree in trees]), np.array(weights) == 0
    scored = np.flatnonzero(out.any(axis=0))
    misses = [each[out[:, row], row].mean(axis=0) - truth[row] for row in scored]
    found = model.summary().statistics
    assert found["oob_rows"] == len(scored) < len(x)
    assert found["oob_brier" if classes else "oob_mse"] == pytest.approx(np.square(misses).sum(axis=1).mean())
    np.testing.assert_allclose(model.explain(frame, 7).steps["trees"], each[:, 7].squeeze(), atol=1e-12)


def with_levels(levels, classes, effect, seed, rows=3000):
    random = np.random.default_rng(seed)
    level, x = random.integers(0, levels, rows), random.normal(size=rows)
    y = x + effect * np.random.default_rng(0).normal(size=levels)[level] + random.normal(size=rows)
    y = np.array(list("pqr"))[np.digitize(y, [-0.5, 0.7][: classes - 1])] if classes else y
    columns = {"x": x, "u": random.normal(size=rows), "g": [f"g{own}" for own in level]}
    return pd.DataFrame(columns | {"y": y})


def error(model, rows):
    if model.classes is None:
        return np.mean((model.predict(rows) - rows.y) ** 2)
    return ((model.predict_proba(rows) - pd.get_dummies(rows.y).to_numpy()) ** 2).sum(axis=1).mean()


@pytest.mark.parametrize(("levels", "rows"), [(60, 3000), (2000, 10_000)])
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    ("name", "options"), [("forest", {"trees": 20, "leaf_size": 20}), ("tree", {"leaves": 12})]
)
def test_many_levels_help_if_they_matter_and_do_no_harm_as_noise(name, options, classes, levels, rows):
    def ratio(effect):
        train, test = (with_levels(levels, classes, effect, seed, rows) for seed in (1, 2))
        used, unused = (
            fhat.fit(train, "y", name, features=own, **options) for own in (["x", "u", "g"], ["x", "u"])
        )
        if name == "forest":  # a leak would make this far too good
            found = used.summary().statistics
            assert found["oob_brier" if classes else "oob_mse"] == pytest.approx(error(used, test), rel=0.1)
        return error(used, test) / error(unused, test)

    assert ratio(0.0) < 1.03
    assert ratio(2.0) < 0.8


def test_noise_with_many_levels_or_values_does_not_look_important():
    study = fhat.compare(with_levels(1000, 0, 0.0, 1), "y", models=["forest"], folds=3)
    found = study.importance(model="forest").set_index("feature")
    assert found.clear["x"] and not found.clear["g"]
    assert found.importance[["u", "g"]].abs().max() < 0.01 * found.importance["x"]


@pytest.mark.parametrize("classes", [0, 3])
def test_the_names_and_order_of_many_levels_change_nothing(classes):
    frame = with_levels(300, classes, 1.0, 1, rows=900)
    frame["twin"] = np.exp(frame.x)
    other = frame.assign(g="level " + frame.g.str[::-1] + "z")[frame.columns[::-1]]
    first, second = (
        fhat.fit(own[:800].sample(frac=1, random_state=seed), "y", "forest", trees=10).answer(own[800:])
        for seed, own in enumerate([frame, other])
    )
    assert np.array_equal(first.predictions, second.predictions)


def test_a_forest_too_large_for_memory_is_refused_after_its_first_trees(monkeypatch):
    monkeypatch.setattr(forest, "MOST_BYTES", 1e5)
    with pytest.raises(fhat.InputError, match="leaf_size"):
        fhat.fit(with_levels(5, 0, 1.0, 1), "y", "forest")


def test_bagging_cuts_a_deep_trees_variance():
    world = fhat.worlds.Regression(lambda x: np.sin(6 * x[:, 0]), noise=0.5)
    models = {
        "tree": {"leaves": 100, "leaf_size": 1},
        "forest": {"leaf_size": 1, "columns": "all", "trees": 30},
    }
    tree, bagged = fhat.worlds.decompose(world, models, repeats=30, test_rows=200)["variance"]
    assert bagged < 0.6 * tree
