"""Each thing to try, clicked in Chromium, does what its text says."""

import math

import pytest
from playwright.sync_api import expect

CLAIMS = {}


def claim(address, title):
    return lambda check: CLAIMS.setdefault((address, title), check)


@claim("/knn", "Memorise the sample")
def _(tab):
    assert (tab["k"], tab["knn-train"]) == (1, 0)
    assert tab["knn-test"] > tab.slide(k=15)["knn-test"] + 2


@claim("/knn", "Ask everyone")
def _(tab):
    assert tab["knn-test"] == 50
    assert len({tab.is_orange(*tab.pixel(x, y)) for x in (0.1, 0.5, 0.9) for y in (0.1, 0.5, 0.9)}) == 1


@claim("/knn", "Make the truth straight")
def _(tab):
    assert sum(mark["kind"] == "symbol" for mark in tab.marks("rule")) == 30
    assert tab["bayes"] < tab["rule-test"] < tab["knn-test"] - 1


@claim("/knn", "Tangle the classes")
def _(tab):
    assert tab["knn-test"] - tab["bayes"] < 3 and tab["rule-test"] - tab["bayes"] > 15


@claim("/knn", "Blur the classes")
def _(tab):
    (curve,) = (
        mark["rows"] for mark in tab.marks("curve") if (mark["kind"], mark["tone"]) == ("line", "ink")
    )
    assert min(100 * min(curve), tab["rule-test"]) > tab["bayes"] > tab.slide(overlap=0.45)["bayes"] + 5


@claim("/knn", "Plant a wrong label")
def _(tab):
    ((x, y),) = tab.rings()
    around = [(x + 24 * math.cos(turn / 2), y + 24 * math.sin(turn / 2)) for turn in range(13)]
    assert tab.is_orange(x, y) and not any(tab.is_orange(*place) for place in around)
    assert not tab.slide(k=3).is_orange(*tab.rings()[0])


@claim("/bias-variance", "Chase the noise")
def _(tab):
    assert tab["bias2"] < 0.01 and tab["variance"] == pytest.approx(tab["noise"], rel=0.15)


@claim("/bias-variance", "Force a straight line")
def _(tab):
    assert tab["bias2"] > 10 * tab["variance"]


@claim("/bias-variance", "Let the line be right")
def _(tab):
    assert (tab.text("dial"), tab["best"]) == ("degree", 1)


@claim("/bias-variance", "Bring more rows")
def _(tab):
    best, error = tab["best"], tab["test"]
    assert best > tab.slide(n=50)["best"] and error < tab.slide(k=tab["best"])["test"]


@claim("/bias-variance", "Tame a wild model")
def _(tab):
    assert 0 < tab["bias2"] < 0.02
    assert tab["variance"] < tab.slide(penalty=0.001)["variance"] / 10


@claim("/bias-variance", "Take the noise away")
def _(tab):
    assert tab["noise"] == 0 and tab["variance"] > 0.01


@claim("/dimensions", "Start in one dimension")
def _(tab):
    assert (tab["share"], tab["edge"]) == (10, 0.1) and tab["knn"] < tab["linear"] / 2


@claim("/dimensions", "Ask for just 1%")
def _(tab):
    assert (tab["share"], tab["edge"]) == (1, 0.631)


@claim("/dimensions", "Find the nearest row")
def _(tab):
    assert tab["nearest"] == 0.518


@claim("/dimensions", "Go to fifty")
def _(tab):
    assert tab["spread"] < 10 and tab["shell"] > 99


@claim("/dimensions", "Add useless inputs")
def _(tab):
    assert tab["knn"] > 2 * tab["linear"]
    assert tab["linear"] < 1.2 * tab.slide(p=1)["linear"]


@claim("/dimensions", "Try more rows")
def _(tab):
    assert 0.9 < tab["nearest"] / tab.slide(n=200)["nearest"] < 1

    def exact(n):
        return next(mark["y"] for mark in tab.slide(p=1, n=n).marks("nearest") if mark["tone"] == "ink")

    assert exact(200) / exact(1000) == pytest.approx(5, rel=0.01)


@claim("/train-test", "Test on two rows")
def _(tab):
    assert tab["lowest"] == 0
    assert {round(mark["x2"], 2) for mark in tab.marks("tests") if "x2" in mark and mark["x"] == 0} == {0.66}


