"""One document, as a terminal, a notebook and a page lay it out."""

import subprocess
import sys

import pytest

from fhat.document import (
    Bullets,
    Caution,
    Code,
    Document,
    Fact,
    Facts,
    Folded,
    Grid,
    Medium,
    Only,
    Section,
    Steps,
)
from fhat.errors import Door, Keyword, Note, Remedy
from fhat.present.document import html, terminal

LAYOUTS = {Medium.TERMINAL: terminal.text, Medium.NOTEBOOK: html.fragment, Medium.PAGE: html.page}
TABLE = Grid(["model", "error"], [["knn", "1.5"], ["linear", "12.25"]], "Lower is better.")


def everywhere(text):
    """A document with the text in each place that takes a message."""
    blocks = [text, Grid(["a"], [["b"]], text), Bullets([text], text), Steps([text]), Caution(text)]
    return Document([Section("Title", [*blocks, Facts([Fact("Label", text)]), Folded(text, ["inside"])])])


def test_a_terminal_lays_out_each_kind_of_block():
    blocks = [
        Section("Not shown", [Steps(["Look.", ("Compare.", TABLE)])]),
        Folded("3 more did worse.", [TABLE]),
        Bullets(["One note."], "Notes"),
        Code("fhat demo"),
    ]
    assert terminal.text(Document(blocks, answer=[Facts([Fact("Best", "knn", "k = 3")])])).split("\n\n") == [
        "Best:         knn, k = 3",
        "1. Look.",
        "2. Compare.\n  model   error\n  knn       1.5\n  linear  12.25",
        "Lower is better.",
        "3 more did worse.",
        "Notes\n  - One note.",
        "  fhat demo",
    ]


@pytest.mark.parametrize("lay_out", LAYOUTS.values())
def test_empty_blocks_leave_nothing_behind(lay_out):
    empty = [
        "",
        (),
        Grid(["a"], []),
        Bullets([], "Notes"),
        Steps([]),
        Caution(""),
        Facts([]),
        Folded("More", []),
    ]
    assert lay_out(Document([Section("Title", empty)])).split() == lay_out(Document([])).split()


@pytest.mark.parametrize("medium", LAYOUTS)
def test_a_medium_makes_only_its_own_blocks(medium):
    made = []
    blocks = [Only(each, lambda each=each: made.append(each) or [each.name]) for each in LAYOUTS]
    assert medium.name in LAYOUTS[medium](Document(blocks))
    assert made == [medium]


@pytest.mark.parametrize("lay_out", LAYOUTS.values())
def test_every_block_is_worded_for_the_door(lay_out):
    note = Note("Use ", Keyword("time"), Remedy(" or ", Keyword("folds")), ".")
    with Door(lambda keyword: "the clock", {"time"}).in_use():
        assert lay_out(everywhere(note)) == lay_out(everywhere("Use the clock."))
        assert lay_out(everywhere(note)).count("Use the clock.") == 8


def test_users_text_stays_text_inside_a_note():
    document = everywhere(Note("<b>\x1b[2J", Keyword("time", "<i>")))
    assert terminal.text(document).count("<b>\\x1b[2J") == 8
    assert html.page(document).count("&lt;b&gt;\\x1b[2Jtime=&#34;&lt;i&gt;") == 8


def test_a_fold_opens_on_a_click(browser):
    page = browser.new_page()
    page.set_content(html.page(Document([Folded("2 more models", [TABLE])])))
    assert not page.locator("table").is_visible()
    page.get_by_text("2 more models").click()
    assert page.locator("table").is_visible()


def test_printing_a_result_loads_no_drawing_library():
    program = """
import sys, fhat
table = {"x": [row * 7 % 11 for row in range(40)], "y": [row * 5 % 13 for row in range(40)]}
str(fhat.compare(table, "y", models=["linear"])), str(fhat.explore(table))
print(sorted({"altair", "jinja2"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
