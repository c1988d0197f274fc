"""Messages hold their keywords as data, and each door words them in its own terms."""

import ast
import json
import pickle
import re
from pathlib import Path

import pytest

import fhat
from fhat.errors import Door, Keyword, Note, Remedy, joined, note_from_json, note_to_json, worded

SOURCE = Path(fhat.__file__).parent
SPELLED = re.compile(r"(?<![^\s(])(?:--[a-z]|[a-z][a-z_]*=(?!=))")
WHOLE_COMMAND = re.compile(r"\bfhat [a-z]+(?: (?:--[a-z-]+|[A-Z.csv]+\b))+")
MESSAGES = {"InputError", "Note", "Remedy"}
NOT_MESSAGES = {
    "option",
    "Option",
    "optional",
    "Argument",
    "Code",
    "compile",
}  # options' own help, code, and patterns


def spelled_keywords(source, in_message=True):
    """The strings that spell a keyword. With `in_message` false, only those that go into a message count."""

    def search(node, in_message):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
            return
        if isinstance(node, ast.Call):
            called = ast.unparse(node.func).rpartition(".")[2]
            in_message = called in MESSAGES or (in_message and called not in NOT_MESSAGES)
        text = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
        if in_message and SPELLED.search(WHOLE_COMMAND.sub("", text)):
            yield f"{node.lineno}: {text}"
        for child in ast.iter_child_nodes(node):
            yield from search(child, in_message)

    return list(search(ast.parse(source), in_message))


def test_no_message_spells_a_keyword():
    # These write Python, commands or HTML for the reader to use as they are.
    write_code = ("lab/pages/", "lab/tables/examples.py", "practice/exports/", "present/repeat.py")
    found = [
        f"{name}:{line}"
        for path in sorted(SOURCE.rglob("*.py"))
        for name in [path.relative_to(SOURCE).as_posix()]
        for line in spelled_keywords(path.read_text("utf-8"), not name.startswith(write_code))
    ]
    assert not found, "Hold these as Keyword(name, value):\n" + "\n".join(found)


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ('WHY = "name it in time="', 1),
        ('raise InputError(f"{name} is odd. Add --header {line}.")', 1),
        ('notes.append(f"Kept (missing={how}).")', 1),
        ('def f():\n    "Takes time= or --time."', 0),
        ('Note("With k = 3, name it in ", Keyword("time"))', 0),
        ('print("Now try: fhat compare YOUR.csv --target COLUMN")', 0),
    ],
)
def test_the_search_finds_what_it_should(source, count):
    assert len(spelled_keywords(source)) == count


NOTE = Note(
    '"a time=b" is odd. Use ', Keyword("time", "my day"), Remedy(", or ", Keyword("folds", "loo")), "."
)
SHOUTING = Door(lambda keyword: keyword.name.upper(), controls={"time"})


def test_a_note_is_a_string_in_python():
    assert NOTE == '"a time=b" is odd. Use time="my day", or folds="loo".'
    assert json.loads(json.dumps(NOTE)) == str(fhat.InputError(NOTE)) == NOTE


@pytest.mark.parametrize(
    "carried",
    [
        lambda note: note,
        lambda note: joined(["", "" + note + ""]),
        lambda note: pickle.loads(pickle.dumps(fhat.InputError(note))).note,
        lambda note: note_from_json(json.loads(json.dumps(note_to_json(note)))),
    ],
)
def test_a_door_spells_the_keywords_and_drops_a_remedy_that_it_cannot_follow(carried):
    assert worded(carried(NOTE), SHOUTING) == '"a time=b" is odd. Use TIME.'


def test_a_door_is_in_use_only_within_its_block():
    with SHOUTING.in_use():
        assert worded(NOTE).endswith("TIME.")
    assert worded(NOTE) == NOTE


@pytest.mark.parametrize("stored", [3, None, {"note": "a"}, {"note": [{"keyword": 1}]}])
def test_a_damaged_note_is_refused(stored):
    with pytest.raises(ValueError, match="not a note"):
        note_from_json(stored)
