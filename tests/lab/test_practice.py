import time
from datetime import date, timedelta

import httpx
import pytest
from playwright.sync_api import expect

from fhat.lab.app import application
from fhat.practice.history import History
from fhat.practice.own_questions import course_with
from fhat.practice.question import LETTERS, Choice
from fhat.practice.tutor import ANSWERED
from tests.lab.serving import running


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "own.txt").write_text(
        "Topic: <i>Mine</i>\nQuestion: Is <b>this</b> text?\nRight: <u>yes</u>\nWrong: no"
    )
    with running(application(tmp_path, tmp_path / "own.txt")) as address:
        yield address


@pytest.fixture
def page(browser, lab):
    context, faults = (
        browser.new_context(base_url=lab, viewport={"width": 360, "height": 740}, has_touch=True),
        [],
    )
    context.on("weberror", lambda error: faults.append(error.error))
    # Every run gets the same questions. A blank page has no storage.
    context.add_init_script("if (location.host) sessionStorage.round ??= 'seeded'")
    yield context.new_page()
    context.close()
    assert not faults


def second_tab(page):
    """A copy, which shares the first tab's round as a duplicated tab does."""
    with page.expect_popup() as opened:
        page.evaluate("void open(location.href)")
    return opened.value


def read_it(page):
    """A pause, so that the next press is not the second half of a double one."""
    page.wait_for_timeout(520)


def shown(page, folder, action):
    """Does something that brings a question, and gives that question's key."""
    with page.expect_response("**/next") as reply:
        action()
    turn = reply.value.json()
    expect(page.locator("#where")).to_contain_text(f"Question {turn['number']} ")
    expect(page.locator("#feedback")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#given").bounding_box()["width"] <= page.locator(".given").bounding_box()["width"]
    return course_with(folder / "own.txt").skills[turn["item"]].ask(turn["seed"]).key


def test_a_full_round_by_keyboard_on_a_phone_beside_the_terminal(page, tmp_path, run_fhat):
    page.goto("/practice#progress")
    key = shown(page, tmp_path, page.get_by_role("link", name="Questions").click)
    for number in range(1, 11):
        if number == 3:
            assert shown(page, tmp_path, page.reload) == key
            page.keyboard.press(LETTERS[key.right - 1 if key.right else 1])
        elif isinstance(key, Choice):
            page.keyboard.press(LETTERS[key.right].lower())
        else:
            read_it(page)
            page.keyboard.type("no idea\n")
            expect(page.locator("#again")).to_contain_text("does not count")
            page.keyboard.type(key.answer.replace(".", ",") + "\n")
        expect(page.locator("#next")).to_be_focused()
        expect(page.locator("#verdict")).to_contain_text("Not quite" if number == 3 else "Right")
        assert page.inner_text("#result") == f"Answer: {key.answer}"
        assert page.is_visible("#page") != ("Mine" in page.inner_text("#where"))
        assert ("Looks solid" in page.inner_text("#checkpoint")) == (number % 5 == 0)
        if number == 7:
            run_fhat("practice", "--data-dir", tmp_path, "--seed", 1, input="?\n")
        if not isinstance(key, Choice):
            read_it(page)
        if number < 10:
            key = shown(page, tmp_path, lambda: page.keyboard.press("Enter"))
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_contain_text("9 of 10 right")
    assert len(History(tmp_path).answers()) == 11
    page.get_by_role("link", name="Progress").click()
    expect(page.locator("#standings")).to_contain_text("just started")
    page.fill("#exam", str(exam := date.today() + timedelta(days=9)))
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#exam-note")).to_contain_text(str(exam))
    assert len(page.request.get("/api/practice/history").json()["answers"]) == 11


def test_a_similar_question_can_be_skipped_and_stays_skipped(page, tmp_path):
    shown(page, tmp_path, lambda: page.goto("/practice"))
    expect(page.locator("#skip")).to_be_hidden()
    page.click("#give-up")
    read_it(page)
    shown(page, tmp_path, page.locator("#next").click)
    read_it(page)
    expect(page.locator("#where")).to_contain_text("one more like the last")
    key = shown(page, tmp_path, page.locator("#skip").click)
    expect(page.locator("#skip")).to_be_hidden()
    assert shown(page, tmp_path, page.reload) == key and len(History(tmp_path).answers()) == 1


def test_the_mark_is_seen_and_outlasts_a_double_enter_and_a_reload(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 420})
    shown(page, tmp_path, lambda: page.goto("/practice"))
    page.locator("#give-up").press("Enter")
    page.wait_for_function("document.activeElement.id == 'next'")
    page.keyboard.press("Enter")
    read_it(page)
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    solution = page.inner_text("#feedback")
    page.reload()
    expect(page.locator("#feedback")).to_have_text(solution, use_inner_text=True)
    key = shown(page, tmp_path, page.locator("#next").click)
    expect(page.locator("#prompt")).to_be_in_viewport()
    read_it(page)
    page.click("#review")
    expect(page.locator("#feedback")).to_have_text(solution, use_inner_text=True)
    read_it(page)
    assert shown(page, tmp_path, page.locator("#next").click) == key and len(History(tmp_path).answers()) == 1


