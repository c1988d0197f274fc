import multiprocessing
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import psutil
import pytest

import fhat
from fhat.models.protocol.drawings import Lines
from fhat.present.figures import effects, rendering
from fhat.present.study.rule_figure import regions

NUMBER, TEXT, CLASS = 'a.b["c"]\\', "<t>", "y'\x07"


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, z, noise = random.normal(size=(3, 4000))
    table = pd.DataFrame({NUMBER: x, "z": z, TEXT: random.choice(["p", "q"], 4000), "y": x + z + noise})
    return table.assign(**{CLASS: np.where(table["y"] > 0, "up", "down")})


def line(across, up):
    return effects.effect(Lines(across, up, np.arange(2.0), np.ones((2, 1))))


def texts(chart):
    chart.to_dict()  # checks it against Vega-Lite's schema
    assert max(map(len, chart.datasets.values())) <= 5000
    return {element.text for element in ElementTree.fromstring(chart.svg()).iter()}


@pytest.mark.parametrize(
    ("target", "features", "figure", "expected"),
    [
        ("y", [NUMBER], "fit", {NUMBER, "y"}),
        ("y", [NUMBER, "z"], "fit", {NUMBER, "z", "y"}),
        ("y", [NUMBER, TEXT], "fit", {NUMBER, TEXT, "p", "q"}),
        ("y", [NUMBER, "z"], "residuals", {"predicted y"}),
        (CLASS, [NUMBER, "z"], "fit", {NUMBER, "y'\\x07", "up", "down"}),
        (CLASS, [NUMBER], "effects", {NUMBER, 'chance of "up"'}),
        (CLASS, [NUMBER], "roc", {'caught: "up" rows flagged'}),
    ],
)
def test_a_figure_is_valid_small_and_labelled_as_typed(table, target, features, figure, expected):
    assert expected <= texts(fhat.compare(table, target, features=features, models=["linear"]).plot(figure))


def test_the_ring_is_on_the_lowest_point_and_the_figure_saves_in_each_format(table, tmp_path):
    chart = fhat.compare(table[:300], "y", drop=[CLASS]).plot()
    held_out = [point["error"] for point in chart.datasets["curves"] if point["rows"] != "training"]
    assert chart.datasets["chosen"][0]["error"] == min(held_out)
    for suffix, start in (("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")):
        chart.save(path := tmp_path / f"curves.{suffix}")
        assert path.read_bytes().startswith(start)
    with pytest.raises(fhat.InputError, match="End its name with"):
        chart.save(tmp_path / "curves.jpg")
    assert chart._repr_mimebundle_()["image/svg+xml"].startswith("<svg")


def test_a_region_with_a_hole_has_the_area_of_its_ring():
    xs = np.linspace(-3, 3, 121)
    radius = np.hypot(*np.meshgrid(xs, xs))
    rows = pd.DataFrame(regions(xs, xs, np.dstack([abs(radius - 1.5), 0 * radius + 0.5]), ["out", "ring"]))
    for name, area in (("ring", 3 * np.pi), ("out", 36 - 3 * np.pi)):
        x, y = rows[rows["series"] == name][["x", "y"]].to_numpy().T
        assert abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 == pytest.approx(area, rel=0.005)


@pytest.mark.parametrize("name", ["constructor", "toString", "__proto__"])
def test_a_name_that_javascript_also_uses_is_drawn(table, name):
    named = pd.DataFrame({"z": table["z"], name: np.where(table[TEXT] == "p", name, "q"), "y": table["y"]})
    study = fhat.compare(named[:200], "y", models=["linear"])
    assert name in texts(study.plot("fit"))
    assert name in texts(line(name, f"{name} {'y' * 39}"))


def test_drawing_goes_on_after_a_bad_chart_and_after_its_process_is_lost():
    chart = line("x", "y")
    with pytest.raises(ValueError, match="conversion failed"):
        rendering.drawn("svg", {"mark": 3})
    (renderer,) = (
        child for child in psutil.Process().children() if "render_worker.py" in str(child.cmdline())
    )
    renderer.kill()
    renderer.wait()
    assert "x" in texts(chart)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_draw_after_its_parent_has():
    chart = line("x", "y")
    chart.svg()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(rendering.drawn, ("svg", chart.to_dict())).get(60).startswith("<svg")
    assert "x" in texts(chart)
