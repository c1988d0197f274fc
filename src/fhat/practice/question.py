"""What a skill, a question and a flashcard are."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

LETTERS = "ABCDEFGH"


def figure(value: float, places: int = 4) -> str:
    """A number as it is written by hand: no trailing zeros, no grouping and a true minus sign."""
    if 0 < abs(value) < 0.01:
        places += -math.floor(math.log10(abs(value))) - 2
    written = f"{value:.{places}f}".rstrip("0").rstrip(".")
    return written.replace("-", "−") if value else "0"


@dataclass(frozen=True)
class Option:
    text: str
    why_not: str = ""


@dataclass(frozen=True)
class Choice:
    options: tuple[Option, ...]
    right: int

    @classmethod
    def shuffled(cls, right: str, wrong: list[Option], random: Random) -> "Choice":
        options = [Option(right), *wrong]
        random.shuffle(options)
        return cls(tuple(options), options.index(Option(right)))

    def labelled(self, index: int) -> str:
        return f"{LETTERS[index]}) {self.options[index].text}"

    @property
    def answer(self) -> str:
        return self.labelled(self.right)


@dataclass(frozen=True)
class Slip:
    """The number that a common mistake leads to."""

    value: float
    why_not: str


@dataclass(frozen=True)
class Amount:
    value: float
    tolerance: float
    share: bool = False
    slips: tuple[Slip, ...] = ()
    unit: str = ""  # in the plural; it may follow the number

    def accepts(self, value: float) -> bool:
        # The small extra keeps an answer at the very edge of the tolerance inside it, after rounding.
        return abs(value - self.value) <= self.tolerance * (1 + 1e-9) + 1e-12 * abs(self.value)

    @property
    def answer(self) -> str:
        places = next((places for places in range(4, 16) if self.accepts(round(self.value, places))), 16)
        return figure(self.value, places)

    @property
    def margin(self) -> str:
        if not self.tolerance:
            return "The answer must be exact."
        return f"Anything within {figure(self.tolerance)} counts."

    @property
    def rule(self) -> str:
        return f"Give {'a decimal, a fraction or a percentage' if self.share else 'a number'}. {self.margin}"


@dataclass(frozen=True)
class Question:
    prompt: str
    key: Choice | Amount
    steps: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()  # the header comes first
    curve: bool = False  # the table holds two curves, for a page that can draw them

    @property
    def solution(self) -> tuple[str, ...]:
        return (*self.steps, f"Answer: {self.key.answer}")

    @property
    def wording(self) -> str:
        """The prompt and its table as one text, which tells two questions apart."""
        return "\n".join([self.prompt, *(" | ".join(row) for row in self.table)])


@dataclass(frozen=True)
class Skill:
    key: str
    title: str
    topic: str
    kind: str  # idea, application or interpretation
    level: int  # 1 is easy, 3 is hard
    reading: str
    page: str  # of the lab, or empty
    cases: int  # seeds that differ modulo this number give different wordings
    calculation: bool
    ask: Callable[[int], Question]  # the same seed always gives the same question

    def seed_for(self, case: int, random: Random) -> int:
        """A random seed that asks this case. Counting past the last case starts again at the first."""
        return random.randrange(10**6) * self.cases + case % self.cases


@dataclass(frozen=True)
class Card:
    key: str
    topic: str
    front: str
    back: str


@dataclass(frozen=True)
class Explanation:
    """Something to put in one's own words."""

    key: str
    topic: str
    prompt: str
    example: str
    checklist: list[str]
