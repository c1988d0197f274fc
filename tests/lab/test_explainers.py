"""Steering the explainers in Chromium: by mouse, keyboard and address, on a desktop and a phone."""

import re

import pytest
from playwright.sync_api import expect

from fhat import worlds


@pytest.mark.parametrize(
    "address",
    ["/knn?", "/bias-variance?", "/dimensions?", "/train-test?", "/penalties?", "/trees?model=forest&"],
)
def test_a_page_fits_a_phone_and_follows_light_and_dark(visit, page, address):
    page.set_viewport_size({"width": 360, "height": 740})
    tab = visit(f"{address}step=all")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("math").count() > 2 and page.locator(".words dd").count() > 2
    chart = page.locator(".chart:visible")
    for button in reversed(page.locator("#tabs button").all()):
        button.click()
        expect(chart.locator("svg")).to_have_attribute("height", str(round(chart.bounding_box()["height"])))
        assert chart.locator("svg").bounding_box() == pytest.approx(chart.bounding_box(), abs=1)

    # Whichever control is used, the figure that it changes is on screen with it.
    for control in page.locator("#controls :is(input, select, button):visible").element_handles()[:5]:
        before = {
            each.get_attribute("id"): each.locator("svg").inner_html()
            for each in page.locator(".chart").all()
        }
        control.evaluate("(it) => it.scrollIntoView({block: 'end'})")
        control.press("Enter" if control.get_attribute("type") == "button" else "End")
        assert tab.settle().in_sight(chart)
        assert chart.locator("svg").inner_html() != before[chart.get_attribute("id")]

    def ink_and_paper():
        colours = page.locator(
            '.role-mark [stroke="var(--ink)"], .role-mark [fill="var(--ink)"]'
        ).first.evaluate(
            """(mark) => [
              getComputedStyle(mark)[mark.getAttribute("fill") === "var(--ink)" ? "fill" : "stroke"],
              getComputedStyle(document.body).backgroundColor,
            ]"""
        )
        return [int(re.search(r"\d+", colour)[0]) > 128 for colour in colours]

    assert ink_and_paper() == [False, True]
    page.emulate_media(color_scheme="dark")
    assert ink_and_paper() == [True, False]


def test_the_address_holds_the_state_and_back_undoes_a_thing_to_try(visit, page, _context):
    tab = visit("/knn?step=all")
    page.get_by_label("Neighbours k").press("ArrowRight")
    page.get_by_label("Against", exact=True).select_option("qda")
    before = tab.settle()["knn-train"], tab["rule-train"]
    page.get_by_role("button", name="New sample").press("Enter")
    expect(page).to_have_url(re.compile(r"(?=.*k=14)(?=.*rule=qda)(?=.*seed=1)"))
    shown = tab.settle().page.locator(".figures").text_content()
    assert (tab["k"], tab.text("rule")) == (14, "QDA") and (tab["knn-train"], tab["rule-train"]) != before
    page.reload()
    assert tab.settle().page.locator(".figures").text_content() == shown
    page.get_by_role("link", name="Ask everyone").click()
    assert tab.settle()["k"] == 200
    page.go_back()
    expect(page.locator('[data-text="k"]').first).to_have_text("14")

    _context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    assert "values=[14]" in page.evaluate("navigator.clipboard.readText()")


def test_back_undoes_each_change_and_a_whole_drag_is_one(visit, page):
    tab, addresses = visit("/bias-variance?step=all"), [page.url]
    box = page.get_by_label("Rows n").bounding_box()

    def drag():
        page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 18)
        page.mouse.down()
        for share in 0.5, 0.7, 0.98:
            page.mouse.move(box["x"] + share * box["width"], box["y"] + 18)
            page.wait_for_timeout(150)
        page.mouse.up()

    shown = [tab.text("test")]
    for change in drag, page.locator(".redraw").click, lambda: page.select_option("[name=model]", "step"):
        change()
        shown.append(tab.settle().text("test"))
        addresses.append(page.url)
    assert addresses[1].endswith("?n=300") and len(set(shown)) == 4
    for address, text in zip(addresses[-2::-1], shown[-2::-1], strict=True):
        page.go_back()
        expect(page.locator('[data-text="test"]').first).to_have_text(text)
        assert page.url == address


def test_the_numbers_agree_with_each_other_and_with_the_words(visit, page):
    tab = visit("/bias-variance?step=all")
    for k in 10, 5, 2:
        assert tab.slide(k=k)["bias2"] + tab["variance"] + tab["noise"] == pytest.approx(tab["test"])
    tab = visit("/knn?k=400&separation=4&overlap=0.25&world=gaussians&rule=lda")
    assert page.locator("[data-name=k] .value").text_content() == "200" and tab["k"] == 200
    assert tab.text("rule-test") == tab.text("bayes") == "0.0%" and tab.text("tie") == ""
    seed = next(seed for seed in range(99) if worlds.gaussians().sample(20, seed)[1].sum() == 10)
    assert "ties at 10 each" in visit(f"/knn?k=400&n=20&world=gaussians&seed={seed}").text("tie")


def test_knn_loses_plainly_to_the_line_at_first_sight(visit, page):
    tab = visit("/dimensions?step=all")
    assert tab["knn"] > 2 * tab["linear"] and tab.text("verdict") == "The line wins from p = 1 on."
    page.select_option("[name=truth]", "curved")
    assert tab.settle().text("verdict") == "The line wins from p = 10 on."
    assert tab.slide(p=7)["knn"] < tab["linear"] and tab.slide(p=10)["knn"] > tab["linear"]


