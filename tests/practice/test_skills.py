import ast
import operator
import re
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from statistics import mean

import pytest
from scipy.stats import binomtest

from fhat.practice.course import built_in, teaching_text
from fhat.practice.marking import Mark, mark
from fhat.practice.question import LETTERS, Choice, figure
from tests.practice.by_hand import solve

SKILLS = built_in().skills


@cache
def drawn(key):
    return [SKILLS[key].ask(seed) for seed in range(200)]


def is_right(key, typed):
    marked = mark(key, typed)
    return isinstance(marked, Mark) and marked.right


def test_the_course_covers_every_topic_in_every_way(course):
    assert len(course.skills) >= 40 and len(course.cards) >= 60 and len(course.topics) == 16
    terms = teaching_text("glossary").values()
    assert len(course.cards) >= len(terms) and all(term["also"] for term in terms)
    for topic in course.topics:
        part = course.only([topic])
        assert part.cards and part.explanations and len(part.skills) >= 4
        assert min(skill.level for skill in part.skills.values()) == 1
    assert {skill.kind for skill in SKILLS.values()} == {"idea", "application", "interpretation"}


@pytest.mark.parametrize("key", SKILLS)
def test_two_hundred_seeds_have_one_right_answer_each(key):
    for question in drawn(key):
        answer = question.key
        assert is_right(answer, question.solution[-1])
        assert question.steps and not re.search(
            r"[{}]|\bnan\b|\d{9}", question.wording + "".join(question.steps)
        )
        if isinstance(answer, Choice):
            assert len({option.text for option in answer.options}) == len(answer.options) >= 3
            marks = [mark(answer, letter) for letter in LETTERS[: len(answer.options)]]
            assert sum(marked.right for marked in marks) == 1
            assert all(marked.right or marked.note for marked in marks)
        else:
            assert answer.slips
            for slip in answer.slips:
                marked = mark(answer, figure(slip.value, 5))
                assert not marked.right and marked.note
    assert len({question.wording for question in drawn(key)}) >= 3
    assert SKILLS[key].ask(7) == drawn(key)[7]


@pytest.mark.parametrize("key", [key for key, skill in SKILLS.items() if skill.calculation])
def test_a_plain_calculation_agrees_however_its_result_is_typed(key):
    for question in drawn(key):
        expected, answer = solve(key, question), question.key
        if isinstance(answer, Choice):
            assert answer.options[answer.right].text == expected
            continue
        assert answer.value == pytest.approx(expected, abs=1e-7)
        forms = [
            f"{expected:.2f}",
            f"{expected:.3f}".replace(".", ","),
            str(Fraction(expected).limit_denominator(999)),
        ]
        if answer.share:
            forms += [
                f"{expected:.0%}",
                f"{expected:.1%}",
                f"{100 * expected:.1f}",
                f"{expected:.3f}".lstrip("0"),
            ]
        assert [form for form in forms if not is_right(answer, form)] == []
        for rough in (f"{expected:.1f}", f"{int(round(expected * 100, 6)) / 100:.2f}"):
            marked = mark(answer, rough)
            slips = [
                slip.why_not
                for slip in answer.slips
                if abs(slip.value - float(rough)) <= answer.tolerance + 1e-9
            ]
            if slips and not answer.accepts(float(rough)):
                assert marked.note == slips[0]
            else:
                assert float(rough) == 0 or not isinstance(marked, Mark) or marked.right


def arithmetic(node):
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.UnaryOp):
        return -arithmetic(node.operand)
    work = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
    return work.get(type(node.op), operator.pow)(arithmetic(node.left), arithmetic(node.right))


def test_the_sums_in_the_worked_steps_are_true():
    signs = str.maketrans({"−": "-", "×": "*", "^": "**", "²": "**2"})
    checked = 0
    for key in SKILLS:
        for step in {step for question in drawn(key) for step in question.steps}:
            for left, right in re.findall(
                r"(?:^|(?<=[:=a-z] ))([(−\d][\d.()+−×/^² ]*) = (−?\d+(?:\.\d+)?)(?![\d.]* [/+−×])", step, re.M
            ):
                found = arithmetic(ast.parse(left.translate(signs), mode="eval").body)
                assert found == pytest.approx(float(right.translate(signs)), abs=1e-4), step
                checked += 1
    assert checked > 2000


GUESSES = {
    "longest": lambda texts: [len(text) for text in texts],
    "shortest": lambda texts: [-len(text) for text in texts],
    "most words": lambda texts: [len(text.split()) for text in texts],
    "middling length": lambda texts: [-abs(len(text) - mean(map(len, texts))) for text in texts],
    **{
        letter: lambda texts, at=at: [place == at for place in range(len(texts))]
        for at, letter in enumerate("ABC")
    },
    "last": lambda texts: list(range(len(texts))),
}


@pytest.mark.parametrize("guess", GUESSES)
def test_length_and_position_give_nothing_away(guess):
    gains = []
    for choice in (
        question.key for key in SKILLS for question in drawn(key) if isinstance(question.key, Choice)
    ):
        scores = GUESSES[guess]([option.text for option in choice.options])
        hit = (scores[choice.right] == max(scores)) / Counter(scores)[max(scores)]
        gains.append(hit - 1 / len(scores))
    assert abs(mean(gains)) < 0.03


def options_of(key):
    """Each different set of options that a skill offers, with the right one."""
    choices = (question.key for question in drawn(key) if isinstance(question.key, Choice))
    return {(frozenset(one.text for one in each.options), each.options[each.right].text) for each in choices}


def test_an_option_that_keeps_coming_back_is_sometimes_right():
    for key in SKILLS:
        offered = Counter(options for options, _ in options_of(key))
        for options, answers in offered.items():
            assert answers in (1, len(options)), key


def test_no_word_or_mark_gives_the_answer_away():
    seen = defaultdict(list)
    for options, right in set().union(*map(options_of, SKILLS)):
        for text in options:
            for cue in set(re.findall(r"^\w+|[a-z]+|[^\w\s]", text)):
                seen[cue].append(text == right)
    assert [cue for cue, rights in seen.items() if len(rights) >= 3 and all(rights)] == []
    assert [
        cue for cue, rights in seen.items() if binomtest(sum(rights), len(rights), 0.25).pvalue < 0.01
    ] == []
    assert any(seen["Yes"]) and any(seen["No"])
