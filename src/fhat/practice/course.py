"""Everything there is to practise."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from fhat.errors import InputError, suggest
from fhat.practice.question import Card, Explanation, Skill
from fhat.practice.skills import skill_from

CARD = "card:"  # starts a flashcard's key


@cache
def teaching_text(name: str) -> dict[str, Any]:
    """One of the files in text/, such as the glossary that the flashcards and the lab's pages share."""
    return tomllib.loads(files("fhat.practice").joinpath(f"text/{name}.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Course:
    topics: Mapping[str, str]  # titles, in teaching order
    skills: Mapping[str, Skill]
    cards: Mapping[str, Card]
    explanations: Mapping[str, Explanation]

    def topic_named(self, name: str) -> str | None:
        wanted = name.strip().casefold()
        return next((key for key, title in self.topics.items() if wanted in (key, title.casefold())), None)

    def only(self, names: Iterable[str]) -> "Course":
        """Narrowed to some topics, given by key or by title. No names means all."""
        chosen = set()
        for name in names:
            if (topic := self.topic_named(name)) is None:
                raise InputError(f'No topic "{name}". {suggest(name, self.topics)}')
            chosen.add(topic)
        chosen = chosen or set(self.topics)
        return Course(
            {key: title for key, title in self.topics.items() if key in chosen},
            {key: skill for key, skill in self.skills.items() if skill.topic in chosen},
            {key: card for key, card in self.cards.items() if card.topic in chosen},
            {key: task for key, task in self.explanations.items() if task.topic in chosen},
        )

    def needing(self, part: Literal["skills", "cards", "explanations"]) -> "Course":
        if not getattr(self, part):
            missing = {"skills": "questions", "cards": "flashcards"}.get(part, part)
            raise InputError(f"The chosen topics have no {missing}. Choose other topics, or add some.")
        return self

    def joined(self, other: "Course") -> "Course":
        return Course(
            {**self.topics, **other.topics},
            {**self.skills, **other.skills},
            {**self.cards, **other.cards},
            {**self.explanations, **other.explanations},
        )


def built_in() -> Course:
    topics = teaching_text("topics")
    cards = []
    for slug, term in teaching_text("glossary").items():
        back = f"{term['definition']}\nAlso called: {', '.join(term['also'])}."
        cards.append(Card(CARD + slug, term["topic"], term["name"], back))
    cards += [Card(CARD + slug, **entry) for slug, entry in teaching_text("cards").items()]
    cards.sort(key=lambda card: list(topics).index(card.topic))
    return Course(
        topics={key: topic["title"] for key, topic in topics.items()},
        skills={
            key: skill_from(key, name, topic | entry)
            for name, topic in topics.items()
            for key, entry in teaching_text(f"skills/{name}").items()
        },
        cards={card.key: card for card in cards},
        explanations={key: Explanation(key, **entry) for key, entry in teaching_text("explanations").items()},
    )