def test_a_question_taller_than_the_screen_is_shown_from_its_beginning(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 420})
    shown(page, tmp_path, lambda: page.goto("/practice"))
    page.click("#give-up")
    read_it(page)
    turn = {
        "number": 2,
        "prompt": "Which one?",
        "options": ["A long option. " * 8] * 4,
        "results": [],
        "table": [],
    }
    page.route("**/next", lambda route: route.fulfill(json=turn))
    page.add_style_tag(content="body { padding-bottom: 2000px }")
    page.evaluate("scrollTo(0, 1e4); document.getElementById('next').click()")
    expect(page.locator("#prompt")).to_have_text("Which one?")
    expect(page.locator("#prompt")).to_be_in_viewport(ratio=1)


def test_a_slip_near_the_answer_is_explained(page):
    ask = course_with(None).skills["add-the-parts"].ask
    seed, slip = next(
        (seed, slip)
        for seed in range(999)
        for slip in ask(seed).key.slips
        if slip.value == round(ask(seed).key.value)
    )
    turn = {"number": 1, "after": 0, "item": "add-the-parts", "seed": seed, "results": [], "table": []}
    page.route("**/next", lambda route: route.fulfill(json=turn))
    page.goto("/practice")
    page.fill("#typed", f"{slip.value:g}")
    page.keyboard.press("Enter")
    expect(page.locator("#note")).to_have_text(slip.why_not)


def test_writing_is_saved_within_a_second_and_comes_back(page, tmp_path):
    page.goto("/practice#explain")
    box = page.locator("textarea:visible")
    box.click()
    box.press_sequentially("f is </textarea> unknown")
    time.sleep(1)
    assert History(tmp_path).writings() == {"signal-and-noise": "f is </textarea> unknown"}
    page.reload()
    expect(box).to_have_value("f is </textarea> unknown")
    expect(page.get_by_text("We never see f")).to_be_hidden()
    page.locator("summary:visible").click()
    expect(page.get_by_text("We never see f")).to_be_visible()
    page.select_option("#task", label="Trees")
    with page.expect_response("**/write"):
        box.fill("Forests average.")
    page.reload()
    expect(box).to_have_value("Forests average.")


def test_a_stale_tab_takes_up_the_newer_text_and_both_versions_are_kept(page, tmp_path):
    page.goto("/practice#explain")
    stale, essay = second_tab(page), "A long answer. " * 60
    box = stale.locator("textarea:visible")
    box.click()
    with page.expect_response("**/write"):
        page.fill("textarea:visible", essay)
    stale.keyboard.press("x")
    expect(box).to_have_value(essay)
    expect(stale.locator(".changed:visible")).to_contain_text("another window")
    expect(stale.locator("blockquote:visible")).to_have_text("x")
    with stale.expect_response("**/write"):
        stale.keyboard.press("y")
    (drafts,) = History(tmp_path).drafts().values()
    assert [draft["text"] for draft in drafts] == [essay + "y", essay, "x"]
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("textarea:visible")).to_have_value(essay + "y")


def test_text_typed_while_the_lab_is_down_is_called_unsaved_and_outlives_the_tab(page, tmp_path):
    page.goto("/practice#explain")
    page.locator("textarea:visible").click()
    page.route("**/api/**", lambda route: route.abort())
    page.keyboard.type("kept")
    expect(page.locator("#saved")).to_contain_text("Not saved")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#saved")).to_contain_text("Not saved")
    assert History(tmp_path).writings() == {}
    later = page.context.new_page()
    page.close()
    later.goto("/practice#explain")
    expect(later.locator("textarea:visible")).to_have_value("kept")
    assert History(tmp_path).writings() == {"signal-and-noise": "kept"}