@claim("/train-test", "Quadruple the test set")
def _(tab):
    wobble, true = tab["wobble"], tab["true"]
    assert tab.slide(test=50)["wobble"] == pytest.approx(2 * wobble, rel=0.15) and tab["true"] == true


@claim("/train-test", "Trust the training score")
def _(tab):
    assert tab["train"] == 0 and tab["lowest"] > 15


@claim("/train-test", "Choose on ten rows")
def _(tab):
    assert tab["delivered"] - tab["claimed"] > 5


@claim("/train-test", "Choose on thousands")
def _(tab):
    assert tab["delivered"] - tab["best"] < 0.5 and abs(tab["claimed"] - tab["delivered"]) < 0.5


@claim("/train-test", "Count the misses")
def _(tab):
    assert 92 <= tab["covered"] <= 98 and 92 <= tab.slide(test=20)["covered"] <= 98


@claim("/penalties", "Price everything out")
def _(tab):
    assert (tab["lasso-kept"], tab["ridge-kept"]) == (0, 20)
    assert all(abs(mark["y"]) < 0.15 for mark in tab.marks("ridge") if mark["kind"] == "symbol")


@claim("/penalties", "Find the three")
def _(tab):
    kept = [mark["y"] for mark in tab.marks("lasso") if mark["kind"] == "symbol"]
    assert len(kept) == 3 and all(
        0.6 < slope / true < 1 for slope, true in zip(kept, (3, -2, 1.5), strict=True)
    )
    assert tab["lasso"] > tab.slide(penalty=30)["lasso"] and tab["lasso-kept"] > 3


@claim("/penalties", "Let every input matter")
def _(tab):
    assert tab["ridge-best"] < tab["lasso-best"] - 0.2


@claim("/penalties", "Have more inputs than rows")
def _(tab):
    assert 0 < tab["lasso-kept"] < 15 and tab["ridge-kept"] == 20


@claim("/penalties", "Forbid bending")
def _(tab):
    assert tab["df"] < 1.5 and tab["spline"] > 2 * tab.slide(bending=1)["spline"]


@claim("/penalties", "Bend for free")
def _(tab):
    assert tab["spline"] == pytest.approx(tab["polynomial"], rel=0.1)
    assert tab["polynomial-beyond"] > 10 * tab["spline-beyond"]


@claim("/trees", "Grow your own")
def _(tab):
    assert tab["test"] == 50 and tab.cut(0.5, 0.5)["test"] < 35 and tab["best"] < 30


@claim("/trees", "Prune by hand")
def _(tab):
    leaves, test = tab["size"], tab["test"]
    assert tab["train"] == 0
    for _ in range(4):
        tab.cut(0.45, 0.4)
    assert tab["size"] <= leaves - 4 and tab["train"] > 0 and tab["test"] < test


@claim("/trees", "Shake a deep tree")
def _(tab):
    for _ in range(3):
        assert tab["differ"] > 25
        tab.page.get_by_role("button", name="New sample", exact=True).click()
        tab.settle()


@claim("/trees", "Let a hundred vote")
def _(tab):
    test, differ = tab["test"], tab["differ"]
    assert tab.slide(trees=15)["test"] == pytest.approx(test, abs=1)
    assert tab.slide(trees=1)["test"] > test + 3 and tab["differ"] > differ + 5


@claim("/trees", "Boost to the bitter end")
def _(tab):
    assert tab["train"] == 0 and tab["test"] > tab["best"] + 3


@claim("/trees", "Take small steps")
def _(tab):
    assert tab["test"] < tab["best"] + 2


EXPLAINERS = list(dict.fromkeys(address for address, _ in CLAIMS))


@pytest.mark.parametrize("address", EXPLAINERS)
def test_each_thing_to_try_does_what_it_says(visit, page, address):
    page.set_viewport_size({"width": 1280, "height": 640})
    tab = visit(address)
    checks = {title: check for (where, title), check in CLAIMS.items() if where == address}
    assert page.locator(".attempt b").all_text_contents() == list(checks)
    for title, check in checks.items():
        page.get_by_role("link", name=title).click()
        expect(page.locator(".attempt[aria-current=true] b")).to_have_text(title)
        tab.settle()
        assert tab.in_sight(page.locator("#claim")) and tab.in_sight(
            page.locator(".panel[aria-current=true] .chart")
        )
        check(tab)
