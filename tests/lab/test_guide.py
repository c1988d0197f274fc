"""The guided view that opens each explainer: one figure and one claim at a time, and each claim is true."""

from collections import Counter
from itertools import combinations

import pytest
from playwright.sync_api import expect

from fhat.lab.app import EXPLAINERS


def slopes(tab, chart):
    return [mark["y"] for mark in tab.marks(chart) if mark["kind"] == "symbol"]


def missed(tab):
    return sum(mark["left"] for mark in tab.marks("inside") if mark["kind"] == "symbol")


# For each step in turn, what must hold for its words to be true.
CLAIMS = {
    "knn": [
        lambda tab: {mark["kind"] for mark in tab.marks("knn")} == {"symbol"},
        lambda tab: expect(tab.page.locator("#vote")).to_contain_text("The nearest 7") is None,
        lambda tab: tab.is_orange(*tab.pixel(0.1, 0.1)) and not tab.is_orange(*tab.pixel(0.9, 0.1)),
        lambda tab: tab["knn-train"] == 0 and tab["knn-test"] > tab["bayes"] + 5,
        lambda tab: tab["rule-test"] > tab["knn-test"] + 5,
        lambda tab: 5 < tab["best-k"] < 50 and set(tab.names("curve")) >= {"test error", "Bayes error"},
    ],
    "bias-variance": [
        lambda tab: tab.names("fits") == ["the truth"],
        lambda tab: tab["variance"] > 10 * tab["bias2"],
        lambda tab: tab["bias2"] > 3 * tab["variance"],
        lambda tab: (
            1 < tab["best"] < 30
            and tab["bias2"] + tab["variance"] + tab["noise"] == pytest.approx(tab["test"])
        ),
        lambda tab: tab["bias2"] + tab["variance"] < 0.03 and tab["best"] > tab.slide(n=50)["best"],
    ],
    "dimensions": [
        lambda tab: tab["knn"] > 2.5 * tab["linear"],
        lambda tab: tab["edge"] == 0.316,
        lambda tab: tab["edge"] == 0.794,
        lambda tab: (
            tab.slide(n=1000)["nearest"] / tab.slide(n=100)["nearest"] == pytest.approx(0.8, abs=0.01)
        ),
        lambda tab: tab["spread"] < 10,
        lambda tab: 3 * tab["knn"] < tab["linear"] and tab.slide(p=20)["knn"] > tab["linear"],
    ],
    "train-test": [
        lambda tab: (
            {"training error", "test error", "overfitting", "turns up ↗"} == set(tab.names("overfit"))
            and tab["train"] == 0
            and tab["true"] > tab["best"] + 3
        ),
        lambda tab: min(tab["train"], tab["true"]) > tab["best"] + 3,
        lambda tab: tab["highest"] - tab["lowest"] > 4 * (tab.slide(test=2000)["highest"] - tab["lowest"]),
        lambda tab: {"one validation set", "its pick"} < set(tab.names("curves")),
        lambda tab: tab["delivered"] > tab["claimed"] + 3,
    ],
    "penalties": [
        lambda tab: sum(abs(slope) > 0.2 for slope in slopes(tab, "ridge")) > 8,
        lambda tab: (
            tab["ridge-kept"] == 20
            and max(slopes(tab, "ridge")) > 5 * max(slopes(tab.slide(penalty=1000), "ridge"))
            and tab["ridge-kept"] == 20
        ),
        lambda tab: (
            2 < tab["lasso-kept"] == len(slopes(tab, "lasso")) < 8
            and tab.slide(penalty=100)["lasso-kept"] < 3
        ),
        lambda tab: (
            tab["lasso-best"] < tab["ridge-best"]
            and all(
                min(line[0], line[-1]) > 1.5 * min(line)
                for line in (tab.line("errors", tone) for tone in ("pink", "red"))
            )
            and tab.page.select_option("[name=truth]", "all")
            and tab.settle()["ridge-best"] < tab["lasso-best"]
        ),
        lambda tab: (
            set(tab.names("curves")) == {"spline", "the truth"}
            and max(tab.slide(bending=10000).line("curves", "blue")) < 0.8
            and max(tab.slide(bending=1).line("curves", "blue")) > 1.8
        ),
        lambda tab: (
            abs(tab["degree"] + 1 - tab["df"]) <= 0.5 and tab["polynomial-beyond"] > 10 * tab["spline-beyond"]
        ),
    ],
    "trees": [
        lambda tab: tab["train"] > tab.cut(0.45, 0.5)["train"] + 15 and tab["size"] == 2,
        lambda tab: (
            Counter(
                mark["kind"]
                for mark in tab.marks("inside")
                if mark["tone"] in ("blue", "orange", "ink") and mark["kind"] != "shape"
            )
            == {"symbol": tab["size"], "text": tab["size"] - 1}
        ),
        lambda tab: tab["train"] == 0 and tab["test"] > tab.slide(leaves=7)["test"] + 5,
        lambda tab: (
            (train := tab.line("curve", "grey")) == sorted(train, reverse=True)
            and 100 * min((test := tab.line("curve", "ink"))[0], test[-1]) > tab["best"] + 5
        ),
        lambda tab: tab["differ"] > tab.slide(trees=101)["differ"] + 5,
        lambda tab: missed(tab) > 2 * missed(tab.slide(rounds=400)),
        lambda tab: tab["test"] > tab["best"] + 3 and 5 < tab["best-size"] < 500,
    ],
}