def test_explain_says_when_it_cannot_load_and_loads_once_the_lab_is_back(page):
    page.route("**/api/**", lambda route: route.abort())
    page.goto("/practice#explain")
    expect(page.locator("#problem")).to_contain_text("not answering")
    page.unroute("**/api/**")
    expect(page.locator("textarea:visible")).to_be_enabled()
    expect(page.locator("#problem")).to_be_hidden()


def test_a_card_shown_in_two_tabs_counts_once_and_the_second_is_told(page, tmp_path):
    page.goto("/practice#cards")
    tabs = [page, second_tab(page)]
    for tab in tabs:
        tab.click("#turn")
    for tab, key in zip(tabs, "yn", strict=True):
        tab.keyboard.press(key)
        expect(tab.locator("#front")).to_have_text("Output")
    expect(tabs[1].locator("#card-note")).to_have_text(ANSWERED)
    assert [answer.correct for answer in History(tmp_path).answers()] == [True]


def test_a_copied_tab_is_told_of_a_repeat_and_its_other_answers_count(page, tmp_path):
    shown(page, tmp_path, lambda: page.goto("/practice"))
    same, other = second_tab(page), second_tab(page)
    expect(same.locator("#prompt")).to_have_text(page.inner_text("#prompt"))
    other.get_by_label("<i>Mine</i>").check()
    expect(other.locator("#prompt")).to_have_text("Is <b>this</b> text?")
    for tab, note in ((page, ""), (same, ANSWERED), (other, "")):
        tab.click("#give-up")
        expect(tab.locator("#next")).to_be_visible()
        assert tab.text_content("#note") == note
    assert [answer.item.startswith("own:") for answer in History(tmp_path).answers()] == [False, True]


def test_keys_and_double_taps_answer_nothing_that_is_unseen(page, tmp_path):
    shown(page, tmp_path, lambda: page.goto("/practice"))
    page.get_by_role("link", name="Explain").click()
    expect(page.locator("textarea:visible")).to_be_enabled()
    page.locator(".skip").press("Enter")
    page.locator("textarea:visible").press_sequentially("a bad cab")
    page.get_by_role("link", name="Questions").click()
    assert History(tmp_path).answers() == []
    page.click("#give-up")
    read_it(page)
    # Next is moved over the options, as a short solution or a scrolled page would put it.
    page.add_style_tag(content="#next, #options button { position: fixed; inset: 0 auto auto 0 }")
    page.touchscreen.tap(20, 20)
    page.wait_for_function("document.getElementById('feedback').hidden")
    page.touchscreen.tap(20, 20)
    read_it(page)
    assert len(History(tmp_path).answers()) == 1
    page.touchscreen.tap(20, 20)
    expect(page.locator("#feedback")).to_be_visible()


def test_flashcards_and_a_teachers_topic(page, tmp_path):
    page.goto("/practice#cards")
    expect(page.locator("#turn")).to_be_focused()
    expect(page.locator("#back")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(page.locator("#back")).to_contain_text("Also called: feature")
    page.keyboard.press("n")
    expect(page.locator("#front")).to_have_text("Output")
    assert [(answer.item, answer.correct) for answer in History(tmp_path).answers()] == [
        ("card:input", False)
    ]
    shown(page, tmp_path, page.get_by_role("link", name="Questions").click)
    page.get_by_label("<i>Mine</i>").check()
    expect(page.locator("#prompt")).to_have_text("Is <b>this</b> text?")
    page.get_by_text("<u>yes</u>").click()
    expect(page.locator("#verdict")).to_contain_text("Right")


def test_a_repeated_answer_counts_once_and_a_faulty_request_is_refused(lab, tmp_path):
    body = {"round": "r", "topics": [], "after": 0, "item": "x-i-j", "seed": 1, "typed": "?"}
    with httpx.Client(base_url=f"{lab}/api/practice/", trust_env=False) as client:
        notes = [client.post("answer", json=body).json()["note"] for _ in range(2)]
        assert notes == ["", ANSWERED]
        for fault in (
            {"item": "none"},
            {"seed": "1"},
            {"after": 10**30},
            {"topics": ["none"]},
            {"round": ""},
        ):
            assert client.post("answer", json=body | fault).status_code == 400
        assert client.post("answer", content=b"[").status_code == 400
    assert len(History(tmp_path).answers()) == 1