def test_every_point_that_votes_is_on_the_map_and_one_can_be_removed(visit, page):
    tab = visit("/knn?k=1&overlap=0.25&added=1_3.5_-2.5_0_0_2")
    page.select_option("[name=world]", "gaussians")
    box = tab.settle().page.locator("#knn").bounding_box()
    assert all(0 < x - box["x"] < box["width"] and 0 < y - box["y"] < box["height"] for x, y in tab.rings())
    page.get_by_label("Remove", exact=True).check()
    page.mouse.click(*tab.rings()[0])
    assert len(tab.settle().rings()) == 1 and "added=0_0_2" in page.url
    point = page.locator('#knn .mark-symbol [fill="var(--orange)"]').first.bounding_box()
    page.mouse.click(point["x"] + 4, point["y"] + 4)
    assert tab.settle()["df"] == 200 and "np.delete" in page.text_content("#python")


def test_the_mouse_shows_neighbours_and_adds_and_drags_points(visit, page):
    tab = visit("/knn?k=1")
    corner, other = tab.pixel(0.93, 0.08), tab.pixel(0.93, 0.93)
    assert not tab.is_orange(*corner) and not tab.is_orange(*other)
    page.get_by_label("Add orange").check()
    page.mouse.click(*corner)
    assert tab.settle().is_orange(*corner) and tab.rings() == [pytest.approx(corner, abs=2)]

    def drag(start, end):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*end, steps=4)
        page.mouse.up()
        tab.settle()

    drag(corner, other)
    assert tab.is_orange(*other) and not tab.is_orange(*corner)
    page.get_by_role("button", name="Undo my changes").click()
    assert not tab.settle().is_orange(*other)

    boxes = [
        mark.bounding_box() for mark in page.locator('#knn .mark-symbol [fill="var(--orange)"]').all()[:20]
    ]
    leftmost = min(boxes, key=lambda box: box["x"])
    drag((leftmost["x"] + 4, leftmost["y"] + 4), corner)
    assert tab.is_orange(*corner) and "X[" in page.locator("#python").text_content()

    tab.slide(k=7).page.mouse.move(*tab.pixel(0.5, 0.5))
    expect(page.locator(".vote")).to_contain_text("The nearest 7")
    assert tab.in_sight(page.locator("#knn .vote"))
    marks = tab.marks("knn")
    spokes, points = [mark for mark in marks if "x2" in mark], [mark for mark in marks if "row" in mark]
    points.sort(key=lambda point: (point["x"] - spokes[0]["x"]) ** 2 + (point["y"] - spokes[0]["y"]) ** 2)
    assert sorted(round(spoke["x2"], 3) for spoke in spokes) == sorted(point["x"] for point in points[:7])
    assert f"{sum(point['tone'] == 'blue' for point in points[:7])} blue" in tab.text("vote")


def test_a_finger_scrolls_and_looks_without_changing_data_until_it_takes_a_tool(visit, page):
    page.set_viewport_size({"width": 390, "height": 700})
    touch = page.context.new_cdp_session(page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    tab = visit("/knn?added=1_3_-1")
    start = page.url

    def stroke(x, y, *lifts):
        for kind, lift in ("Start", 0), *(("Move", lift) for lift in lifts):
            points = [{"x": x, "y": y - lift}]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.wait_for_timeout(150)  # a finger that lifts while moving would fling the page
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return tab.settle()

    stroke(*tab.pixel(0.2, 0.2))
    expect(page.locator(".vote")).to_contain_text("The nearest 15")
    stroke(*tab.rings()[0], 20, 40, 60)
    page.wait_for_function("scrollY > 0")
    assert page.url == start
    page.get_by_label("Move", exact=True).check()
    (x, y), scrolled = tab.rings()[0], page.evaluate("scrollY")
    assert stroke(x, y, 20, 40, 60).rings() == [pytest.approx((x, y - 60), abs=2)]
    assert page.evaluate("scrollY") == scrolled


def test_the_keyboard_does_the_same(visit, page):
    tab = visit("/knn?k=3")
    page.get_by_label("Add blue").check()
    page.locator("#knn").press("ArrowUp")
    expect(page.locator(".vote")).to_contain_text("The nearest 3")
    page.keyboard.press("Enter")
    assert tab.settle().rings() == [pytest.approx(tab.pixel(0.5, 0.48), abs=2)]
    for key in " ", "Shift+ArrowRight", "Shift+ArrowRight", " ", "ArrowDown":
        page.keyboard.press(key)
    assert tab.settle().rings() == [pytest.approx(tab.pixel(0.7, 0.48), abs=3)]


def test_a_slow_old_reply_never_overwrites_a_newer_one(visit, page):
    tab, held = visit("/knn?step=all"), []
    page.route("**/api/knn?k=1", lambda route: held.append(route))
    page.evaluate("seen = []; bench.addEventListener('drawn', () => seen.push(bench.dataset.shown))")
    for position in "30", "28", "26":
        page.get_by_label("Neighbours k").fill(position)
    page.wait_for_timeout(400)  # time for a newer reply to overtake, if it could
    held[0].continue_()
    page.wait_for_function("() => seen.length >= 2")
    assert tab.settle()["k"] == 5 and page.evaluate("seen") == ["k=1", "k=5"]


def test_a_bad_address_or_a_stopped_server_is_explained(visit, page):
    tab = visit("/knn?rule=<b>x</b>")
    expect(page.get_by_role("alert")).to_contain_text('rule is "<b>x</b>"')
    page.get_by_label("Against", exact=True).select_option("lda")
    expect(page.get_by_role("alert")).to_be_hidden()
    page.route("**/api/**", lambda route: route.abort())
    tab.slide(k=1)
    expect(page.get_by_role("alert")).to_contain_text("not answering")
