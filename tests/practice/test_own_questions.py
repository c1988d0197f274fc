from pathlib import Path

import pytest

from fhat import InputError
from fhat.practice.marking import mark
from fhat.practice.own_questions import course_with

SAMPLE = Path(__file__).parent / "fixtures" / "questions.txt"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "own.txt").write_bytes(text.encode(encoding))
        return course_with(tmp_path / "own.txt", only_own=True)

    return read


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-16", "\r")]
)
def test_the_sample_however_it_is_saved(read, encoding, ending):
    own = read(SAMPLE.read_text("utf-8").replace("\n", ending), encoding)
    assert list(own.topics.values()) == ["Nearest neighbours", "Trees & <forests>"]
    choice, rate, distance = (skill.ask(0) for skill in own.skills.values())
    assert (
        mark(choice.key, "k = 1").right
        and mark(choice.key, "k = 10").note == "A larger k averages more rows."
    )
    assert rate.prompt == "A café’s model gets 3 of 20 orders wrong.\nWhat is its error rate?"
    assert mark(rate.key, "3/20").right and len(rate.steps) == 2
    assert (distance.key.value, distance.key.tolerance) == (2.24, 0.01)
    assert [card.back for card in own.cards.values()] == ["Yes."]


def test_feedback_on_the_right_option_waits_for_the_answer(read):
    (skill,) = read(
        "Question: Which?\nRight: one // Well done.\nWrong: two\nSolution: Count."
    ).skills.values()
    question = skill.ask(0)
    assert {option.text for option in question.key.options} == {"one", "two"}
    assert question.steps == ("Well done.", "Count.")


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("2.2", "2.236", "2.3"),
        ("1/3", "0.333", "0.35"),
        ("12", "12.0", "12.1"),
        ("200\nWithin: 2%", "203", "205"),
    ],
)
def test_tolerance_follows_the_key(read, key, right, wrong):
    (skill,) = read(f"Question: x\nAnswer: {key}").skills.values()
    assert mark(skill.ask(0).key, right).right and not mark(skill.ask(0).key, wrong).right


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no questions"),
        ("Question: x", "line 1 of own.txt has no answer"),
        ("Question: x\nAnswer: 1,250", "two ways"),
        ("Question: x\nAnswer: B", "Give a number"),
        ("Question: x\nAnwser: 1", 'line 2 of own.txt. Did you mean "Answer:"'),
        ("Question: x\nRight: a\nRight: b\nWrong: c", "more than one"),
        ("Question: x\nRight: a\nWrong: a", "repeated option"),
        ("Question: x\nRight: a", '"Wrong:" lines'),
        ("Question: x\nAnswer: 1\nRight: a", "both"),
        ("Question: x\nAnswer: 1\nstray", "line 3"),
        ("Question: x\nAnswer: 1\nTopic: knn", "above its questions"),
        ("Question: x\nTopic: knn\nAnswer: 1", "out of place"),
        ("Question: x\nAnswer: 1\nQuestion: x\nAnswer: 2", "repeats"),
        ("Question: x\nAnswer: 1\n\nName: next\nQuestion: y\nAnswer: 2", "below"),
        ("Card: x" + "\nmore" * 3000, "runs on"),
        ("Card: x", '"Back:"'),
        ("x" * 2_000_001, "over 2 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_named_question_keeps_its_key_when_reworded(read):
    assert list(read("Question: a\nAnswer: 1\nName: n").skills) == list(
        read("Question: b\nAnswer: 1\nName: n").skills
    )


def test_a_missed_question_is_followed_by_another_on_its_topic(student):
    student.sit(course_with(SAMPLE, only_own=True))
    first, second = student.reply(False), student.reply(True)
    assert first.skill is not second.skill and first.skill.topic == second.skill.topic == "knn"
