"""The tutor: what to ask next, and what to say about the answer.

It keeps nothing but the history, so a round in the lab carries on after a reload or a restart.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from random import Random

from fhat.practice.course import Course
from fhat.practice.history import Answer
from fhat.practice.marking import AskAgain, Mark, mark
from fhat.practice.memory import Memory
from fhat.practice.question import Card, Question, Skill

ROUND = 10
CHECK_EVERY = 5
REASONS = {"similar": "one more like the last", "review": "due for review", "": ""}
ANSWERED = "You had already answered that one, perhaps in another window. Only the first answer counts."


@dataclass(frozen=True)
class Turn:
    number: int
    skill: Skill
    seed: int
    question: Question
    reason: str  # "similar", "review" or empty
    after: int  # how many answers the history held when it was shown


def _preferring(skills: list[Skill], *wishes: Callable[[Skill], bool]) -> list[Skill]:
    """Narrow by each wish in turn, passing over any that would leave nothing."""
    for wish in wishes:
        skills = [skill for skill in skills if wish(skill)] or skills
    return skills


def _need(recent: list[bool]) -> float:
    """A topic's weight. One imagined miss and one imagined hit make a little-known topic count as shaky."""
    return ((recent.count(False) + 1) / (len(recent) + 2)) ** 2


@dataclass(frozen=True)
class Tutor:
    course: Course
    memory: Memory
    round: str
    seed: int
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    skipped: int = 0  # the number of a similar question that the student turned down

    def so_far(self) -> list[Answer]:
        self.memory.refresh()
        return list(self.memory.rounds[self.round])

    def owes_similar(self) -> bool:
        """Whether the last answer was a miss that still waits for its similar question."""
        answers = self.so_far()
        if not answers or self.skipped == len(answers) + 1:
            return False
        return not answers[-1].correct and answers[-1].item in self.course.skills

    def finished(self, count: int) -> bool:
        """A round runs past its count while a similar question is owed."""
        return len(self.so_far()) >= count and not self.owes_similar()

    def next(self) -> Turn:
        answers = self.so_far()
        random = Random(f"{self.seed}:{len(answers)}")
        skill, reason = self._choose(answers, random)
        before = self.memory.latest.get(skill.key)
        for _ in range(10):
            # Counting on from the last case shows every wording before any comes back.
            seed = skill.seed_for(self.memory.times[skill.key], random)
            question = skill.ask(seed)
            if before is None or question.wording != before.question:
                break
        return Turn(len(answers) + 1, skill, seed, question, reason, self.memory.count)

    def _choose(self, answers: list[Answer], random: Random) -> tuple[Skill, str]:
        skills, seen = self.course.skills, self.memory.latest
        asked = [answer.item for answer in answers]
        last = skills.get(asked[-1]) if asked else None
        if last and self.owes_similar():
            if last.calculation or last.cases > 1:
                return last, "similar"
            kin = _preferring(  # a teacher's question has one wording, so its topic supplies the next
                list(skills.values()),
                lambda skill: skill.topic == last.topic,
                lambda skill: skill is not last,
                lambda skill: skill.key not in asked,
                lambda skill: skill.level <= last.level,
            )
            return random.choice(kin), "similar"

        def other_form(skill: Skill) -> bool:
            # A round opens with words, which also appear without waiting for the numerical libraries.
            return skill.calculation != (last.calculation if last else True)

        if due := [skills[key] for key in self.memory.due(skills, self.clock()) if key not in asked[-3:]]:
            return min(_preferring(due, other_form), key=lambda skill: skill.level), "review"

        lead = sum(1 if answer.correct else -1 for answer in answers)
        easiest_new = min((skill.level for key, skill in skills.items() if key not in seen), default=3)
        level = min(3, max(1 + lead // 2, easiest_new if seen else 1))
        suitable = _preferring(
            list(skills.values()),
            lambda skill: skill is not last,
            lambda skill: skill.key not in asked[-20:],
            lambda skill: skill.level <= level,
            other_form,
        )
        topics = list(dict.fromkeys(skill.topic for skill in suitable))
        (topic,) = random.choices(topics, [_need(self.memory.recent(topic)) for topic in topics])
        best = _preferring(
            suitable,
            lambda skill: skill.topic == topic,
            lambda skill: skill.key not in seen,
            lambda skill: skill.level == level,
            lambda skill: skill.level == level - 1,
        )
        return random.choice(best), ""

    def answer(self, turn: Turn, typed: str) -> Mark | AskAgain:
        """A marked answer is on disk before its mark is returned."""
        marked = mark(turn.question.key, typed)
        if isinstance(marked, AskAgain):
            return marked
        remark = self._record(turn.skill, turn.question.wording, typed, marked.right, turn.after)
        return replace(marked, note=f"{remark} {marked.note}".strip())

    def _record(self, item: Skill | Card, wording: str, typed: str, right: bool, after: int) -> str:
        """Save the answer. Returns what to tell the student if it does not count, or else an empty string."""
        number = len(self.so_far()) + 1
        answer = Answer(self.clock(), self.round, number, item.key, item.topic, wording, typed, right)
        return "" if self.memory.history.add(answer, after) else ANSWERED

    def checkpoint(self, whole_round: bool = False) -> list[str]:
        """The score, then the skills of the last five questions, or of the whole round, and any weak topics."""
        answers = self.so_far()
        judged = answers if whole_round else answers[-CHECK_EVERY:]
        lately = [answer for answer in judged if answer.item in self.course.skills]
        titles = {answer.item: self.course.skills[answer.item].title for answer in lately}
        missed = {answer.item for answer in lately if not answer.correct}
        standings = self.memory.progress(self.course, self.clock())
        groups = {
            "Looks solid": [title for key, title in titles.items() if key not in missed],
            "Needs work": [title for key, title in titles.items() if key in missed],
            "Topics to go over": [
                standing.title for standing in standings if standing.verdict == "needs work"
            ],
        }
        told = [f"{label}: {'; '.join(names)}" for label, names in groups.items() if names]
        return [f"{sum(answer.correct for answer in answers)} of {len(answers)} right so far.", *told]

    def next_card(self) -> Card | None:
        """What is due, then what is new, then this round's misses. None when all are known for now."""
        answers, cards = self.so_far(), self.course.cards
        new = [key for key in cards if key not in self.memory.latest]
        last_results = {answer.item: answer.correct for answer in answers}
        missed = [key for key, known in last_results.items() if not known and key in cards]
        missed.sort(key=lambda key: self.memory.latest[key].at)
        queue = self.memory.due(cards, self.clock()) + new + missed
        return cards[queue[0]] if queue else None

    def recall(self, card: Card, knew: bool, after: int) -> str:
        return self._record(card, card.front, "", knew, after)
