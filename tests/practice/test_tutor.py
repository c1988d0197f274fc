from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from random import Random

import pytest

from fhat import InputError
from fhat.practice.marking import AskAgain
from tests.practice.conftest import Student


def test_a_round_starts_easy_gets_harder_and_mixes_forms(student):
    tutor = student.sit()
    skills = [student.reply(True).skill for _ in range(10)]
    assert [skill.level for skill in skills[:2]] == [1, 1] and max(skill.level for skill in skills[5:]) == 3
    assert [skill.calculation for skill in skills] == [False, True] * 5
    assert len({skill.key for skill in skills}) == 10 and tutor.finished(10)


def test_a_miss_brings_a_similar_question_until_one_is_right(student):
    tutor = student.sit()
    turns = [student.reply(False) for _ in range(7)]
    assert all(turn.skill is turns[0].skill for turn in turns)
    assert all(one.question.wording != other.question.wording for one, other in pairwise(turns))
    assert not tutor.finished(4)
    assert student.reply(True).skill is turns[0].skill and tutor.finished(4)


def test_a_skip_moves_on_once_and_records_nothing(student):
    student.sit()
    missed = student.reply(False).skill
    tutor = student.tutor = replace(student.tutor, skipped=2)
    assert tutor.finished(1) and len(tutor.so_far()) == 1
    other = student.reply(False).skill
    assert other is not missed and tutor.next().skill is other


def test_an_unreadable_answer_costs_nothing_and_a_second_answer_does_not_count(student):
    tutor = student.sit()
    turn = tutor.next()
    assert isinstance(tutor.answer(turn, "hmm"), AskAgain) and tutor.so_far() == [] and tutor.next() == turn
    tutor.answer(turn, "?")
    assert "Only the first answer counts" in tutor.answer(turn, turn.question.key.answer).note
    assert [answer.correct for answer in tutor.so_far()] == [False]


def test_the_checkpoint_names_what_is_solid_and_what_is_not(student):
    tutor = student.sit()
    titles = [student.reply(right).skill.title for right in (True, False, True, True, True)]
    score, solid, shaky = tutor.checkpoint()
    assert (score, shaky) == ("4 of 5 right so far.", f"Needs work: {titles[1]}")
    assert solid == "Looks solid: " + "; ".join([titles[0], *titles[3:]])
    for _ in range(5):
        student.reply(True)
    assert shaky in tutor.checkpoint(whole_round=True) and "Needs work" not in str(tutor.checkpoint())


def test_topics_can_be_picked(student, course):
    student.sit(course.only(["KNN", "many dimensions"]))
    assert {student.reply(True).skill.topic for _ in range(25)} == {"knn", "dimensions"}
    with pytest.raises(InputError, match='Did you mean "scores"'):
        course.only(["score"])


def test_what_is_due_comes_first(student):
    student.sit()
    met = {student.reply(True).skill.key for _ in range(6)}
    student.sit()
    assert student.tutor.next().skill.key not in met
    student.sit(days_later=5)
    turns = [student.reply(True) for _ in range(7)]
    assert {turn.skill.key for turn in turns[:6]} == met
    assert [turn.reason for turn in turns] == ["review"] * 6 + [""]


def test_a_good_student_meets_every_skill(student, course):
    met = set()
    for _ in range(len(course.skills) // 6):
        student.sit()
        met |= {student.reply(True).skill.key for _ in range(10)}
    assert len(met) > 0.9 * len(course.skills)


def test_intervals_grow_until_an_exam_caps_them(student):
    waits = []
    for _ in range(4):
        tutor = student.sit(days_later=waits[-1].days + 1 if waits else 0)
        key = student.reply(True).skill.key
        tutor.so_far()
        waits.append(student.memory.due_at(key, student.now) - student.now)
    assert all(later > 2 * earlier for earlier, later in pairwise(waits))
    exam = (student.now + timedelta(days=10)).date()
    student.memory.history.set_exam(str(exam))
    student.memory.refresh()
    assert timedelta(days=4) < student.memory.due_at(key, student.now) - student.now < timedelta(days=6)
    assert student.memory.due_at(key, student.now + timedelta(days=12)) == student.now + waits[-1]


def fortnight(student, weak, seed):
    luck, topics = Random(seed), Counter()
    student.rounds = 100 * seed
    for _ in range(14):
        student.sit(days_later=1)
        for _ in range(10):
            turn = student.reply(lambda skill: luck.random() < (0.3 if skill.topic == weak else 0.9))
            topics[turn.skill.topic] += turn.reason != "similar"
    return topics


@pytest.mark.parametrize(("seed", "weak"), list(enumerate(["scores", "dimensions"])))
def test_a_student_weak_on_one_topic_is_told_and_meets_it_more(course, tmp_path, seed, weak):
    struggler, control = Student(course, tmp_path / "weak"), Student(course, tmp_path / "even")
    met, usual = fortnight(struggler, weak, seed), fortnight(control, None, seed)
    assert struggler.tutor.checkpoint()[-1] == f"Topics to go over: {course.topics[weak]}"
    assert met[weak] > 1.5 * usual[weak]  # even without the similar questions that follow a miss


def test_flashcards_return_until_known_and_leave_the_standings_alone(student, course):
    part = course.only(["setup"])
    tutor, shown = student.sit(part), []
    while card := tutor.next_card():
        tutor.recall(card, bool(shown), student.memory.count)
        shown.append(card.key)
    assert shown == [*part.cards, shown[0]]
    (standing,) = student.memory.progress(part, student.now + timedelta(days=30))
    assert (standing.verdict, standing.cards_due) == ("not started", len(part.cards))
