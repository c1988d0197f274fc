import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

from fhat.practice.exports.anki import anki
from fhat.practice.exports.moodle import moodle
from fhat.practice.exports.paper import papers, sheet
from fhat.practice.own_questions import course_with
from fhat.practice.question import Question
from tests.practice.by_hand import solve
from tests.practice.test_own_questions import SAMPLE


def test_moodle_xml_has_the_form_that_moodle_reads():
    course = course_with(SAMPLE)
    content = moodle(course, len(course.skills), 2, 0)
    quiz = ElementTree.fromstring(content)
    assert content.startswith(b"<?xml") and quiz.tag == "quiz" and quiz[0].get("type") == "category"
    categories = [text.text for text in quiz.findall("question[@type='category']/category/text")]
    assert len(set(categories)) == len(course.skills) and all(
        name.startswith("$course$/") for name in categories
    )
    for question in quiz.findall("question[name]"):
        assert question.findtext("name/text") and question.findtext("questiontext[@format='html']/text")
        fractions = [answer.get("fraction") for answer in question.findall("answer[text]")]
        if question.get("type") == "multichoice":
            assert question.findtext("single") == "true" and sorted(fractions) == ["0"] * (
                len(fractions) - 1
            ) + ["100"]
        else:
            assert question.get("type") == "numerical" and fractions[0] == "100"
            for answer in question.findall("answer"):
                assert float(answer.findtext("tolerance")) >= 0 and abs(float(answer.findtext("text"))) < 1e9


def test_a_moodle_question_carries_its_table_and_its_right_answer(course):
    quiz = ElementTree.fromstring(moodle(course.only(["scores"]), 6, 5, 3))
    questions = [one for one in quiz if one.findtext("name/text", "").startswith("Mean squared error")]
    assert len(questions) == 5
    for question in questions:
        body = ElementTree.fromstring(f"<div>{question.findtext('questiontext/text')}</div>")
        table = [[cell.text for cell in row] for row in body.iter("tr")]
        assert (
            abs(solve("mse", Question("", None, (), table)) - float(question.findtext("answer/text"))) < 1e-9
        )


def notes(package, folder):
    path = zipfile.ZipFile(BytesIO(package)).extract("collection.anki2", folder)
    with closing(sqlite3.connect(path)) as database:
        return {
            guid: (model, fields)
            for guid, model, fields in database.execute("SELECT guid, mid, flds FROM notes")
        }


def test_a_reworded_card_keeps_its_anki_identity(tmp_path):
    cards = list(course_with(SAMPLE).cards.values())
    before = notes(anki(cards), tmp_path)
    after = notes(anki([replace(card, back="new") for card in reversed(cards)]), tmp_path)
    assert len(before) == len(cards) and before.keys() == after.keys()
    assert {model for model, _ in [*before.values(), *after.values()]} == {1_314_159_265}
    assert "Is 1 &lt; 2 &amp; &lt;b&gt;bold&lt;/b&gt;?\x1fYes." in [fields for _, fields in before.values()]


def test_variants_test_the_same_skills_with_other_questions(course):
    first, second, third = papers(course, 22, 3, seed=5)
    assert {item.skill.topic for item in first} == set(course.topics)
    for items in zip(first, second, third, strict=True):
        assert len({item.skill.key for item in items}) == 1
        assert len({item.question.wording for item in items}) == 3
    assert sheet(course, 12, 2, 5) == sheet(course, 12, 2, 5) != sheet(course, 12, 2, 6)


def test_the_sheet_prints_its_key_apart_and_keeps_text_as_text(browser, tmp_path):
    (tmp_path / "own.txt").write_text(
        "Question: Is <i>this</i> so?\nRight: <b>yes</b>\nWrong: no\nSolution: Because."
    )
    page = browser.new_page()
    page.set_content(sheet(course_with(tmp_path / "own.txt", only_own=True), 1, 4, 0))
    for paper, key in zip(page.locator(".paper").all(), page.locator(".key").all(), strict=True):
        assert "Is <i>this</i> so?" in paper.inner_text() and "Because" not in paper.inner_text()
        letter = "AB"[paper.locator("ol ol li").all_inner_texts().index("<b>yes</b>")]
        assert f"{letter}) <b>yes</b>" in key.inner_text()
    assert page.pdf().count(b"/Type /Page\n") == 8
    page.close()
