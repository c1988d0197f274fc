"""Cutting and pruning a tree by hand on /trees."""

import contextlib
import io
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from fhat import worlds
from fhat.lab.pages.trees import PAGE
from fhat.models.arrays import fit_path
from fhat.worlds.boxes import Boxes

X, Y = worlds.mixture(0.6, 0.55, seed=57).sample(200, seed=0)


@pytest.mark.parametrize("leaves", [1, 2, 6, 20, 150])
def test_the_boxes_of_a_fitted_tree_predict_as_it_does_and_are_as_many_as_the_page_says(leaves):
    tree, places = fit_path("tree", X, Y, [leaves], classes=2, leaf_size=1), worlds.mixture().inputs(500)
    assert np.array_equal(Boxes.of(tree, X, Y).predict(places).choice, tree.predict(places).choice)
    view = PAGE.view(PAGE.state({"leaves": str(leaves)}))
    curve = view.figures["curve"]
    assert int(view.text["size"]) == np.sum(tree.path.pruned.nodes.children == 0)
    assert curve["test_here"][0] in curve["test"]


def test_the_python_repeats_changes_made_by_hand():
    view = PAGE.view(PAGE.state({"leaves": "13", "cuts": "2_0.5_0.5_0_2_2_1_-1_1_1_3_3.3_2_3_3.35"}))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(view.python, {})
    assert re.findall(r"[\d.]+%", printed.getvalue()) == [
        view.text[name] for name in ("train", "test", "bayes")
    ]


def test_pointing_shows_a_cut_a_click_makes_it_and_back_restores_it(visit, page):
    tab = visit("/trees?leaves=1&tool=vertical")
    page.mouse.move(*tab.pixel(0.45, 0.5, "map"))
    expect(page.locator("#vote")).to_contain_text("Gini index from 0.500 to")
    (knife,) = (mark for mark in tab.marks("map") if mark["tone"] == "red")
    sides = Y[X[:, 0] <= knife["x"]], Y[X[:, 0] > knife["x"]]
    gini = sum(2 * side.mean() * (1 - side.mean()) * len(side) / len(Y) for side in sides)
    assert tab.text("vote").endswith(f"to {gini:.3f}.") and "cuts" not in page.url
    wrong = sum(min(side.sum(), len(side) - side.sum()) for side in sides)
    assert tab.cut(0.45, 0.5)["train"] == wrong / 2
    expect(page.locator("#curve .labels")).to_contain_text("your tree")

    page.select_option("[name=tool]", "horizontal")
    page.locator("#map").press("Shift+ArrowRight")
    page.keyboard.press("Enter")
    assert tab.settle()["size"] == 3
    assert tab.slide(leaves=2)["size"] == 2 and "cuts" not in page.url
    page.go_back()
    expect(page.locator("[data-text=title]")).to_have_text("Your tree, with 3 leaves")
    page.select_option("[name=tool]", "prune")
    page.mouse.move(*tab.pixel(0.1, 0.5, "map"))
    expect(page.locator("#vote")).to_contain_text("makes one leaf of 3")
    assert tab.cut(0.1, 0.5)["size"] == 1


def test_a_finger_scrolls_and_looks_without_changing_the_tree(visit, page):
    page.set_viewport_size({"width": 390, "height": 700})
    touch = page.context.new_cdp_session(page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    tab = visit("/trees?leaves=1")

    def stroke(*lifts):
        x, y = tab.pixel(0.5, 0.5, "map")
        for kind, lift in ("Start", 0), *(("Move", lift) for lift in lifts):
            points = [{"x": x, "y": y - lift}]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.wait_for_timeout(150 * bool(lifts))  # a finger that lifts while moving would fling the page
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    stroke()
    expect(page.locator("#vote")).to_contain_text(f"{np.sum(Y == 0)} blue, {Y.sum()} orange")
    page.select_option("[name=tool]", "vertical")
    scrolled = page.evaluate("scrollY")
    stroke(20, 40, 60)
    page.wait_for_function("(before) => scrollY > before", arg=scrolled)
    assert "cuts" not in page.url
    stroke()
    expect(page.locator("[data-text=title]")).to_have_text("Your tree, with 2 leaves")
