"""`model.plot()`, and a compared model's figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fhat
from fhat.models import registry
from fhat.models.protocol.drawings import Lines

NASTY = "</text><script>\x07 & a name far too long to fit into one box of a diagram"


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=200), NASTY: random.choice(["constructor", NASTY], 200)})
    return frame.assign(y=frame.x + 3 * (frame[NASTY] == NASTY) + random.normal(0, 0.3, 200))


def test_any_fit_shows_its_misses(table):
    model = fhat.fit(table, "y")
    points = pd.DataFrame(model.plot().datasets["points"])
    np.testing.assert_allclose(points.x + points.y, table.y)
    classes = table.assign(y=np.where(table.y > 2, "high", "low"))
    model = fhat.fit(classes, "y", "lda")
    cells = [int(cell["text"]) for cell in model.plot().datasets["cells"]]
    assert cells == pd.crosstab(classes.y, model.predict(classes)).to_numpy().ravel().tolist()


def test_a_dial_that_was_chosen_shows_the_error_at_each_value(table):
    study = fhat.compare(table, "y", models={"ridge": [0, 1, 10, 1000]})
    points = study.curves.query("model == 'ridge'")
    alone = fhat.fit(table, "y", "ridge", penalty=[0, 1, 10, 1000])
    for chart in study.plot("dial", model="ridge"), study.model.plot("dial"), alone.plot("dial"):
        lines = pd.DataFrame(chart.datasets["lines"]).query("series == 'cross-validation'")
        np.testing.assert_allclose(lines[["x", "y"]], points[["value", "cv"]])
        assert chart.datasets["chosen"] == [{"x": study.best.value, "y": pytest.approx(points.cv.min())}]
    assert "more flexible to the left" in chart.svg()


def test_a_tree_is_drawn_as_a_diagram_even_once_loaded(table, tmp_path):
    fhat.fit(table, "y", "tree", leaves=20).save(tmp_path / "m.fhat")
    model = fhat.load(tmp_path / "m.fhat")
    chart = model.plot(leaves=5)
    boxes, svg = chart.datasets["boxes"], chart.svg()
    assert len(boxes) == 9 and "the top of a tree" in svg and ">constructor<" in svg and "<script" not in svg
    for place, one in enumerate(boxes):
        for other in boxes[:place]:
            assert any(one[f"{axis}2"] < other[axis] or other[f"{axis}2"] < one[axis] for axis in "xy")
    with pytest.raises(fhat.InputError, match="needs the training rows"):
        model.plot("residuals")
    study = fhat.compare(table, "y", models={"tree": 3, "linear": None})
    assert len(study.plot("diagram", model="tree").datasets["boxes"]) == 5


def test_a_model_from_outside_draws_its_own_lines(table):
    def fan(core, train, panels=1):
        values = np.outer([1, 2, train.size], np.arange(10.0))
        names = [f"s{own}" for own in range(10)]
        return [Lines("across", "up", np.array([1.0, 10, 100]), values, names, log=True, marked=10)] * panels

    registry.register(replace(registry.family("ridge"), name="fanned", figures={"fan": fan}))
    try:
        model = fhat.fit(table, "y", "fanned", penalty=1)
        one, several = model.plot(), model.plot(panels=2)
    finally:
        registry.unregister("fanned")
    assert {row["series"] for row in one.datasets["effect"]} == {f"s{own}" for own in range(2, 10)}
    assert max(row["value"] for row in one.datasets["others"]) == 200
    assert several.svg().count(">across") == 2


@pytest.mark.parametrize(
    ("name", "figure", "options", "said"),
    [
        ("linear", "dial", {}, "has no dial"),
        ("forest", "dial", {}, 'leaf_size="cv"'),
        ("linear", "confusion", {}, "has no classes"),
        ("tree", "diagrm", {}, 'Did you mean "diagram"'),
        ("tree", None, {"leafs": 3}, 'no option "leafs"'),
        ("tree", None, {"leaves": 0}, "leaves"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(table, name, figure, options, said):
    with pytest.raises(fhat.InputError, match=said):
        fhat.fit(table, "y", name).plot(figure, **options)


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_a_likelihood_model_draws_its_coefficient_path_only_when_asked_or_penalised(table, model):
    frame = table.assign(
        y=(table.y + np.sin(99 * table.x) > 1.5) * 1 if model == "logistic" else table.y.abs() // 1
    )
    plain, penalised = (fhat.fit(frame, "y", model, penalty=penalty) for penalty in (0, 10))
    assert (
        "standardised slope" in plain.plot("coefficients").svg()
        and "standardised slope" in penalised.plot().svg()
    )
    assert "standardised slope" not in plain.plot().svg()
