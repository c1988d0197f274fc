"""A teacher's own questions and flashcards, as part of the course."""

from functools import partial
from pathlib import Path
from random import Random

from fhat.errors import InputError, Keyword
from fhat.practice.course import CARD, Course, built_in, teaching_text
from fhat.practice.question import LETTERS, Amount, Card, Choice, Option, Question, Skill
from fhat.practice.question_file import Entry, entries_of


def _amount(entry: Entry) -> Amount:
    if "right" in entry.fields or "wrong" in entry.fields:
        raise entry.refusal('has both a number and options. Use "Answer:", or else "Right:" and "Wrong:".')
    answer = entry.number("answer")
    if "within" in entry.fields:
        within = entry.number("within")
        tolerance = within.value * (abs(answer.value) if within.percent and not answer.percent else 1)
        if within.value < 0:
            raise entry.refusal('has a negative "Within:". Give 0 or more.')
    elif answer.step >= 1:
        tolerance = 0
    else:  # the key may itself be rounded, and the unrounded value must then count
        tolerance = answer.step / 2 or float(f"{abs(answer.value) / 100:.1g}")
    return Amount(
        answer.value, tolerance, share=0 < answer.value < 1 or (answer.percent and answer.value <= 1)
    )


def _ask(prompt: str, steps: tuple[str, ...], key: Amount | list[Option], seed: int) -> Question:
    if isinstance(key, Amount):
        return Question(prompt, key, steps)
    right, *wrong = key
    steps = (right.why_not, *steps) if right.why_not else steps
    return Question(prompt, Choice.shuffled(right.text, wrong, Random(f"{prompt}:{seed}")), steps)


def _options(entry: Entry) -> list[Option]:
    """The right one first."""
    if "right" not in entry.fields:
        raise entry.refusal('has no answer. Add "Answer:" with a number, or "Right:" and "Wrong:" lines.')
    if "within" in entry.fields:
        raise entry.refusal('has "Within:", which is for a number. Remove it.')
    lines = [entry.one("right"), *entry.fields.get("wrong", [])]
    options = [Option(*map(str.strip, line.split(" // ", 1))) for line in lines]
    if not 2 <= len(options) <= len(LETTERS):
        raise entry.refusal(f'needs from 1 to {len(LETTERS) - 1} "Wrong:" lines.')
    if len({option.text for option in options} - {""}) < len(options):
        raise entry.refusal("has an empty or repeated option. Make each one different.")
    return options


def _skill(entry: Entry, topic: str) -> Skill:
    prompt, level = entry.one("question"), entry.one("level", "1")
    if level not in ("1", "2", "3"):
        raise entry.refusal(f'has "Level: {level}". Give 1, 2 or 3.')
    steps = tuple(filter(None, "\n".join(entry.fields.get("solution", [])).split("\n")))
    key = _amount(entry) if "answer" in entry.fields else _options(entry)
    usual, opening = teaching_text("topics").get(topic, {}), prompt.partition("\n")[0]
    return Skill(
        key=entry.key,
        title=entry.one("name", opening if len(opening) <= 60 else f"{opening[:59]}…"),
        topic=topic,
        kind="application",
        level=int(level),
        reading=entry.one("reading", usual.get("reading", "")),
        page=usual.get("page", ""),
        cases=1,
        calculation=False,
        ask=partial(_ask, prompt, steps, key),
    )


def _read(path: Path, course: Course) -> Course:
    """The file's questions and cards. A topic that `course` already has keeps its key."""
    topics: dict[str, str] = {}
    skills: dict[str, Skill] = {}
    cards: dict[str, Card] = {}
    for entry in entries_of(path):
        topic = course.topic_named(entry.topic) or entry.topic.casefold()
        topics.setdefault(topic, course.topics.get(topic, entry.topic))
        key = CARD + entry.key if entry.kind == "card" else entry.key
        if key in skills or key in cards:
            raise entry.refusal('repeats an earlier one. Remove it, or give it a "Name:" of its own.')
        if entry.kind == "card":
            cards[key] = Card(key, topic, entry.one("card"), entry.one("back"))
        else:
            skills[key] = _skill(entry, topic)
    return Course(topics, skills, cards, {})


def course_with(path: Path | None, only_own: bool = False) -> Course:
    """The built-in course with a teacher's file added, or that file alone."""
    course = built_in()
    if path is None:
        if only_own:
            raise InputError(Keyword("only_own"), " needs a file. Name it with ", Keyword("questions"), ".")
        return course
    own = _read(path, course)
    return own if only_own else course.joined(own)
