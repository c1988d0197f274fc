"""A paper: skills spread over the topics, asked once in each variant."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice, zip_longest
from random import Random
from typing import Any

from fhat.practice.course import Course
from fhat.practice.question import Question, Skill
from fhat.present.document.html import templates_of


@dataclass(frozen=True)
class Item:
    skill: Skill
    question: Question


def _spread(course: Course, count: int, random: Random) -> list[Skill]:
    """One from each topic in turn. No skill comes twice before all have come once."""
    piles = [[skill for skill in course.skills.values() if skill.topic == topic] for topic in course.topics]
    dealt = zip_longest(*(random.sample(pile, len(pile)) for pile in random.sample(piles, len(piles))))
    chosen = islice(cycle(skill for hand in dealt for skill in hand if skill), count)
    order = {topic: place for place, topic in enumerate(course.topics)}
    return sorted(chosen, key=lambda skill: (skill.level, order[skill.topic]))


def papers(course: Course, count: int, variants: int, seed: int) -> list[list[Item]]:
    """Every variant tests the same skills in the same order, with other numbers and wordings.

    A paper never holds a question twice, so it is shorter than `count` if the wordings run out.
    """
    random = Random(seed)
    skills = _spread(course, count, random)
    cases = Counter({skill.key: random.randrange(skill.cases) for skill in skills})
    used: set[tuple[str, str]] = set()
    made = []
    for _ in range(variants):
        paper: dict[tuple[str, str], Item] = {}
        for skill in skills:
            for _ in range(10 if skill.calculation else 1):
                question = skill.ask(skill.seed_for(cases[skill.key], random))
                if (skill.key, question.wording) not in used:
                    break
            cases[skill.key] += 1
            used.add((skill.key, question.wording))
            paper[skill.key, question.wording] = Item(skill, question)
        made.append(list(paper.values()))
    return made


@cache
def template(name: str) -> Any:
    return templates_of("fhat.practice.exports").get_template(name)


def sheet(course: Course, count: int, variants: int, seed: int) -> str:
    """One HTML file. Each variant, and then each answer key, starts on a new printed page."""
    return template("sheet.html").render(papers=papers(course, count, variants, seed), seed=seed)