def apart(one, other):
    return any(
        abs(2 * (one[at] - other[at]) + one[size] - other[size]) >= one[size] + other[size] - 2
        for at, size in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize("slug", [page.slug for page in EXPLAINERS])
def test_each_step_shows_one_figure_with_its_true_claim_on_a_phone(visit, page, slug):
    page.set_viewport_size({"width": 360, "height": 740})
    tab = visit(f"/{slug}")
    for number, claim in enumerate(CLAIMS[slug], 1):
        step, chart = page.locator(".step:visible"), page.locator(".chart:visible")
        assert (step.count(), chart.count(), page.locator("#controls > :visible").count()) == (1, 1, 1)
        assert all(step.locator("[data-text]").all_text_contents())
        if number > 1:
            assert tab.in_sight(step) and tab.in_sight(chart) and tab.in_sight(page.locator("#onward"))
        expect(chart.locator("svg")).to_have_attribute("height", str(round(chart.bounding_box()["height"])))
        assert claim(tab), number
        names = [name.bounding_box() for name in chart.locator(".labels span").all()]
        assert all(apart(*pair) for pair in combinations(names, 2))
        page.click("#onward")
        tab.settle()
    assert page.url.endswith("?step=all") and page.locator("#controls > :visible").count() > 4


def test_the_address_holds_the_step_and_a_link_with_settings_skips_the_guide(visit, page):
    tab = visit("/knn?step=4")
    assert tab["k"] == 1 and tab.slide(k=15)["k"] == 15 and page.url.endswith("?step=4&k=15")
    page.reload()
    assert tab.settle()["k"] == 15
    expect(page.locator(".step:visible h2")).to_contain_text("memorises")
    page.click("#onward")
    page.go_back()
    expect(page.locator(".step:visible h2")).to_contain_text("memorises")
    for address in "/knn?k=1&overlap=0.8", "/knn?step=99":
        visit(address)
        assert (page.locator(".step:visible").count(), page.locator(".chart:visible").count()) == (0, 3)


@pytest.mark.parametrize(
    ("address", "chart"),
    [
        ("/knn?step=all", "curve"),
        ("/train-test?step=all", "overfit"),
        ("/bias-variance?step=all", "parts"),
        ("/bias-variance?model=ridge", "parts"),
    ],
)
def test_flexibility_rises_to_the_right_on_the_dial_and_on_the_chart(visit, page, address, chart):
    tab, places, fits = visit(address), [], []
    for end in "Home", "End":
        page.locator("[type=range]:visible").first.press(end)
        fits.append(tab.settle()[{"curve": "df", "overfit": "train", "parts": "bias2"}[chart]])
        places.append(page.locator(f'#{chart} .mark-symbol [fill="var(--ink)"]').bounding_box()["x"])
    assert places[0] < places[1] and (fits[0] < fits[1]) == (chart == "curve")
